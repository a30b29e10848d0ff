"""The `editions` part of a language file, ready for use."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from voorval.spelling import normalise
from voorval.spelling.dates import Months
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import MOST_ODDS, Rules
from voorval.tagger.words import PlacedWords, WordCache

_ARCHAIC = -MOST_ODDS
_NEUTRAL = MOST_ODDS + 1
_IS_MONTH = 8
_IS_NUMBER = 16
_MAY_OPEN_AN_ENTRY = 32
_FIELD = 21
"""Bits. Three counts share one number, so that one pass sums them all."""
_CLASSES = np.arange(64)
_PACKED = _CLASSES % _IS_MONTH + (_CLASSES // _IS_MONTH % 2 << _FIELD) + (_CLASSES // _IS_NUMBER % 2 << 2 * _FIELD)


class Conventions:
    """How a language's editions write their dates, and by which words their editors are known."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._own = rules.editions
        names = zip_longest(rules.table.get("months", ()), self._own.get("more_months", ()), fillvalue=())
        self.months = Months([[*usual, *more] for usual, more in names])
        self.weekdays = {name: number for number, own in enumerate(self._own.get("weekdays", ()), 1) for name in own}
        listed = self._own.get("editorial", {}).items()
        self._weights = {word.encode(): int(weight) for weight, words in listed for word in words.split()}
        self._archaic = re.compile(self.pattern("archaic").encode())
        before, first, last, weekday = map(self.pattern, ("before_day", "first_day", "last_day", "weekdays"))
        self._opening = re.compile(f"[0-9]|{weekday}|(?:{before}|{first}|{last})$".encode())
        self._cache = WordCache()
        self.misread_month = lru_cache(maxsize=4096)(self._misread_month)

    def __reduce__(self) -> tuple[type, tuple[Rules]]:
        return Conventions, (self._rules,)

    def words(self, name: str) -> frozenset[str]:
        """One of the file's lists."""
        return frozenset(map(normalise, self._own.get(name, ())))

    def pattern(self, name: str) -> str:
        """A regular expression for any word of a list."""
        return self._any(self.weekdays if name == "weekdays" else self.words(name))

    def counts(self, placed: PlacedWords, firsts: Offsets) -> dict[str, NDArray[Any]]:
        """For the words between these: the log `odds` that they are an editor's, `words`, `months` and `numbers`.

        And whether the first `may_open` a journal's entry.
        """
        classes = np.append(self._cache.numbers(placed.words, self._judge, placed.hashes), 0)
        words = np.diff(firsts)
        sums = np.add.reduceat(_PACKED.take(classes), firsts[:-1]) * (words > 0)
        odds, months, numbers = ((sums >> _FIELD * field) & ((1 << _FIELD) - 1) for field in range(3))
        may_open = classes[firsts[:-1]] >= _MAY_OPEN_AN_ENTRY
        return {
            "odds": odds - _NEUTRAL * words,
            "words": words,
            "months": months,
            "numbers": numbers,
            "may_open": may_open,
        }

    @staticmethod
    def _any(words: Iterable[str]) -> str:
        return f"(?:{'|'.join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) or '$^.'})"

    @cached_property
    def _month_openings(self) -> set[bytes]:
        return {name.removesuffix("$")[:3].encode() for name, _ in self.months.names}

    def _judge(self, words: list[bytes]) -> Offsets:
        numbers = []
        for word in words:
            weight = self._weights.get(word)
            if weight is None:
                weight = _ARCHAIC if self._archaic.search(word) else 0
            is_month = word[:3] in self._month_openings and self.months.number(word.decode())
            flags = _IS_MONTH * bool(is_month) + _IS_NUMBER * word.isdigit()
            numbers.append(weight + _NEUTRAL + flags + _MAY_OPEN_AN_ENTRY * bool(self._opening.match(word)))
        return np.array(numbers, np.intp)

    def _misread_month(self, word: str) -> int | None:
        """The one month whose name is a letter or two away. For running heads, where little else stands."""
        word = word.lower()
        distances: dict[int, set[int]] = {}
        for name, number in self.months.names:
            is_whole = name.endswith("$")
            name = name.removesuffix("$")
            if len(name) > 3 or len(word) == len(name):
                distance = Levenshtein.distance(word if is_whole else word[: len(name)], name)
                if distance <= 1 + (len(name) > 5) and len(word) <= len(name) + 3:
                    distances.setdefault(distance, set()).add(number)
        nearest = distances[min(distances)] if distances else set()
        return nearest.pop() if len(nearest) == 1 else None
