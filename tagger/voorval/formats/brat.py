"""brat standoff: a text, and a .ann file beside it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from voorval.document import STATUSES, Annotated, Document, Mention, in_order, mention_at
from voorval.errors import ContentError

_ARGUMENT = "Argument"
_UNTYPED = "Untyped"
_RELATIONS = ("isOfType", "evokes")
_SPAN_LINE = re.compile(r"(T\w+)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")


def _name(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", label.replace("+", "Plus")) or _UNTYPED


def _role_name(label: str) -> str:
    """brat takes a closing digit for the number of a repeat."""
    name = _name(label)
    return f"{name}_" if name[-1].isdigit() else name


def _role(name: str) -> str:
    return _label(re.sub(r"(?<=\d)_$", "", name.rstrip("0123456789")))


def _label(name: str) -> str:
    return "" if name == _UNTYPED else name


def read(document: Document, annotations: str, configuration: str, unnamed: str) -> Annotated:
    """The document with the spans of its .ann file.

    In a project without events, all spans belong to the `unnamed` layer.
    """
    text = document.text
    spans: dict[str, Mention] = {}
    events: dict[str, list[list[str]]] = {}
    attributes: dict[tuple[str, str], str] = {}
    for number, line in enumerate(re.split(r"\r?\n", annotations), 1):
        key, *fields = line.split() or [""]
        if key.startswith("T"):
            if not (found := _SPAN_LINE.fullmatch(line)):
                raise ContentError(f"line {number} of its .ann file is not a span. Export the annotations again.")
            edges = [int(edge) for edge in re.findall(r"\d+", found[3])]
            covered = "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
            if found[4] and "".join(covered.split()) != "".join(found[4].split()):
                raise ContentError(f"line {number} of its .ann file does not fit the text. Were the line ends changed?")
            spans[found[1]] = mention_at(text, min(edges), max(edges), _label(found[2]), "entity")
        elif key.startswith("E") and fields:
            events[key] = [field.rsplit(":", 1) for field in fields]
        elif key.startswith("A") and len(fields) == 3:
            attributes[fields[0], fields[1]] = fields[2]

    def span_of(key: str) -> Mention:
        key = events[key][0][-1] if key in events else key
        if key not in spans:
            raise ContentError(f"its .ann file refers to {key}, which it lacks. Export the annotations again.")
        return spans[key]

    mentions = []
    for key, (_, *roles) in events.items():
        arguments = (replace(span_of(r[-1]), label=_role(r[0]), layer="argument") for r in roles)
        span = span_of(key)
        relation, status = (attributes.get((name, key)) for name in ("Relation", "Status"))
        mentions.append(mention_at(text, span.start, span.end, span.label, "event", relation, arguments, status))
    triggers = {parts[0][-1] for parts in events.values()}
    layer = "entity" if events or re.search(r"\[events\]\s*(?:#.*\s+)*\w", configuration) else unnamed
    mentions += [replace(m, layer=layer) for key, m in spans.items() if key not in triggers and m.label != _ARGUMENT]
    return Annotated(document, in_order(mentions))


def write(annotated: Annotated) -> str:
    """The content of the .ann file."""
    lines = []
    numbers = count(1)

    def span(mention: Mention, name: str) -> str:
        # A span may not hold a line end, so it is written in fragments.
        parts = list(re.finditer(r"\S(?:[^\r\n\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?", mention.text))
        edges = ";".join(f"{mention.start + part.start()} {mention.start + part.end()}" for part in parts)
        key = f"T{next(numbers)}"
        lines.append(f"{key}\t{name} {edges}\t{' '.join(part[0] for part in parts)}")
        return key

    for mention in annotated.mentions:
        trigger = span(mention, _name(mention.label))
        if mention.layer == "event":
            roles = [_role_name(argument.label) for argument in mention.arguments]
            parts = [f"{_name(mention.label)}:{trigger}"]
            for at, (role, argument) in enumerate(zip(roles, mention.arguments, strict=True)):
                repeat = roles[: at + 1].count(role)
                parts.append(f"{role}{repeat if repeat > 1 else ''}:{span(argument, _ARGUMENT)}")
            lines.append(f"E{trigger[1:]}\t{' '.join(parts)}")
            if mention.relation in _RELATIONS:
                lines.append(f"A{trigger[1:]}\tRelation E{trigger[1:]} {mention.relation}")
            if mention.status:
                lines.append(f"A{next(numbers)}\tStatus E{trigger[1:]} {mention.status}")
    return "".join(line + "\n" for line in lines)


def configuration(events: Iterable[str], entities: Iterable[str], roles: Iterable[str]) -> str:
    """The content of annotation.conf."""
    slots = ", ".join(f"{role}*:<ENTITY>" for role in dict.fromkeys(map(_role_name, roles)))
    sections = {
        "entities": list(dict.fromkeys([_ARGUMENT, *map(_name, entities)])),
        "relations": ["<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>"],
        "events": [f"{name}\t{slots}" for name in dict.fromkeys(map(_name, events))],
        "attributes": [
            f"Relation\tArg:<EVENT>, Value:{'|'.join(_RELATIONS)}",
            f"Status\tArg:<EVENT>, Value:{'|'.join(STATUSES)}",
        ],
    }
    return "\n".join(f"[{name}]\n" + "".join(line + "\n" for line in lines) for name, lines in sections.items())


def declared(text: str) -> dict[str, list[str]]:
    """The reverse of `configuration`: the labels of events, entities and arguments."""
    sections = dict(re.findall(r"(?ms)^\[(\w+)\]$(.*?)(?=^\[|\Z)", text))
    events, entities = (re.findall(r"(?m)^[\w-]+", sections.get(name, "")) for name in ("events", "entities"))
    return {
        "event": list(map(_label, events)),
        "entity": [_label(name) for name in entities if name != _ARGUMENT],
        "argument": list(map(_role, re.findall(r"([\w-]+)\*:", sections.get("events", "")))),
    }
