"""Two ways to walk hOCR: pugixml for a file that is well-formed XML, and lxml for any HTML."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Protocol

from lxml import etree

from voorval.errors import ContentError
from voorval.files.text import decode
from voorval.formats.markup import local_name, parse_fast

Node = Any
_SURVEY = "concat(count(*), ' ', count(*/*[not(self::em or self::strong)] | del | br | */*/*/*), ' ', .)"


class Html(Protocol):
    """What the reader asks of a parsed file."""

    root: Node

    def name(self, node: Node) -> str:
        """Its tag."""

    def attribute(self, node: Node, name: str) -> str:
        """Empty if it is absent."""

    def parts(self, node: Node) -> Iterator[Node | str]:
        """Its elements, and the texts between them."""

    def survey(self, node: Node) -> str:
        """With spaces between: how many children it has, how many elements that need a closer look, and its text."""


class LxmlHtml(Html):
    """The plain engine."""

    def __init__(self, data: bytes, encoding: str | None) -> None:
        text = decode(data, encoding).text
        if "</body>" not in (ending := text[-2000:].lower()) and "</html>" not in ending and "<body" in text:
            raise ContentError("the hOCR stops before its closing tags. Copy or export the file again.")
        self.root = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", no_network=True))
        self._survey = etree.XPath(_SURVEY, smart_strings=False)

    def name(self, node: Node) -> str:
        return local_name(node)

    def attribute(self, node: Node, name: str) -> str:
        return str(node.get(name, ""))

    def parts(self, node: Node) -> Iterator[Node | str]:
        if node.text:
            yield node.text
        for child in node:
            if isinstance(child.tag, str):
                yield child
            if child.tail:
                yield child.tail

    def survey(self, node: Node) -> str:
        return str(self._survey(node))


class PugiHtml(Html):
    """The fast engine."""

    def __init__(self, data: bytes) -> None:
        from pugixml import pugi

        self._document = parse_fast(data, pugi.PARSE_CDATA | pugi.PARSE_ESCAPES | pugi.PARSE_WS_PCDATA)
        self.root = self._document.document_element()
        self._survey = _compiled_survey()

    def name(self, node: Node) -> str:
        return str(node.name().lower())

    def attribute(self, node: Node, name: str) -> str:
        return str(node.attribute(name).value())

    def parts(self, node: Node) -> Iterator[Node | str]:
        child = node.first_child()
        while child:
            yield child.value() or child
            child = child.next_sibling()

    def survey(self, node: Node) -> str:
        return self._survey(node)


@cache
def _compiled_survey() -> Callable[[Node], str]:
    from pugixml import pugi

    evaluate: Callable[[Node], str] = pugi.XPathQuery(_SURVEY).evaluate_string
    return evaluate
