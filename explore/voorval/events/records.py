"""Sums up each cluster of reports as an event: its type, date, place, participants and key terms."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from voorval.events.linking import means
from voorval.events.terms import Terms, strongest
from voorval.lexicon import Ontology
from voorval.spelling.dates import Months, Period, period_of
from voorval.spelling.variants import Rules

T = TypeVar("T")
SCHEMA = pl.Schema(
    {
        "cluster": pl.Int64,
        "label": pl.String,
        "date_start": pl.Date,
        "date_end": pl.Date,
        "date_from": pl.String,
        "place": pl.String,
        "participants": pl.String,
        "terms": pl.String,
        "reports": pl.Int64,
    }
)
SCHEMA["similar"] = pl.List(pl.Int64)
_DAY = r"(?P<day>\d\d?)(?:[^\w\s]{0,2}[a-z]{0,4}\.?)"
_MONTH = r"(?P<month>[^\W\d_]{3,12}|\d\d?[^\W\d_]{2,4})\b\.?"
_YEAR = r"(?:\s?,?\s(?P<year>[12]\d{3})\b)?"
_DATES = (re.compile(rf"\b{_DAY}\s{{1,3}}{_MONTH}{_YEAR}"), re.compile(rf"\b(?=[A-Z]){_MONTH} {_DAY}\b{_YEAR}"))
_MORE_OF_A_NAME = re.compile(r" [A-ZÀ-Þ][^\W\d_]{2}")
_NAME = re.compile(r"(?<![.!?]\s)(?<!^)\b(?:(\w+)\s)?([A-ZÀ-Þ][^\W\d_]{2,}(?: [A-ZÀ-Þ][^\W\d_]{2,}){0,2})")


def date_in(text: str, first: date | None, last: date | None, months: Months) -> Period | None:
    """The text's first date. One without a year takes its document's, if that is known."""
    candidates = (found for pattern in _DATES for found in pattern.finditer(text))
    for found in sorted(candidates, key=lambda found: found.start()):
        year = found["year"] or (first.year if first and last and first.year == last.year else None)
        month = months.number(found["month"])
        if not year or not month or _is_a_first_name(found):
            continue
        with suppress(ValueError):
            day = period_of(int(year), month, int(found["day"]))
            # A report does not tell of what came after it.
            if not last or day[0] <= last or (found["year"] and int(year) <= last.year):
                return day
    return None


def _is_a_first_name(found: re.Match[str]) -> bool:
    """As in `op 3 Jan Pietersz`, where a short word runs on into a name."""
    return len(found["month"]) <= 3 and bool(_MORE_OF_A_NAME.match(found.string, found.end("month")))


def with_text_dates(reports: pl.DataFrame, months: Months) -> pl.DataFrame:
    """The reports with the `day` that each one's text begins by naming, if any."""
    rows = reports.select("text", "date_start", "date_end").iter_rows()
    periods = [date_in(text[:2000], first, last, months) for text, first, last in rows]
    return reports.with_columns(day=pl.Series([period and period[0] for period in periods], dtype=pl.Date))


def _commonest(values: Iterable[T], count: int = 1) -> list[T]:
    return [value for value, _ in Counter(values).most_common(count)]


def _names(
    report: dict[str, Any], capitalised: set[str], rules: Rules, ontology: Ontology
) -> Iterator[tuple[bool, str]]:
    """Whether each name is a place's. A model's arguments and entities count; else capitals after certain words."""
    found = [(m["label"], " ".join(m["text"].split())) for m in report["mentions"] if m["layer"] != "event"]
    for label, text in found:
        kind = ontology.role_kind(label)
        if kind != "time" and any(map(str.isupper, text)) and len(text) < 40:
            yield kind == "place", text
    if found:
        return
    for before, name in _NAME.findall(report["text"][:3000]):
        words = name.split()
        # A month's name may begin a person's, as in Jan Pietersz, but not after a day's number.
        if rules.months.number(words[0]) and (len(words) == 1 or (before[:1].isdecimal() and len(words[0]) > 3)):
            continue
        if words[-1] in capitalised:
            yield before.lower() in rules.table.get("before_places", ()), name


def _period(reports: list[dict[str, Any]]) -> tuple[date | None, date | None, str | None]:
    """The commonest day in the texts, or else the earliest period in the metadata; and which of the two it is."""
    if days := _commonest(sorted(report["day"] for report in reports if report["day"])):
        return days[0], days[0], "text"
    if dated := [(report["date_start"], report["date_end"]) for report in reports if report["date_start"]]:
        return *min(dated), "metadata"
    return None, None, None


def event_records(
    reports: pl.DataFrame, terms: Terms, vectors: Any, rules: Rules, ontology: Ontology, similar: dict[int, list[int]]
) -> pl.DataFrame:
    """A row for each cluster. The reports have `cluster`, numbered from 1."""
    numbers = reports["cluster"].to_numpy()
    top = strongest(csr_array(means(vectors, numbers, numbers.max() + 1)), 8)
    capitalised = {spelling for spelling, name in zip(terms.spellings, terms.is_name, strict=True) if name}
    seen = Counter(m["label"] for mentions in reports["mentions"].to_list() for m in mentions if m["layer"] == "event")
    members: dict[int, list[dict[str, Any]]] = {}
    for report in reports.iter_rows(named=True):
        members.setdefault(report["cluster"], []).append(report)
    rows = []
    for number, own in sorted(members.items()):
        labels = Counter(
            name for report in own for name in {m["label"] for m in report["mentions"] if m["layer"] == "event"}
        )
        # A rare type says more of what happened than the comings and goings around it.
        label = max(labels, key=lambda name: (labels[name], -seen[name], name), default=None)
        names = [name for report in own for name in _names(report, capitalised, rules, ontology)]
        place = next(iter(_commonest(text for is_place, text in names if is_place)), None)
        participants = _commonest((text for is_place, text in names if not is_place and text != place), 5)
        row = slice(top.indptr[number], top.indptr[number + 1])
        words = [terms.spellings[column] for column in top.indices[row][np.argsort(-top.data[row], kind="stable")]]
        rows.append(
            (
                number,
                label,
                *_period(own),
                place,
                "; ".join(participants) or None,
                "; ".join(words),
                len(own),
                similar.get(number, []),
            )
        )
    return pl.DataFrame(rows, SCHEMA, orient="row")
