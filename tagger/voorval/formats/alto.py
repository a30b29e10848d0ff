"""ALTO, versions 1 to 4."""

import re
from dataclasses import dataclass
from itertools import pairwise

from voorval.document import Document
from voorval.formats.lines import Lines, Rectangle, broken, enclosing, scan_id
from voorval.formats.markup import Element, local_name, parse_xml
from voorval.formats.options import Reading

_EDGES = re.compile(r"(?s)(\W*)(.*?)\W*")


@dataclass
class _String:
    text: str
    element: Element
    space_before: bool


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The file as one document, with its lines in reading order."""
    root = parse_xml(data)
    tags = {
        tag.get("ID"): tag.get("LABEL", "")
        for tag in root.iterfind("{*}Tags/*")
        if tag.get("TYPE") in (None, "type", "region")
    }
    ranks: dict[str | None, int] = {}
    for reference in root.iterfind("{*}ReadingOrder//{*}ElementRef"):
        for target in reference.get("REF", "").split():
            ranks.setdefault(target, len(ranks))
    pages = root.findall("{*}Layout/{*}Page")
    image = scan_id(root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName") or "")
    lines = Lines()
    for number, page in enumerate(pages, 1):
        lines.page((image or scan_id(name)) if len(pages) == 1 else page.get("ID") or str(number))
        wanted = [
            line
            for block in page.iter("{*}TextBlock")
            if reading.wants(next((tags[t] for t in block.get("TAGREFS", "").split() if t in tags), ""))
            for line in block.iter("{*}TextLine")
        ]
        if ranks:
            wanted.sort(key=lambda line: _rank(line, ranks))
        strings = [_strings(line) for line in wanted]
        for before, after in pairwise(filter(None, strings)):
            _restore_break(before[-1], after[0])
        for line, words in zip(wanted, strings, strict=True):
            text = "".join(f" {word.text}" if word.space_before else word.text for word in words).lstrip()
            if reading.boxes:
                lines.add(text, line.get("ID"), _box(line), [(word.text, _box(word.element)) for word in words])
            else:
                lines.add(text, line.get("ID"))
    return [lines.document(name)]


def _rank(line: Element, ranks: dict[str | None, int]) -> int:
    """A reading order may name the line, its words, or a block around it."""
    named = [line, *line.iter("{*}String"), *line.iterancestors()]
    return next((ranks[element.get("ID")] for element in named if element.get("ID") in ranks), len(ranks))


def _strings(line: Element) -> list[_String]:
    strings: list[_String] = []
    uses_spaces = line.find("{*}SP") is not None
    after_space = False
    for child in line:
        tag = local_name(child)
        if tag == "String" and (text := child.get("CONTENT", "").strip()):
            # Without an SP, only punctuation clings to its neighbour.
            two_words = bool(strings) and strings[-1].text[-1].isalnum() and text[0].isalnum()
            strings.append(_String(text, child, after_space or two_words or not uses_spaces))
        elif tag == "HYP" and strings:
            strings[-1].text = broken(strings[-1].text)
        after_space = tag == "SP"
    return strings


def _restore_break(first: _String, second: _String) -> None:
    """SUBS_CONTENT has the whole word, which may differ from its halves (Zuk-ker, Zucker)."""
    if first.element.get("SUBS_TYPE") != "HypPart1":
        return
    whole = _edges(first.element.get("SUBS_CONTENT", ""))[1]
    opening = _edges(first.text)[0]
    ending = _edges(second.text)[1]
    if ending and whole.endswith(ending) and whole != ending:
        first.text = opening + whole.removesuffix(ending)
    first.text = broken(first.text)


def _edges(word: str) -> tuple[str, str]:
    """The opening punctuation, and the word without any around it."""
    found = _EDGES.fullmatch(word[:200])
    return (found[1], found[2]) if found else ("", word)


def _box(element: Element) -> Rectangle | None:
    try:
        x, y, width, height = (float(element.get(key, "")) for key in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
        return enclosing([x, x + width], [y, y + height])
    except (ValueError, OverflowError):
        return None
