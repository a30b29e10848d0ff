"""Plain text, and GLOBALISE's inventory text, whose `#+` lines name the pages."""

import re

from voorval.document import Document, Page
from voorval.files.text import decode
from voorval.formats.lines import scan_id
from voorval.formats.options import Reading

_MARKER_BLOCK = re.compile(r"(?:#\+[^\r\n]*(?:\r\n?|\n|\Z))+")
_SCAN_NAME = re.compile(r"#\+\s*([^\s/:]+\.(?i:xml))\s")
_INVENTORY_START = re.compile(r"\s*#\+")


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The file as one document."""
    text = decode(data, reading.encoding).text
    return [text_document(name, text, is_inventory(text))]


def is_inventory(text: str) -> bool:
    """Whether the text starts with a page marker."""
    return bool(_INVENTORY_START.match(text))


def text_document(name: str, text: str, inventory: bool) -> Document:
    """In an `inventory`, marker lines start pages and are hidden."""
    if not inventory:
        return Document(name, text)
    pages = []
    hidden = []
    position = 0
    while (position := text.find("#", position)) >= 0:
        at_line_start = position == 0 or text[position - 1] in "\r\n"
        if at_line_start and (block := _MARKER_BLOCK.match(text, position)):
            hidden.append(block.span())
            pages += [Page(block.end(), scan_id(scan)) for scan in _SCAN_NAME.findall(block[0] + "\n")]
            position = block.end()
        else:
            position += 1
    return Document(name, text, tuple(pages), hidden=tuple(hidden))
