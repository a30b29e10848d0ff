"""Tells which words of a vocabulary are spellings of one that is asked for."""

import re
from collections.abc import Sequence
from functools import cache

import polars as pl
from rapidfuzz.distance import OSA

from voorval.spelling.variants import Rules
from voorval.wordindex.vocabulary import vowels_pattern

WILDCARD = b"\x7f"
"""Stands for `*`. No folded word has it, and no spelling rule touches it."""
# In letters of its key: short words meet by accident.
_SHORTEST_GLUED = 5
_SHORTEST_LOOSE = 6
"""From here on, double letters and misreadings don't count, and in a name one other vowel."""
_SHORTEST_WITH_A_SLIP = 7
"""And from here on any one letter, and in a name two vowels."""
_RARER = 5
_MUCH_RARER = 150
"""A word that is one letter off must be so many times as rare, or it is another word. Names have fewer."""


class Speller:
    """Looks folded words up in a vocabulary."""

    def __init__(self, vocabulary: pl.LazyFrame, rules: Rules, words: Sequence[bytes], exact: bool) -> None:
        """It reads the vocabulary once, for all of these `words`."""
        self._rules = rules
        self._exact = exact
        self._vowels = re.compile(vowels_pattern(rules))
        self._key = cache(lambda word: rules.loose_keys([word])[0].decode())
        conditions = [pl.col("word").is_in([word.decode() for word in words])]
        conditions += [self._fits_pattern(word) for word in words if WILDCARD in word]
        if plain := [word for word in words if WILDCARD not in word and not exact]:
            keys = list(map(self._key, plain))
            conditions.append(
                pl.col("key").is_in([key for word in plain for key in self._glued(word) + self._misread(word)])
            )
            conditions.append(pl.col("skeleton").is_in([self._vowels.sub("_", key) for key in keys]))
            if halves := [half for key in keys for half in _halves(key)]:
                conditions.append(pl.col("key").str.contains_any(halves))
        self._candidates = vocabulary.filter(pl.any_horizontal(conditions)).collect()

    def spellings(self, word: bytes, has_a_capital: bool) -> pl.DataFrame:
        """The rows of the vocabulary that stand for it."""
        candidates = self._candidates
        if WILDCARD in word:
            return candidates.filter(self._fits_pattern(word))
        if self._exact:
            return candidates.filter(word=word.decode())
        key = self._key(word)
        is_capitalised = pl.col("capitals") * 2 > pl.col("count")
        own = candidates.filter(key=key)
        is_a_name = (
            own.select(pl.sum("capitals", "count")).select(is_capitalised).item() if own.height else has_a_capital
        )
        if len(key) < _SHORTEST_LOOSE and not (is_a_name and has_a_capital):
            strict = self._rules.keys([word, *own["word"].cast(pl.Binary)])
            own = own.filter(pl.Series([other == strict[0] for other in strict[1:]], dtype=pl.Boolean))
        others = candidates.filter(pl.col("key") != key, is_capitalised if is_a_name else True)
        times_as_rare = own["count"].sum() / pl.sum("count").over("key") if own.height else pl.lit(_MUCH_RARER)
        is_misread = pl.col("key").is_in(self._misread(word)) & (times_as_rare >= _RARER)
        is_a_slip = pl.col("key").is_in(self._one_off(key, others)) & (
            times_as_rare >= (_RARER if is_a_name else _MUCH_RARER)
        )
        found = [own, others.filter(is_misread | is_a_slip), candidates.filter(pl.col("key").is_in(self._glued(word)))]
        if is_a_name:
            found.append(others.filter(pl.col("key").is_in(self._with_other_vowels(key, others))))
        return pl.concat(found).unique("hash")

    def _glued(self, word: bytes) -> list[str]:
        """Its keys with an article before it."""
        if len(word) < _SHORTEST_GLUED:
            return []
        return [key.decode() for key in self._rules.loose_keys(article + word for article in self._rules.glued)]

    def _misread(self, word: bytes) -> list[str]:
        """A misread letter that merges with its neighbour would reach quite other words."""
        length = len(self._key(word))
        keys = self._rules.loose_keys(self._rules.misread(word)) if length >= _SHORTEST_LOOSE else []
        return [key.decode() for key in keys if len(key) >= length]

    def _one_off(self, key: str, others: pl.DataFrame) -> list[str]:
        """Another beginning or ending makes another word."""
        if not (halves := _halves(key)):
            return []
        likely = others["key"].filter(others["key"].str.contains_any(halves)).unique()
        return [
            other for other in likely if (other[0], other[-1]) == (key[0], key[-1]) and OSA.distance(other, key) == 1
        ]

    def _with_other_vowels(self, key: str, others: pl.DataFrame) -> list[str]:
        most = (len(key) >= _SHORTEST_LOOSE) + (len(key) >= _SHORTEST_WITH_A_SLIP)
        own = self._vowels.findall(key)

        def differences(other: str) -> int:
            return sum(map(str.__ne__, own, self._vowels.findall(other)))

        alike = others.filter(skeleton=self._vowels.sub("_", key))["key"].unique()
        return [other for other in alike if differences(other) <= most and abs(len(other) - len(key)) <= most]

    def _fits_pattern(self, word: bytes) -> pl.Expr:
        def pattern(text: str) -> str:
            return "^" + ".*".join(map(pl.escape_regex, text.split(WILDCARD.decode()))) + "$"

        fits = pl.col("word").str.contains(pattern(word.decode()))
        is_long = len(self._key(word)) - word.count(WILDCARD) >= _SHORTEST_GLUED
        return fits | pl.col("key").str.contains(pattern(self._key(word))) if is_long and not self._exact else fits


def _halves(key: str) -> list[str]:
    """A word that is one slip away holds one of these."""
    middle = len(key) // 2
    return [key[:middle], key[middle + 1 :]] if len(key) >= _SHORTEST_WITH_A_SLIP else []
