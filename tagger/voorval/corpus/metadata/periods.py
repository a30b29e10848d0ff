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
        shares = {name: self._share_of_dates(rows, self._at[name]) for name in self._at.keys() & _DOUBTFUL}
        has_a_side = shares.get("from", 0) >= 0.5 or shares.get("to", 0) >= 0.5
        for name, share in shares.items():
            # A slip in one side of a range must not make the other side the whole of it.
            if share < 0.5 and not (share and has_a_side and name != "period"):
                del self._at[name]
        self._refuse_an_unnamed_end(rows)
        self._choices = self._in_order_of_trust()
        in_use = {position for choice in self._choices for position in choice}
        self._day_first = day_comes_first(cells[position] for cells in rows for position in in_use)
        self._parse = cache(self._parsed)
        self.positions = set(self._choices[0]) if self._choices else set()
        """Of the columns that become `date_start` and `date_end`."""

    def period(self, cells: Sequence[str]) -> Period | None:
        """One row's days; None if it has no date."""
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

    def _share_of_dates(self, rows: Sequence[Sequence[str]], position: int) -> float:
        filled = [cells[position] for cells in rows if cells[position]][:200]
        return sum(self._loosely(cell) is not None for cell in filled) / max(len(filled), 1)

    def _refuse_an_unnamed_end(self, rows: Sequence[Sequence[str]]) -> None:
        start = self._at.get("start", self._at.get("from"))
        if start is None or self._at.keys() & {"end", "to"} or start + 1 in (len(self._header), *self._at.values()):
            return
        pairs = [(self._loosely(cells[start]), self._loosely(cells[start + 1])) for cells in rows[:200]]
        if pairs and all(first and last and first <= last for first, last in pairs):
            raise ContentError(
                f"'{self._header[start + 1]}' may hold the ends of the periods that start in '{self._header[start]}'. "
                "If so, head it 'date_end'; if not, head the first 'date'."
            )

    def _loosely(self, text: str) -> Period | None:
        try:
            return parse_period(text, True, self._months, in_years=True)
        except ContentError:
            return None
