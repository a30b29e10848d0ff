"""The hits of a query, and what their reader should be told."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl

from voorval.errors import counted
from voorval.runs.filters import matching, of_types
from voorval.runs.nearness import Occurrences, Reach, near_mentions
from voorval.runs.query import Query
from voorval.runs.scope import Scope
from voorval.runs.stored import StoredRun
from voorval.runs.verdicts import with_verdicts
from voorval.spelling.fold import Offsets
from voorval.tagger.found import FOUND
from voorval.wordindex.terms import alternatives

_SPELLINGS = pl.Schema({"asked": pl.String, "spelling": pl.String, "count": pl.Int64})
_MOST_NAMED = 5


class Selection:
    """A hit is a mention, or for a query `is_of_words` a place where its words stand."""

    def __init__(self, run: StoredRun, query: Query, columns: Iterable[str] = ()) -> None:
        """`columns` are those of the run's index that `rows` should have, beside `stretch`; or `verdict`."""
        self.run = run
        self.query = query
        self.scope = Scope(run, query)
        self.sought = _occurrences(run, query.text, query) if query.text else None
        self.nearby = [_occurrences(run, terms.split("|"), query) for terms in query.near]
        wanted = {"stretch", *columns}
        if query.verdict or "verdict" in wanted:
            wanted |= {"verdict", "doc", "start", "label", "status"}
        if self.sought or self.nearby:
            wanted |= {"at", "stop"}
        if query.near_types:
            wanted |= {"doc", "start", "end"}
        found = self._words(self.sought, wanted) if self.sought and query.is_of_words else self._mentions(wanted)
        for occurrences in self.nearby:
            found = found[_distinct(occurrences.near(Reach.of(run, found, query.within))[0])]
        for name in query.near_types:
            others = run.index().filter(of_types(run, alternatives(name)), layer="event")
            found = near_mentions(found, others.filter(_at_stretch(self.scope.counts)), query.within)
        if "verdict" in wanted:
            found = with_verdicts(run, found, query)
        if query.verdict:
            found = found.filter(pl.col("outcome").fill_null("none") == query.verdict)
        self._anywhere = found["stretch"]
        self.rows = found.filter(self.scope.is_kept[self._anywhere])

    def _mentions(self, wanted: set[str]) -> pl.DataFrame:
        found = matching(self.run, self.query).with_columns(stop=pl.col("at") + pl.col("end") - pl.col("start"))
        if not self.run.has_status:
            found = found.with_columns(status=pl.lit(None, pl.String))
        found = found.select(sorted(wanted - {"verdict"}))
        for occurrences in filter(None, [self.sought, *self.nearby]):
            found = found.filter(_at_stretch(occurrences.pages))
        rows = found.collect()
        return rows[_distinct(self.sought.inside(rows)[0])] if self.sought else rows

    def _words(self, sought: Occurrences, wanted: set[str]) -> pl.DataFrame:
        found = sought.everywhere
        spelling = pl.col("spelling").cast(pl.String)
        columns = {name: pl.lit(None, kind) for name, kind in (*FOUND.items(), ("status", pl.String()))}
        columns |= {"position": pl.col("at"), "form": spelling, "text": spelling, "source": pl.lit("text")}
        if "term" in wanted:
            found = found.with_columns(term=pl.Series(sought.terms)[found["asked"]])
        if wanted & {"doc", "start", "end"}:
            stretches = found["stretch"]
            shift = self.run.column("start")[stretches] - self.run.column("at")[stretches]
            found = found.with_columns(self.run.column("doc")[stretches])
            columns |= {"start": pl.col("at") + shift, "end": pl.col("stop") + shift}
        found = found.with_columns(**{name: column for name, column in columns.items() if name in wanted})
        return found.select(sorted(wanted - {"verdict"}))

    @cached_property
    def spellings(self) -> pl.DataFrame:
        """Of the words in or near the hits: what was `asked`, each `spelling`, and its `count`."""
        tables = [_SPELLINGS.to_frame()]
        for occurrences in filter(None, [self.sought, *self.nearby]):
            if occurrences is self.sought:
                rows = occurrences.inside(self.rows)[1]
            else:
                rows = occurrences.near(Reach.of(self.run, self.rows, self.query.within))[1]
            counts = occurrences.rows[np.unique(rows)].group_by("asked", "spelling").agg(count=pl.len())
            named = counts.with_columns(asked=pl.Series(occurrences.terms)[counts["asked"]]).cast(_SPELLINGS)
            tables.append(named.sort("count", "spelling", descending=[True, False]))
        return pl.concat(tables)

    def notes(self) -> list[str]:
        """What was not found, or was left out."""
        notes = []
        if self.scope.names_nothing:
            notes.append("No document has that name or metadata. * stands for any text.")
        for occurrences in filter(None, [self.sought, *self.nearby]):
            present = set(occurrences.everywhere["asked"].unique())
            if absent := [term for number, term in enumerate(occurrences.terms) if number not in present]:
                more = f", and {len(absent) - _MOST_NAMED} more" if len(absent) > _MOST_NAMED else ""
                notes.append(f"Nowhere in the run: {'; '.join(absent[:_MOST_NAMED])}{more}.")
                if any("," in term for term in absent):
                    notes.append("Words with a comma between them are one phrase. Put | between alternatives.")
        if (self.query.start or self.query.end) and not self.scope.may_be_in_period.any():
            notes.append("The run has no text of this period.")
        if self.sought and not self.query.is_of_words and self.rows.is_empty():
            notes.append(
                "With a type, --text finds the mentions that are those words. For words beside them, use --near."
            )
        return notes + self._left_out() if len(self._anywhere) > self.rows.height else notes

    def _left_out(self) -> list[str]:
        scope = self.scope
        counts = scope.is_named & scope.counts
        reasons = {
            "in documents whose dates reach beyond this period. --overlap takes them in": (
                counts & scope.may_be_in_period & ~scope.is_in_period
            ),
            "in documents without a date": counts & scope.is_in_period.is_null(),
            "in running heads, notes, indexes and the like. --apparatus takes them in": (
                scope.is_named & scope.is_in_period & ~scope.counts
            ),
        }
        amounts = {reason: int(stretches[self._anywhere].sum()) for reason, stretches in reasons.items()}
        return [f"Left out: {counted(count, self.noun)} {reason}." for reason, count in amounts.items() if count]

    @property
    def noun(self) -> str:
        """What its hits are called."""
        return "hit" if self.query.is_of_words else "mention"


def _occurrences(run: StoredRun, terms: list[str], query: Query) -> Occurrences:
    """A web page asks for the same words several times over."""
    key = (*terms, query.exact, query.apparatus, *query.without)
    return run.recent.get(key, lambda: Occurrences(run, terms, query))


def _at_stretch(values: pl.Series) -> pl.Expr:
    """For each row, the value of its stretch."""
    return pl.col("stretch").map_batches(values.gather, values.dtype, is_elementwise=True)


def _distinct(ordered: Offsets) -> Offsets:
    return ordered[np.diff(ordered, prepend=-1) > 0]
