"""Tags the forms of a lexicon."""

from itertools import count
from typing import Any

import numpy as np
import polars as pl

from voorval.lexicon import Entry, Lexicon, LexiconSource
from voorval.lexicon.conditions import ALWAYS, phrase_parts
from voorval.options import OneOrMany, texts_of
from voorval.spelling.fold import Offsets, fold_forms, ranges
from voorval.tagger.base import Tagger
from voorval.tagger.batch import Batch
from voorval.tagger.conditions import ConditionChecker
from voorval.tagger.engine import DEFAULT_ENGINE
from voorval.tagger.found import REFUSALS
from voorval.tagger.matcher import Matcher, Matches, leftmost_longest
from voorval.tagger.open_phrases import OpenPhrases


class LexiconTagger(Tagger):
    """Tags the forms of a lexicon: `LexiconTagger("lexicon.csv").tag("Het schip is vertrocken")`."""

    def __init__(
        self, lexicon: LexiconSource = None, *, types: OneOrMany[str] = (), engine: str = DEFAULT_ENGINE
    ) -> None:
        """`types` selects among the mentions, so the other types' phrases still win their overlaps."""
        self.lexicon = Lexicon.load(lexicon)
        self.ontology = self.lexicon.ontology
        self.types = sorted(self.lexicon.ontology.select(texts_of(types)))
        entries = self.lexicon.entries
        phrases = (entry.form for entry in entries if not entry.form.isalnum())
        open_phrases = {form: parts for form in phrases if len(parts := phrase_parts(form)) > 1}
        # The matcher also finds what excludes a form, and what begins an open phrase. Those have no rows.
        others = [phrase for entry in entries for phrase in entry.exclusions]
        others = list(dict.fromkeys([*others, *(parts[0] for parts in open_phrases.values())]))
        forms = [" ... ".join(open_phrases[e.form]) if e.form in open_phrases else e.form for e in entries]
        folded = fold_forms([*forms, *others])
        numbers = dict(zip(dict.fromkeys(folded), count()))
        self._forms = list(numbers)
        own = [numbers[form] for form in folded[: len(entries)]]
        other_numbers = {text: numbers[form] for text, form in zip(others, folded[len(entries) :], strict=True)}
        exclusions = set()
        by_first_part = {}
        for entry, number in zip(entries, own, strict=True):
            for phrase in entry.exclusions:
                if self._forms[number] in self._forms[other_numbers[phrase]]:
                    exclusions.add((other_numbers[phrase], number))
            if entry.form in open_phrases:
                first, *later = open_phrases[entry.form]
                by_first_part[number] = (other_numbers[first], later)
        self._matcher = Matcher(self._forms, exclusions, engine)
        self._has_exclusions = bool(exclusions)
        self._open_phrases = OpenPhrases(by_first_part, len(numbers), engine) if by_first_part else None
        rows = self._make_rows(own)
        self._checker = _checker(entries, rows, self._rows.height, engine)

    def _make_rows(self, form_numbers: list[int]) -> Offsets:
        """One row for each form and label, the rows of a form side by side. Returns each entry's row."""
        entries = self.lexicon.entries
        labels = {label: rank for rank, label in enumerate(sorted({entry.label for entry in entries}))}
        keys = [n * len(labels) + labels[entry.label] for n, entry in zip(form_numbers, entries, strict=True)]
        distinct, first, rows = np.unique(np.array(keys, np.intp), return_index=True, return_inverse=True)
        self._row_counts = np.bincount(distinct // max(len(labels), 1), minlength=len(self._forms))
        self._first_rows = np.cumsum(self._row_counts) - self._row_counts
        self._rows = pl.DataFrame(
            {
                "form": pl.Series([entry.form for entry in entries], dtype=pl.String).gather(first),
                "label": pl.Series([entry.label for entry in entries], dtype=pl.String).gather(first),
                "relation": pl.Series([entry.relation for entry in entries], dtype=pl.String).gather(first),
                "layer": pl.Series(["event"]).new_from_index(0, len(first)),
                "source": pl.Series(["lexicon"]).new_from_index(0, len(first)),
                "score": pl.Series([None], dtype=pl.Float64).new_from_index(0, len(first)),
            }
        )
        return rows

    def settings(self) -> dict[str, Any]:
        return {"lexicon_hash": self.lexicon.checksum, "types": self.types}

    def labels(self) -> dict[str, list[str]]:
        return {"event": self._rows["label"].unique().sort().to_list()}

    def find(self, batch: Batch) -> pl.DataFrame:
        matches = self._matches(batch)
        # A match that counts under none of its labels must not win an overlap.
        owners, rows = self._counting(batch, matches)
        is_counting = np.zeros(len(matches.starts), bool)
        is_counting[owners] = True
        is_winner = is_counting.copy()
        is_winner[is_counting] = leftmost_longest(matches.take(is_counting))
        found = self._found(batch, matches.take(owners[is_winner[owners]]), rows[is_winner[owners]])
        return found.filter(pl.col("label").is_in(self.types)) if self.types else found

    def refusals(self, batch: Batch) -> pl.DataFrame:
        """An exclusion rules out any event. A condition that fails rules out only its entry's type."""
        found = [REFUSALS.to_frame()]
        if self._has_exclusions:
            excluded = self._matcher.excluded(batch.folded)
            starts, ends = batch.folded.source_spans(excluded.starts, excluded.ends)
            found.append(pl.DataFrame({"start": starts, "end": ends, "label": None}, REFUSALS))
        if self._checker:
            matches = self._matches(batch)
            owners, rows = self._counting(batch, matches, failing=True)
            found.append(LexiconTagger._found(self, batch, matches.take(owners), rows).select(REFUSALS.names()))
        return pl.concat(found)

    def _matches(self, batch: Batch) -> Matches:
        matches = self._matcher.find(batch.folded)
        return matches.merged(self._open_phrases.find(batch.folded, matches)) if self._open_phrases else matches

    def _counting(self, batch: Batch, matches: Matches, failing: bool = False) -> tuple[Offsets, Offsets]:
        """The number of a match and a row, for each label under which a match counts; or under which it does not."""
        counts = self._row_counts[matches.forms]
        owners = np.repeat(np.arange(len(counts)), counts)
        rows = ranges(self._first_rows[matches.forms], counts)
        if not self._checker:
            return owners, rows
        holds = self._checker.counts[rows] == 0
        asking = owners[~holds]
        holds[~holds] = self._checker.holds(batch, matches.starts[asking], matches.ends[asking], rows[~holds])
        return owners[holds != failing], rows[holds != failing]

    def _found(self, batch: Batch, matches: Matches, rows: Offsets) -> pl.DataFrame:
        """The table of these matches, each with this row."""
        starts, ends = batch.folded.source_spans(matches.starts, matches.ends)
        return pl.DataFrame([pl.Series("start", starts), pl.Series("end", ends), *self._rows[rows].get_columns()])


def _checker(entries: list[Entry], rows: Offsets, row_count: int, engine: str) -> ConditionChecker | None:
    is_conditional = np.array([entry.conditions != ALWAYS for entry in entries], bool)
    by_row: dict[int, list[Entry]] = {}
    for number in np.flatnonzero(is_conditional & ~np.isin(rows, rows[~is_conditional])).tolist():
        by_row.setdefault(int(rows[number]), []).append(entries[number])
    return ConditionChecker(by_row, row_count, engine) if by_row else None
