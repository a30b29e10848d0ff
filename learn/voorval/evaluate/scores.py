"""Precision, recall and F1, with intervals from resampling the documents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voorval.document import Annotated, Mention
from voorval.document.segments import segmented
from voorval.errors import VoorvalError
from voorval.evaluate.compare import Comparison, label_names, marks
from voorval.lexicon import Ontology
from voorval.tagger import LexiconTagger, Tagger

Floats = NDArray[np.float64]
RESAMPLES = 1000
_NAMES = ("precision", "recall", "f1")


def precision_recall_f1(counts: NDArray[Any]) -> Floats:
    """Along the last axis. What cannot be divided is 0."""
    precision = counts[..., 0] / np.maximum(counts[..., 1], 1)
    recall = counts[..., 2] / np.maximum(counts[..., 3], 1)
    return np.stack([precision, recall, 2 * precision * recall / np.maximum(precision + recall, 1e-12)], -1)


def named(scores: Floats) -> dict[str, Any]:
    return dict(zip(_NAMES, scores.tolist(), strict=True))


@dataclass(frozen=True)
class Evaluation:
    comparisons: list[Comparison]

    @classmethod
    def of(
        cls,
        gold: Sequence[Annotated],
        predicted: Sequence[Iterable[Mention]],
        ontology: Ontology,
        layer: str = "event",
        level: int | None = None,
    ) -> "Evaluation":
        name = label_names(ontology, level)
        comparisons = []
        for annotated, mentions in zip(map(segmented, gold), predicted, strict=True):
            sides = (marks(annotated, side, layer, name) for side in (annotated.mentions, mentions))
            comparisons.append(Comparison(annotated, *sides))
        if not any(comparison.gold for comparison in comparisons):
            raise VoorvalError(
                f"the {len(gold)} documents have no {layer} annotations. "
                "If the project has its own layer, name it with --event-layer and --label-feature."
            )
        return cls(comparisons)

    @cached_property
    def counts(self) -> dict[str, NDArray[np.intp]]:
        """For each measure, a row of counts for each document."""
        rows = [comparison.counts() for comparison in self.comparisons]
        return {measure: np.array([row[measure] for row in rows]) for measure in rows[0]}

    @cached_property
    def _weights(self) -> Floats:
        """How often each document is drawn: once in the first row, and at random in the others."""
        size = len(self.comparisons)
        drawn = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES)
        return np.vstack([np.ones(size), drawn])

    def samples(self, measure: str, average: str) -> Floats:
        counts = self.counts[measure]
        if average == "micro":
            return precision_recall_f1(self._weights @ counts)
        if average == "macro":
            each = precision_recall_f1(counts)
        else:
            tables = (list(c.counts_by_label(measure == "typed_bio").values()) or [(0,) * 4] for c in self.comparisons)
            each = np.array([precision_recall_f1(np.array(table)).mean(0) for table in tables])
        # A document with nothing to find, where nothing was found, has no score.
        weights = self._weights * counts.any(axis=1)
        return np.asarray(weights @ each / np.maximum(weights.sum(1, keepdims=True), 1))

    def score(self, measure: str = "detection", average: str = "micro") -> dict[str, Any]:
        return self._with_interval(self.samples(measure, average))

    def gain_over(self, other: "Evaluation", measure: str, average: str) -> dict[str, Any]:
        """The difference on the same documents, resampled in pairs."""
        return self._with_interval(self.samples(measure, average) - other.samples(measure, average))

    def _with_interval(self, samples: Floats) -> dict[str, Any]:
        interval = named(np.percentile(samples[1:], [2.5, 97.5], axis=0).T) if len(self.comparisons) > 1 else None
        return named(samples[0]) | {"interval": interval}

    def by_type(self) -> dict[str, dict[str, Any]]:
        totals: dict[str, Any] = {}
        for comparison in self.comparisons:
            for label, counts in comparison.counts_by_label().items():
                totals[label] = totals.get(label, 0) + np.array(counts)
        ranked = sorted(totals.items(), key=lambda item: (-item[1][3], item[0]))
        return {label: _row(counts) for label, counts in ranked}

    def by_document(self) -> dict[str, dict[str, Any]]:
        return {
            comparison.annotated.document.id: {m: _row(self.counts[m][index]) for m in ("detection", "typed")}
            for index, comparison in enumerate(self.comparisons)
        }

    def to_dict(self) -> dict[str, Any]:
        scores = {m: {average: self.score(m, average) for average in ("micro", "macro")} for m in self.counts}
        by_type = self.by_type()
        over_types = np.array([[row[name] for name in _NAMES] for row in by_type.values()]).mean(0)
        scores["typed"]["type_macro"] = named(over_types)
        scores["typed_bio"]["label_macro"] = self.score("typed_bio", "label_macro")
        return {"documents": len(self.comparisons), **scores, "by_type": by_type, "by_document": self.by_document()}


def _row(counts: NDArray[Any]) -> dict[str, Any]:
    return named(precision_recall_f1(counts)) | {"gold": int(counts[3]), "predicted": int(counts[1])}


def _of_types(gold: Sequence[Annotated], tagger: Tagger) -> list[Annotated]:
    """A tagger that keeps to some types is not to blame for the others. The tokens stay those of the whole gold."""

    def counts(mention: Mention) -> bool:
        return mention.layer != "event" or tagger.ontology[mention.label].name in tagger.types

    kept = [replace(whole, mentions=tuple(filter(counts, whole.mentions))) for whole in map(segmented, gold)]
    if any(whole.layer("event") for whole in gold) and not any(annotated.layer("event") for annotated in kept):
        raise VoorvalError("the annotations have no event of the types that --type asks for.")
    return kept


def evaluate(
    gold: Sequence[Annotated], tagger: Tagger | None = None, *, layer: str = "event", level: int | None = None
) -> Evaluation:
    tagger = tagger or LexiconTagger()
    if tagger.types and layer != "entity":
        gold = _of_types(gold, tagger)
    predicted = tagger.fill_arguments(gold) if layer == "argument" else tagger.annotate(gold)
    return Evaluation.of(gold, predicted, tagger.ontology, layer, level)
