"""Scores for the labels of whole passages."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.errors import VoorvalError, counted
from voorval.scores.base import Scores, named, precision_recall_f1

AVERAGES = ("micro", "macro", "weighted", "samples")


class PassageScores(Scores):
    """The four usual averages, and each type's own score. The macro average is over the types that the gold has."""

    def __init__(
        self, gold: Sequence[Collection[str]], predicted: Sequence[Collection[str]], name: Callable[[str], str] = str
    ) -> None:
        """`name` gives the type that each label counts as."""
        sides = [[set(map(name, labels)) for labels in side] for side in (gold, predicted)]
        self._types = sorted({label for side in sides for labels in side for label in labels})
        self._truth = np.array([[label in labels for label in self._types] for labels in sides[0]], bool)
        self._guess = np.array([[label in labels for label in self._types] for labels in sides[1]], bool)
        if not self._truth.any():
            raise VoorvalError("the passages have no labels. Put them in a column named label, or after tabs.")

    def __repr__(self) -> str:
        return f"<PassageScores of {counted(len(self._truth), 'passage')}: micro F1 {self['micro']['f1']:.3f}>"

    def to_dict(self) -> dict[str, Any]:
        by_type = self._counts(axis=0)
        by_passage = self._counts(axis=1)
        each = precision_recall_f1(by_type)
        support = by_type[:, 3]
        return {
            "passages": len(self._truth),
            "micro": named(precision_recall_f1(by_type.sum(0))),
            "macro": named(each[support > 0].mean(0)),
            "weighted": named(np.average(each, 0, support)),
            "samples": named(precision_recall_f1(by_passage[by_passage.any(1)]).mean(0)),
            "by_type": {
                self._types[n]: named(each[n]) | {"gold": int(support[n]), "predicted": int(by_type[n, 1])}
                for n in np.argsort(-support, kind="stable")
            },
        }

    def table(self) -> pl.DataFrame:
        scores = self.to_dict()
        return pl.DataFrame([{"average": average, **scores[average]} for average in AVERAGES])

    def _counts(self, axis: int) -> NDArray[np.intp]:
        right = (self._truth & self._guess).sum(axis)
        return np.stack([right, self._guess.sum(axis), right, self._truth.sum(axis)], -1)
