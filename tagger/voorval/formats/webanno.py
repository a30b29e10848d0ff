"""WebAnno TSV 3."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from voorval.document import Annotated, Document, Mention, Span, in_order, mention_at
from voorval.document.segments import token_range
from voorval.errors import ContentError
from voorval.files.text import decode
from voorval.formats.markup import NOT_XML
from voorval.formats.options import Layers, Reading
from voorval.formats.typesystem import ARGUMENT
from voorval.formats.utf16 import Utf16

_CONTROLS = {"\t": "t", "\n": "n", "\r": "r", "\f": "f"}
_CONTROL_OF = {letter: control for control, letter in _CONTROLS.items()}
_SPECIAL_IN_VALUE = re.compile(r"[\\\[\]|_;*\t\n]|->")
_SPECIAL_IN_TEXT = re.compile(r"[\\\t\r\f]")
_NUMBERED = re.compile(r"((?:\\.|[^\\])*?)(?:\[(\d+)\])?")
_OFFSETS = re.compile(r"(\d{1,8})-(\d{1,8})")


def _escape(text: str, special: re.Pattern[str] = _SPECIAL_IN_VALUE) -> str:
    return special.sub(lambda found: "\\" + _CONTROLS.get(found[0], found[0]), text)


def _value(label: str) -> str:
    """INCEpTION would end the line at a carriage return, and take a closing backslash to escape what follows."""
    return _escape(NOT_XML.sub(" ", label).replace("\r", " ").rstrip("\\"))


def _unescape(text: str) -> str:
    return re.sub(r"\\([\\\[\]|_;*tnrf-])", lambda found: _CONTROL_OF.get(found[1], found[1]), text)


def _split(cell: str, separator: str) -> list[str]:
    return re.findall(rf"(?:\\.|[^\\{separator}])+", cell)


def _numbered(item: str) -> tuple[str, str | None]:
    found = _NUMBERED.fullmatch(item)
    return (found[1], found[2]) if found else (item, None)


@dataclass
class _Annotation:
    start: int
    end: int
    values: dict[str, str] = field(default_factory=dict)

    def value(self, feature: str) -> str:
        return "" if (raw := self.values.get(feature, "*")) in ("*", "_") else _unescape(raw)


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self.columns: dict[str, list[tuple[int, str]]] = {}
        self.annotations: dict[str, dict[str, _Annotation]] = defaultdict(dict)
        self.tokens: list[Span] = []
        self.sentences: list[Span] = []
        self._width = 3
        self._texts: list[str] = []
        self._pending: list[str] = []
        self._length = 0
        for number, line in enumerate(lines, 1):
            if line.startswith("#T_"):
                layer, *features = line.rstrip().partition("=")[2].split("|")
                self.columns[layer] = list(enumerate(features or [""], self._width))
                self._width += len(self.columns[layer])
            elif line.startswith("#Text="):
                self._pending.append(_unescape(line.removeprefix("#Text=")))
            elif line.strip() and not line.startswith("#"):
                self._read_token(line.rstrip("\t ").split("\t"), number)
        self.text = "".join(self._texts)

    def _read_token(self, cells: list[str], number: int) -> None:
        if len(cells) != self._width or not (offsets := _OFFSETS.fullmatch(cells[1])):
            raise ContentError(f"line {number}: expected {self._width} columns, with offsets second. Export it again.")
        start = int(offsets[1])
        end = int(offsets[2])
        if self._pending:
            # What lies between sentences is not in the file.
            sentence = "\n".join(self._pending).lstrip()
            if start < self._length:
                self._texts[-1] = self._texts[-1][: start - self._length]
            gap = max(start - self._length, 0)
            self._texts += ["\n".rjust(gap) if gap else "", sentence]
            self._length = start + Utf16(sentence).length
            self._pending = []
            self.sentences.append((start, end))
        if "." not in cells[0] and self.sentences:
            self.tokens.append((start, end))
            self.sentences[-1] = (self.sentences[-1][0], end)
        for layer, columns in self.columns.items():
            if cells[columns[0][0]] != "_" or cells[columns[-1][0]] != "_":
                stacks = {feature: _split(cells[index], "|") for index, feature in columns}
                for level in range(max(map(len, stacks.values()))):
                    items = {f: stack[level] for f, stack in stacks.items() if level < len(stack)}
                    self._extend(layer, items, cells[0], start, end)

    def _extend(self, layer: str, items: dict[str, str], token: str, start: int, end: int) -> None:
        """A column named after a layer holds slots' targets, whose numbers are not this annotation's."""
        own = {feature: _numbered(item) for feature, item in items.items() if "." not in feature or ":" in feature}
        key = next((number for _, number in own.values() if number), token)
        annotation = self.annotations[layer].setdefault(key, _Annotation(start, end))
        annotation.end = end
        annotation.values = items | {feature: value for feature, (value, _) in own.items()}


def read(data: bytes, name: str, reading: Reading) -> list[Annotated]:
    """The file as one document, with its events, arguments and entities."""
    reader = _Reader(re.split(r"\r?\n", decode(data, reading.encoding).text))
    layers = reading.layers
    text = reader.text
    offsets = Utf16(reader.text)

    def points(start: int, end: int) -> Span:
        return offsets.point(start), offsets.point(end)

    def arguments(event: _Annotation) -> list[Mention]:
        features = [feature for _, feature in reader.columns[layers.event]]
        slots = [at for at, f in enumerate(features[:-1]) if f.startswith(f"ROLE_{layers.event}:{layers.arguments}_")]
        found = []
        for roles, target_layer in (features[at : at + 2] for at in slots):
            pairs = zip(*(_split(event.values.get(f, ""), ";") for f in (roles, target_layer)), strict=False)
            for role, reference in pairs:
                token, number = _numbered(reference)
                if target := reader.annotations[target_layer].get(number or token):
                    label = "" if role == "*" else _unescape(role)
                    found.append(mention_at(text, *points(target.start, target.end), label, "argument"))
        return found

    def event(own: _Annotation) -> Mention:
        label, relation, status = map(own.value, (layers.label, layers.relation, layers.status))
        return mention_at(text, *points(own.start, own.end), label, "event", relation, arguments(own), status)

    mentions = list(map(event, reader.annotations[layers.event].values()))
    mentions += [
        mention_at(text, *points(a.start, a.end), a.value(layers.entity_label), "entity")
        for a in reader.annotations[layers.entity].values()
    ]
    tokens, sentences = (tuple(points(*span) for span in spans) for spans in (reader.tokens, reader.sentences))
    return [Annotated(Document(name, text), in_order(mentions), tokens, sentences)]


def write(annotated: Annotated, layers: Layers) -> str:
    """The content of the file.

    The mentions cover whole tokens. Only layers that are used are declared: an unknown one is an error.
    """
    text = NOT_XML.sub(" ", annotated.document.text)
    tokens = annotated.tokens
    events = annotated.layer("event")
    entities = annotated.layer("entity")
    linked = any(event.arguments for event in events)
    if linked and "_" in layers.event + layers.arguments:
        raise ContentError("INCEpTION cannot read arguments from TSV if their layer or feature has a _. Export XMI.")
    sentences = [(span, found) for span in annotated.sentences if (found := token_range(tokens, *span))]
    ids = {i: f"{s}-{i - found[0] + 1}" for s, (_, found) in enumerate(sentences, 1) for i in found}
    header = []
    if entities:
        header.append(f"{layers.entity}|{layers.entity_label}")
    argument_column = len(header)
    slot = ""
    if linked:
        header.append(f"{ARGUMENT}|")
        slot = f"ROLE_{layers.event}:{layers.arguments}_{layers.link}|{ARGUMENT}|"
    event_column = len(header)
    has_status = any(event.status for event in events)
    features = [layers.label, layers.relation, *([layers.status] if has_status else [])]
    header.append(f"{layers.event}|{slot}{'|'.join(features)}")
    width = sum(layer.count("|") for layer in header)
    cells: dict[int, list[list[str]]] = defaultdict(lambda: [[] for _ in range(width)])
    numbers = count(1)

    def place(mention: Mention, column: int, values: list[str], targets: str | None = None) -> str:
        number = next(numbers)
        touched = token_range(tokens, mention.start, mention.end)
        if not all(index in ids for index in touched):
            raise ContentError(f"'{mention.text[:40]}' lies outside every sentence, which TSV cannot hold. Export XMI.")
        items = [f"{value or '*'}[{number}]" for value in values]
        if targets is not None:
            # INCEpTION goes by the first column that is not a bare _, so an empty one needs the number too.
            items[:1] = [items[0], targets] if targets else [f"_[{number}]", "*"]
        for index in touched:
            for offset, item in enumerate(items):
                cells[index][column + offset].append(item)
        return f"{ids[touched[0]]}[{number}]"

    for entity in entities:
        place(entity, 0, [_value(entity.label)])
    for event in events:
        targets = ";".join(place(argument, argument_column, [""]) for argument in event.arguments)
        roles = ";".join(_value(argument.label) or "*" for argument in event.arguments)
        values = [_value(event.label), _value(event.relation or ""), event.status or ""][: len(features)]
        if linked:
            place(event, event_column, [roles, *values], targets)
        else:
            place(event, event_column, values)

    lines = ["#FORMAT=WebAnno TSV 3.3", *(f"#T_SP={layer}" for layer in header), ""]
    offsets = Utf16(text)
    empty = "_\t" * width
    for (_, end), found in sentences:
        lines.append("")
        lines += [f"#Text={_escape(line, _SPECIAL_IN_TEXT)}" for line in text[tokens[found[0]][0] : end].split("\n")]
        for index in found:
            a, b = tokens[index]
            columns = "".join(("|".join(stack) or "_") + "\t" for stack in cells[index]) if index in cells else empty
            lines.append(f"{ids[index]}\t{offsets.units(a)}-{offsets.units(b)}\t{_escape(text[a:b])}\t{columns}")
    return "\n".join(lines) + "\n"
