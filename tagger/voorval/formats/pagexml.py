"""PageXML: its regions in reading order, and the preferred reading of each line."""

import re
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from typing import NamedTuple

from voorval.document import Document
from voorval.errors import ContentError
from voorval.formats.lines import BoxedWord, Lines, Rectangle, enclosing, scan_id
from voorval.formats.options import Reading
from voorval.formats.pagexml_engines import DeclinedError, LxmlTree, Node, PugiTree, Tree

HAS_FAST_ENGINE = find_spec("pugixml") is not None
_UNKNOWN_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_STRUCTURE = re.compile(r"structure\s*\{[^}]*?type\s*:\s*([^;}]*)")
_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d+)?")
_MAX_DEPTH = 100


class LineOrigin(NamedTuple):
    """Where a line of the document came from."""

    start: int
    length: int
    node: Node
    offset: int
    """In that element's text."""


class _Region(NamedTuple):
    ids: list[str]
    """Its own, and then its ancestors'."""
    node: Node


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The file as one document, by the fast engine if that is installed and can vouch for it."""
    if HAS_FAST_ENGINE:
        with suppress(DeclinedError, UnicodeDecodeError, ContentError):
            document = PageReader(PugiTree(data), reading).read(name)
            # pugixml leaves an unknown entity in the text.
            if "&" not in document.text or not _UNKNOWN_ENTITY.search(data):
                return [document]
    return [PageReader(LxmlTree(data), reading).read(name)]


class PageReader:
    """Reads one file, with either engine."""

    def __init__(self, tree: Tree, reading: Reading) -> None:
        self.origins: list[LineOrigin] = []
        """Of every line, once the file has been read with boxes."""
        self._tree = tree
        self._reading = reading
        self._lines = Lines()

    def read(self, name: str) -> Document:
        """The document, under this id."""
        tree = self._tree
        if tree.root_name == "TextRegion":
            self._lines.page(scan_id(name))
            self._read_regions([("TextRegion", tree.root)])
            return self._lines.document(name)
        pages = tree.children(tree.root, "Page")
        if not pages:
            raise ContentError("PageXML without a Page element. Export the file again.")
        for page in pages:
            self._lines.page(scan_id(tree.attribute(page, "imageFilename")) or scan_id(name))
            self._read_regions(tree.members(page))
        return self._lines.document(name)

    def _read_regions(self, members: list[tuple[str, Node]]) -> None:
        regions = self._wanted_regions(members, [], "")
        order = next((node for name, node in members if name == "ReadingOrder"), None)
        if len(regions) > 1 and order is not None:
            ranks: dict[str, int] = {}
            self._rank(self._tree.members(order), ranks, 0)
            # A region that the reading order leaves out goes with its parent, or last.
            regions.sort(key=lambda region: next((ranks[i] for i in region.ids if i in ranks), len(ranks)))
        for region in regions:
            self._read_region(region.node)

    def _wanted_regions(self, members: list[tuple[str, Node]], outer_ids: list[str], outer_type: str) -> list[_Region]:
        """Those that may hold text, at any depth."""
        _check_depth(len(outer_ids))
        tree = self._tree
        found = []
        for name, node in members:
            if not name.endswith(("Region", "TableCell")):
                continue
            is_divided = tree.has(node, "TextRegion")
            has_text = name in ("TextRegion", "TableCell") and (
                tree.has(node, "TextLine") or (not is_divided and tree.has(node, "TextEquiv"))
            )
            holds_regions = is_divided or name != "TextRegion"
            if not (has_text or holds_regions):
                continue
            ids = [tree.attribute(node, "id"), *outer_ids]
            region_type = tree.attribute(node, "type") or _structure_type(tree.attribute(node, "custom")) or outer_type
            if has_text and self._reading.wants(region_type):
                found.append(_Region(ids, node))
            if holds_regions:
                found += self._wanted_regions(tree.members(node), ids, region_type)
        return found

    def _rank(self, members: list[tuple[str, Node]], ranks: dict[str, int], depth: int) -> None:
        _check_depth(depth)
        for name, member in sorted(members, key=lambda named: self._index(named[1], 0)):
            if region := self._tree.attribute(member, "regionRef"):
                ranks.setdefault(region, len(ranks))
            if not name.startswith("RegionRef"):
                self._rank(self._tree.members(member), ranks, depth + 1)

    def _read_region(self, region: Node) -> None:
        length_before = self._lines.length
        nodes, ids, texts = self._tree.lines(region)
        if not all(texts):
            texts = [text or self._line_text(line) for line, text in zip(nodes, texts, strict=True)]
        if self._reading.boxes:
            for line, line_id, text in zip(nodes, ids, texts, strict=True):
                self._add_traced(text, line_id, line, 0, self._words(line))
        else:
            self._lines.extend(texts, ids)
        if self._lines.length == length_before:
            for part in re.finditer(r"[^\r\n]+", self._text(region)):
                self._add_traced(part[0], None, region, part.start(), [])

    def _add_traced(self, text: str, line_id: str | None, node: Node, offset: int, words: list[BoxedWord]) -> None:
        if text.strip():
            self.origins.append(LineOrigin(self._lines.length, len(text), node, offset))
        self._lines.add(text, line_id, self._box(node) if self._reading.boxes else None, words)

    def _line_text(self, line: Node) -> str:
        return self._text(line) or " ".join(word for word, _ in self._words(line))

    def _words(self, line: Node) -> list[BoxedWord]:
        words = self._tree.children(line, "Word")
        return [(text, self._box(word)) for word in words if (text := self._text(word).strip())]

    def _text(self, node: Node) -> str:
        """The preferred reading: the one with the lowest index."""
        readings = self._tree.children(node, "TextEquiv")
        if len(readings) > 1:
            readings.sort(key=lambda reading: self._index(reading, 1 << 30))
        contents = self._tree.children(readings[0], "Unicode") if readings else []
        return self._tree.text(contents[0]) if contents else ""

    def _index(self, node: Node, default: int) -> int:
        try:
            return int(self._tree.attribute(node, "index"))
        except ValueError:
            return default

    def _box(self, node: Node) -> Rectangle | None:
        outlines = self._tree.children(node, "Coords")
        points = self._tree.attribute(outlines[0], "points") if outlines else ""
        numbers = [float(number) for number in _NUMBER.findall(points)]
        return enclosing(numbers[::2], numbers[1::2])


@lru_cache(maxsize=1024)
def _structure_type(custom: str) -> str:
    found = _STRUCTURE.search(custom)
    return found[1] if found else ""


def _check_depth(depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise ContentError(f"regions are nested over {_MAX_DEPTH} deep. Export the file again.")
