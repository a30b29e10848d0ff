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
        self._join([document.text for document in documents])
        placed = zip(documents, self.starts.tolist(), strict=True)
        self.structured = [(document, start) for document, start in placed if document.pages or document.hidden]
        """Those with pages or hidden spans, each with its offset."""
        self._has_line_ids = any(document.line_ids for document in documents)

    def _join(self, texts: list[str]) -> None:
        self.text = "\0".join(["", *texts, ""])
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        self.ends: Offsets = np.cumsum(lengths + 1)
        self.starts: Offsets = self.ends - lengths
        self.codes = code_points(self.text)

    @cached_property
    def ids(self) -> pl.Series:
        """Of its documents."""
        return pl.Series([document.id for document in self.documents], dtype=pl.String)

    @cached_property
    def hidden(self) -> list[tuple[int, int]]:
        """The spans that are no part of the transcription."""
        return [(at + start, at + end) for document, at in self.structured for start, end in document.hidden]

    @cached_property
    def folded(self) -> Folded:
        """The text as patterns see it."""
        return fold(self.codes, self.hidden)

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
        own = [(at + page.start, page.id) for document, at in self.structured for page in document.pages]
        page_starts = np.append(self.starts, np.array([start for start, _ in own], np.intp))
        # A document's first page comes after the document's own start.
        order = page_starts.argsort(kind="stable")
        page_starts = page_starts[order]
        pages = page_starts.searchsorted(offsets, "right") - 1
        ids = pl.Series([None, *(name for _, name in own)], dtype=pl.String)
        lines_before = self._line_ends.before(offsets)
        numbers = lines_before - self._line_ends.before(page_starts[pages]) + 1
        lines = pl.Series(numbers).cast(pl.String)
        if self._has_line_ids:
            owners = self.owners(offsets)
            within = lines_before - self._line_ends.before(self.starts)[owners]
            found = zip(owners.tolist(), within.tolist(), lines, strict=True)
            named = [names[at] if (names := self.documents[i].line_ids) else number for i, at, number in found]
            lines = pl.Series(named, dtype=pl.String)
        return ids[np.maximum(order[pages] - len(self.starts) + 1, 0)], lines

    def slices(self, starts: Offsets, ends: Offsets) -> pl.Series:
        """The text of each span."""
        text = self.text
        return pl.Series([text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)], dtype=pl.String)


class RowBatch(Batch):
    """Of a table's rows. There may be so many that a Document for each would cost more than tagging them."""

    def __init__(self, ids: list[str], texts: list[str]) -> None:
        self.ids = pl.Series(ids, dtype=pl.String)
        self._join(texts)
        self.structured = []
        self._has_line_ids = False

    @cached_property
    def documents(self) -> Sequence[Document]:  # type: ignore[override]
        """For the taggers that need them."""
        return list(map(Document, self.ids, self.slices(self.starts, self.ends)))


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
