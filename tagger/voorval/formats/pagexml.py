"""PageXML. Parsing is the whole cost of tagging it, so pugixml reads it, and lxml what pugixml would misread."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from lxml import etree
from pugixml import pugi

from voorval.document import Document
from voorval.errors import ContentError
from voorval.formats.lines import Lines, Rectangle, Word, enclosing, scan_id
from voorval.formats.markup import parse_xml
from voorval.formats.options import Reading

Node = Any
# Plain text sits in its element, so anything else inside a text (CDATA, a comment) shows as a child.
_OPTIONS = pugi.PARSE_DEFAULT | pugi.PARSE_EMBED_PCDATA | pugi.PARSE_COMMENTS | pugi.PARSE_PI
# UTF-8 with no document type, so with no entities of its own.
_ORDINARY_START = re.compile(
    rb"""(?:\xef\xbb\xbf)?\s*(?:<\?xml(?![^>]*encoding\s*=\s*["'](?!(?i:utf-8)))[^>]*>\s*)?<\w[^\0]"""
)
_UNKNOWN_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_STRUCTURE = re.compile(r"structure\s*\{[^}]*?type\s*:\s*([^;}]*)")
_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d+)?")
TEXT_HOLDERS = ("TextLine", "TextRegion", "TableCell")
_MAX_DEPTH = 100
_BETWEEN = "\x1f"


class _NeedsLxmlError(Exception):
    pass


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    if _ORDINARY_START.match(data):
        try:
            document = PageReader(data, reading).read(name)
            if "&" not in document.text or not _UNKNOWN_ENTITY.search(data):
                return [document]
        except (_NeedsLxmlError, UnicodeDecodeError):
            pass
    return [PageReader(simplified(data), reading).read(name)]


def simplified(data: bytes) -> bytes:
    """The same elements in the same order, as UTF-8 with no entities, comments, CDATA or prefixes."""
    root = parse_xml(data)
    etree.strip_tags(root, etree.Comment, etree.PI)
    for element in root.iter(etree.Element):
        element.tag = etree.QName(element).localname
    for content in list(root.iter("Unicode")):
        etree.strip_tags(content, "*")
    if root.tag == "TextRegion":
        root, region = etree.Element("PcGts"), root
        etree.SubElement(root, "Page").append(region)
    return etree.tostring(root, encoding="utf-8")


@lru_cache(maxsize=1024)
def _structure_type(custom: str) -> str:
    found = _STRUCTURE.search(custom)
    return found[1] if found else ""


@lru_cache(maxsize=16)
def _line_query(prefix: str) -> Callable[[Node], str]:
    """A line's id, its number of readings and of nodes inside them, and its text."""
    content = f"{prefix}TextEquiv/{prefix}Unicode"
    query = f"concat(@id, '{_BETWEEN}', count({prefix}TextEquiv | {content}/node()), '{_BETWEEN}', {content})"
    return pugi.XPathQuery(query).evaluate_string  # type: ignore[no-any-return]


def _children(parent: Node, *name: str) -> list[Node]:
    """pugixml's own iterator ends in a C++ exception, which costs more than reading a line."""
    node = parent.child(*name) if name else parent.first_child()
    nodes = []
    while node:
        nodes.append(node)
        node = node.next_sibling(*name)
    return nodes


class PageReader:
    def __init__(self, data: bytes, reading: Reading) -> None:
        self._tree = pugi.XMLDocument()
        if not self._tree.load_buffer(data, len(data), _OPTIONS):
            raise _NeedsLxmlError
        self._root = self._tree.document_element()
        if self._root.next_sibling() or not self._root.name().endswith("PcGts"):
            raise _NeedsLxmlError
        self._prefix = prefix = self._root.name().removesuffix("PcGts")
        self._line = prefix + "TextLine"
        self._equiv = prefix + "TextEquiv"
        self._unicode = prefix + "Unicode"
        self._line_query = _line_query(prefix)
        self._reading = reading
        self._lines = Lines()
        self._origins: list[tuple[int, int, Node, int]] = []

    def read(self, name: str) -> Document:
        pages = _children(self._root, self._prefix + "Page")
        if not pages:
            if self._prefix or any(":" in child.name() for child in _children(self._root)):
                raise _NeedsLxmlError
            raise ContentError("PageXML without a Page element. Export the file again.")
        for page in pages:
            self._lines.page(scan_id(page.attribute("imageFilename").value()) or scan_id(name))
            regions: list[tuple[list[str], Node]] = []
            self._collect(page, [], "", regions)
            if len(regions) > 1:
                ranks: dict[str, int] = {}
                _rank(page.child(self._prefix + "ReadingOrder"), ranks, 0)
                # A region that the reading order leaves out goes with its parent, or last.
                regions.sort(key=lambda found: next((ranks[i] for i in found[0] if i in ranks), len(ranks)))
            for _, region in regions:
                self._read_region(region)
        return self._lines.document(name)

    def _collect(
        self, parent: Node, outer_ids: list[str], outer_type: str, found: list[tuple[list[str], Node]]
    ) -> None:
        """Find the wanted regions that may hold text, each with its own id and its ancestors'."""
        _check_depth(len(outer_ids))
        text_region = self._prefix + "TextRegion"
        for node in _children(parent):
            if (tag := node.name()) == text_region:
                holds_regions = bool(node.child(text_region))
            elif not tag.endswith(("Region", "TableCell")):
                continue
            elif not (holds_regions := tag.rpartition(":")[0] == self._prefix[:-1]):
                raise _NeedsLxmlError
            has_text = tag.endswith(TEXT_HOLDERS) and bool(
                node.child(self._line) or (node.child(self._equiv) and not node.child(text_region))
            )
            if not (has_text or holds_regions):
                continue
            ids = [node.attribute("id").value(), *outer_ids]
            own_type = node.attribute("type").value() or _structure_type(node.attribute("custom").value())
            if has_text and self._reading.wants(own_type or outer_type):
                found.append((ids, node))
            if holds_regions:
                self._collect(node, ids, own_type or outer_type, found)

    def _read_region(self, region: Node) -> None:
        boxes = self._reading.boxes
        before = self._lines.length
        name = self._line
        query = self._line_query
        texts: list[str] = []
        ids: list[str] = []
        line = region.child(name)
        while line:
            line_id, readings, text = query(line).split(_BETWEEN, 2)
            if readings != "1" or not text:
                text = self._text(line) or " ".join(word for word, _ in self._words(line))
            if boxes:
                self._add_traced(text, line_id, line, 0, self._words(line))
            elif text:
                texts.append(text)
                ids.append(line_id)
            line = line.next_sibling(name)
        self._lines.extend(texts, ids)
        if self._lines.length == before:
            for part in re.finditer(r"[^\r\n]+", self._text(region)):
                self._add_traced(part[0], None, region, part.start(), [])

    def _add_traced(self, text: str, line_id: str | None, node: Node, offset: int, words: list[Word]) -> None:
        if text.strip():
            self._origins.append((self._lines.length, len(text), node, offset))
        self._lines.add(text, line_id, self._box(node) if self._reading.boxes else None, words)

    def origins(self) -> list[tuple[int, int, int, int]]:
        """For each line read with boxes: its start and length, its element's number, and its offset there."""
        holders = self._root.select_nodes("//" + "|//".join(TEXT_HOLDERS))
        holders.sort()
        numbers = {holder.node().hash_value(): number for number, holder in enumerate(holders)}
        return [(start, length, numbers[node.hash_value()], at) for start, length, node, at in self._origins]

    def _words(self, line: Node) -> list[Word]:
        words = _children(line, self._prefix + "Word")
        return [(text, self._box(word)) for word in words if (text := self._text(word).strip())]

    def _text(self, node: Node) -> str:
        """The preferred reading: the one with the lowest index."""
        best = node.child(self._equiv)
        if best.next_sibling(self._equiv):
            best = min(_children(node, self._equiv), key=lambda other: other.attribute("index").as_int(1 << 30))
        content = best.child(self._unicode)
        if content.first_child():
            raise _NeedsLxmlError
        return content.value()  # type: ignore[no-any-return]

    def _box(self, node: Node) -> Rectangle | None:
        points = node.child(self._prefix + "Coords").attribute("points").value()
        numbers = [float(number) for number in _NUMBER.findall(points)]
        return enclosing(numbers[::2], numbers[1::2])


def _rank(group: Node, ranks: dict[str, int], depth: int) -> None:
    _check_depth(depth)
    members = [(node.attribute("index").as_int(), at, node) for at, node in enumerate(_children(group))]
    for _, _, member in sorted(members):
        if region := member.attribute("regionRef").value():
            ranks.setdefault(region, len(ranks))
        if member.first_child():
            _rank(member, ranks, depth + 1)


def _check_depth(depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise ContentError(f"regions are nested over {_MAX_DEPTH} deep. Export the file again.")
