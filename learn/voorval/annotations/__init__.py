"""Exchanging documents with annotators."""

from voorval.annotations.exporting import export
from voorval.gold import read_annotated

__all__ = ["export", "read_annotated"]
