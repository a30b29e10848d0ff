"""Gives each document an id of its own."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from voorval.corpus.sources import Item, ManyRows, Source

_MOST_RECENT = 200_000


class Names:
    """Hands out document ids, none twice. Holds 8 bytes an id, so that millions fit."""

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._older: list[NDArray[np.int64]] = []
        """Sorted hashes. Each array is several times as long as the next."""
        self._repeats: dict[str, int] = {}
        self._current = ""

    def assign(self, items: Iterable[Item], prefix: str) -> Iterator[Item]:
        """A name that is taken gets the prefix, and failing that a number."""
        for item in items:
            if not isinstance(item, Source):
                yield item
            elif isinstance(item.held, ManyRows):
                yield item._replace(held=item.held._replace(ids=self._claim_all(item.held.ids, prefix)))
            else:
                if item.is_first:
                    self._current = self.claim(item.name, prefix)
                yield item if self._current == item.name else item._replace(name=self._current)

    def claim(self, name: str, prefix: str = "") -> str:
        """The name if it is free; else one with the prefix, or with a number."""
        candidate = name
        while (key := hash(candidate)) in self._recent or (self._older and self._is_older(key)):
            if candidate == name and prefix:
                candidate = prefix + name
            else:
                self._repeats[name] = self._repeats.get(name, 1) + 1
                candidate = f"{name}#{self._repeats[name]}"
        self._recent.add(key)
        if len(self._recent) > _MOST_RECENT:
            self._put_recent_away()
        return candidate

    def _claim_all(self, names: list[str], prefix: str) -> list[str]:
        self._put_recent_away()
        keys = np.sort(np.fromiter(map(hash, names), np.int64, len(names)))
        is_taken = any((older.take(older.searchsorted(keys), mode="clip") == keys).any() for older in self._older)
        if is_taken or (keys[1:] == keys[:-1]).any():
            return [self.claim(name, prefix) for name in names]
        self._put_away(keys)
        return names

    def _is_older(self, key: int) -> bool:
        return any(older[older.searchsorted(key, "right") - 1] == key for older in self._older)

    def _put_recent_away(self) -> None:
        if self._recent:
            self._put_away(np.sort(np.fromiter(self._recent, np.int64)))
            self._recent.clear()

    def _put_away(self, keys: NDArray[np.int64]) -> None:
        while self._older and len(self._older[-1]) < 8 * len(keys):
            keys = np.sort(np.append(self._older.pop(), keys), kind="stable")
        self._older.append(keys)
