"""Cuts pages into stretches, each of one kind of text and under one date."""

import zlib

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.editions.apparatus import judged
from voorval.editions.conventions import Conventions
from voorval.editions.cues import Cue, CueReader, Role
from voorval.editions.kinds import TextKind
from voorval.spelling.fold import Offsets

CUE = pl.Schema(
    {
        "role": pl.UInt8,
        "day": pl.String,
        "month": pl.UInt8,
        "year": pl.UInt16,
        "last_day": pl.String,
        "last_month": pl.UInt8,
        "weekday": pl.UInt8,
    }
)
_LONGEST_MARK = 12
_NO_CUE = Cue(Role.NONE)
_PRINTED_NUMBER = r"^([0-9]{1,4})(?:\s{2}|$| [0-9]| \pL.*\s[0-9]{4}\W*$)|\s([0-9]{1,3}|1[0-4][0-9]{2})$|^([0-9]{1,4}) "


class Cutter:
    """Goes by each page alone, so that it gives the same stretches however pages are shared out."""

    def __init__(self, conventions: Conventions) -> None:
        self.conventions = conventions
        self._reader = CueReader(conventions)

    def __reduce__(self) -> tuple[type, tuple[Conventions]]:
        return Cutter, (self.conventions,)

    def stretches(self, lines: pl.DataFrame, starts: Offsets) -> pl.DataFrame:
        """A row for each, of a `line_table` whose documents have these `starts`. Every document has at least one.

        `at` is its offset. Its `kind` stands if it `is_sure`, and else if its volume is an edition.
        `mark` is a number for a short line at a page's edge, which is a stamp or a head if many pages have it.
        `goes_on` says that it opens a page in mid-sentence. `printed` is the page number in a head.
        The CUE columns have the date that it begins with.
        """
        lines = self._reader.in_new_style(lines)
        headings = list(self._reader.headings(lines))
        is_heading = np.zeros(lines.height, bool)
        for heading, _ in headings:
            is_heading[heading.start : heading.stop] = True
        kinds, is_sure = judged(lines, is_heading, self.conventions)
        is_text = np.isin(kinds, [TextKind.SOURCE, TextKind.EDITOR]) & ~is_heading
        found = (*self._reader.entries(lines), *self._reader.datelines(lines))
        cues = {row: cue for row, cue in found if is_text[row]}
        cues |= {rows.start: cue for rows, cue in headings if kinds[rows.start] == TextKind.SOURCE}
        heads = np.flatnonzero(kinds == TextKind.HEAD)
        cues |= {
            row: cue
            for row, text in zip(heads.tolist(), lines["text"][heads], strict=True)
            if (cue := self._reader.of_a_head(text))
        }
        marks = _marks(lines, kinds)
        opens = lines["top"].to_numpy() == 0
        for values in (kinds, is_sure, marks):
            opens[1:] |= values[1:] != values[:-1]
        opens[list(cues)] = True
        rows = np.flatnonzero(opens)
        cue_numbers = np.zeros(len(rows), np.intp)
        cue_numbers[rows.searchsorted(list(cues))] = np.arange(len(cues)) + 1
        table = pl.DataFrame(list(zip(_NO_CUE, *cues.values(), strict=True)), CUE, orient="col")[
            cue_numbers
        ].with_columns(
            words=pl.Series(np.add.reduceat(lines["words"].to_numpy(), rows), dtype=pl.UInt32),
            at=lines["at"][rows],
            kind=pl.Series(kinds[rows], dtype=pl.UInt8),
            is_sure=is_sure[rows],
            mark=marks[rows],
            opens_page=lines["top"][rows] == 0,
            printed=_printed_numbers(lines, kinds)[rows],
            goes_on=(lines["top"][rows] == 0) & lines["text"][rows].str.contains(r"^\p{Ll}"),
        )
        return _from_each_start(table, starts)


def _printed_numbers(lines: pl.DataFrame, kinds: Offsets) -> NDArray[np.uint16]:
    """For each line, the number at an end of its page's running head; 0 if there is none."""
    heads = lines.filter(kinds == TextKind.HEAD)
    found = heads["text"].str.extract_groups(_PRINTED_NUMBER).struct.unnest().select(pl.coalesce(pl.all())).to_series()
    by_page = np.zeros(lines["page"].to_numpy().max(initial=0) + 1, np.uint16)
    np.maximum.at(by_page, heads["page"].to_numpy(), found.cast(pl.UInt16).fill_null(0).to_numpy())
    return np.asarray(by_page[lines["page"].to_numpy()])


def _marks(lines: pl.DataFrame, kinds: Offsets) -> NDArray[np.uint32]:
    top, bottom, words = (lines[name].to_numpy() for name in ("top", "bottom", "words"))
    is_at_an_edge = ((top == 0) | (bottom < 2)) & (top + bottom >= 4)
    rows = np.flatnonzero(
        is_at_an_edge & (kinds != TextKind.HEAD) & (kinds != TextKind.STAMP) & (words <= _LONGEST_MARK)
    )
    texts = lines["text"][rows]
    is_a_title = texts.str.contains(r"^\P{Ll}") & ~texts.str.contains(r"(?: \p{Ll}.*){4}")
    letters = texts.filter(is_a_title).str.replace_all(r"\PL", "").str.to_lowercase()
    marks = np.zeros(lines.height, np.uint32)
    # Not polars's own hash, which changes with its version.
    marks[rows[is_a_title.to_numpy()]] = [zlib.crc32(text.encode()) if len(text) > 4 else 0 for text in letters]
    return marks


def _from_each_start(table: pl.DataFrame, starts: Offsets) -> pl.DataFrame:
    """Blank lines join the first stretch, and a blank document gets one."""
    owners = starts.searchsorted(table["at"].to_numpy(), "right") - 1
    is_first = np.diff(owners, prepend=-1) > 0
    table = table.with_columns(at=np.where(is_first, starts[owners], table["at"]))
    blank = pl.DataFrame({"at": np.delete(starts, owners)}).with_columns(opens_page=True)
    table = pl.concat([table, blank], how="diagonal").sort("at")
    return table.with_columns(pl.col(pl.String).fill_null(""), pl.col(pl.Boolean).fill_null(False)).fill_null(0)
