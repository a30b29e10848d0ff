"""Finds words in a run, and what stands near them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from voorval.editions.kinds import TextKind
from voorval.runs.query import Query
from voorval.runs.stored import StoredRun
from voorval.spelling.fold import Offsets, ranges

_NEVER = 1 << 62


class Reach(NamedTuple):
    """Spans, each with the limits within which something is near it. All are places in the run."""

    first: Offsets
    at: Offsets
    stop: Offsets
    last: Offsets

    @classmethod
    def of(cls, run: StoredRun, rows: pl.DataFrame, within: int) -> "Reach":
        """Of rows with `at`, `stop` and `stretch`. Nothing on another page is near."""
        at, stop, stretches = (rows[name].to_numpy() for name in ("at", "stop", "stretch"))
        page_at, page_end = (run.column(name).to_numpy()[stretches] for name in ("page_at", "page_end"))
        return cls(np.maximum(at - within, page_at), at, stop, np.minimum(stop + within, page_end))


class Occurrences:
    """Where any of some terms stands."""

    def __init__(self, run: StoredRun, terms: Sequence[str], query: Query) -> None:
        self._run = run
        self.terms = terms
        found = run.words.find(terms, query.exact, query.without)
        stretches = run.stretches_at(found["at"].to_numpy())
        self.everywhere = found.with_columns(stretch=stretches.astype(np.uint32))
        """`at`, `stop`, `spelling`, the term `asked`, and `stretch`. Both `at` and `stop` only go up."""
        is_source = run.column("kind")[stretches] == TextKind.SOURCE
        self.rows = self.everywhere if query.apparatus else self.everywhere.filter(is_source)
        """Those that count."""
        self._at = np.append(self.rows["at"].to_numpy(), _NEVER)
        self._stop = np.append(self.rows["stop"].to_numpy(), _NEVER)

    @cached_property
    def pages(self) -> pl.Series:
        """For each stretch, whether its page has one."""
        pages = self._run.column("page_at").rle_id().to_numpy()
        has_one = np.zeros(pages[-1] + 1, bool)
        has_one[pages[self.rows["stretch"].to_numpy()]] = True
        return pl.Series(has_one[pages])

    def near(self, reach: Reach) -> tuple[Offsets, Offsets]:
        """The pairs of a span, and an occurrence that lies wholly before or after it, within its reach."""
        spans, rows = _pairs(self._at.searchsorted(reach.first), self._stop.searchsorted(reach.last, "right"))
        is_apart = (self._stop[rows] <= reach.at[spans]) | (self._at[rows] >= reach.stop[spans])
        return spans[is_apart], rows[is_apart]

    def inside(self, rows: pl.DataFrame) -> tuple[Offsets, Offsets]:
        """The pairs of a row, and an occurrence that overlaps it."""
        return _pairs(
            self._stop.searchsorted(rows["at"].to_numpy(), "right"), self._at.searchsorted(rows["stop"].to_numpy())
        )


def _pairs(firsts: Offsets, stops: Offsets) -> tuple[Offsets, Offsets]:
    counts = np.maximum(stops - firsts, 0)
    return np.arange(len(counts)).repeat(counts), ranges(firsts, counts)


def near_mentions(found: pl.DataFrame, others: pl.LazyFrame, within: int) -> pl.DataFrame:
    """The rows with one of the others within reach. Both have `doc`, `start` and `end`."""
    # Two mentions within reach lie in the same piece of a document, or in neighbouring ones.
    size = within + 1000
    piece = pl.col("other_start") // size
    others = others.select("doc", other_start="start", other_end="end").unique()
    pairs = (
        found.lazy()
        .select("doc", "start", "end")
        .join(
            others.with_columns(piece=pl.int_ranges(piece - 1, piece + 2)).explode("piece"),
            left_on=["doc", pl.col("start") // size],
            right_on=["doc", "piece"],
        )
    )
    gap = pl.max_horizontal(pl.col("other_start") - pl.col("end"), pl.col("start") - pl.col("other_end"))
    near = pairs.filter(gap.is_between(0, within)).select("doc", "start").collect()
    return found.join(near, on=["doc", "start"], how="semi", maintain_order="left")
