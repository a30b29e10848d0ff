"""Runs: the stored result of tagging an archive, and what can be asked of it."""

from voorval.runs.run import Run
from voorval.runs.search import Hits, Query, count, search
from voorval.runs.stats import cooccurrence, stats

__all__ = ["Hits", "Query", "Run", "cooccurrence", "count", "search", "stats"]
