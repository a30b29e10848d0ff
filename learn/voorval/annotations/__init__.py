"""Exchanging documents with annotators."""

from voorval.annotations.export import ExportOptions, export
from voorval.annotations.reading import read_annotated

__all__ = ["ExportOptions", "export", "read_annotated"]
