"""ALTO, versions 1 to 4."""

import re
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from voorval.document import Document
from voorval.formats.initials import DROP_CAPITAL, with_initials_in_place
from voorval.formats.left_out import OTHER_READING, LeftOut
from voorval.formats.lines import Lines, Rectangle, broken, enclosing, scan_id
from voorval.formats.markup import Element, local_name, parse_xml
from voorval.formats.options import Reading, region_key
from voorval.spelling import LOST
from voorval.spelling.halves import Halves

_EDGES = re.compile(r"(?s)(\W*)(.*?)\W*")


@dataclass
class _String:
    text: str
    element: Element
    space_before: bool


class _Line(NamedTuple):
    element: Element
    kind: str
    strings: list[_String]

    @property
    def text(self) -> str:
        return "".join(
            f" {word.text}" if word.space_before else word.text for word in self.strings if word.text
        ).lstrip()


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The file as one document, with its lines in reading order."""
    lines = Lines()
    root = parse_xml(data, left_out=lines.left_out)
    pages = root.findall("{*}Layout/{*}Page")
    image = scan_id(root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName") or "")
    layout = _Layout(root)
    wanted = [layout.wanted_lines(page, reading, lines.left_out) for page in pages]
    _restore_breaks([line.strings for own in wanted for line in own])
    for number, (page, own) in enumerate(zip(pages, wanted, strict=True), 1):
        lines.page((image or scan_id(name)) if len(pages) == 1 else page.get("ID") or str(number))
        for line, following in zip_longest(own, own[1:]):
            text = line.text
            if line.kind == DROP_CAPITAL and following and Halves().is_an_initial(text, following.text):
                text = broken(text)
            boxed = [(word.text, _box(word.element)) for word in line.strings] if reading.boxes else []
            lines.add(text, line.element.get("ID"), _box(line.element) if reading.boxes else None, boxed)
    return [lines.document(name)]


class _Layout:
    """A file's types of region, and its reading order."""

    def __init__(self, root: Element) -> None:
        tags = (tag for tag in root.iterfind("{*}Tags/*") if tag.get("TYPE") in (None, "type", "region"))
        self._kinds = {tag.get("ID"): tag.get("LABEL", "") for tag in tags}
        self._ranks: dict[str | None, int] = {}
        for reference in root.iterfind("{*}ReadingOrder//{*}ElementRef"):
            for target in reference.get("REF", "").split():
                self._ranks.setdefault(target, len(self._ranks))

    def wanted_lines(self, page: Element, reading: Reading, left_out: LeftOut) -> list[_Line]:
        """In order, whether they stand in a block or not."""
        wanted = []
        for element in page.iter("{*}TextLine"):
            line = _Line(element, self._kind(element.getparent()), _strings(element))
            if reading.wants(line.kind):
                wanted.append(line)
            else:
                left_out.add(line.kind, line.text)
        for alternative in page.iter("{*}ALTERNATIVE"):
            left_out.add(OTHER_READING, alternative.text or "")
        if self._ranks:
            wanted.sort(key=lambda line: _rank(line.element, self._ranks))
        if any(line.kind == DROP_CAPITAL for line in wanted):
            return with_initials_in_place(wanted, lambda own: own.kind == DROP_CAPITAL, lambda own: _box(own.element))
        return wanted

    def _kind(self, block: Element | None) -> str:
        references = [] if block is None else block.get("TAGREFS", "").split()
        return region_key(next((self._kinds[tag] for tag in references if tag in self._kinds), ""))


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


def _restore_breaks(lines: list[list[_String]]) -> None:
    """A word whose halves lie apart, as with a footnote between them, is written whole where it begins."""
    strings = [string for line in lines for string in line]
    openers = {id(line[0]) for line in lines if line}
    begun: set[str] = set()
    joined = None
    for string, following in zip_longest(strings, strings[1:]):
        half = string.element.get("SUBS_TYPE")
        if half == "HypPart1":
            whole = _whole(string)
            is_next = following and (following.element.get("SUBS_TYPE") == "HypPart2" or not whole)
            if id(following) in openers and (is_next or whole.endswith(_edges(following.text)[1] or " ")):
                _restore_break(string, following)
                joined = following
            elif whole:
                string.text = _edges(string.text)[0] + whole
                begun.add(whole)
            else:
                string.text = broken(string.text)
        elif half == "HypPart2" and string is not joined:
            # The first half of a word that was not begun is in another file.
            rest = string.text.partition(_edges(string.text)[1] or " ")[2]
            string.text = rest if _whole(string) in begun else LOST + string.text


def _whole(half: _String) -> str:
    return _edges(half.element.get("SUBS_CONTENT", ""))[1]


def _restore_break(first: _String, second: _String) -> None:
    """SUBS_CONTENT has the whole word, which may differ from its halves (Zuk-ker, Zucker)."""
    whole = _whole(first)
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
