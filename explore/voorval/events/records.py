"""Sums up each cluster of reports as an event: its type, date, place, participants and key terms."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from voorval.events.linking import means
from voorval.events.particulars import Row
from voorval.events.subjects import name_key
from voorval.events.terms import Terms, neighbours, strongest
from voorval.spelling.variants import Rules

SCHEMA = pl.Schema(
    {
        "cluster": pl.Int64(),
        "label": pl.String(),
        "date_start": pl.Date(),
        "date_end": pl.Date(),
        "date_from": pl.String(),
        "place": pl.String(),
        "participants": pl.String(),
        "terms": pl.String(),
        "reports": pl.Int64(),
        "similar": pl.List(pl.Int64),
    }
)
_TERMS = 8
_SIMILAR = 5
_PARTICIPANTS = 5


def event_records(reports: pl.DataFrame, terms: Terms, vectors: Any, rules: Rules) -> pl.DataFrame:
    """A row for each cluster. The reports have `cluster`, numbered from 1."""
    numbers = reports["cluster"].to_numpy()
    centres = csr_array(means(vectors, numbers, numbers.max() + 1))
    top = strongest(centres, _TERMS)
    similar = _similar(centres)
    members: dict[int, list[Row]] = {}
    for report in reports.iter_rows(named=True):
        members.setdefault(report["cluster"], []).append(report)
    seen = Counter(label for own in members.values() for report in own for label in _labels(report))
    key = cache(partial(name_key, rules=rules))
    rows = []
    for number, own in sorted(members.items()):
        labels = Counter(label for report in own for label in _labels(report))
        # A rare type says more of what happened than the comings and goings around it.
        label = max(labels, key=lambda name: (labels[name], -seen[name], name), default=None)
        place = next(iter(_commonest((report["place"] for report in own if report["place"]), key)), None)
        row = slice(top.indptr[number], top.indptr[number + 1])
        words = [terms.spellings[column] for column in top.indices[row][np.argsort(-top.data[row], kind="stable")]]
        participants = "; ".join(_participants(own, place, key)) or None
        rows.append(
            (number, label, *_period(own), place, participants, "; ".join(words), len(own), similar.get(number, []))
        )
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _labels(report: Row) -> set[str]:
    return {mention["label"] for mention in report["mentions"] if mention["layer"] == "event"}


def _commonest(names: Iterable[str], key: Callable[[str], str]) -> list[str]:
    """Each name once, in its commonest spelling."""
    spellings: dict[str, Counter[str]] = {}
    for name in names:
        spellings.setdefault(key(name), Counter())[name] += 1
    return [own.most_common(1)[0][0] for own in sorted(spellings.values(), key=lambda own: -own.total())]


def _participants(reports: list[Row], place: str | None, key: Callable[[str], str]) -> list[str]:
    if subjects := [report["subject"] for report in reports if report["subject"]]:
        return _commonest(subjects, key)[:1]
    names = (name for report in reports for name in report["participants"] if name != place)
    return _commonest(names, key)[:_PARTICIPANTS]


def _period(reports: list[Row]) -> tuple[date | None, date | None, str | None]:
    """The commonest period that the texts give it; or else what its first report's date says. And which it is."""
    first = min(
        (report for report in reports if report["date_start"]), key=lambda report: report["date_end"], default=None
    )
    told = [(report["day"], report["last_day"]) for report in reports if report["day"]]
    if first and first["from_text"]:
        told = [period for period in told if period[0] <= first["date_end"]]
    if told:
        return *min(told, key=lambda period: (-told.count(period), period[1] - period[0], period)), "text"
    if not first:
        return None, None, None
    return (
        (None, first["date_end"], "report")
        if first["from_text"]
        else (first["date_start"], first["date_end"], "metadata")
    )


def _similar(centres: Any) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    for rows, others, products in neighbours(centres, centres):
        for at in np.argsort(-products, kind="stable").tolist():
            if rows[at] != others[at] and len(own := found.setdefault(int(rows[at]), [])) < _SIMILAR:
                own.append(int(others[at]))
    return found
