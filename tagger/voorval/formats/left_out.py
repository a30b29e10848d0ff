"""Counts the words that a reader passes over, by kind."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain

from voorval.document import Document
from voorval.errors import counted

DELETION = "deletions"
OTHER_READING = "other readings"
DESCRIPTION = "headers and descriptions"
TRANSLATION = "translation"
UNDEFINED_ENTITY = "entities that the file does not define"
INCLUDED = "pointers to other files, which are not fetched"
_NO_REGIONS = (DELETION, OTHER_READING, DESCRIPTION, UNDEFINED_ENTITY, INCLUDED)
_SPACES_AND_XS = b" " * 33 + b"x" * 223
_REGIONS_IN_WORDS = {
    "catchword": "catch-words",
    "pagenumber": "page numbers",
    "note": "editors' notes",
    "register": "editors' registers",
    TRANSLATION: "editors' translations",
}


class LeftOut(Counter[str]):
    """Words, by one of the kinds above or by the key of their region."""

    @classmethod
    def of(cls, documents: Iterable[Document]) -> "LeftOut":
        """What they lack together."""
        total = cls()
        for kind, words in chain.from_iterable(document.left_out for document in documents):
            total[kind] += words
        return total

    def add(self, kind: str, text: str) -> None:
        """Count the words of a text."""
        # Several times as fast as to split it.
        if words := f" {text}".encode().translate(_SPACES_AND_XS).count(b" x"):
            self[kind] += words


def left_out_note(words: Mapping[str, int]) -> str | None:
    """The line of a closing summary."""
    if not words:
        return None
    by_size = sorted(words.items(), key=lambda item: (-item[1], item[0]))
    kinds = ", ".join(f"{count:,} in {_in_words(kind)}" for kind, count in by_size)
    advice = " --region chooses what is read." if set(words) - set(_NO_REGIONS) else ""
    return f"Not read: {counted(sum(words.values()), 'word')} ({kinds}).{advice}"


def _in_words(kind: str) -> str:
    return kind if kind in _NO_REGIONS else _REGIONS_IN_WORDS.get(kind, f"regions of the type {kind}")
