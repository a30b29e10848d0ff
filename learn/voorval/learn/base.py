"""What every model has, whatever its task."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from voorval.lexicon import Ontology
from voorval.scores import Scores

LAYERS = {"triggers": "event", "arguments": "argument", "entities": "entity", "passages": "passage"}
"""What each task finds."""


class Model(ABC):
    """What `train` gives, and what `model=` takes."""

    task: ClassVar[str]
    needed_settings: ClassVar[tuple[str, ...]]

    def __init__(self, ontology: Ontology, settings: dict[str, Any]) -> None:
        self.ontology = ontology
        self.settings = settings
        """Saved as JSON."""
        # A run knows its models by this, so one that was never saved is like no other.
        self.checksum: str = settings.get("checksum") or os.urandom(16).hex()
        self.scores: Scores | None = None
        """From cross-validation, if it was just trained."""
        self.earlier_scores: dict[str, Any] | None = None
        """Those of the model whose folder it took."""

    def __repr__(self) -> str:
        return f"<Model of {self.task}>" if self.scores is None else f"<Model of {self.task}, with {self.scores!r}>"

    def before_and_after(self) -> pl.DataFrame | None:
        """Each type's F1 in the model that this one replaced, and now. None if either has no scores."""
        if not (self.earlier_scores and self.scores):
            return None
        before = {label: row["f1"] for label, row in self.earlier_scores["by_type"].items()}
        earlier = pl.col("type").replace_strict(before, default=None, return_dtype=pl.Float64)
        return self.scores.by_type().select("type", before=earlier, after="f1")

    @abstractmethod
    def save_weights(self, folder: Path) -> dict[str, Any]:
        """Write the weights, and return what else is needed to load them."""
