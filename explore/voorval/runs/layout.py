"""What a part keeps beside its text: its stretches, and where its words stand. Each goes by one page alone.

A place in a part is `at`: an offset in its pages, joined with one character before each.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from voorval.document import Document
from voorval.editions.conventions import Conventions
from voorval.editions.stretches import Cutter
from voorval.formats.text import text_document
from voorval.spelling.variants import Rules
from voorval.tagger.batch import Batch, in_batches
from voorval.tagger.words import PlacedWords
from voorval.wordindex.postings import Indexer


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
        indexer = Indexer()
        pieces = []
        offset = 0
        done = 0
        for pages in in_batches(map(page_document, texts["text"].to_list(), texts["has_markers"].to_list())):
            batch = Batch(pages)
            placed = PlacedWords.of(batch)
            indexer.add(batch, placed, offset)
            own = self._cutter.stretches(batch, texts["text"][done : done + len(pages)], placed)
            rows = batch.owners(own["at"].to_numpy())
            edges = np.append(batch.starts, len(batch.text)) + offset
            pieces.append(own.with_columns(pl.col("at") + offset, page_at=edges[rows], page_end=edges[rows + 1] - 1))
            offset += len(batch.text) - 1
            done += len(pages)
        return Layout(pl.concat(pieces), indexer.content())
