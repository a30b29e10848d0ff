"""Tells whether two runs of letters, with only a page's edge or the like between them, are one word."""

import re
from functools import cache, cached_property
from importlib.resources import files

from voorval.spelling import BREAK_MARKS, normalise

_LAST_WORD = re.compile(r"\w{0,40}\Z")
_FIRST_WORD = re.compile(r"\w{0,40}")
_LONGEST_WORD = 40


@cache
def _common_words() -> frozenset[str]:
    lists = (files("voorval.spelling") / "words").iterdir()
    return frozenset(word for file in lists for word in file.read_text("utf-8").split())


class Halves:
    """Goes by the words that a text has elsewhere, and by the common words of the bundled languages."""

    def __init__(self, text: str = "") -> None:
        self._text = text

    @cached_property
    def _own_words(self) -> set[str]:
        return {normalise(word.strip(".,;:")) for word in set(self._text.split())}

    def are_one_word(self, before: str, after: str) -> bool | None:
        """Of the last letters of one text and the first of the next. None if nothing shows it."""
        last, first = _LAST_WORD.search(before[-_LONGEST_WORD:]), _FIRST_WORD.match(after)
        assert last and first
        if before.endswith(tuple(BREAK_MARKS)):
            return None
        if not (last[0].isalpha() and first[0].isalpha()) or (last[0][-1].islower() and first[0][0].isupper()):
            return False
        if self.is_known(last[0] + first[0]):
            return True
        return False if self.is_known(last[0]) and self.is_known(first[0]) else None

    def is_known(self, word: str) -> bool:
        """Whether it is a whole word."""
        word = normalise(word)
        return word in _common_words() or word in self._own_words

    def is_an_initial(self, capital: str, line: str) -> bool:
        """Whether a drop capital is the first letter of its line's first word. *A* may be a word of its own."""
        first = _FIRST_WORD.match(line)
        if not (first and first[0] and capital[-1:].isalpha() and len(capital) <= 3):
            return False
        is_repeated = first[0][0] == capital[-1] and first[0].istitle()
        return self.is_known(capital[-1] + first[0]) or not (is_repeated or self.is_known(first[0]))
