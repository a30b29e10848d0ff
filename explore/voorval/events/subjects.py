"""A ship is wrecked only once. So reports that name one subject are of one event, and those that name two are not."""

from datetime import date, timedelta

import numpy as np
import polars as pl
from rapidfuzz import fuzz

from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules

UNNAMED = 0
_ALIKE = 80
_SHORTEST_ENDING = 4
_LONGEST_SILENCE = timedelta(days=3 * 365)
"""After so long without a report, the name is that of a new one."""


def name_key(name: str, rules: Rules) -> str:
    """What its spellings have in common. Words before its first capital don't count."""
    words = name.split()
    first = next((at for at, word in enumerate(words) if word != word.lower()), 0)
    return rules.phrase_key(" ".join(words[first:]))


def are_one_name(name: str, other: str, rules: Rules) -> bool:
    """Also if one is short for the other."""
    return _are_alike(name_key(name, rules), name_key(other, rules))


def _are_alike(key: str, other: str) -> bool:
    short, long = sorted((key, other), key=len)
    return fuzz.ratio(key, other) >= _ALIKE or (len(short) >= _SHORTEST_ENDING and long.endswith(f" {short}"))


def subject_numbers(reports: pl.DataFrame, rules: Rules) -> Offsets:
    """For each report a number that stands for its subject, or UNNAMED."""
    numbers = np.full(reports.height, UNNAMED)
    named = reports.with_row_index("row").drop_nulls("subject").sort("date_start", maintain_order=True)
    keys = {name: name_key(name, rules) for name in named["subject"].unique()}
    recent: dict[tuple[str | None, str], tuple[int, date | None]] = {}
    for row, kind, name, first, last in named.select("row", "kind", "subject", "date_start", "date_end").iter_rows():
        recent = {
            key: seen for key, seen in recent.items() if not (first and seen[1] and first - seen[1] > _LONGEST_SILENCE)
        }
        own = (kind, keys[name])
        known = (
            own
            if own in recent
            else next((key for key in reversed(recent) if key[0] == kind and _are_alike(key[1], own[1])), None)
        )
        numbers[row] = recent[known][0] if known else row + 1
        recent[own] = (numbers[row], last)
    return numbers


def joined_by_subject(links: Offsets, subjects: Offsets) -> Offsets:
    """Clusters that have one subject become one."""
    of_cluster = np.zeros(len(links), np.intp)
    np.maximum.at(of_cluster, links, subjects)
    own = np.where(subjects == UNNAMED, of_cluster[links], subjects)
    _, firsts, inverse = np.unique(np.where(own == UNNAMED, -1 - links, own), return_index=True, return_inverse=True)
    return np.asarray(firsts[inverse])
