"""Finds the likeliest run of days behind a volume's cues. Dates run in order, which corrects misread digits."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from voorval.editions.cues import LAST_DAY, LAST_OLD_STYLE_MONTH

_LOOK_ALIKES = ("35", "39", "29", "17", "38", "08", "06", "09", "56", "68", "14", "23", "25", "89", "59", "27")
_MISREAD = 0.4
_JUNE_AND_JULY = {6, 7}
_TO_A_WHOLE_DATE = 0.3
_TO_A_NAMED_MONTH = 0.3
"""Shares of what a leap, and going on, cost otherwise."""
_UNNAMED_MONTH = 0.8
_STEP = 0.15
"""What it costs to move on to a later day."""
_FIRST_WEEKDAY = 3
"""1 January 1970 was so many days after a Monday."""
_MOST_CELLS = 4_000_000
_MOST_REMEMBERED = 2_000_000


class Sighting(NamedTuple):
    """One written date. A `lenient` one still says something if a part of it is quite wrong."""

    day: str
    month: int
    year: int
    weekday: int
    weight: float
    lenient: bool


def _alike(written: str, number: int) -> bool:
    """Whether OCR may make this of the number: one digit for a like one, or one too many."""
    meant = str(number)
    if len(written) == len(meant):
        pairs = ["".join(sorted(pair)) for pair in zip(written, meant, strict=True) if pair[0] != pair[1]]
        return len(pairs) == 1 and pairs[0] in _LOOK_ALIKES
    return len(written) == len(meant) + 1 and any(
        written[:at] + written[at + 1 :] == meant for at in range(len(written))
    )


@lru_cache(maxsize=4096)
def day_costs(written: str, wrong: float) -> Any:
    """Of each day of the month, by its number. Index 0 stands for any month's last day."""
    costs = np.full(32, wrong, np.float32)
    if written == LAST_DAY:
        costs[0] = 0
    elif written:
        # Where what is written is no day at all, it is surely misread.
        is_a_day = 0 < int(written) <= 31
        costs[[day for day in range(1, 32) if _alike(written, day)]] = _MISREAD if is_a_day else _MISREAD / 2
        if is_a_day:
            costs[int(written)] = 0
    else:
        costs[:] = 0
    return costs


class Days:
    """The days on which a volume's text may stand, in order."""

    def __init__(self, days: Any) -> None:
        self.numbers = days.astype(np.int64)
        """Counted from 1970, as polars and numpy do."""
        months = days.astype("datetime64[M]")
        self.month_starts = months.astype("datetime64[D]").astype(np.int64)
        self.month_ends = (months + 1).astype("datetime64[D]").astype(np.int64) - 1
        self.of_month = self.numbers - self.month_starts + 1
        self.weekdays = (self.numbers + _FIRST_WEEKDAY) % 7 + 1
        self.months = months.astype(np.int64) % 12 + 1
        self.years = months.astype(np.int64) // 12 + 1970
        self._distinct_years, self._year_rows = np.unique(self.years, return_inverse=True)
        self._known: dict[tuple[Any, ...], Any] = {}

    def day_cost(self, written: str, at: int) -> float:
        """Of reading a written day as this one; 1 if they are unlike."""
        return float(day_costs(written, 1)[0 if written == LAST_DAY and self._is_last(at) else self.of_month[at]])

    def _is_last(self, at: Any) -> Any:
        return self.numbers[at] == self.month_ends[at]

    def _costs_of_period(self, month: int, year: int, wrong: float) -> Any:
        by_month = np.full(13, wrong if month else 0, np.float32)
        if month in _JUNE_AND_JULY:
            by_month[list(_JUNE_AND_JULY)] = 0.5
        by_month[month] = 0
        years = self._distinct_years.tolist()
        by_year = [0 if year in (0, own) else _MISREAD if _alike(str(year), own) else wrong for own in years]
        if month <= LAST_OLD_STYLE_MONTH and month and year + 1 in years:
            by_year[years.index(year + 1)] = _MISREAD
        return by_month[self.months] + np.array(by_year, np.float32)[self._year_rows]

    def scores(self, sighting: Sighting) -> Any:
        """How well it fits each day."""
        return self._remembered(Days._scores, sighting)

    def _remembered(self, method: Callable[..., Any], *arguments: object) -> Any:
        """An lru_cache of a bound method would keep its megabytes until the next full collection of garbage."""
        key = (method, *arguments)
        if key not in self._known:
            if len(self._known) * len(self.numbers) > _MOST_REMEMBERED:
                self._known.clear()
            self._known[key] = method(self, *arguments)
        return self._known[key]

    def _scores(self, sighting: Sighting) -> Any:
        wrong = 0.65 if sighting.lenient else 1
        of_month = np.where(self._is_last(slice(None)), 0, self.of_month) if sighting.day == LAST_DAY else self.of_month
        costs = day_costs(sighting.day, wrong)[of_month]
        costs += self._remembered(Days._costs_of_period, sighting.month, sighting.year, wrong)
        if sighting.weekday:
            costs += np.float32(_MISREAD) * (self.weekdays != sighting.weekday)
        return sighting.weight * np.maximum(1 - costs, 0)

    def likeliest(self, sightings: Sequence[Sighting], per_day: float, going_back: float) -> list[int]:
        """For each, a row of these days. Going on costs `per_day`, and a leap `going_back`."""
        # A long entry has the same head on page after page.
        runs = [(sighting, len(list(same))) for sighting, same in groupby(sightings)]
        sightings = [one._replace(weight=one.weight * count) if count > 1 else one for one, count in runs]
        days = (self.numbers - self.numbers[0]) * per_day
        # A mere day is of the month before it, and nothing leaps to it.
        to_a_day = _Way.of(days + np.cumsum(self.of_month == 1) * _UNNAMED_MONTH, np.inf)
        to_a_month = _Way.of(days * _TO_A_NAMED_MONTH, going_back)
        to_a_year = to_a_month._replace(leap=going_back * _TO_A_WHOLE_DATE)
        best = np.zeros(len(days), np.float32)
        path: list[int] = []
        # A very long volume is decided a piece at a time.
        size = max(_MOST_CELLS // len(days), 50)
        for first in range(0, len(sightings), size):
            own = sightings[first : first + size]
            ways = [to_a_year if one.year else to_a_month if one.month else to_a_day for one in own]
            table = np.empty((len(own), len(days)), np.float32)
            for row, sighting, way in zip(table, own, ways, strict=True):
                np.add(best, way.slope, out=row)
                np.maximum.accumulate(row, out=row)
                row -= way.downhill
                np.maximum(row, best, out=row)
                if way is not to_a_day:
                    np.maximum(row, best.max() - way.leap, out=row)
                row += self.scores(sighting)
                best = row
            path += _traced(table, ways)
            best = best - best.max()
        return [at for at, (_, count) in zip(path, runs, strict=True) for _ in range(count)]


class _Way(NamedTuple):
    """What it costs to come to a sighting: the difference in `slope` and a step, or else a `leap`."""

    slope: Any
    downhill: Any
    leap: float

    @classmethod
    def of(cls, slope: Any, leap: float) -> "_Way":
        return cls(slope.astype(np.float32), (slope + _STEP).astype(np.float32), leap)


def _traced(table: Any, ways: list[_Way]) -> list[int]:
    """Back from the best end, through whichever earlier day gave each its score."""
    at = int(table[-1].argmax())
    path = [at]
    for row, (slope, downhill, leap) in zip(table[-2::-1], ways[:0:-1], strict=True):
        best = int(row.argmax())
        if best != at:
            near = int((row[: at + 1] + slope[: at + 1]).argmax())
            scores = {best: row[best] - leap, at: row[at]}
            scores[near] = max(scores.get(near, -np.inf), row[near] + slope[near] - downhill[at])
            at = max(scores, key=scores.__getitem__)
        path.append(at)
    return path[::-1]
