"""UIMA XMI, as INCEpTION reads and writes it."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from uuid import uuid4

from lxml import etree

from voorval.document import Annotated, Document, Mention, Span, in_order, mention_at
from voorval.errors import ContentError
from voorval.files.blocks import in_blocks
from voorval.files.text import decode
from voorval.formats.markup import NOT_XML, Element, parse_xml
from voorval.formats.options import Layers, Reading
from voorval.formats.typesystem import ARGUMENT, CAS_METADATA, METADATA, SENTENCE, TOKEN
from voorval.formats.utf16 import Utf16

_XMI = "http://www.omg.org/XMI"
_ID = f"{{{_XMI}}}id"
_CAS = "{http:///uima/cas.ecore}"
PREDICTED = "inception_internal_predicted"
UNOPENED = "INITIAL_CAS"
"""The user name under which INCEpTION keeps a document as it was imported."""


@cache
def _tag(type_name: str) -> str:
    package, _, name = type_name.rpartition(".")
    return f"{{http:///{package.replace('.', '/')}.ecore}}{name}"


def _type_name(tag: str) -> str:
    return tag.removeprefix("{http:///").replace(".ecore}", ".").replace("/", ".")


def read(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The file's text."""
    return [Document(name, Cas(data).text)]


def read_annotations(data: bytes, name: str, reading: Reading) -> list[Annotated]:
    """The file's text with its events, arguments and entities."""
    return [Cas(data).annotated(name, reading.layers)]


def read_request(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The documents of a saved request to an INCEpTION recommender."""
    try:
        request = json.loads(decode(data).text)
        items = request["documents"] if "documents" in request else [request["document"]]
        files = [(item["xmi"].encode(), f"{name}/{number}") for number, item in enumerate(items, 1)]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ContentError(f"not a whole recommender request ({error}). Save it again.") from error
    return [document for xmi, item_name in files for document in read(xmi, item_name, reading)]


class Cas:
    """An XMI file that annotations can be read from and added to. All else in it stays as it is."""

    def __init__(self, data: bytes) -> None:
        self._root = parse_xml(data, huge_texts=True)
        sofas = sorted(self._root.iterfind(f"{_CAS}Sofa"), key=lambda sofa: sofa.get("sofaID") != "_InitialView")
        if not sofas:
            raise ContentError("XMI without a text (no Sofa). Export it as 'UIMA CAS XMI'.")
        self._sofa = sofas[0].get(_ID, "")
        self.text = sofas[0].get("sofaString", "")
        self.offsets = Utf16(self.text)
        self._next_id = 0
        self._members: list[range] = []
        self._segments: dict[str, tuple[range, Sequence[Span]]] = {}
        """Their ids and spans, by the mark on the one element that stands in for them."""

    @classmethod
    def new(cls, document: Document, layers: Layers) -> "Cas":
        """An XMI that has only the document's text and name."""
        types = {"seg": TOKEN, "meta": METADATA, "sem": ARGUMENT, "custom": layers.event, "ner": layers.entity}
        namespaces = {prefix: _tag(name)[1:].partition("}")[0] for prefix, name in types.items()}
        root = etree.Element(f"{{{_XMI}}}XMI", nsmap={"xmi": _XMI, "cas": _CAS[1:-1], **namespaces})
        root.set(f"{{{_XMI}}}version", "2.0")
        etree.SubElement(root, f"{_CAS}NULL", {_ID: "0"})
        sofa = {"sofaNum": "1", "sofaID": "_InitialView", "mimeType": "text"}
        etree.SubElement(root, f"{_CAS}Sofa", {_ID: "1", **sofa, "sofaString": NOT_XML.sub(" ", document.text)})
        cas = cls(etree.tostring(root))
        title = NOT_XML.sub(" ", document.id)
        about = {"language": "x-unspecified", "documentTitle": title, "documentId": title}
        cas._add_span(METADATA, 0, len(cas.text), about)
        return cas

    def _elements(self, type_name: str) -> list[Element]:
        """Without a recommender's suggestions."""
        found = self._root.iterchildren(_tag(type_name))
        return [e for e in found if e.get("sofa", self._sofa) == self._sofa and e.get(PREDICTED) != "true"]

    def _span(self, element: Element) -> Span:
        try:
            start = int(element.get("begin", 0))
            end = int(element.get("end", 0))
        except ValueError:
            start = end = -1
        if not 0 <= start <= end <= self.offsets.length:
            raise ContentError(f"line {element.sourceline}: an offset lies outside the text. Export the file again.")
        return self.offsets.point(start), self.offsets.point(end)

    def spans(self, type_name: str) -> tuple[Span, ...]:
        """Where the annotations of a type are, in order."""
        return tuple(sorted(map(self._span, self._elements(type_name))))

    def annotated(self, name: str, layers: Layers) -> Annotated:
        """The text under this id, with the annotations of these layers."""
        events = self._elements(layers.event)
        linked = any(event.get(layers.arguments) for event in events)
        by_id = {element.get(_ID): element for element in self._root} if linked else {}
        mentions = [
            mention_at(
                self.text,
                *self._span(event),
                event.get(layers.label, ""),
                "event",
                event.get(layers.relation),
                self._arguments(event.get(layers.arguments, ""), by_id),
                event.get(layers.status),
            )
            for event in events
        ]
        if layers.entity != layers.event:
            mentions += [
                mention_at(self.text, *self._span(entity), entity.get(layers.entity_label, ""), "entity")
                for entity in self._elements(layers.entity)
            ]
        is_imported = self.bookkeeping("username") == UNOPENED
        tokens = self.spans(TOKEN)
        sentences = self.spans(SENTENCE)
        return Annotated(Document(name, self.text), in_order(mentions), tokens, sentences, finished=not is_imported)

    def bookkeeping(self, name: str) -> str | None:
        """One of the things that INCEpTION notes about a document."""
        return next((element.get(name) for element in self._elements(CAS_METADATA)), None)

    def _arguments(self, references: str, by_id: Mapping[str | None, Element]) -> list[Mention]:
        arguments = []
        for link in (by_id[reference] for reference in references.split() if reference in by_id):
            if link.tag == f"{_CAS}FSArray":
                inner = {
                    i: by_id[i] for i in link.get("elements", "").split() if i in by_id and by_id[i].tag != link.tag
                }
                arguments += self._arguments(" ".join(inner), by_id)
            # A slot that was never filled has no target.
            elif (target := by_id.get(link.get("target", ""))) is not None and target.get("end"):
                arguments.append(mention_at(self.text, *self._span(target), link.get("role", ""), "argument"))
        return arguments

    def used_types(self) -> dict[str, set[str]]:
        """The types that occur, each with its features."""
        used: dict[str, set[str]] = defaultdict(set)
        for element in self._root.iterchildren(etree.Element):
            used[element.tag].update(element.keys())  # type: ignore[index]
        return {_type_name(tag): {key for key in keys if "{" not in key} for tag, keys in used.items()}

    def add_segments(self, tokens: Sequence[Span], sentences: Sequence[Span]) -> None:
        """Add tokens and sentences, each unless the file has its own."""
        for type_name, spans in ((SENTENCE, sentences), (TOKEN, tokens)):
            if spans and self._root.find(_tag(type_name)) is None:
                # An element for each token would take over a kilobyte.
                mark = uuid4().hex
                etree.SubElement(
                    self._root, _tag(type_name), {_ID: mark, "sofa": self._sofa, "begin": mark, "end": mark}
                )
                self._members.append(self._new_ids(len(spans)))
                self._segments[mark] = (self._members[-1], spans)

    def add(
        self, mentions: Iterable[Mention], layers: Layers, more: Callable[[Mention], dict[str, str]] | None = None
    ) -> None:
        """Add annotations. `more` gives a mention further features."""
        for mention in mentions:
            event = mention.layer == "event"
            features = {layers.label if event else layers.entity_label: mention.label}
            if mention.relation:
                features[layers.relation] = mention.relation
            if mention.status:
                features[layers.status] = mention.status
            links = []
            for argument in mention.arguments:
                target = self._add_span(ARGUMENT, argument.start, argument.end, {})
                links.append(self._add(layers.link, {"role": NOT_XML.sub(" ", argument.label), "target": target}))
            features |= {layers.arguments: " ".join(links)} | (more(mention) if more else {})
            filled = {name: NOT_XML.sub(" ", value) for name, value in features.items() if value}
            self._add_span(layers.event if event else layers.entity, mention.start, mention.end, filled)

    def _new_ids(self, count: int) -> range:
        if not self._next_id:
            taken = (element.get(_ID, "") for element in self._root.iterchildren(etree.Element))
            self._next_id = max((int(i) for i in taken if i.isdecimal()), default=0) + 1
        self._next_id += count
        return range(self._next_id - count, self._next_id)

    def _add(self, type_name: str, features: dict[str, str]) -> str:
        new_id = str(self._new_ids(1).start)
        etree.SubElement(self._root, _tag(type_name), {_ID: new_id, **features})
        return new_id

    def _add_span(self, type_name: str, start: int, end: int, features: dict[str, str]) -> str:
        span = {"sofa": self._sofa, "begin": str(self.offsets.units(start)), "end": str(self.offsets.units(end))}
        new_id = self._add(type_name, span | features)
        self._members.append(range(int(new_id), int(new_id) + 1))
        return new_id

    def to_xml(self) -> bytes:
        """The content of the file."""
        return b"".join(self.in_pieces())

    def in_pieces(self) -> Iterator[bytes]:
        """The same, without holding it all at once."""
        views = self._root.findall(f"{_CAS}View")
        view = next((view for view in views if view.get("sofa") == self._sofa), None)
        if view is None:
            view = etree.SubElement(self._root, f"{_CAS}View", sofa=self._sofa)
        # An annotation that is not a member of the view is dropped on import.
        members = (" ".join(block) for block in in_blocks(map(str, chain.from_iterable(self._members)), len))
        view.set("members", " ".join([*view.get("members", "").split(), *members]))
        self._members = []
        self._root.extend(self._root.findall(f"{_CAS}View"))
        return self._with_segments(etree.tostring(self._root, xml_declaration=True, encoding="UTF-8"))

    def _with_segments(self, rest: bytes) -> Iterator[bytes]:
        units = self.offsets.units
        for mark, (ids, spans) in self._segments.items():
            at = rest.index(mark.encode())
            start = rest.rindex(b"<", 0, at)
            end = rest.index(b">", at) + 1
            element = rest[start:end].replace(b"%", b"%%").replace(mark.encode(), b"%d")
            yield rest[:start]
            yield from (element % (n, units(a), units(b)) for n, (a, b) in zip(ids, spans, strict=True))
            rest = rest[end:]
        yield rest
