"""hOCR: the chosen reading of each line, and any text that stands outside the lines."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from voorval.document import Document, Page
from voorval.errors import ContentError
from voorval.formats.hocr_engines import Html, LxmlHtml, Node, PugiHtml
from voorval.formats.left_out import OTHER_READING
from voorval.formats.lines import BoxedWord, Lines, PageNames, Rectangle, scan_id, squeezed
from voorval.formats.markup import with_either_engine
from voorval.formats.options import Reading, region_key
from voorval.spelling.halves import Halves

_LINES = {"ocr_line", "ocrx_line"}
_WORDS = {"ocrx_word", "ocr_word", "xocr_word", "ocr_xword"}
_LETTERS = {"ocrx_cinfo", "ocr_cinfo", "ocr_glyph", "ocr_glyphs", "alternatives"}
_REGIONS = {"ocr_header", "ocr_footer", "ocr_caption", "ocr_pageno"}
_BLOCKS = {"p", "div", "br", "td", "th", "tr", "li", "table", "blockquote", "body", *(f"h{n}" for n in range(1, 7))}
_NOT_TEXT = {"head", "script", "style", "title"}
_TESSERACTS_CHOICES = ("lstm_choices", "timestep", "choice_", "symbol_")
_IMAGE = re.compile(r"""\b(?:image|x_source)\s+["']?([^;"']+)""")
_BBOX = re.compile(r"\bbbox\s+(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})")
_INNER_SOFT_HYPHEN = re.compile("\u00ad(?=\\w)")


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The file as one document."""

    def plain() -> Document:
        return _Reader(LxmlHtml(data, reading.encoding), reading, name).read()

    def fast() -> Document:
        return _Reader(PugiHtml(data), reading, name).read()

    return [plain() if reading.encoding else with_either_engine(data, fast, plain)]


class _Role(NamedTuple):
    """What an element's classes make it."""

    is_page: bool
    is_line: bool
    is_block: bool
    is_word: bool
    is_letter: bool
    is_initial: bool
    region: str | None


@lru_cache(maxsize=1024)
def _role_of(classes: str) -> _Role:
    names = set(classes.split())
    is_word = bool(names & _WORDS)
    is_letter = bool(names & _LETTERS)
    is_initial = "ocr_dropcap" in names
    is_block = not (is_word or is_letter or is_initial) and any(name.startswith(("ocr_", "ocrx_")) for name in names)
    region = next((name.removeprefix("ocr_") for name in sorted(names & _REGIONS)), None)
    return _Role("ocr_page" in names, bool(names & _LINES), is_block, is_word, is_letter, is_initial, region)


class _Reader:
    def __init__(self, html: Html, reading: Reading, name: str) -> None:
        self._html = html
        self._reading = reading
        self._name = name
        self._lines = Lines()
        self._pages: list[tuple[int, Node]] = []
        self._pieces: list[str] = []
        self._words: list[BoxedWord] = []
        """Both of the line in hand."""
        self._initial = ""

    def read(self) -> Document:
        try:
            self._block(self._html.root, "paragraph")
        except RecursionError:
            raise ContentError("its elements are nested hundreds deep. Export the file again.") from None
        self._lines.add(self._initial)
        document = self._lines.document(self._name)
        return replace(document, pages=tuple(self._named_pages()))

    def _named_pages(self) -> Iterator[Page]:
        """A lone page without an image is named after its file."""
        names = PageNames()
        for number, (start, node) in enumerate(self._pages or [(0, self._html.root)], 1):
            image = _IMAGE.search(self._html.attribute(node, "title"))
            fallback = scan_id(self._name) if len(self._pages) < 2 else self._html.attribute(node, "id") or str(number)
            name = scan_id(image[1]) if image and image[1] != "unknown" else fallback
            yield Page(min(start, max(self._lines.length - 1, 0)), names.claim(name))

    def _block(self, node: Node, region: str) -> None:
        self._content(node, node, region)
        self._end_line(node, region)

    def _line(self, node: Node, region: str) -> None:
        """Nearly every line is a row of plain words with spaces between, and is taken whole."""
        children, intricate, text = self._html.survey(node).split(" ", 2)
        words = text.split()
        if intricate != "0" or len(words) < int(children) or self._reading.boxes:
            self._block(node, region)
        else:
            self._add(" ".join(words), node, region)

    def _content(self, node: Node, block: Node, region: str) -> None:
        for part in self._html.parts(node):
            if isinstance(part, str):
                self._pieces.append(part)
                continue
            role = _role_of(self._html.attribute(part, "class"))
            if role.is_line:
                self._end_line(block, region)
                self._line(part, role.region or region)
            elif self._is_text(part):
                self._element(part, role, block, region)

    def _element(self, node: Node, role: _Role, block: Node, region: str) -> None:
        if role.is_block or self._html.name(node) in _BLOCKS:
            self._end_line(block, region)
            if role.is_page:
                self._pages.append((self._lines.length, node))
                self._lines.page(str(len(self._pages)))
            self._block(node, role.region or region)
        elif role.is_word:
            self._word(node)
        elif role.is_initial:
            self._initial = squeezed(self._letters(node))
        elif role.is_letter:
            if self._pieces and self._pieces[-1].isspace() and "\n" in self._pieces[-1]:
                self._pieces.pop()
            self._pieces.append(self._letters(node))
        else:
            self._content(node, block, region)

    def _is_text(self, node: Node) -> bool:
        name = self._html.name(node)
        if name == "del":
            self._lines.left_out.add(OTHER_READING, self._html.survey(node).split(" ", 2)[2])
        is_a_choice = self._html.attribute(node, "id").startswith(_TESSERACTS_CHOICES)
        return not (name == "del" or name in _NOT_TEXT or is_a_choice)

    def _word(self, node: Node) -> None:
        """Some engines put no white space between the words' elements."""
        word = self._letters(node)
        last = self._pieces[-1][-1:] if self._pieces else ""
        if word[:1].isalnum() and (last.isalnum() or (last and last in ",.;:!?")):
            self._pieces.append(" ")
        self._pieces.append(word)
        if self._reading.boxes:
            self._words.append((squeezed(word), self._box(node)))

    def _letters(self, node: Node) -> str:
        """Without the indentation between its letters, and of its alternatives only the first."""
        pieces = []
        for part in self._html.parts(node):
            if isinstance(part, str):
                pieces.append(part.strip() if "\n" in part else part)
            elif self._is_text(part):
                pieces.append(self._letters(part))
        is_a_choice = "alternatives" in self._html.attribute(node, "class")
        return next(filter(str.strip, pieces), "") if is_a_choice else "".join(pieces)

    def _end_line(self, block: Node, region: str) -> None:
        if self._pieces:
            if text := squeezed("".join(self._pieces)):
                self._add(text, block, region)
            self._pieces.clear()
            self._words.clear()

    def _add(self, text: str, node: Node, region: str) -> None:
        if self._initial and text:
            text = self._initial + " " * (not Halves().is_an_initial(self._initial, text)) + text
            self._initial = ""
        if "\u00ad" in text:
            text = _INNER_SOFT_HYPHEN.sub("", text)
        if not self._reading.wants(region):
            self._lines.left_out.add(region_key(region), text)
        elif self._reading.boxes:
            self._lines.add(text, self._html.attribute(node, "id"), self._box(node), self._words)
        else:
            self._lines.add(text, self._html.attribute(node, "id"))

    def _box(self, node: Node) -> Rectangle | None:
        found = _BBOX.search(self._html.attribute(node, "title"))
        return (int(found[1]), int(found[2]), int(found[3]), int(found[4])) if found else None
