"""Two ways to walk a PageXML tree. Parsing is the whole cost of tagging it.

lxml reads anything, on every platform. pugixml is several times as fast, and declines what it would misread.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from lxml import etree

from voorval.formats.left_out import LeftOut
from voorval.formats.markup import DeclinedError, local_name, parse_fast, parse_xml

Node = Any
_BETWEEN = "\x1f"
_BLANKS = " \t\r\n"


class TextLines(NamedTuple):
    """A region's lines. A text is empty unless its line has just one plain reading."""

    nodes: list[Node]
    ids: list[str]
    texts: list[str]


class Tree(Protocol):
    """What the reader asks of a parsed file. Names have no namespace."""

    root: Node
    root_name: str
    left_out: LeftOut

    def members(self, parent: Node) -> list[tuple[str, Node]]:
        """Each child with its name."""

    def children(self, parent: Node, name: str) -> list[Node]:
        """The children of this name."""

    def has(self, parent: Node, name: str) -> bool:
        """Whether there is a child of this name."""

    def attribute(self, node: Node, name: str) -> str:
        """Empty if it is absent."""

    def text(self, node: Node) -> str:
        """All the text in an element; empty if that is only white space."""

    def lines(self, region: Node) -> TextLines:
        """In one call, because a call for each line would cost more than parsing it."""


class LxmlTree(Tree):
    """The plain engine."""

    def __init__(self, data: bytes) -> None:
        self.left_out = LeftOut()
        self.root = parse_xml(data, left_out=self.left_out)
        self.root_name = local_name(self.root)

    def members(self, parent: Node) -> list[tuple[str, Node]]:
        return [(local_name(child), child) for child in parent.iterchildren(etree.Element)]

    def children(self, parent: Node, name: str) -> list[Node]:
        return list(parent.iterchildren(f"{{*}}{name}"))

    def has(self, parent: Node, name: str) -> bool:
        return next(parent.iterchildren(f"{{*}}{name}"), None) is not None

    def attribute(self, node: Node, name: str) -> str:
        return str(node.get(name, ""))

    def text(self, node: Node) -> str:
        text: str = node.xpath("string()") if len(node) else node.text or ""
        return str(text) if text.strip(_BLANKS) else ""

    def lines(self, region: Node) -> TextLines:
        nodes = self.children(region, "TextLine")
        return TextLines(nodes, [line.get("id", "") for line in nodes], [""] * len(nodes))


class PugiTree(Tree):
    """The fast engine."""

    def __init__(self, data: bytes) -> None:
        from pugixml import pugi

        # Plain text sits in its element, so anything else inside a text (CDATA, a comment) shows as a child.
        options = pugi.PARSE_DEFAULT | pugi.PARSE_EMBED_PCDATA | pugi.PARSE_COMMENTS | pugi.PARSE_PI
        self._document = parse_fast(data, options)
        self.root = self._document.document_element()
        if not self.root.name().endswith("PcGts"):
            raise DeclinedError
        self.root_name = "PcGts"
        self.left_out = LeftOut()
        self._prefix: str = self.root.name().removesuffix("PcGts")

    def members(self, parent: Node) -> list[tuple[str, Node]]:
        # pugixml's own iterator ends in a C++ exception, which costs more than reading a line.
        found = []
        node = parent.first_child()
        while node:
            prefix, colon, name = node.name().rpartition(":")
            if name and prefix + colon != self._prefix:
                raise DeclinedError
            found.append((name, node))
            node = node.next_sibling()
        return found

    def children(self, parent: Node, name: str) -> list[Node]:
        name = self._prefix + name
        found = []
        node = parent.child(name)
        while node:
            found.append(node)
            node = node.next_sibling(name)
        return found

    def has(self, parent: Node, name: str) -> bool:
        return bool(parent.child(self._prefix + name))

    def attribute(self, node: Node, name: str) -> str:
        value: str = node.attribute(name).value()
        return value

    def text(self, node: Node) -> str:
        if node.first_child():
            raise DeclinedError
        value: str = node.value()
        return value

    def lines(self, region: Node) -> TextLines:
        query = _line_query(self._prefix)
        nodes = self.children(region, "TextLine")
        ids = []
        texts = []
        for line in nodes:
            line_id, readings, text = query(line).split(_BETWEEN, 2)
            ids.append(line_id)
            texts.append(text if readings == "1" else "")
        return TextLines(nodes, ids, texts)


@lru_cache(maxsize=16)
def _line_query(prefix: str) -> Callable[[Node], str]:
    """A line's id, its number of readings and of nodes inside them, and its text."""
    from pugixml import pugi

    content = f"{prefix}TextEquiv/{prefix}Unicode"
    query = f"concat(@id, '{_BETWEEN}', count({prefix}TextEquiv | {content}/node()), '{_BETWEEN}', {content})"
    evaluate: Callable[[Node], str] = pugi.XPathQuery(query).evaluate_string
    return evaluate
