"""A document as the rows in which a run keeps its text, and those rows as a document again."""

from collections.abc import Iterator, Sequence

import polars as pl

from voorval.document import Document, Page
from voorval.document.pages import page_spans
from voorval.formats.text import text_document

TEXT_SCHEMA = pl.Schema(
    {
        "document": pl.String,
        "page": pl.String,
        "start": pl.Int64,
        "text": pl.String,
        "has_markers": pl.Boolean,
        "line_ids": pl.String,
    }
)
"""A row for each page, without the markers between pages. The first has the ids of all the document's lines."""
TextRow = tuple[str, str | None, int, str, bool, str | None]
# No id has this character: XML cannot hold it.
_BETWEEN_IDS = "\x1f"


def text_rows(document: Document, start: int, end: int) -> Iterator[TextRow]:
    """For the text between two offsets, counted from the first."""
    line_ids = _BETWEEN_IDS.join(document.line_ids) if document.line_ids else None
    for page, first, last in page_spans(document) if document.pages else [(None, 0, len(document.text))]:
        if start <= first < end or first <= start < last or start == end:
            text = document.text[max(first, start) : min(last, end)]
            yield document.id, page, max(first, start) - start, text, bool(document.hidden), line_ids
            line_ids = None


def line_ids_in(cell: str | None) -> tuple[str, ...]:
    """Those that a row holds."""
    return () if cell is None else tuple(cell.split(_BETWEEN_IDS))


def restored(rows: Sequence[TextRow], start: int = 0, is_long: bool = False) -> Document:
    """From an offset on, where the rows begin. The tagger finds in it what it found in the original."""
    name, page, first, text, has_markers, joined_ids = rows[0]
    line_ids = line_ids_in(joined_ids)
    if len(rows) == 1 and first == start and not has_markers and not is_long:
        return Document(name, text, (Page(0, page),) if page else (), line_ids)
    has_markers = any(row[4] for row in rows)
    pieces = []
    pages: list[Page] = []
    position = start
    for _, page, first, text, *_ in rows:
        # In a long text a page follows its marker. A row that does not is the rest of a page.
        if page and (first > position or not is_long or (pages and pages[-1].id != page)):
            pages.append(Page(first - start, page))
        if gap := first - position:
            pieces.append(("#+" if has_markers else "").ljust(gap)[: gap - 1] + "\n")
        pieces.append(text)
        position = first + len(text)
    whole = "".join(pieces)
    return Document(name, whole, tuple(pages), line_ids, hidden=text_document(name, whole, has_markers).hidden)
