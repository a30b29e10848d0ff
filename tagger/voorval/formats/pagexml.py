"""PageXML: its regions in reading order, and the preferred reading of each line."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import zip_longest
from operator import itemgetter
from typing import NamedTuple

from voorval.document import Document
from voorval.errors import ContentError
from voorval.formats.initials import DROP_CAPITAL, with_initials_in_place
from voorval.formats.left_out import OTHER_READING
from voorval.formats.lines import BoxedWord, Lines, Rectangle, broken, enclosing, scan_id
from voorval.formats.markup import with_either_engine
from voorval.formats.options import Reading, region_key
from voorval.formats.pagexml_engines import LxmlTree, Node, PugiTree, Tree
from voorval.spelling.halves import Halves

_STRUCTURE = re.compile(r"structure\s*\{[^}]*?type\s*:\s*([^;}]*)")
_PLACE = re.compile(r"readingOrder\s*\{\s*index\s*:\s*(\d{1,9})")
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
    kind: str
    outermost: Node


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The file as one document."""

    def plain() -> Document:
        return PageReader(LxmlTree(data), reading).read(name)

    def fast() -> Document:
        return PageReader(PugiTree(data), reading).read(name)

    return [with_either_engine(data, fast, plain)]


class PageReader:
    """Reads one file, with either engine."""

    def __init__(self, tree: Tree, reading: Reading) -> None:
        self.origins: list[LineOrigin] = []
        """Of every line, once the file has been read with boxes."""
        self._tree = tree
        self._reading = reading
        self._lines = Lines()
        self._lines.left_out = tree.left_out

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
        regions = []
        for region in self._text_regions(members, None):
            if self._reading.wants(region.kind):
                regions.append(region)
            else:
                self._lines.left_out.add(region.kind, " ".join(self._texts(region.node)))
        if len(regions) > 1:
            regions = self._in_order(regions, members)
        if any(region.kind == DROP_CAPITAL for region in regions):
            regions = with_initials_in_place(regions, lambda r: r.kind == DROP_CAPITAL, lambda r: self._box(r.node))
        for region, following in zip_longest(regions, regions[1:]):
            if region.kind == DROP_CAPITAL and following:
                self._read_initial(region.node, following.node)
            else:
                self._read_region(region.node)

    def _in_order(self, regions: list[_Region], members: list[tuple[str, Node]]) -> list[_Region]:
        """One that the reading order leaves out goes with its parent, by Transkribus's own index, or else last."""
        ranks: dict[str, int] = {}
        for name, node in members:
            if name == "ReadingOrder":
                self._rank(self._tree.members(node), ranks, 0)
        own = [next((ranks[i] for i in region.ids if i in ranks), None) for region in regions]
        keys = _filled_in(own, [self._place(r.outermost) for r in regions], len(ranks)) if None in own else own
        return [region for _, region in sorted(zip(keys, regions, strict=True), key=itemgetter(0))]

    def _place(self, region: Node) -> int | None:
        found = _PLACE.search(self._tree.attribute(region, "custom"))
        return int(found[1]) if found else None

    def _text_regions(self, members: list[tuple[str, Node]], outer: _Region | None) -> list[_Region]:
        """Those that may hold text, at any depth."""
        outer_ids = outer.ids if outer else []
        _check_depth(len(outer_ids))
        tree = self._tree
        found = []
        for name, node in members:
            if not name.endswith(("Region", "TableCell")):
                continue
            is_divided = tree.has(node, "TextRegion")
            has_text = tree.has(node, "TextLine") or (not is_divided and tree.has(node, "TextEquiv"))
            holds_regions = is_divided or name != "TextRegion"
            if not (has_text or holds_regions):
                continue
            kind = tree.attribute(node, "type") or _structure_type(tree.attribute(node, "custom"))
            kind = outer.kind if outer and not kind else region_key(kind)
            region = _Region([tree.attribute(node, "id"), *outer_ids], node, kind, outer.outermost if outer else node)
            if has_text:
                found.append(region)
            if holds_regions:
                found += self._text_regions(tree.members(node), region)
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
            texts = [text or self._line_text(line, counting=True) for line, text in zip(nodes, texts, strict=True)]
        if self._reading.boxes:
            for line, line_id, text in zip(nodes, ids, texts, strict=True):
                self._add_traced(text, line_id, line, 0, self._words(line))
        else:
            self._lines.extend(texts, ids)
        if self._lines.length == length_before:
            for part in re.finditer(r"[^\r\n]+", self._text(region)):
                self._add_traced(part[0], None, region, part.start(), [])

    def _read_initial(self, region: Node, following: Node) -> None:
        capital = " ".join(self._texts(region)).strip()
        if not Halves().is_an_initial(capital, "".join(self._texts(following)[:1]).lstrip()):
            self._read_region(region)
            return
        line = next(iter(self._tree.children(region, "TextLine")), region)
        self._add_traced(broken(capital), self._tree.attribute(line, "id"), line, 0, [])
        self.origins[-1] = self.origins[-1]._replace(length=len(capital))

    def _texts(self, region: Node) -> list[str]:
        nodes, _, texts = self._tree.lines(region)
        texts = [text or self._line_text(line) for line, text in zip(nodes, texts, strict=True)]
        return list(filter(None, texts)) or [self._text(region)]

    def _add_traced(self, text: str, line_id: str | None, node: Node, offset: int, words: list[BoxedWord]) -> None:
        if text.strip():
            self.origins.append(LineOrigin(self._lines.length, len(text), node, offset))
        self._lines.add(text, line_id, self._box(node) if self._reading.boxes else None, words)

    def _line_text(self, line: Node, counting: bool = False) -> str:
        readings = self._readings(line)
        if counting and len(readings) > 1:
            self._lines.left_out.add(OTHER_READING, " ".join(readings[1:]))
        return "".join(readings[:1]) or " ".join(word for word, _ in self._words(line))

    def _words(self, line: Node) -> list[BoxedWord]:
        words = self._tree.children(line, "Word")
        return [(text, self._box(word)) for word in words if (text := self._text(word).strip())]

    def _text(self, node: Node) -> str:
        return "".join(self._readings(node)[:1])

    def _readings(self, node: Node) -> list[str]:
        """The preferred one, which has the lowest index, comes first."""
        readings = self._tree.children(node, "TextEquiv")
        if len(readings) > 1:
            readings.sort(key=lambda reading: self._index(reading, 1 << 30))
        return ["".join(map(self._tree.text, self._tree.children(reading, "Unicode"))) for reading in readings]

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


def _filled_in(ranks: list[int | None], places: list[int | None], last: int) -> list[tuple[int, int]]:
    """Keys to sort by. A region without a rank follows the ranked one whose place is just before its own."""
    pairs = list(zip(places, ranks, strict=True))
    known = sorted((place, rank) for place, rank in pairs if place is not None and rank is not None)
    can_be_placed = bool(known) or None not in places

    def key(place: int | None, rank: int | None) -> tuple[int, int]:
        if rank is not None:
            return rank, -1
        if place is None or not can_be_placed:
            return last, 0
        before = bisect_right(known, place, key=itemgetter(0))
        return known[before - 1][1] if before else -1, place

    return [key(place, rank) for place, rank in pairs]


@lru_cache(maxsize=1024)
def _structure_type(custom: str) -> str:
    found = _STRUCTURE.search(custom)
    return found[1] if found else ""


def _check_depth(depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise ContentError(f"regions are nested over {_MAX_DEPTH} deep. Export the file again.")
