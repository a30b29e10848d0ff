"""Runs: the stored result of tagging an archive, and what can be asked of it."""

from voorval.runs.query import Query
from voorval.runs.run import Run

search = Run.search
stats = Run.stats

__all__ = ["Query", "Run", "search", "stats"]
