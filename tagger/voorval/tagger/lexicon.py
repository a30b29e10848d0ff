"""Tags the forms of a lexicon."""

from itertools import count
from typing import Any

import numpy as np
import polars as pl

from voorval.files.receipts import digest
from voorval.lexicon import Lexicon, LexiconSource
from voorval.options import OneOrMany, texts_of
from voorval.spelling.fold import fold_forms, ranges
from voorval.tagger.base import Tagger
from voorval.tagger.batch import Batch
from voorval.tagger.engine import DEFAULT_ENGINE
from voorval.tagger.matcher import Matcher, Matches, leftmost_longest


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
        phrases = list({phrase: None for entry in entries for phrase in entry.exclusions})
        folded = fold_forms([*(entry.form for entry in entries), *phrases])
        numbers = dict(zip(dict.fromkeys(folded), count()))
        folded_phrases = dict(zip(phrases, folded[len(entries) :], strict=True))
        exclusions = {
            (numbers[folded_phrases[phrase]], numbers[form])
            for entry, form in zip(entries, folded, strict=False)
            for phrase in entry.exclusions
            if form in folded_phrases[phrase]
        }
        self._forms = list(numbers)
        self._matcher = Matcher(self._forms, exclusions, engine)
        self._make_rows([numbers[form] for form in folded[: len(entries)]])

    def _make_rows(self, form_numbers: list[int]) -> None:
        """One row for each form and label, the rows of a form side by side. The numbers are those of the entries."""
        entries = self.lexicon.entries
        labels = {label: rank for rank, label in enumerate(sorted({entry.label for entry in entries}))}
        keys = np.array([n * len(labels) + labels[entry.label] for n, entry in zip(form_numbers, entries, strict=True)])
        distinct, first = np.unique(keys.astype(np.intp), return_index=True)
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

    def settings(self) -> dict[str, Any]:
        return {"lexicon_hash": digest([entry[:4] for entry in self.lexicon.entries]), "types": self.types}

    def labels(self) -> dict[str, list[str]]:
        return {"event": self._rows["label"].unique().sort().to_list()}

    def find(self, batch: Batch) -> pl.DataFrame:
        hits = self._matcher.find(batch.folded)
        found = self._found(batch, leftmost_longest(hits.take(self._row_counts[hits.forms] > 0)))
        return found.filter(pl.col("label").is_in(self.types)) if self.types else found

    def _found(self, batch: Batch, hits: Matches) -> pl.DataFrame:
        counts = self._row_counts[hits.forms]
        starts, ends = batch.folded.source_spans(hits.starts, hits.ends)
        rows = ranges(self._first_rows[hits.forms], counts)
        spans = [pl.Series("start", starts.repeat(counts)), pl.Series("end", ends.repeat(counts))]
        return pl.DataFrame([*spans, *self._rows[rows].get_columns()])
