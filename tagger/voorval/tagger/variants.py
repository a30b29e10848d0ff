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

    def _found(self, batch: Batch, hits: Matches) -> pl.DataFrame:
        words = Words.of(batch.folded, _SHORTEST_WORD)
        verdicts = self._cache.numbers(words, self._judge)
        variants = np.flatnonzero(verdicts)
        free = hits.starts.searchsorted(words.ends[variants]) == hits.ends.searchsorted(words.starts[variants], "right")
        variants = variants[free]
        forms, kinds = np.divmod(verdicts[variants] - 1, len(Kind))
        both = hits.join(Matches(words.starts[variants], words.ends[variants], forms))
        order = both.starts.argsort(kind="stable")
        scores = np.append(np.full(len(hits.starts), np.nan), _SCORES[kinds])[order]
        score = pl.Series("score", scores.repeat(self._row_counts[both.forms[order]]), nan_to_null=True)
        source = pl.Series("source", ["variant", "lexicon"])[score.is_null().to_numpy().astype(np.intp)]
        return pl.DataFrame([*super()._found(batch, both.take(order)).get_columns()[:-2], source, score])

    def _judge(self, words: list[bytes]) -> Offsets:
        verdicts = np.zeros(len(words), np.intp)
        for at, variant in self._index.match(words).items():
            # A listed word that was not tagged stands in an exclusion.
            if variant.similarity < 1 and _SCORES[variant.kind] >= (self._threshold or 0):
                verdicts[at] = 1 + self._singles[variant.form] * len(Kind) + variant.kind
        return verdicts
