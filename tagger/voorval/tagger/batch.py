"""Documents joined into one text, so that a tagger works on many at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl

from voorval.document import Document
from voorval.spelling.fold import Folded, Offsets, Tally, code_points, fold

T = TypeVar("T")
BATCH_SIZE = 1 << 20
"""Characters. Larger batches fall out of the processor's cache; smaller ones pay more for each call."""


class Batch:
    """Documents as one text, with a NUL before and after each."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.text = "\0".join(["", *(document.text for document in documents), ""])
        self.starts: Offsets = np.cumsum([1, *(len(document.text) + 1 for document in documents)])[:-1]
        self.codes = code_points(self.text)

    @cached_property
    def folded(self) -> Folded:
        """The text as patterns see it."""
        hidden = [
            (offset + start, offset + end)
            for document, offset in zip(self.documents, self.starts.tolist(), strict=True)
            for start, end in document.hidden
        ]
        return fold(self.codes, hidden)

    @cached_property
    def _line_ends(self) -> Tally:
        ends = self.codes == ord("\n")
        if "\r" in self.text:
            ends[:-1] |= (self.codes[:-1] == ord("\r")) & ~ends[1:]
        return Tally(ends)

    def owners(self, offsets: Offsets) -> Offsets:
        """The number of the document that holds each offset."""
        return self.starts.searchsorted(offsets, "right") - 1

    def pages_and_lines(self, offsets: Offsets) -> tuple[pl.Series, pl.Series]:
        """The page and the line on which each offset lies."""
        starts: list[int] = []
        ids: list[str | None] = []
        for document, offset in zip(self.documents, self.starts.tolist(), strict=True):
            starts.append(offset)
            ids.append(None)
            for page in document.pages:
                starts.append(offset + page.start)
                ids.append(page.id)
        page_starts = np.array(starts, np.intp)
        pages = page_starts.searchsorted(offsets, "right") - 1
        lines_before = self._line_ends.before(offsets)
        numbers = lines_before - self._line_ends.before(page_starts)[pages] + 1
        lines = pl.Series(numbers).cast(pl.String)
        if any(document.line_ids for document in self.documents):
            owners = self.owners(offsets)
            within = lines_before - self._line_ends.before(self.starts)[owners]
            found = zip(owners.tolist(), within.tolist(), lines, strict=True)
            named = [names[at] if (names := self.documents[i].line_ids) else number for i, at, number in found]
            lines = pl.Series(named, dtype=pl.String)
        return pl.Series(ids, dtype=pl.String)[pages], lines

    def slices(self, starts: Offsets, ends: Offsets) -> pl.Series:
        """The text of each span."""
        text = self.text
        return pl.Series([text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)], dtype=pl.String)


def in_batches(items: Iterable[Document | T], in_turn: type | tuple[()] = ()) -> Iterator[list[Document] | T]:
    """Documents in lists of about BATCH_SIZE characters.

    Anything else is passed on at once; if it is of the type `in_turn`, after the documents that came before it.
    """
    documents: list[Document] = []
    size = 0
    for item in items:
        if documents and (size >= BATCH_SIZE or isinstance(item, in_turn)):
            yield documents
            documents = []
            size = 0
        if isinstance(item, Document):
            documents.append(item)
            size += len(item.text)
        else:
            yield item
    if documents:
        yield documents
