"""TEI: the text as its writer left it, without the header, deletions or editors' notes."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from voorval.document import Document
from voorval.formats.lines import Lines, broken
from voorval.formats.markup import Element, local_name, parse_xml
from voorval.formats.options import Reading

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_BLOCKS = {"p", "ab", "head", "div", "text", "opener", "closer", "postscript", "list", "table", "lg", "sp"}
_LINES = {"l", "item", "row", "cell", "dateline", "salute", "signed", "addrLine", "label", "line", "speaker"}
_NOT_TEXT = {"teiHeader", "facsimile", "standOff", "del", "metamark", "figDesc", "desc", "rdg", "surplus"}
_ONLY_ELEMENTS = {"choice", "subst", "app"}
# In a choice: the corrected and expanded word, in its original spelling.
_PREFERRED = ("corr", "expan", "orig")
_RUNS = re.compile(r"\S+|\s+")


class Origin(NamedTuple):
    """Where a run of non-space characters came from."""

    start: int
    length: int
    element: Element
    in_tail: bool
    offset: int


@dataclass
class _Line:
    page: str | None
    id: str
    text: str = ""
    origins: list[Origin] = field(default_factory=list)


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The file as one document."""
    return [TeiReader(parse_xml(data), reading).document(name)[0]]


class TeiReader:
    """Walks a TEI tree, and notes where each word of the text came from."""

    def __init__(self, root: Element, reading: Reading) -> None:
        self._reading = reading
        self._page: str | None = None
        self._pages_seen = self._lines_on_page = 0
        self._flow: list[_Line] = []
        self._line: _Line | None = None
        self._next_id: str | None = None
        self._asides: list[tuple[Element, str | None]] = []
        has_text = root.find(".//{*}text") is not None
        self._skipped = _NOT_TEXT | {"sourceDoc"} if has_text else _NOT_TEXT
        self._visit(root, "paragraph")
        self._read_asides()

    def document(self, name: str) -> tuple[Document, list[Origin]]:
        """The text under this id, and the origins of its words."""
        lines = Lines()
        origins = []
        page = None
        for line in self._flow:
            if line.page is not None and line.page != page:
                page = line.page
                lines.page(page)
            origins += [origin._replace(start=origin.start + lines.length) for origin in line.origins]
            lines.add(line.text.rstrip(), line.id)
        return lines.document(name), origins

    def _visit(self, element: Element, region: str) -> None:
        tag = local_name(element)
        if not tag or tag in self._skipped:
            return
        if tag in ("lb", "cb", "pb"):
            self._break(element, tag)
        elif tag in ("note", "fw"):
            # Set aside until the paragraph ends, so that they split no word or phrase.
            self._asides.append((element, self._page))
        elif tag in ("gap", "space"):
            self._write(" " if tag == "space" else "[…]")
        elif tag in _BLOCKS or tag in _LINES:
            self._line = None
            self._read_content(element, "heading" if tag == "head" and region == "paragraph" else region)
            self._line = None
            if tag in _BLOCKS and region == "paragraph":
                self._read_asides()
        else:
            self._read_content(element, region)

    def _read_content(self, element: Element, region: str) -> None:
        tag = local_name(element)
        children = list(element)
        if tag == "choice":
            readings = [child for child in children if local_name(child)]
            filled = [child for child in readings if "".join(child.itertext()).strip()]
            children = sorted(filled, key=lambda child: local_name(child) not in _PREFERRED)[:1]
        has_text = tag not in _ONLY_ELEMENTS and self._reading.wants(region)
        if has_text and element.text:
            self._write(element.text, element)
        for child in children:
            self._visit(child, region)
            if has_text and child.tail:
                self._write(child.tail, child, in_tail=True)

    def _read_asides(self) -> None:
        page = self._page
        while self._asides:
            element, self._page = self._asides.pop(0)
            if self._reading.wants(region := _aside_type(element)):
                self._line = None
                self._read_content(element, region)
        self._page = page
        self._line = None

    def _break(self, element: Element, tag: str) -> None:
        if element.get("break") == "no" and self._flow:
            self._flow[-1].text = broken(self._flow[-1].text)
        self._line = None
        if tag == "pb":
            self._pages_seen += 1
            self._lines_on_page = 0
            self._page = element.get("n") or element.get(XML_ID) or str(self._pages_seen)
        elif tag == "lb":
            self._next_id = element.get(XML_ID) or element.get("n")

    def _write(self, text: str, element: Element | None = None, in_tail: bool = False) -> None:
        if self._line is None:
            if text.isspace():
                return
            self._lines_on_page += 1
            self._line = _Line(self._page, self._next_id or str(self._lines_on_page))
            self._next_id = None
            self._flow.append(self._line)
        line = self._line
        pieces = [self._line.text]
        length = len(self._line.text)
        for run in _RUNS.finditer(text):
            piece = run[0]
            if piece.isspace():
                piece = " " if length and pieces[-1][-1:] != " " else ""
            elif element is not None:
                line.origins.append(Origin(length, len(piece), element, in_tail, run.start()))
            pieces.append(piece)
            length += len(piece)
        line.text = "".join(pieces)


def _aside_type(element: Element) -> str:
    kind = element.get("type", "")
    if local_name(element) == "fw" or kind == "foliation":
        return kind or "header"
    in_margin = "margin" in element.get("place", "") or kind == "marginalia"
    return "marginalia" if in_margin and element.get("resp") is None else "note"
