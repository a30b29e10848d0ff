"""Labels passages with event types."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from voorval.document import Document
from voorval.evaluate.compare import label_names
from voorval.events.passages import Collection, event_labels
from voorval.learn.labelled import Labelled, passage_scores
from voorval.learn.passages import Inputs, Passages
from voorval.learn.recipe import Recipe
from voorval.learn.training import cross_validate_passages
from voorval.lexicon import Ontology


def label_texts(
    texts: Sequence[str], models: Sequence[Passages], threshold: float | None = None
) -> list[dict[str, float]]:
    found = [model.label(Inputs.of(texts, model.encoder), threshold) for model in models]
    return [{label: score for labels in each for label, score in labels.items()} for each in zip(*found, strict=True)]


def by_mentions(labels: Sequence[str]) -> dict[str, float]:
    """The score says how often the type is mentioned: 0.5 for once, 0.75 for twice, and so on."""
    return {label: round(1 - 0.5**count, 3) for label, count in Counter(labels).items()}


def _with_types_of(models: Sequence[Passages], ontology: Ontology) -> Ontology:
    return Ontology([*ontology, *(event_type for model in models for event_type in model.ontology)])


def classify(
    collection: Collection,
    models: Sequence[Passages] = (),
    *,
    ontology: Ontology | None = None,
    levels: Sequence[int] = (),
    threshold: float | None = None,
) -> Iterator[pl.DataFrame]:
    """A row for each passage and label. Each of `levels` adds the labels' ancestors at that depth."""
    known = _with_types_of(models, ontology or Ontology.load())
    names = [label_names(known, level) for level in (None, *levels)]
    place = (
        ["document"] if collection.unit == "document" and not collection.run() else ["document", "page", "start", "end"]
    )
    wanted = known.select(collection.types)
    for frame in collection.frames():
        if models and frame.height:
            labelled = label_texts(frame["text"].to_list(), models, threshold)
        else:
            labelled = [by_mentions(labels) for labels in frame.select(event_labels()).to_series().to_list()]
        rows = [
            (at, name(label), score)
            for at, own in enumerate(labelled)
            for label, score in own.items()
            for name in names
            if score >= (threshold or 0) and (not wanted or known[label].name in wanted)
        ]
        table = pl.DataFrame(rows, {"at": pl.UInt32, "label": pl.String, "score": pl.Float64}, orient="row")
        table = table.group_by("at", "label").agg(pl.col("score").max()).sort("at", -pl.col("score"), "label")
        yield frame.select(place)[table["at"]].hstack(table.drop("at")).select("document", "label", "score", *place[1:])


def evaluate_passages(
    passages: Sequence[Labelled],
    recipe: Recipe,
    *,
    folds: int | None = None,
    level: int | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Score the recipe's models of passages, or else its mentions. With `folds`, a model is trained in each."""
    tagging, models = recipe.split()
    texts = [passage.text for passage in passages]
    lexicon = recipe.lexicon()
    if folds:
        inputs = Inputs.of(texts, models[0].encoder if models else None, progress)
        predicted = cross_validate_passages(passages, inputs, lexicon.ontology, folds, progress=progress)
    elif models:
        predicted = label_texts(texts, models, recipe.threshold)
    else:
        mentions = tagging.build(lexicon).tag_all([Document("", text) for text in texts])
        predicted = [by_mentions([mention.label for mention in own if mention.layer == "event"]) for own in mentions]
    known = _with_types_of(models, lexicon.ontology)
    known = known.including(label for passage in passages for label in passage.labels)
    wanted = known.select(recipe.types)

    def counting(labels: Iterable[str]) -> list[str]:
        return [label for label in labels if not wanted or known[label].name in wanted]

    least = recipe.threshold or 0
    guesses = [counting(label for label, score in own.items() if score >= least) for own in predicted]
    return passage_scores([counting(passage.labels) for passage in passages], guesses, label_names(known, level))
