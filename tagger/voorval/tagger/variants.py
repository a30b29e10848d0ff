"""Tags a lexicon's forms, and the unlisted spellings and inflections of its single words."""

from typing import Any

import numpy as np
import polars as pl

from voorval.files.receipts import digest
from voorval.lexicon import LexiconSource
from voorval.options import OneOrMany
from voorval.spelling.fold import GAP, Offsets
from voorval.spelling.variants import Kind, Rules, VariantIndex
from voorval.tagger.batch import Batch
from voorval.tagger.engine import DEFAULT_ENGINE
from voorval.tagger.lexicon import LexiconTagger
from voorval.tagger.matcher import Matches
from voorval.tagger.words import WordCache, Words

_SHORTEST_WORD = 5
# About the share of each kind that lies in an event, in GLOBALISE's training documents.
_PRECISION = {Kind.SPELLING: 0.65, Kind.GLUED: 0.6, Kind.MISREADING: 0.55, Kind.INFLECTION: 0.5}
_SCORES = np.array([_PRECISION[kind] for kind in Kind])


class VariantTagger(LexiconTagger):
    """A LexiconTagger that also tags what the spelling rules make of its single words."""

    def __init__(
        self,
        lexicon: LexiconSource = None,
        rules: Rules | None = None,
        *,
        types: OneOrMany[str] = (),
        engine: str = DEFAULT_ENGINE,
        threshold: float | None = None,
    ) -> None:
        super().__init__(lexicon, types=types, engine=engine)
        self._threshold = threshold
        self.rules = rules or Rules.load()
        self._singles = [n for n, form in enumerate(self._forms) if self._row_counts[n] and min(form) > GAP]
        self._index = VariantIndex([self._forms[n] for n in self._singles], self.rules)
        self._cache = WordCache()

    def settings(self) -> dict[str, Any]:
        own: dict[str, Any] = {"spelling_rules": digest(self.rules.table)}
        if self._threshold is not None:
            own["threshold"] = self._threshold
        return super().settings() | own

    def _found(self, batch: Batch, matches: Matches, rows: Offsets) -> pl.DataFrame:
        words = Words.of(batch.folded, _SHORTEST_WORD)
        verdicts = self._cache.numbers(words, self._judge)
        at = np.flatnonzero(verdicts)
        at = at[matches.starts.searchsorted(words.ends[at]) == matches.ends.searchsorted(words.starts[at], "right")]
        forms, kinds = np.divmod(verdicts[at] - 1, len(Kind))
        variants = Matches(words.starts[at], words.ends[at], forms)
        owners, variant_rows = self._counting(batch, variants)
        both = matches.join(variants.take(owners))
        order = both.starts.argsort(kind="stable")
        found = super()._found(batch, both.take(order), np.append(rows, variant_rows)[order])
        scores = np.append(np.full(len(rows), np.nan), _SCORES[kinds[owners]])[order]
        source = pl.Series("source", ["variant", "lexicon"])[np.isnan(scores).astype(np.intp)]
        return pl.DataFrame([*found.get_columns()[:-2], source, pl.Series("score", scores, nan_to_null=True)])

    def _judge(self, words: list[bytes]) -> Offsets:
        verdicts = np.zeros(len(words), np.intp)
        for at, variant in self._index.match(words).items():
            # A listed word that was not tagged stands in an exclusion.
            if variant.similarity < 1 and _SCORES[variant.kind] >= (self._threshold or 0):
                verdicts[at] = 1 + self._singles[variant.form] * len(Kind) + variant.kind
        return verdicts
