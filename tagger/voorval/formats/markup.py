"""XML parsing that fetches nothing and expands no external entity."""

import re
from typing import TYPE_CHECKING, TypeAlias

from lxml import etree

from voorval.errors import ContentError

if TYPE_CHECKING:
    Element: TypeAlias = etree._Element
else:
    Element = etree._Element

# What XML 1.0 cannot hold, even escaped.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_xml(data: bytes, *, huge_texts: bool = False) -> Element:
    """The root element. `huge_texts` lifts lxml's limit on the length of one text."""
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, load_dtd=False, huge_tree=huge_texts)
    try:
        return etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise ContentError(f"broken XML: {error.msg}. Repair the file, or export it again.") from error


def local_name(element: Element) -> str:
    """The tag without its namespace; empty for a comment or a processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
