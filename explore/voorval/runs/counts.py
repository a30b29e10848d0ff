"""Counts and rates of hits, with what is needed to judge them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.corpus.metadata import DATES
from voorval.document import STATUSES
from voorval.errors import VoorvalError, counted
from voorval.runs.caveats import check_status, warn_of_caveats
from voorval.runs.periods import YEARS_IN, Periods
from voorval.runs.query import Query
from voorval.runs.rates import CORRECTED, PER_WORDS, correction_note, with_corrections, with_rates
from voorval.runs.scope import metadata_column, require_dates
from voorval.runs.selection import Selection
from voorval.runs.stored import StoredRun
from voorval.runs.verdicts import has_verdicts, lots
from voorval.spelling.dates import parse_period
from voorval.tagger.found import SUMMARIES
from voorval.tagger.table import as_an_item

OF_MENTIONS = {"type": "label", "label": "label", "form": "form", "relation": "relation", "source": "source"}
_FORMS_SHOWN = 5
_GAPS_SHOWN = 8
_EVERYTHING = pl.lit(0).alias("all")


def _periods(names: Sequence[str], years: int) -> Periods | None:
    """The division of time that `--by` asks for."""
    asked = [name for name in names if name in (*YEARS_IN, "period", "month")]
    if years > 1 and asked not in (["period"], ["year"]):
        raise VoorvalError("--years is the length of a period. Use it with --by period.")
    if not asked:
        return None
    return Periods(None if asked[0] == "month" else YEARS_IN.get(asked[0], 1) * years)


class Counts:
    """The hits of a query, counted by document and form, beside the amount of text."""

    def __init__(self, run: StoredRun, query: Query, by: Sequence[str], years: int = 1) -> None:
        names = list(dict.fromkeys(name.strip().lower() for name in by))
        self.query = query
        self.periods = _periods(names, years)
        if self.periods:
            require_dates(run)
        self.keys: list[str] = []
        self.text_keys: list[str] = []
        """The keys that divide the text too, and not only the hits."""
        facts = self._choose_keys(run, names)
        self._own_keys = [key for key in self.keys if key not in self.text_keys]
        is_by_status = run.has_status and query.layer == "event" and not query.is_of_words
        self._statuses = STATUSES if is_by_status and "status" not in self.keys else ()
        needed = dict.fromkeys([*self._own_keys, "form", *(["status"] if self._statuses else [])])
        is_judged = has_verdicts(run) and not query.verdict
        self.selection = Selection(run, query, [*needed, *(["text"] * run.has_models), *(["verdict"] * is_judged)])
        found = self.selection.rows
        self._units, unit_of_stretch = _units(run, self.selection.scope.is_kept, self.periods, facts)
        if run.has_models:
            found = found.with_columns(pl.col("form").fill_null(as_an_item(pl.col("text")).str.to_lowercase()))
        if is_judged and "label" in self.keys:
            # A hit of another type is wrong in its own type's row, whatever was asked for.
            is_retyped = pl.col("verdict").is_in([event_type.name for event_type in run.ontology])
            found = found.with_columns(outcome=pl.when(is_retyped).then(pl.lit("wrong")).otherwise("outcome"))
        judged = [lots(found), found["outcome"]] if is_judged else []
        found = found.select(*needed, unit=unit_of_stretch[found["stretch"].to_numpy()])
        self._found = found.with_columns(pl.col(pl.String).cast(pl.Categorical)).with_columns(judged).lazy()
        self.is_judged = is_judged and judged[1].is_not_null().any()

    def _choose_keys(self, run: StoredRun, names: list[str]) -> dict[str, str]:
        """Returns those that are facts of documents, each with its column in the catalogue."""
        of_hits = OF_MENTIONS | ({"status": "status"} if run.has_status else {})
        if run.has_status and "argument" in run.manifest["labels"] and not self.query.is_of_words:
            of_hits |= {name: name for name in SUMMARIES if name not in run.facts}
        if self.query.is_of_words:
            of_hits["term"] = "term"
        facts = {}
        for name in names:
            if name == "status" and name not in run.facts:
                check_status(run)
            if name in (*YEARS_IN, "period", "month"):
                key = "period"
            elif name in of_hits:
                key = of_hits[name]
            else:
                column = name if name == "document" else metadata_column(run, name)
                key = f"meta_{column}" if column in of_hits else column
                facts[key] = column
            if key in self.keys:
                raise VoorvalError(f"--by names {key} twice. Leave one out.")
            self.keys.append(key)
            if name not in of_hits:
                self.text_keys.append(key)
        return facts

    def unplaced(self) -> pl.DataFrame:
        """The text that lies in no one period: `count`, `words` and `rate` by `first` and `last` period.

        Those two are null for text without a date.
        """
        units = self._units.filter(pl.col("period").is_null()).lazy()
        counts = self._found.group_by("unit").agg(count=pl.len().cast(pl.Int64))
        spans = units.join(counts, on="unit", how="left").group_by(first="first period", last="last period")
        table = spans.agg(pl.col("count", "words").sum()).filter(pl.col("words") > 0).sort("first", "last").collect()
        return self._as_text(table, "first", "last").with_columns(rate=pl.col("count") * PER_WORDS / pl.col("words"))

    def unplaced_note(self) -> str | None:
        """In words, what `unplaced` holds."""
        if not self.periods:
            return None
        unplaced = self.unplaced()
        is_undated = pl.col("first").is_null()
        reasons = {f"dated more widely than one {self.periods}": ~is_undated, "without a date": is_undated}
        shares = []
        for reason, condition in reasons.items():
            count, words = unplaced.filter(condition).select(pl.col("count", "words").sum()).row(0)
            if words:
                shares.append(f"{counted(count, self.selection.noun)} in {counted(words, 'word')} {reason}")
        return f"Counted apart: {'; '.join(shares)}." if shares else None

    def gaps_note(self) -> str | None:
        """Names the periods that have no row because no text is of them."""
        if not self.periods:
            return None
        known = self._units["period"].drop_nulls().unique().to_numpy()
        if not len(known):
            return None
        asked = pl.DataFrame(
            {"day": [parse_period(edge)[0] for edge in (self.query.start, self.query.end) if edge]}, {"day": pl.Date}
        )
        edges = np.append(known, asked.select(self.periods.of("day")).to_series().to_numpy())
        missing = np.setdiff1d(np.arange(edges.min(), edges.max() + 1, self.periods.years or 1), known)
        if not len(missing):
            return None
        names = self._as_text(pl.DataFrame({"period": missing[:_GAPS_SHOWN]}), "period")["period"].cast(pl.String)
        more = f" and {len(missing) - _GAPS_SHOWN:,} more" if len(missing) > _GAPS_SHOWN else ""
        return f"No row, for want of text that is dated to it: {', '.join(names)}{more}."

    def forms(self) -> pl.DataFrame:
        """The count of each form in each group, most frequent first."""
        counts = self._with_keys().group_by(*dict.fromkeys([*self.keys, "form"])).agg(count=pl.len().cast(pl.Int64))
        return self._as_text(counts.collect(), "period").sort("count", "form", descending=[True, False])

    def table(self) -> pl.DataFrame:
        """A row for each group, with its count, its rate and the interval around that. With verdicts, corrected too."""
        return self._table

    @cached_property
    def _table(self) -> pl.DataFrame:
        table = with_rates(self._as_text(self._sums(), "period"))
        measures = ["count", "rate", "low", "high", "words", "documents", *self._statuses]
        if "form" not in self.keys:
            measures.append("forms")
            shown = pl.format("{} {}", "form", "count").head(_FORMS_SHOWN).str.join("; ")
            top = self.forms().group_by(_EVERYTHING, *self.keys).agg(forms=shown)
            table = table.join(top, on=["all", *self.keys], how="left", nulls_equal=True)
        if self.periods:
            reason = pl.lit(f"undated, or dated more widely than one {self.periods}")
            table = table.with_columns(unplaced=pl.when(pl.col("period").is_null()).then(reason))
            measures.append("unplaced")
        order = pl.col("period") if self.periods else -pl.col("count")
        table = table.sort(order, *self.keys, nulls_last=True)
        if self.is_judged:
            hits = self._as_text(self._with_keys().with_columns(_EVERYTHING).collect(), "period")
            corrected = with_corrections(table, hits, self.keys)
            if corrected["corrected"].is_not_null().any():
                return corrected.select(*self.keys, *measures, *CORRECTED)
        return table.select(*self.keys, *measures)

    def verdicts_note(self) -> str:
        """In words: how many of all the hits are right, or how to find that out."""
        hits = self._found.select("lot", "outcome").collect() if self.is_judged else None
        return correction_note(self.selection.rows.height, hits, self.selection.noun)

    def _with_keys(self) -> pl.LazyFrame:
        return (
            self._found.join(self._units.lazy().select("unit", *self.text_keys), on="unit")
            if self.text_keys
            else self._found
        )

    def _sums(self) -> pl.DataFrame:
        count = pl.col("count")
        words = pl.col("words").cast(pl.Float64)
        by_status = {name: (pl.col("status") == name).sum().cast(pl.Int64) for name in self._statuses}
        amounts = self._units.group_by(_EVERYTHING, *self.text_keys).agg(
            pl.col("words").sum(), documents=pl.col("entry").n_unique(), units=pl.len(), ww=(words**2).sum()
        )
        each = self._found.group_by("unit", *self._own_keys).agg(count=pl.len().cast(pl.Int64), **by_status)
        sums = (
            each.join(self._units.lazy(), on="unit")
            .group_by(_EVERYTHING, *self.keys)
            .agg(pl.col("count", *by_status).sum(), cc=(count**2).sum(), cw=(count * words).sum())
            .collect()
        )
        if self._own_keys and self.periods:
            # In a timeline, a period with text and no hits is a finding too.
            amounts = amounts.join(sums.select(self._own_keys).unique(), how="cross")
        elif self._own_keys:
            amounts = amounts.join(sums.select("all", *self.keys), on=["all", *self.text_keys], nulls_equal=True)
        table = amounts.join(sums, on=["all", *self.keys], how="left", nulls_equal=True)
        return table.with_columns(pl.col("count", "cc", "cw", *by_status).fill_null(0))

    def _as_text(self, table: pl.DataFrame, *periods: str) -> pl.DataFrame:
        named = [self.periods.named(name) for name in periods] if self.periods else []
        return table.with_columns(pl.col(pl.Categorical).cast(pl.String), *named)


def _units(
    run: StoredRun, is_kept: pl.Series, periods: Periods | None, facts: dict[str, str]
) -> tuple[pl.DataFrame, NDArray[np.uint32]]:
    """A unit is what a document has in one period. Returns those with their `words` and facts, and each stretch's."""
    stretches = pl.DataFrame({"entry": run.column("listed"), "words": run.column("words")})
    if periods:
        dates = pl.DataFrame([run.column(name) for name in DATES])
        stretches = stretches.hstack(
            dates.select(periods.of("date_start").alias("first period"), periods.of("date_end").alias("last period"))
        )
    kept = stretches.filter(is_kept)
    differs = pl.any_horizontal(pl.exclude("words").ne_missing(pl.exclude("words").shift()))
    opens = kept.select(differs).to_series().to_numpy()
    units = kept.filter(opens).with_row_index("unit")
    units = units.with_columns(words=np.add.reduceat(kept["words"].to_numpy(), np.flatnonzero(opens), dtype=np.int64))
    if periods:
        units = units.with_columns(period=pl.when(pl.col("first period") == pl.col("last period")).then("first period"))
    if facts:
        units = units.hstack(run.catalogue().select(**facts).collect()[units["entry"]])
    numbers = np.zeros(len(is_kept), np.uint32)
    numbers[is_kept.to_numpy()] = np.cumsum(opens) - 1
    return units, numbers


def counted_by(run: StoredRun, query: Query, by: Sequence[str], years: int = 1) -> Counts:
    """The counts, with a warning for all that a reader of them should know."""
    counts = Counts(run, query, by, years)
    warn_of_caveats(run, query, filter(None, [*counts.selection.notes(), counts.unplaced_note(), counts.gaps_note()]))
    return counts


def type_totals(run: StoredRun, query: Query) -> dict[str, int]:
    """For each type that occurs, how many mentions of it and of its subtypes fit the query."""
    totals: dict[str, int] = {}
    for label, count in Selection(run, query, ["label"]).rows["label"].value_counts().drop_nulls().iter_rows():
        for name in run.ontology.lineage(label):
            totals[name] = totals.get(name, 0) + count
    return totals
