"""What all scores share: precision, recall and F1, and how they are shown."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]
FIGURES = ("precision", "recall", "f1")


class Scores(ABC):
    """How well something did. It can be indexed like the command's JSON: `scores["detection"]["micro"]["f1"]`."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    @abstractmethod
    def table(self) -> pl.DataFrame:
        """The main figures."""

    def by_type(self) -> pl.DataFrame:
        """A row for each type, the commonest in the gold first."""
        rows = [{"type": label, **row} for label, row in self["by_type"].items()]
        return pl.DataFrame(rows).select("type", "gold", "predicted", *FIGURES)

    def __getitem__(self, name: str) -> Any:
        return self.to_dict()[name]

    def _repr_html_(self) -> str:
        return self.table().with_columns(pl.col(pl.Float64).round(3))._repr_html_()


def precision_recall_f1(counts: NDArray[Any]) -> Floats:
    """Along the last axis. What cannot be divided is 0."""
    precision = counts[..., 0] / np.maximum(counts[..., 1], 1)
    recall = counts[..., 2] / np.maximum(counts[..., 3], 1)
    return np.stack([precision, recall, 2 * precision * recall / np.maximum(precision + recall, 1e-12)], -1)


def named(scores: Floats) -> dict[str, Any]:
    """The three figures by their names."""
    return dict(zip(FIGURES, scores.tolist(), strict=True))
