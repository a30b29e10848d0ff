"""Tells, from each page alone, which lines may be apparatus. Its volume confirms those that are not sure."""

from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.editions.conventions import Conventions
from voorval.editions.kinds import TextKind
from voorval.editions.lines import matches_among
from voorval.spelling.fold import Offsets

Mask = NDArray[np.bool_]
_STAMP_LINES = 12
_HEAD_LINES = 3
_PAGE_NUMBER = r"^\W?\d{1,4}\W?(?:\s{2}|$| \D)|(?:\s{2}|\D )\d{1,4}\W?$|^[IVXL]{1,6}(?:\s{2}|$)|\s{2}[IVXL]{1,6}$"
_NOTE_MARK = r"^[(\[]?(?:\d{1,3}|[a-zA-Z*†])? ?\) ?\S|^[¹²³⁰⁴-⁹]+ ?\pL"
_BARE_NOTE_MARK = r"^(?:\d{1,2}\.?|\[\d{1,2}\]|[*†‡]+) ?\p{Lu}"
_CALL = r"\p{Ll}{2}[.,;:’”)]?(?:\d{1,2}|\[\d{1,2}\]|[*†‡]+)(?:\s|$)"
"""In the text, the mark that points to a note."""
_NEUTRAL = -0.15
"""The log odds for each word, from which on a text has no sign of being old."""
_FEWEST_IN_A_SUMMARY = 8
_INDEX_ENTRY = r"\pL[.)]?[,:] ?(?:[IVl]{1,3} )?\d+[,.\d -]*(?:[,.]|$)|^(?:[IVLl]{1,3} )?(?:\d+[,.] ?){2,}$"
_SWITCH = 9
"""The log odds that it takes to change between the source and the editor."""
_LONGEST_RUN = 120


class Judged(NamedTuple):
    """For each line."""

    kinds: Offsets
    is_sure: Mask


def _on_page(lines: pl.DataFrame, values: Any) -> Any:
    """For each line, the sum over its page."""
    pages = lines["page"].to_numpy()
    return np.bincount(pages, values)[pages]


def _from_first(lines: pl.DataFrame, mask: Mask) -> Mask:
    """Each page's lines from the first of the mask on."""
    numbers = np.arange(lines.height)
    return np.asarray(np.maximum.accumulate(np.where(mask, numbers, -1)) >= numbers - lines["top"].to_numpy())


def judged(lines: pl.DataFrame, is_heading: Mask, conventions: Conventions) -> Judged:
    """A heading is the source's, whoever wrote it."""
    kinds = np.zeros(lines.height, np.intp)
    stamps = _stamps(lines)
    heads, is_plain_head = _heads(lines, stamps | is_heading)
    free = ~(stamps | heads)
    notes = _notes(lines, free, is_heading)
    in_preface = (
        _on_page(lines, matches_among(lines, heads, rf"(?i)^\W*\w*\W*{conventions.pattern('preface')}\W*\w*$")) > 0
    )
    kinds[_editorial(lines, free & ~notes, is_heading) | in_preface] = TextKind.EDITOR
    kinds[_summaries(lines, free & ~is_heading)] = TextKind.NOTE
    kinds[notes] = TextKind.NOTE
    kinds[_indexes(lines, conventions)] = TextKind.INDEX
    kinds[heads] = TextKind.HEAD
    kinds[stamps] = TextKind.STAMP
    is_plain_note = notes & (_on_page(lines, notes * lines["odds"].to_numpy()) >= 3)
    return Judged(kinds, stamps | is_plain_head | (is_plain_note & (kinds == TextKind.NOTE)))


def _stamps(lines: pl.DataFrame) -> Mask:
    """Those that we know, with the library's name and the noise under them."""
    known = (files("voorval.editions") / "stamps.txt").read_text("utf-8").splitlines()
    pattern = "|".join(f"(?:{line})" if line != line.lower() else f"(?i:{line})" for line in known)
    top, bottom, words = (lines[name].to_numpy() for name in ("top", "bottom", "words"))
    stamps = matches_among(lines, ((bottom < _STAMP_LINES) | (top < 2)) & (words < 20), pattern)
    under = _from_first(lines, stamps & (bottom < _STAMP_LINES) & (top >= 2))
    return np.asarray(stamps | (under & ~matches_among(lines, under & (words > 6), r"(?:\p{Ll}{4}.*){3}")))


def _heads(lines: pl.DataFrame, taken: Mask) -> tuple[Mask, Mask]:
    """Lines at a page's top with few small letters; and those of them that have a page number too."""
    top, bottom, words, months = (lines[name].to_numpy() for name in ("top", "bottom", "words", "months"))
    is_high = (top < _HEAD_LINES) & (bottom >= 2) & (words < 18) & ~taken
    is_prose = matches_among(lines, is_high, r"(?:\b\p{Ll}{3,}\b.*){3}|\b\p{Ll}{6,}\b.*\b\p{Ll}{6,}")
    has_small_letters = matches_among(lines, is_high, r"\p{Ll}{3}")
    is_numbered = matches_among(lines, is_high, _PAGE_NUMBER)
    has_gap = matches_among(lines, is_numbered, r"\S\s{3,}\S")
    has_capitals = matches_among(lines, is_high, r"\p{Lu}{3}")
    is_dated = (months > 0) & matches_among(lines, is_high, r"\d{4}\W*(?:\d{1,4}\W?)?$|^\S+ \S+$")
    looks_like_one = is_high & ~is_prose & (~has_small_letters | has_gap | (is_dated & (is_numbered | (top == 0))))
    # Above a head there is only noise.
    is_text = is_high & ~looks_like_one & matches_among(lines, is_high, r"\p{Ll}{5}")
    heads = looks_like_one & ~_from_first(lines, is_text | ((top < _HEAD_LINES) & taken & (words > 3)))
    has_content = heads & (has_capitals | is_dated | has_gap)
    # Under a whole head, a line in capitals is a title of the source.
    heads &= ~np.roll(_from_first(lines, has_content), 1) | (top == 0) | (words == 1) & is_numbered
    return heads, heads & is_numbered & (has_gap | has_capitals) & (top == 0)


def _notes(lines: pl.DataFrame, free: Mask, is_heading: Mask) -> Mask:
    """From a note's mark to the foot of the page, if that reads more as an editor than as a source."""
    top, bottom, words, odds = (lines[name].to_numpy() for name in ("top", "bottom", "words", "odds"))
    foot = np.arange(lines.height) + bottom + 1

    def down_to_the_foot(values: Any) -> Any:
        total = np.append(0, np.cumsum(values * free))
        return total[foot] - total[:-1]

    per_word = down_to_the_foot(odds) / np.maximum(down_to_the_foot(words), 1)
    may_open = free & (top > 1) & (down_to_the_foot(is_heading) == 0)
    is_short = down_to_the_foot(1) <= 4
    opens = matches_among(lines, may_open & (per_word > np.where(is_short, -0.8, _NEUTRAL)), _NOTE_MARK)
    bare = matches_among(lines, may_open & (per_word > _NEUTRAL) & (odds >= 0), _BARE_NOTE_MARK)
    is_called = _on_page(lines, matches_among(lines, (_on_page(lines, bare) > 0) & ~bare, _CALL)) > 0
    opens |= bare & (is_called | ((per_word > 0.25) & (odds > 0)))
    return np.asarray(_from_first(lines, opens) & free)


def _summaries(lines: pl.DataFrame, free: Mask) -> Mask:
    """Paragraphs in brackets, with which an editor sums up what is left out."""
    texts = lines["text"]
    bottom, words, odds = (lines[name].to_numpy() for name in ("bottom", "words", "odds"))
    summaries = np.zeros(lines.height, bool)
    opens = (texts.str.starts_with("(") | texts.str.starts_with("[")).to_numpy()
    for first in np.flatnonzero(matches_among(lines, opens & free, r"^.\p{Lu}\p{Ll}")).tolist():
        depth = 0
        for stop, text in enumerate(texts[first : first + min(bottom[first] + 1, _LONGEST_RUN)], first + 1):
            depth += sum(map(text.count, "([")) - sum(map(text.count, ")]"))
            if depth <= 0:
                count = words[first:stop].sum()
                is_modern = count >= _FEWEST_IN_A_SUMMARY and odds[first:stop].sum() > _NEUTRAL * count
                summaries[first:stop] = is_modern and text.rstrip(".").endswith((")", "]"))
                break
    return summaries


def _editorial(lines: pl.DataFrame, free: Mask, is_heading: Mask) -> Mask:
    """The likeliest division of each page into runs of the editor and of the source."""
    odds = np.where(is_heading, -_SWITCH, (lines["odds"].to_numpy() - 0.04 * lines["words"].to_numpy()) * free)
    rows = np.flatnonzero((_on_page(lines, odds.clip(0)) > _SWITCH) & free)
    is_editors = np.zeros(lines.height, bool)
    if not len(rows):
        return is_editors
    runs = lines["page"].to_numpy()[rows] * (1 << 32) + lines["top"].to_numpy()[rows] // _LONGEST_RUN
    _, firsts, columns = np.unique(runs, return_index=True, return_inverse=True)
    steps = np.arange(len(rows)) - firsts[columns]
    grid = np.zeros((steps.max() + 1, len(firsts)))
    grid[steps, columns] = odds[rows]
    margins = -grid
    for way in (slice(None), slice(None, None, -1)):
        so_far = np.zeros(len(firsts))
        for own, margin in zip(grid[way], margins[way], strict=True):
            so_far = so_far.clip(-_SWITCH, _SWITCH) + own
            margin += so_far
    is_editors[rows] = margins[steps, columns] > 0
    return np.asarray(is_editors & ~is_heading)


def _indexes(lines: pl.DataFrame, conventions: Conventions) -> Mask:
    """Whole pages of names with numbers, or with the title of an index."""
    top, words, numbers = (lines[name].to_numpy() for name in ("top", "words", "numbers"))
    entries = _on_page(
        lines, matches_among(lines, _on_page(lines, numbers) > 0.2 * _on_page(lines, words), _INDEX_ENTRY)
    )
    title = rf"(?i)^\W*(?:(?:\d+|[ivxl]+)\W+)?(?:\w+ )?{conventions.pattern('index')}\b"
    has_title = matches_among(lines, top < _HEAD_LINES, title) & ~matches_among(
        lines, top < _HEAD_LINES, r"\p{Ll}{3}.*\s.*\p{Ll}{3}"
    )
    return np.asarray(
        (entries >= np.maximum(0.35 * _on_page(lines, np.ones(len(top))), 5)) | (_on_page(lines, has_title) > 0)
    )
