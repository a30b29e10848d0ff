"""What a part keeps beside its text: its stretches, and where its words stand. Each goes by one page alone.

A place in a part is `at`: an offset in its pages, joined with one character before each.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from voorval.document import Document
from voorval.editions.conventions import Conventions
from voorval.editions.lines import line_table, lines_of
from voorval.editions.stretches import Cutter
from voorval.formats.text import text_document
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules
from voorval.tagger.batch import Batch, in_batches
from voorval.tagger.words import PlacedWords
from voorval.wordindex.postings import Indexer

# Each step has a cost of its own, so they are taken for several batches together.
_LINES_AT_ONCE = 100_000


class Layout(NamedTuple):
    """Of some rows of text."""

    stretches: pl.DataFrame
    """With the `page_at` and `page_end` of the row that each lies in."""
    words: bytes


def page_document(text: str, has_markers: bool) -> Document:
    """A row of text, as its words are counted."""
    return Document("", text, hidden=text_document("", text, True).hidden if has_markers and "#+" in text else ())


class Typesetter:
    """Makes layouts, by a language's rules."""

    def __init__(self, language: dict[str, Any]) -> None:
        """`language` is the content of a language file."""
        self._language = language

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return Typesetter, (self._language,)

    @cached_property
    def _cutter(self) -> Cutter:
        return Cutter(Conventions(Rules.from_table(self._language)))

    def layout(self, texts: pl.DataFrame) -> Layout:
        """Of a part's rows of text, of which there is at least one."""
        draft = self.draft()
        draft.add(texts)
        return draft.finished()

    def draft(self) -> "Draft":
        """For texts that come a few at a time."""
        return Draft(self._cutter)


class Draft:
    """A layout in the making."""

    def __init__(self, cutter: Cutter) -> None:
        self.pages = 0
        self._cutter = cutter
        self._indexer = Indexer()
        self._stretches: list[pl.DataFrame] = []
        self._lines: list[pl.DataFrame] = []
        self._starts: list[Offsets] = []
        self._offset = 0

    def add(self, texts: pl.DataFrame, batch: Batch | None = None) -> None:
        """If the rows came from a `batch` whose documents are just those pages, that is not folded again."""
        self.pages += texts.height
        size = (len(texts), texts["text"].str.len_chars().to_numpy().sum() + len(texts) + 1)
        if batch and size == (len(batch.starts), len(batch.text)):
            self._add(batch, texts["text"])
            return
        done = 0
        for pages in in_batches(map(page_document, texts["text"].to_list(), texts["has_markers"].to_list())):
            self._add(Batch(pages), texts["text"][done : done + len(pages)])
            done += len(pages)

    def finished(self) -> Layout:
        """Once there is at least one page."""
        self._cut()
        return Layout(pl.concat(self._stretches), self._indexer.content())

    def _add(self, batch: Batch, texts: pl.Series) -> None:
        placed = PlacedWords.of(batch)
        self._indexer.add(batch, placed, self._offset)
        lines = lines_of(batch, texts, placed, self._cutter.conventions)
        self._lines.append(lines.with_columns(lines["at"] + self._offset))
        self._starts.append(batch.starts + self._offset)
        self._offset += len(batch.text) - 1
        if sum(map(len, self._lines)) >= _LINES_AT_ONCE:
            self._cut()

    def _cut(self) -> None:
        if not self._lines:
            return
        starts = np.concatenate(self._starts)
        own = self._cutter.stretches(line_table(self._lines), starts)
        rows = starts.searchsorted(own["at"].to_numpy(), "right") - 1
        ends = np.append(starts[1:] - 1, self._offset)
        self._stretches.append(own.with_columns(page_at=starts[rows], page_end=ends[rows]))
        self._lines = []
        self._starts = []
