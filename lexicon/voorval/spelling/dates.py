"""Reads dates as people write them: years, months, days and ranges of those."""

import calendar
import re
import tomllib
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from importlib.resources import files

from voorval.errors import ContentError
from voorval.spelling import normalise

Period = tuple[date, date]
"""The first and the last day."""
_NUMERIC_DAY = re.compile(r"(?<!\d)(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4})(?!\d)")
_NOISE = re.compile(
    r"^(?:circa|ca|c)\b\.?|[\[\]()?~]|[t ]\d\d?:\d\d[\d:.z+]*$|(?<=\d)(?:st|nd|rd|th)\b|(?<=^\d{4})\.0$"
)
_BETWEEN = re.compile(r"[-/–—]|\.\.|\s(?:to|until)\s")
_SHORT_RANGE = re.compile(rf"(\d{{4}})\s*(?:{_BETWEEN.pattern})\s*'?(\d\d?)")


class Months:
    """The months' names in a language file: how each begins, or with a closing `$`, the whole word."""

    def __init__(self, own: Sequence[Sequence[str]] = ()) -> None:
        """These come before the bundled languages' names, since archives mix their languages."""
        names = [
            (name, number) for year in (own, *_bundled()) for number, month in enumerate(year, 1) for name in month
        ]
        self.names = [(normalise(name), number) for name, number in names]
        self._pattern = re.compile("|".join(f"{re.escape(name)}()" for name, _ in self.names))
        self._numbers: dict[str, int | None] = {}

    def number(self, word: str) -> int | None:
        """From 1 to 12; None if the word names no month."""
        if word not in self._numbers:
            found = self._pattern.match(normalise(word) + "$")
            self._numbers[word] = self.names[found.lastindex - 1][1] if found and found.lastindex else None
        return self._numbers[word]


@cache
def _bundled() -> list[list[list[str]]]:
    paths = (files("voorval.spelling") / "languages").iterdir()
    return [tomllib.loads(path.read_text("utf-8")).get("months", []) for path in paths]


@cache
def _bundled_months() -> Months:
    return Months()


def day_comes_first(values: Iterable[str]) -> bool | None:
    """What a column's own dates show about 01-02-1700; None when they do not."""
    pairs = [(int(found[1]), int(found[2])) for value in values for found in _NUMERIC_DAY.finditer(value)]
    days_first, months_first = (any(pair[at] > 12 for pair in pairs) for at in (0, 1))
    return days_first if days_first != months_first else None


def parse_period(
    text: str, day_first: bool | None = None, months: Months | None = None, in_years: bool = False
) -> Period:
    """The days that a date or a range covers.

    `in_years` is for a column of years, in which 1701-02 is two years and not February.
    """
    cleaned = _NOISE.sub("", text.strip().lower()).strip()
    months = months or _bundled_months()
    two_years = _two_years(cleaned)
    if two_years and in_years:
        return two_years
    if period := _single(cleaned, day_first, months):
        if two_years and "-" not in cleaned and two_years[1].year == two_years[0].year + 1:
            raise ContentError(
                f"'{text}' may be two years or a month. Write {two_years[0].year}-{two_years[1].year}, "
                f"or {period[0].isoformat()[:7]}."
            )
        return period
    if two_years:
        return two_years
    for between in _BETWEEN.finditer(cleaned):
        start = _single(cleaned[: between.start()].strip(), day_first, months)
        end = start and _single(cleaned[between.end() :].strip(), day_first, months)
        if start and end and start[0] <= end[1]:
            return start[0], end[1]
    raise ContentError(f"'{text}' is not a date. Write 1650, 1650-1655, 1650-03-28 or 28 March 1650.")


def _two_years(text: str) -> Period | None:
    """A range whose end has only its last digits, such as 1650-55, 1710/1 or 1699-00."""
    if not (found := _SHORT_RANGE.fullmatch(text)):
        return None
    first = int(found[1])
    step = (int(found[2]) - first) % 10 ** len(found[2])
    wraps = (first + step) // 100 != first // 100
    if not first or not step or first + step > date.max.year or (wraps and step > 10):
        return None
    return date(first, 1, 1), date(first + step, 12, 31)


def _single(text: str, day_first: bool | None, months: Months) -> Period | None:
    if decade := re.fullmatch(r"(?!000)(\d{3})0'?s", text):
        return date(int(decade[1]) * 10, 1, 1), date(int(decade[1]) * 10 + 9, 12, 31)
    parts = []
    for word in re.findall(r"[^\W_]+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)):
        # A name may begin with a digit, as 7ber does.
        is_name = word[0].isdecimal() and months.number(word)
        parts += [word] if is_name else re.findall(r"\d+|\D+", word)
    years = [at for at, part in enumerate(parts) if part.isdecimal() and len(part) == 4]
    if len(years) != 1 or len(parts) > 3 or years[0] not in (0, len(parts) - 1):
        return None
    year = int(parts.pop(years[0]))
    named = [months.number(part) for part in parts if not part.isdecimal()]
    numbers = [int(part[:9]) for part in parts if part.isdecimal()]
    if named:
        if len(named) > 1 or named[0] is None:
            return None
        numbers.insert(0, named[0])
    elif len(numbers) == 2 and years[0]:
        if day_first is None and max(numbers) <= 12 and numbers[0] != numbers[1]:
            raise ContentError(f"'{text}' may have its day or its month first. Write the year first, as in 1650-03-28.")
        if numbers[0] > 12 or (day_first and numbers[1] <= 12):
            numbers.reverse()
    try:
        return period_of(year, *numbers)
    except ValueError:
        return None


def period_of(year: int, month: int | None = None, day: int | None = None) -> Period:
    """The days of a year, a month or one day."""
    if month is None:
        return date(year, 1, 1), date(year, 12, 31)
    first = date(year, month, 1 if day is None else day)
    return first, first if day else first.replace(day=calendar.monthrange(year, month)[1])


def period_text(first: date | None, last: date | None) -> str:
    """As briefly as it can be said: 1661, 1661-08, 1661-08-17, or two such with "to" between them."""
    if not first or not last:
        return ""
    is_of_months = first.day == 1 and last.day == calendar.monthrange(last.year, last.month)[1]
    is_of_years = is_of_months and (first.month, last.month) == (1, 12)
    length = len("1661" if is_of_years else "1661-08" if is_of_months else "1661-08-17")
    return " to ".join(dict.fromkeys(day.isoformat()[:length] for day in (first, last)))
