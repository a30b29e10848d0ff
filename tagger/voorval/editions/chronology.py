"""Finds the likeliest run of days behind a volume's cues. Dates run in order, which corrects misread digits."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from voorval.editions.cues import LAST_DAY

_LOOK_ALIKES = ("35", "39", "29", "17", "38", "08", "06", "09", "56", "68", "14", "23", "25", "89", "59", "27")
_MISREAD = 0.4
_JUNE_AND_JULY = {6, 7}
_TO_A_WHOLE_DATE = 0.3
_STEP = 0.15
"""What it costs to move on to a later day."""
_FIRST_WEEKDAY = 3
"""1 January 1970 was so many days after a Monday."""
_MOST_CELLS = 4_000_000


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
        self.scores = lru_cache(maxsize=max(_MOST_CELLS // len(days), 1))(self._scores)
        self._period_costs = lru_cache(maxsize=64)(self._costs_of_period)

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
        return by_month[self.months] + np.array(by_year, np.float32)[self._year_rows]

    def _scores(self, sighting: Sighting) -> Any:
        wrong = 0.65 if sighting.lenient else 1
        of_month = np.where(self._is_last(slice(None)), 0, self.of_month) if sighting.day == LAST_DAY else self.of_month
        costs = day_costs(sighting.day, wrong)[of_month] + self._period_costs(sighting.month, sighting.year, wrong)
        if sighting.weekday:
            costs += np.float32(_MISREAD) * (self.weekdays != sighting.weekday)
        return sighting.weight * np.maximum(1 - costs, 0)

    def likeliest(self, sightings: Sequence[Sighting], per_day: float, going_back: float) -> list[int]:
        """For each, a row of these days. Going on costs `per_day`, and any leap at most `going_back`.

        A leap to a date that names its month and year costs less.
        """
        slope = ((self.numbers - self.numbers[0]) * per_day).astype(np.float32)
        downhill = slope + np.float32(_STEP)
        best = np.zeros(len(slope), np.float32)
        path: list[int] = []
        # A very long volume is decided a piece at a time.
        size = max(_MOST_CELLS // len(slope), 50)
        for first in range(0, len(sightings), size):
            own = sightings[first : first + size]
            table = np.empty((len(own), len(slope)), np.float32)
            leaps = [going_back * (_TO_A_WHOLE_DATE if one.month and one.year else 1) for one in own]
            for row, sighting, leap in zip(table, own, leaps, strict=True):
                np.add(best, slope, out=row)
                np.maximum.accumulate(row, out=row)
                row -= downhill
                np.maximum(row, best, out=row)
                np.maximum(row, best.max() - leap, out=row)
                row += self.scores(sighting)
                best = row
            path += _traced(table, slope, leaps)
            best = best - best.max()
        return path


def _traced(table: Any, slope: Any, leaps: list[float]) -> list[int]:
    """Back from the best end, through whichever earlier day gave each its score."""
    at = int(table[-1].argmax())
    path = [at]
    for row, leap in zip(table[-2::-1], leaps[:0:-1], strict=True):
        best = int(row.argmax())
        if best != at:
            near = best if best == at - 1 else int((row[: at + 1] + slope[: at + 1]).argmax())
            ways = {at: row[at], best: row[best] - leap}
            ways[near] = max(ways.get(near, -np.inf), row[near] + slope[near] - slope[at] - _STEP)
            at = max(ways, key=ways.__getitem__)
        path.append(at)
    return path[::-1]
