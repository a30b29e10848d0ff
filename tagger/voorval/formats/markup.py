"""XML parsing that fetches nothing and expands no external entity."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from html.entities import html5
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeAlias

from lxml import etree

from voorval.document import Document
from voorval.errors import ContentError
from voorval.files.text import UTF16_MARKS
from voorval.formats.left_out import UNDEFINED_ENTITY, LeftOut
from voorval.spelling import LOST

if TYPE_CHECKING:
    Element: TypeAlias = etree._Element
else:
    Element = etree._Element

# What XML 1.0 cannot hold, even escaped.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


HAS_FAST_ENGINE = find_spec("pugixml") is not None
# UTF-8, with no entities of its own.
_ORDINARY_START = re.compile(
    rb"""(?:\xef\xbb\xbf)?\s*(?:<\?xml\s(?![^>]*encoding\s*=\s*["'](?!(?i:utf-8)))[^>]*>\s*)?"""
    rb"(?s:(?><!--.*?-->|<\?(?!xml\s).*?\?>|<!DOCTYPE[^>\[]*>)\s*)*<\w[^\0]"
)
_UNKNOWN_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_ENTITY = re.compile(rb"(?s)<!\[CDATA\[.*?\]\]>|&([A-Za-z_][\w.-]*);")
_OWN_ENTITY = re.compile(rb"""<!ENTITY\s+([\w.-]+)\s+["']""")
_PREDEFINED = (b"amp", b"lt", b"gt", b"quot", b"apos")


class _Nothing(etree.Resolver):
    """Without its table of ids, libxml2 asks for the DTD although it is told not to."""

    def resolve(self, system_url: str | None, public_id: str | None, context: Any) -> Any:
        return self.resolve_string("", context)


def parse_xml(data: bytes, *, huge_texts: bool = False, left_out: LeftOut | None = None) -> Element:
    """The root element of any well-formed file. `huge_texts` lifts lxml's limits on a text's length and on depth.

    The entities of HTML, which include ISO's, stand in for those of a DTD. `left_out` counts any others.
    """
    data = data.lstrip()
    root, errors = _parsed(data, huge_texts)
    if errors:
        is_wide = data.startswith(UTF16_MARKS)
        content = data.decode("utf-16", "replace").encode() if is_wide else data
        if b"<!DOCTYPE" in content:
            root, errors = _parsed(_with_characters(content, left_out), huge_texts, "utf-8" if is_wide else None)
    # Lesser errors, such as a prefix without a namespace, leave a file well-formed.
    for error in errors.filter_from_fatals():
        cause = f"{error.message.strip()}, line {error.line}, column {error.column}"
        raise ContentError(f"broken XML: {cause}. Repair the file, or export it again.")
    if root is None:
        raise ContentError("broken XML: it has no element. Export it again.")
    return root


def _parsed(data: bytes, huge_texts: bool, encoding: str | None = None) -> tuple[Element | None, Any]:
    """With its errors."""
    parser = etree.XMLParser(
        resolve_entities="internal",
        no_network=True,
        load_dtd=False,
        collect_ids=False,
        recover=True,
        huge_tree=huge_texts,
        encoding=encoding,
    )
    parser.resolvers.add(_Nothing())
    root = None
    with suppress(etree.XMLSyntaxError):
        root = etree.fromstring(data, parser)
    return root, parser.error_log.filter_from_errors()


def _with_characters(data: bytes, left_out: LeftOut | None) -> bytes:
    """In the place of the entities that the file does not define itself."""
    own = {None, *_PREDEFINED, *_OWN_ENTITY.findall(data)}

    def characters(entity: re.Match[bytes]) -> bytes:
        if entity[1] in own:
            return entity[0]
        text = html5.get(f"{entity[1].decode()};", LOST)
        if text == LOST and left_out is not None:
            left_out[UNDEFINED_ENTITY] += 1
        return "".join(f"&#{ord(character)};" for character in text).encode()

    return _ENTITY.sub(characters, data)


def all_text(element: Element) -> str:
    """All of it, without its markup."""
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def local_name(element: Element) -> str:
    """The tag without its namespace; empty for a comment or a processing instruction."""
    return name_of_tag(element.tag)


def _name_of_tag(tag: object) -> str:
    """As `local_name`. A prefix that has no namespace is dropped too."""
    return tag.rpartition("}")[2].rpartition(":")[2] if isinstance(tag, str) else ""


name_of_tag: Callable[[object], str] = lru_cache(maxsize=1024)(_name_of_tag)


class DeclinedError(Exception):
    """The file is for lxml, which will read it or say what is wrong with it."""


def parse_fast(data: bytes, options: int) -> Any:
    """A pugixml document, which is parsed several times as fast. It declines what pugixml would misread."""
    from pugixml import pugi

    document = pugi.XMLDocument()
    if not _ORDINARY_START.match(data) or not document.load_buffer(data, len(data), options):
        raise DeclinedError
    sibling = document.document_element().next_sibling()
    while sibling and sibling.type() in (pugi.NODE_COMMENT, pugi.NODE_PI):
        sibling = sibling.next_sibling()
    if sibling:
        raise DeclinedError
    return document


def with_either_engine(data: bytes, fast: Callable[[], Document], plain: Callable[[], Document]) -> Document:
    """What pugixml reads, if that is installed and can vouch for it; or else what lxml does."""
    if HAS_FAST_ENGINE:
        with suppress(DeclinedError, UnicodeDecodeError, ContentError):
            document = fast()
            # pugixml leaves an unknown entity in the text.
            if "&" not in document.text or not _UNKNOWN_ENTITY.search(data):
                return document
    return plain()
