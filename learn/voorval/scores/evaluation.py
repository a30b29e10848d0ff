"""Precision, recall and F1, with intervals from resampling the documents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.document import STATUSES, Annotated, Mention
from voorval.document.segments import segmented
from voorval.errors import VoorvalError, counted
from voorval.lexicon import Ontology
from voorval.scores.base import FIGURES, Floats, Scores, named, precision_recall_f1
from voorval.scores.compare import Comparison, by_token, label_names, marks, overlapping
from voorval.scores.errors import changes, error_tables
from voorval.scores.protocols import Protocol

RESAMPLES = 1000


@dataclass(frozen=True, repr=False)
class Evaluation(Scores):
    """A tagger's mentions held against the gold: `.table()`, `.by_type()`, `.by_document()` and `.errors()`."""

    comparisons: list[Comparison]
    protocol: Protocol | None = None
    compared: "Evaluation | None" = None
    """Another lexicon's, on the same documents."""

    @classmethod
    def of(
        cls,
        gold: Sequence[Annotated],
        predicted: Sequence[Iterable[Mention]],
        ontology: Ontology,
        layer: str = "event",
        level: int | None = None,
    ) -> "Evaluation":
        """From the gold, and the mentions that were found in each of its documents."""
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
        """Precision, recall and F1: of the documents as they are, and then of each resampling."""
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
        """Precision, recall and F1, with their 95% intervals."""
        return self._with_interval(self.samples(measure, average))

    def gain_over(self, other: "Evaluation", measure: str, average: str) -> dict[str, Any]:
        """The difference on the same documents, resampled in pairs."""
        return self._with_interval(self.samples(measure, average) - other.samples(measure, average))

    def _with_interval(self, samples: Floats) -> dict[str, Any]:
        interval = named(np.percentile(samples[1:], [2.5, 97.5], axis=0).T) if len(self.comparisons) > 1 else None
        return named(samples[0]) | {"interval": interval}

    def _by_type(self) -> dict[str, dict[str, Any]]:
        totals: dict[str, Any] = {}
        for comparison in self.comparisons:
            for label, counts in comparison.counts_by_label().items():
                totals[label] = totals.get(label, 0) + np.array(counts)
        ranked = sorted(totals.items(), key=lambda item: (-item[1][3], item[0]))
        return {label: _row(counts) for label, counts in ranked}

    def _by_document(self) -> dict[str, dict[str, Any]]:
        return {
            comparison.annotated.document.id: {m: _row(self.counts[m][index]) for m in ("detection", "typed")}
            for index, comparison in enumerate(self.comparisons)
        }

    def status(self) -> dict[str, Any] | None:
        """Of the gold's events that were found, how often the status is right. None unless both sides have one."""
        pairs = []
        for comparison in self.comparisons:
            found = by_token(comparison.predicted)
            for gold in comparison.gold:
                pairs += [(gold.mention.status, mark.mention.status) for mark in overlapping(gold, found)[:1]]
        if not (known := [pair for pair in pairs if all(pair)]):
            return None
        scores: dict[str, Any] = {"accuracy": sum(gold == found for gold, found in known) / len(known)}
        for name in STATUSES:
            in_gold, is_found = (np.array(known) == name).T
            right = (in_gold & is_found).sum()
            scores[name] = _row(np.array([right, is_found.sum(), right, in_gold.sum()]))
        return scores

    def __repr__(self) -> str:
        figures = ", ".join(f"{measure} F1 {self.score(measure)['f1']:.3f}" for measure in ("detection", "typed"))
        return f"<Evaluation of {counted(len(self.comparisons), 'document')}: {figures}>"

    def to_dict(self) -> dict[str, Any]:
        scores: dict[str, Any] = {"documents": len(self.comparisons)}
        for measure in self.counts:
            scores[measure] = {average: self.score(measure, average) for average in ("micro", "macro")}
        scores["by_type"] = self._by_type()
        scores["by_document"] = self._by_document()
        over_types = np.array([[row[name] for name in FIGURES] for row in scores["by_type"].values()]).mean(0)
        scores["typed"]["type_macro"] = named(over_types)
        scores["typed_bio"]["label_macro"] = self.score("typed_bio", "label_macro")
        if status := self.status():
            scores["status"] = status
        if self.protocol:
            scores["protocol"] = self.score(self.protocol.measure, self.protocol.average)
        if other := self.compared:
            scores["compared"] = other.to_dict()
            scores["gain"] = {
                measure: {average: self.gain_over(other, measure, average) for average in ("micro", "macro")}
                for measure in self.counts
            }
        return scores

    def table(self) -> pl.DataFrame:
        """Each measure, pooled over the documents. With a lexicon to compare, the gain in F1 too."""
        rows = []
        for measure in self.counts:
            score = self.score(measure)
            low, high = score["interval"]["f1"] if score["interval"] else (None, None)
            rows.append({"measure": measure, **{name: score[name] for name in FIGURES}, "f1_low": low, "f1_high": high})
            if self.compared:
                rows[-1]["f1_gain"] = self.gain_over(self.compared, measure, "micro")["f1"]
        return pl.DataFrame(rows, schema_overrides={"f1_low": pl.Float64, "f1_high": pl.Float64})

    def by_document(self) -> pl.DataFrame:
        """Two rows for each document: detection and typed, in tokens."""
        return pl.DataFrame(
            {"document": document, "measure": measure, **row}
            for document, measures in self._by_document().items()
            for measure, row in measures.items()
        )

    def errors(self) -> dict[str, pl.DataFrame]:
        """The tables `entries`, `missed`, `confusions` and `errors`; with a lexicon to compare, `changes` too."""
        return self._errors

    @cached_property
    def _errors(self) -> dict[str, pl.DataFrame]:
        tables = error_tables(self.comparisons)
        if self.compared:
            tables["changes"] = changes(self.comparisons, self.compared.comparisons)
        return tables


def _row(counts: NDArray[Any]) -> dict[str, Any]:
    return named(precision_recall_f1(counts)) | {"gold": int(counts[3]), "predicted": int(counts[1])}
