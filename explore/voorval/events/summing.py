"""From linked reports to numbered events, as people have corrected them."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from voorval.events.corrections_log import Corrections
from voorval.events.records import event_records
from voorval.events.terms import Terms, without_boilerplate
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules

# Set on the development split of ECB+.
_NAME_WEIGHT = 2.5


def terms_and_vectors(reports: pl.DataFrame, rules: Rules) -> tuple[Terms, Any]:
    """Of the reports' texts."""
    terms = Terms(without_boilerplate(reports["text"]), rules)
    return terms, terms.vectors(_NAME_WEIGHT)


def summed_up(
    reports: pl.DataFrame, terms: Terms, vectors: Any, rules: Rules, corrections: Corrections
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The reports with their `cluster`, and the records. They come `linked`, and with any earlier `cluster`."""
    reports = reports.with_columns(cluster=_numbered(corrections.regrouped(reports), reports["cluster"]))
    return reports, corrections.corrected(event_records(reports, terms, vectors, rules), reports)


def _numbered(links: Offsets, earlier: pl.Series) -> Offsets:
    """A number stays with most of the reports that bore it, and a merger takes that of its largest part."""
    numbers: dict[int, int] = {}
    taken: set[int] = set()
    for (link, number), _ in Counter(zip(links.tolist(), earlier, strict=True)).most_common():
        if number and link not in numbers and number not in taken:
            taken.add(numbers.setdefault(link, number))
    fresh = [link for link in dict.fromkeys(links.tolist()) if link not in numbers]
    numbers |= {link: n for n, link in enumerate(fresh, int(earlier.fill_null(0).to_numpy().max()) + 1)}
    return np.array([numbers[link] for link in links.tolist()])
