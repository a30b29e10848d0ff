"""Reading annotated documents, and telling people's finished work from all else."""

from voorval.gold.reading import Gold, read_annotated, require_gold

__all__ = ["Gold", "read_annotated", "require_gold"]
