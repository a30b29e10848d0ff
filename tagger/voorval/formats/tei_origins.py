"""Where in a TEI tree each word of its text came from, so that mentions can be written back."""

import re
from typing import NamedTuple

from voorval.formats.markup import Element
from voorval.formats.options import Reading
from voorval.formats.tei import TeiReader
from voorval.spelling import BREAK_MARKS

_RUN = re.compile(r"\S+")


class Origin(NamedTuple):
    """Where a run of non-space characters came from."""

    start: int
    length: int
    element: Element
    in_tail: bool
    offset: int


class _Traced(str):
    """A text that knows its place."""

    element: Element
    in_tail: bool


def _traced(element: Element, in_tail: bool) -> str:
    text = _Traced((element.tail if in_tail else element.text) or "")
    text.element = element
    text.in_tail = in_tail
    return text


def origins_in(root: Element, reading: Reading) -> list[Origin]:
    """In the order of the document's text."""
    reader = TeiReader(root, reading)
    reader.text_of = lambda element: _traced(element, False)
    reader.tail_of = lambda element: _traced(element, True)
    text = reader.read("").text
    origins = []
    position = 0
    for piece in reader.flow.pieces:
        for run in _RUN.finditer(piece):
            # The reader changes no characters but white space, its own marks and those of broken words.
            word = run[0].rstrip(BREAK_MARKS)
            if word and word[0] >= " ":
                start = text.index(word, position)
                position = start + len(word)
                if isinstance(piece, _Traced):
                    length = len(run[0]) if text.startswith(run[0], start) else len(word)
                    origins.append(Origin(start, length, piece.element, piece.in_tail, run.start()))
    return origins
