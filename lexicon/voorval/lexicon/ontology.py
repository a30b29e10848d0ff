"""Event types, with their hierarchy, definitions and argument roles."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from voorval.errors import ContentError, VoorvalError, counted, did_you_mean, warn
from voorval.files.frames import Table, table_name
from voorval.files.sheets import loose, open_sheets, row_place
from voorval.files.text import decode

BUNDLED = Path(str(files("voorval.lexicon") / "data"))
_COLUMNS = {
    "name": ("type", "name", "label", "class", "event type"),
    "parent": ("parent", "superclass", "upperclass", "subclass of"),
    "definition": ("definition", "description", "comment"),
    "roles": ("roles", "arguments"),
    "aliases": ("aliases", "alias"),
    "place_roles": ("place_roles",),
    "time_roles": ("time_roles",),
    "subject": ("subject",),
}
_STEM = 5
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_CLASSES = {"http://www.w3.org/2002/07/owl#Class", f"{_RDFS}Class"}
_PARENT_LINKS = {f"{_RDFS}subClassOf", "http://www.w3.org/2004/02/skos/core#broader"}
_DEFINITIONS = {f"{_RDFS}comment", "http://www.w3.org/2004/02/skos/core#definition"}


class EventType(NamedTuple):
    """A kind of event, such as Leaving."""

    name: str
    parent: str | None = None
    definition: str = ""
    roles: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    """Other names. The first is the one that annotation projects use."""
    place_roles: tuple[str, ...] = ()
    time_roles: tuple[str, ...] = ()
    """Both name roles and entity labels, and hold for every type of the ontology."""
    subject: tuple[str, ...] = ()
    """For what befalls a thing only once: the entity label of that thing's name, and then those of its other words."""


def split_list(cell: str) -> list[str]:
    """The items in a cell, between its semicolons."""
    return [item for part in cell.split(";") if (item := " ".join(part.split()))]


@cache
def type_key(name: str) -> str:
    """What two spellings of one type name share. A closing sign counts: State+ is StatePlus."""
    name = name.strip()
    return loose(name) + {"+": "plus", "-": "min"}.get(name[-1:], "") or name


class Ontology:
    """Event types in a hierarchy. A type is found by its name or an alias, whatever the case or spacing."""

    def __init__(self, types: Iterable[EventType] = ()) -> None:
        self._by_key: dict[str, EventType] = {}
        for event_type in types:
            for name in (event_type.name, *event_type.aliases):
                self._by_key.setdefault(type_key(name), event_type)
        for event_type in list(self):
            if event_type.parent and event_type.parent not in self:
                self._by_key[type_key(event_type.parent)] = EventType(event_type.parent)
        for event_type in self:
            self.lineage(event_type.name)

    @classmethod
    def load(cls, source: "Table | Ontology | None" = None) -> "Ontology":
        """Read a table or a Turtle file. Nothing stands for the bundled classes, and an Ontology for itself."""
        if isinstance(source, Ontology):
            return source
        table = BUNDLED / "ontology.csv" if source is None else source
        name = table_name(table)
        is_turtle = name.lower().endswith((".ttl", ".turtle"))
        types = list(_read_turtle(Path(name)) if is_turtle else _read_table(table))
        if not types:
            raise VoorvalError(f"{name}: no event types found. Give each a row, or declare it an owl:Class.")
        try:
            return cls(types)
        except VoorvalError as error:
            raise VoorvalError(f"{name}: {error}") from error

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, str]]) -> "Ontology":
        """The reverse of `rows`."""
        return cls(_type_of({"name": row["type"], **row}) for row in rows)

    def __repr__(self) -> str:
        return f"<Ontology: {counted(len(list(self)), 'event type')}>"

    def __iter__(self) -> Iterator[EventType]:
        return iter(dict.fromkeys(self._by_key.values()))

    def __contains__(self, name: str) -> bool:
        return type_key(name) in self._by_key

    def __getitem__(self, name: str) -> EventType:
        """The type of that name. One that the ontology lacks stands alone, with no parent."""
        return self._by_key.get(type_key(name)) or EventType(name)

    def including(self, labels: Iterable[str]) -> "Ontology":
        """With any of these labels that are new as types of their own."""
        new = [EventType(label) for label in dict.fromkeys(labels) if label not in self]
        return Ontology([*self, *new]) if new else self

    def role_kind(self, label: str) -> str:
        """Whether a role or an entity label names a `place`, a `time` or a `participant`."""
        return self._role_kinds.get(label.casefold(), "participant")

    @cached_property
    def _role_kinds(self) -> dict[str, str]:
        """An ontology that does not say goes by the bundled one."""
        places = {role.casefold(): "place" for event_type in self for role in event_type.place_roles}
        times = {role.casefold(): "time" for event_type in self for role in event_type.time_roles}
        return places | times or Ontology.load()._role_kinds

    def project_name(self, label: str) -> str:
        """What annotation projects call the type."""
        return (self[label].aliases or (label,))[0]

    def lineage(self, name: str) -> list[str]:
        """The names from the top of the hierarchy down to this type."""
        names = [self[name].name]
        while parent := self[names[0]].parent:
            if self[parent].name in names:
                raise VoorvalError(f"'{parent}' is its own ancestor. Give it another parent.")
            names.insert(0, self[parent].name)
        return names

    def select(self, names: Iterable[str]) -> set[str]:
        """These types and all their subtypes."""
        wanted = set()
        for name in names:
            if name not in self:
                raise VoorvalError(self.unknown(name))
            wanted.add(self[name].name)
        return {t.name for t in self if wanted.intersection(self.lineage(t.name))}

    def tree(self) -> list[tuple[int, EventType]]:
        """Every type with its depth, each followed by its subtypes."""
        lineages = sorted(self.lineage(event_type.name) for event_type in self)
        return [(len(lineage) - 1, self[lineage[-1]]) for lineage in lineages]

    def rows(self) -> list[dict[str, str]]:
        """As the rows of a table that `load` reads."""
        return [
            {
                "type": event_type.name,
                "parent": event_type.parent or "",
                "definition": event_type.definition,
                "roles": "; ".join(event_type.roles),
                "aliases": "; ".join(event_type.aliases),
                "place_roles": "; ".join(event_type.place_roles),
                "time_roles": "; ".join(event_type.time_roles),
                "subject": "; ".join(event_type.subject),
            }
            for event_type in self
        ]

    def unknown(self, name: str) -> str:
        """The message for a name that is no type."""
        hint = did_you_mean(name, (t.name for t in self)) or self._by_definition(name)
        return f"unknown event type '{name}'.{hint or ' `voorval lexicon show` lists the types.'}"

    def _by_definition(self, name: str) -> str:
        """People ask for a shipwreck, where the type is Sinking."""
        asked = name.casefold()
        stems = {asked[at : at + _STEM] for at in range(max(len(asked) - _STEM, 0) + 1)}
        openings = {t.name: {word[:_STEM] for word in re.findall(r"\w{4,}", t.definition.casefold())} for t in self}
        named = [f"'{own}'" for own, words in openings.items() if not stems.isdisjoint(words)]
        return f" Did you mean {' or '.join(named[:3])}?" if named else ""


def _read_table(table: Table) -> Iterator[EventType]:
    seen: dict[str, EventType] = {}
    with open_sheets(table, _COLUMNS, ["name"]) as sheets:
        for sheet in sheets:
            for number, row in sheet.records():
                if not loose(row["name"]):
                    continue
                event_type = _type_of(row)
                earlier = seen.setdefault(type_key(event_type.name), event_type)
                if earlier[1:] != event_type[1:]:
                    raise ContentError(
                        f"{row_place(sheet.title, number)}: '{event_type.name}' is described twice, differently. "
                        "Keep one row."
                    )
                yield event_type


def _type_of(row: Mapping[str, str]) -> EventType:
    roles = tuple(split_list(row.get("roles", "")))
    aliases = tuple(split_list(row.get("aliases", "")))
    places = tuple(split_list(row.get("place_roles", "")))
    times = tuple(split_list(row.get("time_roles", "")))
    subject = tuple(split_list(row.get("subject", "")))
    lists = (roles, aliases, places, times, subject)
    return EventType(row["name"], row.get("parent") or None, row.get("definition", ""), *lists)


def _read_turtle(path: Path) -> Iterator[EventType]:
    import pyoxigraph as rdf

    try:
        text = decode(path.read_bytes()).text
        triples = list(rdf.parse(text, rdf.RdfFormat.TURTLE, base_iri=path.absolute().as_uri()))
    except (OSError, SyntaxError, VoorvalError) as error:
        raise VoorvalError(f"{path}: cannot be read as Turtle: {error}") from error
    parents: dict[str, str | None] = {}
    definitions: dict[str, str] = {}
    roles = defaultdict(list)
    for triple in triples:
        if not isinstance(triple.subject, rdf.NamedNode) or not isinstance(triple.object, rdf.NamedNode | rdf.Literal):
            continue
        name = _local_name(triple.subject.value)
        link = triple.predicate.value
        value = triple.object.value
        if value in _CLASSES:
            parents.setdefault(name, None)
        elif link in _PARENT_LINKS:
            parents[name] = parents.get(name) or _local_name(value)
            if parents[name] != _local_name(value):
                warn(
                    f"{path}: a type has one parent, so '{name}' is under {parents[name]} and not {_local_name(value)}."
                )
        elif link in _DEFINITIONS:
            definitions.setdefault(name, value)
        elif link == f"{_RDFS}domain":
            roles[_local_name(value)].append(name[0].upper() + name[1:])
    # A class above all the others, such as Event, says nothing about a mention; one outside them is no event.
    tops = {parent for parent in parents.values() if parent and not parents.get(parent)}
    dropped = {name for name, parent in parents.items() if not parent} if tops <= {"Event", "Thing"} else set()
    for name, parent in parents.items():
        if not tops or name not in dropped:
            definition, _, arguments = definitions.get(name, "").partition("Arguments:")
            named = dict.fromkeys([*roles[name], *re.findall(r"(\w+) = ", arguments)])
            yield EventType(name, None if parent in dropped else parent, definition.strip(), tuple(named))


def _local_name(iri: str) -> str:
    return re.split("[#/:]", iri.rstrip("#/"))[-1]
