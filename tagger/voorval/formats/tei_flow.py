"""From the pieces of text and the marks that a walk through a TEI file leaves, to lines on pages."""

from collections.abc import Iterator
from itertools import islice, pairwise

from voorval.formats.lines import Lines, broken, squeezed
from voorval.spelling import BREAK_MARKS, LOST, is_word_character
from voorval.spelling.halves import Halves

# XML cannot hold these, so no text has them.
LINE = "\x01"
PAGE = "\x02"
GLUE = "\x03"
"""The word goes on, whatever white space or break stands beside this."""
UNSURE = "\x04"
"""The break that follows may be inside a word."""
GAP = "\x05"
"""Letters or words are missing."""
MARKS = (LINE, PAGE, GLUE, UNSURE, GAP)
MISSING_WORDS = "[…]"
_BREAKS = LINE + PAGE + UNSURE
_BLANKS = " \t\r\n"
_ONLY_BREAKS = str.maketrans("", "", _BLANKS + UNSURE)


class Flow:
    """A text in the making."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.line_ids: list[str | None] = []
        self.pages: list[str | None] = []
        """One for each LINE among the pieces, and one for each PAGE."""

    def add_to(self, lines: Lines) -> None:
        """Its lines that are not blank, and the pages that have any."""
        text = _glued(_with_sure_breaks(_with_gaps("".join(self.pieces))))
        ids = iter(self.line_ids)
        waiting = None
        current = None
        for page, content in zip([None, *self.pages], text.split(PAGE), strict=True):
            texts = list(map(squeezed, content.split(LINE)))
            own_ids = [waiting, *islice(ids, len(texts) - 1)]
            if page is not None and page != current and any(texts):
                lines.turn_to(current := page)
            if any(own_ids):
                waiting = _add_with_ids(lines, texts, own_ids)
            else:
                lines.extend_numbered(list(filter(None, texts)))


def _add_with_ids(lines: Lines, texts: list[str], ids: list[str | None]) -> str | None:
    """The id of a blank line passes to the next. Returns one that is left over."""
    waiting = None
    for text, line_id in zip(texts, ids, strict=True):
        waiting = line_id or waiting
        if text:
            lines.add(text, waiting)
            waiting = None
    return waiting


def _with_gaps(text: str) -> str:
    """A gap that touches a word is a part of it."""
    parts = text.split(GAP)
    filled = parts[:1]
    for before, after in pairwise(parts):
        neighbours = before.rstrip(LINE + PAGE)[-1:] if before.rstrip(_BREAKS).endswith(GLUE) else before[-1:]
        neighbours += after.lstrip(UNSURE)[:1]
        is_in_a_word = GLUE in neighbours or any(map(is_word_character, neighbours))
        filled += [LOST if is_in_a_word else MISSING_WORDS, after]
    return "".join(filled)


def _with_sure_breaks(text: str) -> str:
    """Some editions put a break between two words without a space, and others only inside a word.

    The words decide; and where they don't, the other breaks of the file do.
    """
    parts = text.split(UNSURE)
    verdicts = list(_verdicts(parts, Halves(text)))
    is_their_habit = verdicts.count("between") <= verdicts.count("inside") + verdicts.count("spaced")
    glued = {"inside", "unknown"} if is_their_habit else {"inside"}
    marks = ["", *(GLUE if verdict in glued else "" for verdict in verdicts)]
    return "".join(mark + part for mark, part in zip(marks, parts, strict=True))


def _verdicts(parts: list[str], halves: Halves) -> Iterator[str]:
    for before, part in pairwise(parts):
        after = part[1:]
        edges = before[-1:] + after[:1]
        if len(edges) < 2 or any(edge in MARKS or edge in BREAK_MARKS for edge in edges):
            yield "clear"
        elif any(map(str.isspace, edges)):
            is_in_a_line = before.rstrip()[-1:] not in MARKS and after.lstrip()[:1] not in MARKS
            yield "spaced" if is_in_a_line else "clear"
        else:
            yield {True: "inside", False: "between", None: "unknown"}[halves.are_one_word(before, after)]


def _glued(text: str) -> str:
    """A word that goes on after a break gets the mark of that."""
    before, *others = text.split(GLUE)
    done = []
    for after in others:
        end = before.rstrip(_BLANKS + _BREAKS)
        start = after.lstrip(_BLANKS + _BREAKS)
        breaks = (before[len(end) :] + after[: len(after) - len(start)]).translate(_ONLY_BREAKS)
        if not start:
            before = end + breaks
            continue
        last = end.rstrip(BREAK_MARKS + _BLANKS)[-1:]
        is_broken = breaks and last and is_word_character(last)
        done += [broken(end) if is_broken else end, breaks]
        before = start
    return "".join([*done, before])
