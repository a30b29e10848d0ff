"""Counts and rates of mentions, with what is needed to judge them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from voorval.document import STATUSES
from voorval.errors import VoorvalError, counted, warn
from voorval.runs.caveats import check_status
from voorval.runs.filters import documents_matching, matching, metadata_column, require_dates, warn_of_caveats
from voorval.runs.periods import YEARS_IN, Periods
from voorval.runs.query import Query
from voorval.runs.stored import StoredRun
from voorval.tagger.table import as_an_item

PER_WORDS = 10_000
OF_MENTIONS = {"type": "label", "label": "label", "form": "form", "relation": "relation", "source": "source"}
_FORMS_SHOWN = 5


def _periods(names: Sequence[str], years: int) -> Periods | None:
    """The division of time that `--by` asks for."""
    asked = [name for name in names if name in (*YEARS_IN, "period", "month")]
    if years > 1 and asked not in (["period"], ["year"]):
        raise VoorvalError("--years is the length of a period. Use it with --by period.")
    if not asked:
        return None
    return Periods(None if asked[0] == "month" else YEARS_IN.get(asked[0], 1) * years)


class Counts:
    """The mentions that fit a query, counted by document and form, beside the amount of text."""

    def __init__(self, run: StoredRun, query: Query, by: Sequence[str], years: int = 1) -> None:
        names = list(dict.fromkeys(name.strip().lower() for name in by))
        documents = documents_matching(run, query)
        documents = run.catalogue() if documents is None else documents
        self.periods = _periods(names, years)
        self.keys: list[str] = []
        self.text_keys: list[str] = []
        """The keys that divide the text too, and not only the mentions."""
        of_mentions = OF_MENTIONS | ({"status": "status"} if run.has_status else {})
        if not (run.metadata and "status" in run.metadata.columns):
            if "status" in names:
                check_status(run)
        elif run.has_status:
            documents = documents.rename({"status": "meta_status"})
        self._statuses = STATUSES if run.has_status and query.layer == "event" and "status" not in names else ()
        for name in names:
            if name in (*YEARS_IN, "period", "month"):
                column = "period"
            elif name in (*of_mentions, "document"):
                column = of_mentions.get(name, name)
            else:
                column = metadata_column(run, name)
                column = f"meta_{column}" if column in of_mentions else column
            if column in self.keys:
                raise VoorvalError(f"--by names {column} twice. Leave one out.")
            self.keys.append(column)
            if name not in of_mentions:
                self.text_keys.append(column)
        self._own_keys = [key for key in self.keys if key not in self.text_keys]
        columns = ["doc", "words", *self.text_keys]
        if self.periods:
            require_dates(run)
            first = self.periods.of("date_start")
            last = self.periods.of("date_end")
            documents = documents.with_columns(
                self.periods.placed().alias("period"), first.alias("first period"), last.alias("last period")
            )
            columns += ["first period", "last period"]
        self._documents = documents.select(columns).collect()
        form = pl.col("form")
        if run.has_models:
            form = form.fill_null(as_an_item(pl.col("text")).str.to_lowercase())
        needed = dict.fromkeys([*self._own_keys, "form", *(["status"] if self._statuses else [])])
        found = matching(run, query).with_columns(form=form).select("doc", *needed)
        self._found = found.with_columns(pl.col(pl.String).cast(pl.Categorical)).collect().lazy()

    def unplaced(self) -> pl.DataFrame:
        """The text that lies in no one period: `count`, `words` and `rate` by `first` and `last` period.

        Those two are null for text without a date.
        """
        documents = self._documents.filter(pl.col("period").is_null()).lazy()
        counts = self._found.group_by("doc").agg(count=pl.len().cast(pl.Int64))
        spans = documents.join(counts, on="doc", how="left").group_by(first="first period", last="last period")
        table = spans.agg(pl.col("count", "words").sum()).filter(pl.col("words") > 0).sort("first", "last").collect()
        return table.with_columns(rate=pl.col("count") * PER_WORDS / pl.col("words"))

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
                shares.append(f"{counted(count, 'mention')} in {counted(words, 'word')} {reason}")
        return f"Counted apart: {'; '.join(shares)}." if shares else None

    def forms(self) -> pl.DataFrame:
        """The count of each form in each group, most frequent first."""
        found = self._found.join(self._documents.lazy().drop("words"), on="doc") if self.text_keys else self._found
        counts = found.group_by(*dict.fromkeys([*self.keys, "form"])).agg(count=pl.len().cast(pl.Int64))
        return _as_text(counts.collect()).sort("count", "form", descending=[True, False])

    def table(self) -> pl.DataFrame:
        """A row for each group, with its count, its rate and the interval around that."""
        count = pl.col("count")
        words = pl.col("words").cast(pl.Float64)
        everything = pl.lit(0).alias("all")
        by_status = {name: (pl.col("status") == name).sum().cast(pl.Int64) for name in self._statuses}
        amounts = self._documents.group_by(everything, *self.text_keys).agg(
            pl.col("words").sum(), documents=pl.len(), ww=(words**2).sum()
        )
        each = (
            self._found.group_by("doc", *self._own_keys)
            .agg(count=pl.len().cast(pl.Int64), **by_status)
            .join(self._documents.lazy(), on="doc")
        )
        sums = (
            each.group_by(everything, *self.keys)
            .agg(pl.col("count", *by_status).sum(), cc=(count**2).sum(), cw=(count * words).sum())
            .collect()
        )
        if self._own_keys and "period" in self.keys:
            # In a timeline, a period with text and no mentions is a finding too.
            amounts = amounts.join(sums.select(self._own_keys).unique(), how="cross")
        elif self._own_keys:
            amounts = amounts.join(sums.select("all", *self.keys), on=["all", *self.text_keys], nulls_equal=True)
        table = amounts.join(sums, on=["all", *self.keys], how="left", nulls_equal=True).with_columns(
            pl.col("count", "cc", "cw", *by_status).fill_null(0)
        )
        table = _with_rates(_as_text(table))
        measures = ["count", "rate", "low", "high", "words", "documents", *by_status]
        if "form" not in self.keys:
            measures.append("forms")
            shown = pl.format("{} {}", "form", "count").head(_FORMS_SHOWN).str.join("; ")
            top = self.forms().group_by(everything, *self.keys).agg(forms=shown)
            table = table.join(top, on=["all", *self.keys], how="left", nulls_equal=True)
        order = pl.col("period") if "period" in self.keys else -count
        table = table.sort(order, *self.keys, nulls_last=True).select(*self.keys, *measures)
        if self.periods:
            reason = pl.lit(f"undated, or dated more widely than one {self.periods}")
            return table.with_columns(unplaced=pl.when(pl.col("period").is_null()).then(reason))
        return table


def _as_text(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.Categorical).cast(pl.String))


def _with_rates(table: pl.DataFrame) -> pl.DataFrame:
    """A 95% Poisson interval, widened by how much the mentions bunch in a few documents."""
    from scipy.special import gammaincinv

    count, words, documents, cc, cw, ww = (
        table[c].to_numpy().astype(float) for c in ("count", "words", "documents", "cc", "cw", "ww")
    )
    rate = count / np.maximum(words, 1)
    spread = (cc - 2 * rate * cw + rate**2 * ww) * documents / np.maximum(documents - 1, 1)
    bunching = np.maximum(spread / np.maximum(count, 1), 1)
    scale = bunching * PER_WORDS / np.maximum(words, 1)
    low = np.nan_to_num(gammaincinv(count / bunching, 0.025))
    high = gammaincinv(count / bunching + 1, 0.975)
    return table.with_columns(rate=rate * PER_WORDS, low=low * scale, high=high * scale)


def counted_by(run: StoredRun, query: Query, by: Sequence[str], years: int = 1) -> Counts:
    """The counts, with a warning for all that a reader of them should know."""
    counts = Counts(run, query, by, years)
    warn_of_caveats(run, query)
    if note := counts.unplaced_note():
        warn(note)
    return counts


def type_totals(run: StoredRun, query: Query) -> dict[str, int]:
    """For each type that occurs, how many mentions of it and of its subtypes fit the query."""
    totals: dict[str, int] = {}
    for label, count in matching(run, query).group_by("label").len().collect().iter_rows():
        for name in run.ontology.lineage(label):
            totals[name] = totals.get(name, 0) + count
    return totals
