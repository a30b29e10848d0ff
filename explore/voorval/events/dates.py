"""The date that a report gives to what it tells."""

import re
from contextlib import suppress
from datetime import date

from voorval.spelling.dates import Months, Period, period_of

_DAY = r"(?P<day>\d\d?)(?:[^\w\s]{0,2}[a-z]{0,4}\.?)"
_MONTH = r"(?P<month>[^\W\d_]{3,12}|\d\d?[^\W\d_]{2,4})\b\.?"
_YEAR = r"(?:\s?,?\s(?P<year>[12]\d{3})\b)?"
_DATES = (re.compile(rf"\b{_DAY}\s{{1,3}}{_MONTH}{_YEAR}"), re.compile(rf"\b(?=[A-Z]){_MONTH} {_DAY}\b{_YEAR}"))
_MORE_OF_A_NAME = re.compile(r" [A-ZÀ-Þ][^\W\d_]{2}")
_WORD_AND_YEAR = re.compile(rf"\b{_MONTH}{_YEAR}")
_FINELY_DATED = 62
"""Days. Where a report is dated so finely, a date without a year is the last such before it."""


def date_in(text: str, first: date | None, last: date | None, months: Months) -> Period | None:
    """The text's first day. One without a year goes by its report's period, if that tells."""
    candidates = (found for pattern in _DATES for found in pattern.finditer(text))
    for found in sorted(candidates, key=lambda found: found.start()):
        if not _is_a_first_name(found) and (day := _period(found, int(found["day"]), first, last, months)):
            return day
    return None


def month_in(phrase: str, first: date | None, last: date | None, months: Months) -> Period | None:
    """For a phrase that is known to be a time."""
    return next(
        filter(None, (_period(found, None, first, last, months) for found in _WORD_AND_YEAR.finditer(phrase))), None
    )


def _period(
    found: re.Match[str], day: int | None, first: date | None, last: date | None, months: Months
) -> Period | None:
    if not (month := months.number(found["month"])):
        return None
    years = [int(found["year"])] if found["year"] else []
    if not years and first and last:
        years = (
            [last.year, last.year - 1]
            if (last - first).days <= _FINELY_DATED
            else [last.year] * (first.year == last.year)
        )
    for year in years:
        with suppress(ValueError):
            period = period_of(year, month, day)
            # A report does not tell of what came after it.
            if not last or period[0] <= last or (found["year"] and year <= last.year):
                return period
    return None


def _is_a_first_name(found: re.Match[str]) -> bool:
    """As in `op 3 Jan Pietersz`, where a short word runs on into a name."""
    return len(found["month"]) <= 3 and bool(_MORE_OF_A_NAME.match(found.string, found.end("month")))
