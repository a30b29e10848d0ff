"""Takes documents apart into pages, and puts pages together into documents."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from pathlib import PurePosixPath

from voorval.document import Document, Page
from voorval.errors import VoorvalError, warn

_SCAN = re.compile(r"(?s)(.*?)[_\- ]?(\d{1,9})")
_RANGE = re.compile(r"(?:(.*)_)?(\d{1,9})-(\d{1,9})")


def page_spans(document: Document) -> list[tuple[str | None, int, int]]:
    """Each page's id, start and end, without its marker lines. Text before the first page has no id."""
    starts = [(None, 0), *((page.id, page.start) for page in document.pages)]
    ends = [start for _, start in starts[1:]] + [len(document.text)]
    marker_before = {end: start for start, end in document.hidden}
    spans = [(page, a, max(marker_before.get(b, b), a)) for (page, a), b in zip(starts, ends, strict=True)]
    return spans[1:] if document.pages and not document.text[: spans[0][2]].strip() else spans


def pages_of(document: Document) -> Iterator[Document]:
    """A document without pages counts as one page, named after its file."""
    for page, start, end in page_spans(document):
        name = page or PurePosixPath(document.id).stem
        first, last = (bisect_left(document.hidden, (edge, 0)) for edge in (start, end))
        hidden = tuple((a - start, b - start) for a, b in document.hidden[first:last])
        yield Document(name, document.text[start:end], (Page(0, name),), hidden=hidden)


def grouped(documents: Iterable[Document], by: str = "inventory", scans: Sequence[str] = ()) -> Iterator[Document]:
    """One document for each page, each inventory, or each range of scans such as 3598_0797-0809."""
    ranges = []
    used = set()
    for scan_range in scans:
        if not (found := _RANGE.fullmatch(scan_range.strip())):
            raise VoorvalError(f"'{scan_range}' is not a range of scans. Write 0797-0809, or 3598_0797-0809.")
        ranges.append(found)

    def group_of(page: Document) -> str | None:
        scan = _SCAN.fullmatch(page.id)
        if not scan:
            return None if ranges else page.id
        inventory, number = scan.groups()
        if not ranges:
            return inventory if inventory and by == "inventory" else page.id
        for wanted in ranges:
            in_inventory = not wanted[1] or f"_{inventory}".endswith(f"_{wanted[1]}")
            if in_inventory and int(wanted[2]) <= int(number) <= int(wanted[3]):
                used.add(wanted[0])
                return f"{inventory}_{wanted[2]}-{wanted[3]}"
        return None

    pages = (page for document in documents for page in pages_of(document))
    if by == "page" and not ranges:
        yield from pages
        return
    for name, group in groupby(pages, group_of):
        if name is not None:
            yield _joined(name, list(group))
    for wanted in ranges:
        if wanted[0] not in used:
            warn(f"No page was exported for the scans {wanted[0]}: none has such a number, or another range took it.")


def _joined(name: str, pages: list[Document]) -> Document:
    starts = list(accumulate((len(page.text) + 1 for page in pages[:-1]), initial=0))
    placed = list(zip(starts, pages, strict=True))
    hidden = tuple((start + a, start + b) for start, page in placed for a, b in page.hidden)
    text = "\n".join(page.text for page in pages)
    return Document(name, text, tuple(Page(start, page.id) for start, page in placed), hidden=hidden)
