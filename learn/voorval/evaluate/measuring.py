"""`evaluate`: scores a lexicon or a model against people's annotations."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from voorval.context import bundled_name
from voorval.context.model import bundled_model
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.document import Annotated, Mention
from voorval.document.segments import segmented
from voorval.errors import VoorvalError, counted, warn
from voorval.files import StrPath
from voorval.files.outputs import OutputFolder
from voorval.files.tables import SUFFIXES, write_table
from voorval.formats.options import Reading
from voorval.gold import Gold, require_gold
from voorval.learn.base import LAYERS
from voorval.learn.recipe import Recipe
from voorval.lexicon import Lexicon, LexiconSource, Ontology
from voorval.options import Options, check_range, listed, one_of
from voorval.scores import Evaluation, PassageScores, Protocol
from voorval.tagger import Tagger
from voorval.tagger.recipe import TaggerSource


def evaluate(
    gold: Gold,
    lexicon: TaggerSource = None,
    *,
    layer: str | None = None,
    level: int | None = None,
    protocol: str | Protocol | None = None,
    compare: LexiconSource = None,
    folds: int | None = None,
    output: StrPath | None = None,
    annotator: str | None = None,
    on_notice: NoticeHandler = raise_failure,
    progress: bool = True,
    **options: Any,
) -> Evaluation | PassageScores:
    """Score a lexicon or a model against annotated documents.

        scores = voorval.evaluate("corrected/", lexicon="lexicon.csv", compare="old.csv")
        scores.by_type()
        scores.errors()["missed"]

    `output` is a folder for the error tables. The further options are those of `voorval evaluate`: `model`, `types`,
    `variants`, `language`, `threshold`, `ontology`, and those for layers and for reading, such as `event_layer`.
    """
    with Options(options) as given:
        recipe = Recipe.of(lexicon, given)
        reading = Reading.of(given)
        # These only choose what the command prints. The result has every table.
        given.many("by")
        given.one("errors")
    check_range("level", level, 1)
    rules = Protocol.named(protocol) if protocol else None
    if layer is None:
        layer = rules.layer if rules else "passage" if folds else recipe.layer()
    layer = one_of(LAYERS.values(), layer, "layer")
    if layer == "passage":
        if listed(compare) or output or protocol:
            raise VoorvalError("--compare, --protocol and -o are not for passages.")
        from voorval.evaluate.passages import evaluate_passages
        from voorval.gold.passages import read_labelled

        return evaluate_passages(read_labelled(gold, reading, on_notice, annotator), recipe, folds, level, progress)
    if output and Path(output).suffix.lower() in SUFFIXES:
        raise VoorvalError(f"-o is a folder here, for several tables. Leave {Path(output).suffix} out.")
    if folds:
        raise VoorvalError("--folds is for passages. `voorval train` cross-validates the other tasks.")
    tagger = recipe.build()
    documents = require_gold(gold, reading.for_layer(layer), annotator, on_notice, layer)
    if any(annotated.judged for annotated in documents):
        warn("Verdicts are on hits only, so recall here is the share of the right hits that is still found.")
    if rules:
        documents = rules.scored(documents)
    if layer == "entity":
        _warn_of_seen(documents, recipe)
    evaluation = replace(_scored(documents, tagger, layer, level), protocol=rules)
    if listed(compare):
        evaluation = replace(evaluation, compared=_scored(documents, _rival(compare, recipe, tagger), layer, level))
    if output:
        with OutputFolder(output).writing(replace_all=True) as folder:
            for name, table in evaluation.errors().items():
                write_table([table], folder / f"{name}.csv", ".csv")
    return evaluation


def _scored(gold: Sequence[Annotated], tagger: Tagger, layer: str, level: int | None) -> Evaluation:
    if tagger.types and layer != "entity":
        gold = _of_types(gold, tagger)
    predicted = tagger.fill_arguments(gold) if layer == "argument" else tagger.annotate(gold)
    return Evaluation.of(gold, predicted, tagger.ontology, layer, level)


def _warn_of_seen(gold: Sequence[Annotated], recipe: Recipe) -> None:
    for name in filter(None, map(bundled_name, listed(recipe.models))):
        if seen := bundled_model(name).has_seen(annotated.document.text for annotated in gold):
            warn(f"The bundled model learned its entities from {counted(seen, 'document')} of these.")


def _rival(lexicon: LexiconSource, recipe: Recipe, tagger: Tagger) -> Tagger:
    """The other lexicon, with the same types and variants. It may lack some of the tagger's new types."""
    other = Lexicon.load(lexicon, ontology=recipe.ontology)
    other = Lexicon(other.entries, Ontology([*tagger.ontology, *other.ontology]))
    return replace(recipe, lexicons=other, ontology=None, types=tagger.types, models=(), tagger=None).build()


def _of_types(gold: Sequence[Annotated], tagger: Tagger) -> list[Annotated]:
    """A tagger that keeps to some types is not to blame for the others. The tokens stay those of the whole gold."""

    def counts(mention: Mention) -> bool:
        return mention.layer != "event" or tagger.ontology[mention.label].name in tagger.types

    kept = [replace(whole, mentions=tuple(filter(counts, whole.mentions))) for whole in map(segmented, gold)]
    if any(whole.layer("event") for whole in gold) and not any(annotated.layer("event") for annotated in kept):
        raise VoorvalError("the annotations have no event of the types that --type asks for.")
    return kept
