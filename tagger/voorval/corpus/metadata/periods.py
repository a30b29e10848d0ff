"""Finds the dates in a table of metadata."""

from collections.abc import Sequence
from functools import cache

from voorval.errors import ContentError
from voorval.files.sheets import Sheet, loose
from voorval.spelling.dates import Months, Period, day_comes_first, parse_period


def _of_a_date(*words: str) -> tuple[str, ...]:
    pairs = [(unit, word) for unit in ("date", "year") for word in words]
    return tuple(heading for unit, word in pairs for heading in (f"{unit} {word}", f"{word} {unit}"))


HEADINGS = {
    "start": _of_a_date("start", "from", "begin", "first"),
    "end": _of_a_date("end", "to", "until", "last"),
    "date": ("date", "dates"),
    "year": ("year", "years"),
    "month": ("month",),
    "day": ("day",),
    # These may as well hold places, people or folios.
    "from": ("start", "from", "begin"),
    "to": ("end", "to", "until"),
    "period": ("period",),
}
_DOUBTFUL = ("from", "to", "period")


class DateColumns:
    """Gives each row its period, from the most exact of the columns that it has filled."""

    def __init__(self, sheet: Sheet, rows: Sequence[Sequence[str]], months: Months | None) -> None:
        self._header = sheet.header
        self._months = months
        self._at = {name: position for name, position in sheet.positions.items() if name in HEADINGS}
        for name in self._at.keys() & _DOUBTFUL:
            if not self._holds_dates([cells[self._at[name]] for cells in rows]):
                del self._at[name]
        self._choices = self._in_order_of_trust()
        in_use = {position for choice in self._choices for position in choice}
        self._day_first = day_comes_first(cells[position] for cells in rows for position in in_use)
        self._parse = cache(self._parsed)
        self.positions = set(self._choices[0]) if self._choices else set()
        """Of the columns that become `date_start` and `date_end`."""

    def period(self, cells: Sequence[str]) -> Period | None:
        for choice in self._choices:
            periods = [self._parse(self._text(cells, position), position) for position in choice if cells[position]]
            if periods:
                if periods[0][0] > periods[-1][1]:
                    raise ContentError("the period ends before it starts. Swap the dates.")
                return periods[0][0], periods[-1][1]
        return None

    def _in_order_of_trust(self) -> list[list[int]]:
        at = self._at
        starts = [name for name in ("start", "date", "from", "year", "period") if name in at]
        choices = [[at[name]] for name in starts] or [[]]
        # A `to` goes with `from` where there is one.
        if "end" in at:
            choices[0].append(at["end"])
        elif "to" in at:
            choices[starts.index("from") if "from" in at else 0].append(at["to"])
        return [choice for choice in choices if choice]

    def _text(self, cells: Sequence[str], position: int) -> str:
        parts = [cells[position]]
        if position == self._at.get("year") and parts[0].isdecimal():
            for name in ("month", "day"):
                if name not in self._at or not cells[self._at[name]]:
                    break
                parts.append(cells[self._at[name]])
        return " ".join(parts)

    def _parsed(self, text: str, position: int) -> Period:
        in_years = "year" in loose(self._header[position]) and not (" " in text and "month" in self._at)
        return parse_period(text, self._day_first, self._months, in_years)

    def _holds_dates(self, cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell][:200]
        return 2 * sum(map(self._is_date, filled)) > len(filled)

    def _is_date(self, text: str) -> bool:
        try:
            parse_period(text, True, self._months, in_years=True)
        except ContentError:
            return False
        return True
