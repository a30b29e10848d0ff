"""Writes mentions into a copy of a PageXML or TEI file."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from lxml import etree

from voorval.document import Mention
from voorval.document.segments import token_range
from voorval.formats.markup import Element, local_name, parse_xml
from voorval.formats.options import Reading
from voorval.formats.pagexml import PageReader
from voorval.formats.pagexml_engines import LxmlTree
from voorval.formats.tei_origins import Origin, origins_in

_Place = tuple[Element, Literal["text", "tail", "around"]]
# By the schema tei_all, these hold text but no seg. The first cannot stand in one either.
_NOT_IN_SEG = {
    *("activity", "age", "altIdent", "authority", "catDesc", "channel", "classCode", "collection", "constitution"),
    *("creation", "derivation", "domain", "f", "factuality", "funder", "institution", "interaction", "langKnown"),
    *("language", "locale", "mapping", "meeting", "metSym", "msName", "postBox", "postCode", "preparedness"),
    *("principal", "purpose", "repository", "resp", "series", "sponsor", "string", "witness", "xenoData"),
}
_WITHOUT_SEG = {
    *("am", "att", "binaryObject", "c", "code", "depth", "dim", "egXML", "ex", "formula", "g", "geo", "gi", "height"),
    *("ident", "idno", "interp", "locus", "measureGrp", "oRef", "pRef", "pc", "span", "tag", "val", "width"),
    *_NOT_IN_SEG,
}


def _serialised(root: Element) -> bytes:
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8")


def into_pagexml(data: bytes, reading: Reading, mentions: Sequence[Mention]) -> bytes:
    """As Transkribus writes tags: in the `custom` attribute of each line that the mention touches."""
    tree = LxmlTree(data)
    reader = PageReader(tree, replace(reading, boxes=True))
    reader.read("")
    spans = [(origin.start, origin.start + origin.length) for origin in reader.origins]
    for mention in mentions:
        lines = token_range(spans, mention.start, mention.end)
        for origin in (reader.origins[index] for index in lines):
            first = max(mention.start - origin.start, 0)
            last = min(mention.end - origin.start, origin.length)
            tag = _custom_tag(mention, origin.offset + first, last - first, continued=len(lines) > 1)
            custom = origin.node.get("custom", "")
            if tag not in custom:
                origin.node.set("custom", f"{custom} {tag}" if custom else tag)
    return _serialised(tree.root)


def _custom_tag(mention: Mention, offset: int, length: int, continued: bool) -> str:
    fields = {"offset": offset, "length": length, "type": mention.label, "relation": mention.relation or ""}
    if mention.status:
        fields["status"] = mention.status
    if continued:
        fields["continued"] = "true"
    content = " ".join(f"{key}:{_custom_value(value)};" for key, value in fields.items() if value != "")
    return f"{mention.layer} {{{content}}}"


def _custom_value(value: object) -> str:
    return re.sub(r"[\s\x00-\x1f;:{}\\]", lambda found: f"\\u{ord(found[0]):04x}", str(value))


def into_tei(data: bytes, reading: Reading, mentions: Sequence[Mention]) -> tuple[bytes, int]:
    """As `seg` elements; in parts where other markup runs through the mention.

    Also gives the number of mentions that stand where TEI allows no `seg`.
    """
    root = parse_xml(data, huge_texts=True)
    origins = origins_in(root, reading)
    spans = [(origin.start, origin.start + origin.length) for origin in origins]
    marks: dict[_Place, list[tuple[int, int, dict[str, str]]]] = defaultdict(list)
    left_out = 0
    for mention in mentions:
        parts = _parts_of(mention, [origins[index] for index in token_range(spans, mention.start, mention.end)])
        if any(side == "around" and local_name(element) in _NOT_IN_SEG for element, side in parts):
            left_out += 1
            continue
        attributes = {"type": mention.layer, "subtype": "_".join(mention.label.split())}
        status = {"ana": f"urn:voorval:terms:{mention.status}"} if mention.status else {}
        for at, (place, span) in enumerate(parts.items()):
            if not _is_marked(place, attributes):
                part = {} if len(parts) == 1 else {"part": "I" if at == 0 else "F" if at == len(parts) - 1 else "M"}
                marks[place].append((*span, attributes | status | part))
    for (element, side), found in marks.items():
        if side != "around":
            _wrap(element, side == "tail", found)
    for (element, side), found in marks.items():
        if side == "around":
            for _, _, attributes in found:
                _put_around(element, attributes)
    return _serialised(root), left_out


def _parts_of(mention: Mention, origins: list[Origin]) -> dict[_Place, tuple[int, int]]:
    parts: dict[_Place, tuple[int, int]] = {}
    for origin in origins:
        first = origin.offset + max(mention.start - origin.start, 0)
        last = origin.offset + min(mention.end - origin.start, origin.length)
        place = _place_for_seg(origin)
        parts[place] = (parts.get(place, (first,))[0], last)
    return parts


def _place_for_seg(origin: Origin) -> _Place:
    holder = origin.element.getparent() if origin.in_tail else origin.element
    assert holder is not None
    if local_name(holder) not in _WITHOUT_SEG:
        return origin.element, "tail" if origin.in_tail else "text"
    while (parent := holder.getparent()) is not None and local_name(parent) in _WITHOUT_SEG:
        holder = parent
    return holder, "around"


def _is_marked(place: _Place, attributes: dict[str, str]) -> bool:
    element, side = place
    around = [*element.iterancestors(), element] if side == "text" else element.iterancestors()
    return any(local_name(e) == "seg" and all(e.get(k) == v for k, v in attributes.items()) for e in around)


def _put_around(element: Element, attributes: dict[str, str]) -> None:
    seg = etree.Element(etree.QName(etree.QName(element).namespace, "seg"), attributes)
    seg.tail = element.tail
    element.tail = None
    element.addprevious(seg)
    seg.append(element)


def _wrap(element: Element, in_tail: bool, marks: list[tuple[int, int, dict[str, str]]]) -> None:
    text = (element.tail if in_tail else element.text) or ""
    parent = element.getparent() if in_tail else element
    assert parent is not None
    tag = etree.QName(etree.QName(parent).namespace, "seg")
    cuts = sorted({edge for start, end, _ in marks for edge in (start, end)})
    covering: list[list[dict[str, str]]] = [[] for _ in cuts]
    for first, last, attributes in marks:
        for at in range(bisect_left(cuts, first), bisect_left(cuts, last)):
            covering[at].append(attributes)
    setattr(element, "tail" if in_tail else "text", text[: cuts[0]])
    previous = element if in_tail else None
    for (start, end), own in zip(pairwise([*cuts, len(text)]), covering, strict=True):
        if not own:
            assert previous is not None
            previous.tail = text[start:end]
            continue
        seg = inner = etree.Element(tag, own[0])
        if previous is None:
            parent.insert(0, seg)
        else:
            previous.addnext(seg)
        for attributes in own[1:]:
            inner = etree.SubElement(inner, tag, attributes)
        inner.text = text[start:end]
        previous = seg
