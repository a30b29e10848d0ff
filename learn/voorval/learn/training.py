"""Trains models of spans, and scores them on documents that they have not seen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from voorval.document import Annotated, Mention, in_order
from voorval.errors import VoorvalError
from voorval.gold.passages import Labelled
from voorval.learn.base import LAYERS
from voorval.learn.folds import Split, in_folds
from voorval.learn.materials import Materials
from voorval.learn.models import SPAN_MODELS
from voorval.learn.passages import PassageFeatures, PassageModel
from voorval.learn.pipeline import Pipeline
from voorval.learn.spans import SpanModel
from voorval.lexicon import Lexicon, Ontology
from voorval.scores import Evaluation, Protocol
from voorval.tagger import LexiconTagger, Tagger
from voorval.workers.pool import Pool
from voorval.workers.progress import Progress


def _examples(task: str, annotated: Annotated) -> tuple[Mention, ...]:
    return tuple(annotated.layer("entity" if task == "entities" else "event"))


def _completed(gold: Sequence[Annotated], materials: Materials) -> list[Annotated]:
    """Around a verdict, what is found already stands in for annotations. Else all those words would be no events."""
    if not (partial_ones := [annotated for annotated in gold if annotated.judged]):
        return list(gold)
    tagger: Tagger = LexiconTagger(materials.lexicon)
    if materials.base:
        tagger = Pipeline(tagger, [materials.base.model], keep_base=False, layers=["event"])
    completed = [annotated for annotated in gold if not annotated.judged]
    for annotated, found in zip(partial_ones, tagger.annotate(partial_ones), strict=True):
        others = (mention for mention in found if not annotated.has_looked_at(mention))
        completed.append(replace(annotated, mentions=in_order([*annotated.mentions, *others]), judged=()))
    return completed


def fit(task: str, gold: Sequence[Annotated], materials: Materials | None = None) -> SpanModel:
    """A model of `triggers`, `arguments` or `entities`, neither scored nor saved."""
    materials = materials or Materials()
    gold = [replace(annotated, mentions=_examples(task, annotated)) for annotated in _completed(gold, materials)]
    spans = (
        span for annotated in gold for m in annotated.mentions for span in (m.arguments if task == "arguments" else [m])
    )
    if not any(span.label and span.text for span in spans):
        raise VoorvalError(
            f"the documents have no labelled {task}. "
            "If the project has its own layers, name them with --event-layer or --entity-layer."
        )
    return SPAN_MODELS[task].fit(gold, materials)


def _predicted(task: str, materials: Materials, split: Split) -> list[list[Mention]]:
    return _predictions(fit(task, split[0], materials), split[1])


def _predictions(model: SpanModel, gold: Sequence[Annotated]) -> list[list[Mention]]:
    tagger = Pipeline(LexiconTagger(Lexicon([], model.ontology)), [model])
    return tagger.fill_arguments(gold) if model.task == "arguments" else tagger.annotate(gold)


def cross_validate(
    task: str,
    gold: Sequence[Annotated],
    materials: Materials | None = None,
    folds: int = 5,
    protocol: Protocol | None = None,
    workers: int | None = None,
) -> Evaluation | None:
    """Scores on documents that the models have not seen.

    None where there is too little to split. A protocol leaves each of its documents out in turn.
    """
    materials = materials or Materials()
    if protocol and protocol.documents:
        scored = protocol.scored(gold)
        extra = protocol.only_trained_on(gold)
        splits = [([other for other in scored if other is not held] + extra, [held]) for held in scored]
    else:
        splits = in_folds(
            [replace(annotated, mentions=_examples(task, annotated)) for annotated in gold], folds, materials.seed
        )
    predicted: list[list[Mention]] = []
    pool = Pool(1 if materials.encoder else workers)
    if sum(len(annotated.document.text) for annotated in gold) > 50_000:
        pool.start()
    with Progress("Cross-validating", lambda: len(splits), "fold", materials.progress) as bar:
        results = pool.map(partial(_predicted, task, materials), splits, lambda _: "a fold", ahead=1)
        for done, found in enumerate(results, 1):
            predicted += found
            bar.reach(done)
    held = [annotated for _, fold in splits for annotated in fold]
    if not held:
        return None
    return replace(Evaluation.of(held, predicted, materials.lexicon.ontology, LAYERS[task]), protocol=protocol)


def cross_validate_passages(
    passages: Sequence[Labelled],
    inputs: PassageFeatures,
    ontology: Ontology,
    folds: int = 5,
    seed: int = 0,
    progress: bool = False,
    tune: Callable[[Sequence[Labelled]], PassageModel] | None = None,
) -> list[dict[str, float]]:
    """Each passage's labels, from a model that has not seen it, nor another passage of its document.

    `tune` makes a model with an encoder of its own, for which the `inputs` do not hold.
    """
    documents = [passage.id.rpartition("@")[0] or passage.text for passage in passages]
    if len(set(documents)) < folds:
        documents = [passage.text for passage in passages]
    distinct, numbers = np.unique(documents, return_inverse=True)
    fold_of = np.random.default_rng(seed).permutation(len(distinct))[numbers] % folds
    predicted: dict[int, dict[str, float]] = {}
    with Progress("Cross-validating", lambda: folds, "fold", progress) as bar:
        for fold in np.unique(fold_of).tolist():
            rest = np.flatnonzero(fold_of != fold)
            held = np.flatnonzero(fold_of == fold)
            examples = [passages[at] for at in rest.tolist()]
            if tune:
                model = tune(examples)
                features = PassageFeatures.of([passages[at].text for at in held.tolist()], model.encoder)
            else:
                model = PassageModel.fit(inputs.take(rest), [passage.labels for passage in examples], ontology)
                features = inputs.take(held)
            predicted |= zip(held.tolist(), model.label(features), strict=True)
            bar.reach(fold + 1)
    return [predicted[at] for at in range(len(passages))]
