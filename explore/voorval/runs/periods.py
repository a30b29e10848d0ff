"""Places dated things in periods. Nothing is placed more exactly than its dates allow."""

from typing import NamedTuple

import polars as pl

from voorval.errors import VoorvalError
from voorval.spelling.dates import parse_period

YEARS_IN = {"year": 1, "decade": 10, "century": 100}


def dated_between(
    start: str | None, end: str | None, overlap: bool = False, earliest: pl.Expr | None = None
) -> pl.Expr:
    """Whether `date_start` to `date_end` lies wholly between these dates; with `overlap`, partly will do.

    `earliest` takes the place of `date_start`.
    """
    first = parse_period(start)[0] if start else None
    last = parse_period(end)[1] if end else None
    if first and last and first > last:
        raise VoorvalError(f"the period from {start} to {end} ends before it starts. Swap the dates.")
    earliest = pl.col("date_start") if earliest is None else earliest
    condition = pl.lit(True)
    if first:
        condition &= (pl.col("date_end") if overlap else earliest) >= first
    if last:
        condition &= (earliest if overlap else pl.col("date_end")) <= last
    return condition


class Periods(NamedTuple):
    """A division of time into months, or into so many years."""

    years: int | None

    def __str__(self) -> str:
        names = {years: name for name, years in YEARS_IN.items()}
        return names.get(self.years, f"period of {self.years} years") if self.years else "month"

    def of(self, column: str) -> pl.Expr:
        """A number for the period of a date: its first year, or its month counted from the year 0."""
        year = pl.col(column).dt.year()
        return year // self.years * self.years if self.years else year * 12 + pl.col(column).dt.month() - 1

    def named(self, column: str) -> pl.Expr:
        """Such a number as people read it: 1650-03 for a month."""
        number = pl.col(column).cast(pl.Int64)
        year, month = ((number // 12).cast(pl.String).str.zfill(4), (number % 12 + 1).cast(pl.String).str.zfill(2))
        return number if self.years else year + "-" + month

    def placed(self) -> pl.Expr:
        """The period that holds both `date_start` and `date_end`; null if there is none."""
        return pl.when(self.of("date_start") == self.of("date_end")).then(self.of("date_start").cast(pl.Int64))
