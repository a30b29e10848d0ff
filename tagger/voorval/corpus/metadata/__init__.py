"""Dates and other facts about documents, from tables that name a document, a folder or an inventory."""

from voorval.corpus.metadata.joining import Describer
from voorval.corpus.metadata.table import DATES, Metadata, MetadataSource

__all__ = ["DATES", "Describer", "Metadata", "MetadataSource"]
