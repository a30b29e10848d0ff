"""`train`: from people's annotations to a saved model with its scores."""

from collections.abc import Sequence
from typing import Any

from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.frames import Table
from voorval.formats.options import Reading
from voorval.gold import Gold, require_gold
from voorval.gold.passages import Labelled, read_labelled
from voorval.learn.base import LAYERS, Model
from voorval.learn.groundwork import fitting_base
from voorval.learn.materials import Materials
from voorval.learn.models import earlier_scores, load_model, save_model
from voorval.learn.passages import PassageFeatures, PassageModel, load_encoder
from voorval.learn.training import cross_validate, cross_validate_passages, fit
from voorval.lexicon import Lexicon, LexiconSource, Ontology
from voorval.options import Options, check_range, one_of
from voorval.scores import PassageScores, Protocol
from voorval.spelling.variants import DEFAULT_LANGUAGE, Rules
from voorval.vectors import Vectors

_FOLDS = 5


def train(
    task: str,
    gold: Gold,
    output: StrPath | None = None,
    lexicon: LexiconSource = None,
    *,
    ontology: Table | Ontology | None = None,
    vectors: StrPath | Vectors | None = None,
    encoder: str | None = None,
    base: str | None = None,
    language: StrPath = DEFAULT_LANGUAGE,
    folds: int | None = None,
    protocol: str | Protocol | None = None,
    epochs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    annotator: str | None = None,
    on_notice: NoticeHandler = raise_failure,
    progress: bool = True,
    **options: Any,
) -> Model:
    """Learn `triggers`, `arguments`, `entities` or `passages` from annotations.

        model = voorval.train("triggers", "corrected/", output="triggers-model")
        model.scores.by_type()
        voorval.tag("archive/", model=model)

    The scores are from cross-validation; `folds=0` skips that. Without `output`, the model is not saved.
    It builds on the bundled model where language and labels fit; `base="dutch"` or `"none"` decides that.
    The further options are those of `voorval train` for layers and for reading, such as `event_layer`.
    """
    task = one_of(LAYERS, task, "task")
    with Options(options) as given:
        lexicon = Lexicon.load(lexicon, given.many("lexicon"), ontology=ontology)
        reading = Reading.of(given).for_layer(LAYERS[task])
    rules = Protocol.named(protocol) if protocol else None
    _check(task, folds, rules, has_span_options=bool(vectors or protocol or (epochs and not encoder)))
    if base and base.lower() != "none" and (encoder or task == "passages"):
        raise VoorvalError("--base goes without --encoder, and is not for passages.")
    if folds is None:
        is_fine_tuned = encoder and (task != "passages" or epochs)
        folds = 0 if is_fine_tuned else _FOLDS
    before = earlier_scores(output, task) if output else None
    model: Model
    if task == "passages":
        passages = read_labelled(gold, reading, on_notice, annotator)
        model = _of_passages(passages, lexicon.ontology, encoder, epochs, folds, seed, progress)
    else:
        documents = require_gold(gold, reading, annotator, on_notice, LAYERS[task])
        loaded_vectors = Vectors.load(vectors, progress) if vectors else None
        spelling = Rules.load(language)
        groundwork = None if encoder else fitting_base(base, LAYERS[task], documents, spelling, lexicon.ontology)
        materials = Materials(lexicon, spelling, loaded_vectors, encoder, epochs, seed, progress, groundwork)
        model = fit(task, documents, materials)
        if folds or rules:
            model.scores = cross_validate(task, documents, materials, folds, rules, workers)
    return _saved(model, output, before) if output else model


def _check(task: str, folds: int | None, protocol: Protocol | None, has_span_options: bool) -> None:
    check_range("folds", folds, 0)
    if folds == 1:
        raise VoorvalError("one fold leaves nothing to train on. Give --folds 2 or more, or 0 for none.")
    if task == "passages" and has_span_options:
        raise VoorvalError("--vectors and --protocol are not for passages, and --epochs only with an --encoder.")
    if protocol and protocol.layer != LAYERS[task]:
        raise VoorvalError(f"that --protocol does not score {task}, but the {protocol.layer} layer.")


def _of_passages(
    passages: list[Labelled],
    ontology: Ontology,
    encoder: str | None,
    epochs: int | None,
    folds: int,
    seed: int,
    progress: bool,
) -> PassageModel:
    labels = [frozenset(ontology[label].name for label in passage.labels) for passage in passages]
    passages = [passage._replace(labels=own) for passage, own in zip(passages, labels, strict=True)]

    def tune(examples: Sequence[Labelled]) -> PassageModel:
        from voorval.learn.passage_tuning import tuned_model

        assert encoder and epochs
        texts = [example.text for example in examples]
        return tuned_model(texts, [example.labels for example in examples], ontology, encoder, epochs, seed, progress)

    loaded_encoder = None if epochs else load_encoder(encoder)
    features = PassageFeatures.of([passage.text for passage in passages], loaded_encoder, progress)
    model = tune(passages) if epochs else PassageModel.fit(features, labels, ontology, loaded_encoder)
    if folds and len(passages) >= 2 * folds:
        predicted = cross_validate_passages(
            passages, features, ontology, folds, seed, progress, tune if epochs else None
        )
        model.scores = PassageScores(labels, predicted)
    return model


def _saved(model: Model, output: StrPath, before: dict[str, Any] | None) -> Model:
    """Weights are saved at a lower precision, so the model is read back: it then finds what its folder does."""
    scores = model.scores.to_dict() if model.scores else None
    save_model(model, output, scores and {name: value for name, value in scores.items() if name != "by_document"})
    saved = load_model(output)
    saved.scores = model.scores
    saved.earlier_scores = before
    return saved
