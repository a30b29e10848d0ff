"""hOCR, read as HTML because it is often not well-formed XML."""

import re

from lxml import etree

from voorval.document import Document
from voorval.errors import ContentError
from voorval.files.text import decode
from voorval.formats.lines import Lines, Rectangle, scan_id
from voorval.formats.markup import Element
from voorval.formats.options import Reading

_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat", "ocr_pageno"}
_REGIONS = {"ocr_header", "ocr_footer", "ocr_caption", "ocr_pageno"}
_IMAGE = re.compile(r"""\b(?:image|x_source)\s+["']?([^;"']+)""")
_BBOX = re.compile(r"\bbbox\s+(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})")


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The file as one document."""
    text = decode(data, reading.encoding).text
    if "</body>" not in (ending := text[-2000:].lower()) and "</html>" not in ending and "<body" in text:
        raise ContentError("the hOCR stops before its closing tags. Copy or export the file again.")
    root = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", no_network=True))
    pages = _with_class(root, {"ocr_page"}) or [root]
    lines = Lines()
    for number, page in enumerate(pages, 1):
        image = _IMAGE.search(page.get("title", ""))
        fallback = scan_id(name) if len(pages) == 1 else page.get("id") or str(number)
        lines.page(scan_id(image[1]) if image else fallback)
        for line in _with_class(page, _LINES) or _with_class(page, {"ocr_par"}) or [page]:
            if _with_class(line, _LINES) or not reading.wants(_region_type(line)):
                continue
            words = [(_text(word), _box(word)) for word in _with_class(line, {"ocrx_word"})]
            text = _text(line)
            # Some engines put no white space between the words' elements.
            if len(words) > 1 and text == "".join(word for word, _ in words):
                text = " ".join(word for word, _ in words)
            if reading.boxes:
                lines.add(text, line.get("id"), _box(line), words)
            else:
                lines.add(text, line.get("id"))
    return [lines.document(name)]


def _with_class(parent: Element, classes: set[str]) -> list[Element]:
    return [e for e in parent.iterdescendants(etree.Element) if classes.intersection(e.get("class", "").split())]


def _region_type(line: Element) -> str:
    classes = (name for element in (line, *line.iterancestors()) for name in element.get("class", "").split())
    return next((name.removeprefix("ocr_") for name in classes if name in _REGIONS), "paragraph")


def _text(element: Element) -> str:
    return " ".join(etree.tostring(element, method="text", encoding="unicode", with_tail=False).split())


def _box(element: Element) -> Rectangle | None:
    found = _BBOX.search(element.get("title", ""))
    return (int(found[1]), int(found[2]), int(found[3]), int(found[4])) if found else None
