"""A lexicon's rows, as curators write them."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from voorval.errors import ContentError
from voorval.files.frames import Table, table_name
from voorval.files.sheets import loose, open_sheets, row_place
from voorval.lexicon.conditions import ALWAYS, HEADINGS, Conditions
from voorval.lexicon.ontology import EventType, Ontology, split_list, type_key

COLUMNS = {
    "forms": ("tokens", "token", "form", "forms", "word", "words", "term", "phrase"),
    "label": ("label", "type", "event type", "event", "category", "class"),
    "relation": ("relationtype", "relation"),
    "parent": ("upperclass_1", "upperclass", "parent"),
    "grandparent": ("upperclass_2",),
    "exclusions": ("except", "exclusions", "exclude"),
    **HEADINGS,
}
REQUIRED = ("forms", "label")
MAX_FORM_LENGTH = 300
_RELATIONS = {"": "isOfType", "isoftype": "isOfType", "evokes": "evokes"}
# Left behind by copying from web pages and fixed-width exports.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\ufeff]")
_WORD = re.compile(r"[^\W_]")


class Entry(NamedTuple):
    """One form with its event type, and where it was written."""

    form: str
    label: str
    relation: str = "isOfType"
    exclusions: tuple[str, ...] = ()
    """Phrases inside which the form does not count."""
    file: str = ""
    row: int = 0
    sheet: str = ""
    conditions: Conditions = ALWAYS

    @property
    def place(self) -> str:
        return f"{self.file}, {row_place(self.sheet, self.row)}"


class Row(NamedTuple):
    """A lexicon row as it was written."""

    file: str
    number: int
    forms: list[str]
    label: str
    relation: str
    upper_classes: tuple[str, str]
    exclusions: tuple[str, ...]
    sheet: str = ""
    conditions: Conditions | str = ALWAYS
    """Or what is wrong with them."""

    @property
    def place(self) -> str:
        return f"{self.file}, {row_place(self.sheet, self.number)}"

    def errors(self) -> Iterator[str]:
        """What stops the row from being used."""
        if self.forms and not self.label:
            yield f"'{self.forms[0]}' has no label. Give it an event type."
        if isinstance(self.conditions, str):
            yield self.conditions
        if parse_relation(self.relation) is None:
            yield f"unknown relation '{self.relation}'. Write isOfType or evokes, or leave it empty."
        for form in (*self.forms, *self.exclusions):
            if len(form) > MAX_FORM_LENGTH:
                yield f"'{form[:30]}...' is over {MAX_FORM_LENGTH} characters long. Is a ';' missing?"
            elif not (form.isalnum() or _WORD.search(form)):
                yield f"'{form}' has no letters or digits. Remove it."


@cache
def parse_relation(text: str) -> str | None:
    """`isOfType` or `evokes`, however it is spelt; None for anything else."""
    return _RELATIONS.get(loose(text))


def split_forms(cell: str) -> list[str]:
    """The forms in one cell, without invisible characters."""
    if cell.isalnum():
        return [cell]
    return split_list(_INVISIBLE.sub("", cell).replace("\n", ";"))


def row_conditions(cells: Mapping[str, str]) -> Conditions | str:
    """A row's conditions, or what is wrong with them."""
    try:
        return Conditions.parse(cells) if any(map(cells.get, HEADINGS)) else ALWAYS
    except ContentError as error:
        return str(error)


def read_rows(table: Table) -> Iterator[Row]:
    """The rows of every sheet that has a lexicon's columns."""
    file = table_name(table)
    with open_sheets(table, COLUMNS, REQUIRED) as sheets:
        for sheet in sheets:
            has_conditions = not sheet.positions.keys().isdisjoint(HEADINGS)
            for number, row in sheet.records():
                label = row["label"]
                yield Row(
                    file,
                    number,
                    split_forms(row["forms"]),
                    label if label.isalnum() else " ".join(_INVISIBLE.sub("", label).split()),
                    row.get("relation", ""),
                    (row.get("parent", ""), row.get("grandparent", "")),
                    tuple(split_forms(row["exclusions"])) if row.get("exclusions") else (),
                    sheet.title,
                    row_conditions(row) if has_conditions else ALWAYS,
                )


class NewTypes:
    """The types that a lexicon's rows add to an ontology. Any row of a type may name its parent."""

    def __init__(self, known: Ontology) -> None:
        self._known = known
        self._added: dict[str, EventType] = {}

    def note(self, label: str, upper_classes: tuple[str, str]) -> str:
        """Take in one row, and return the name under which its type is known."""
        parent, grandparent = upper_classes
        self._add(label, parent)
        self._add(parent, grandparent)
        return self._added.get(type_key(label), self._known[label]).name

    def ontology(self) -> Ontology:
        """The known types, and those that were noted."""
        return Ontology([*self._known, *self._added.values()])

    def _add(self, name: str, parent: str) -> None:
        if not name or name in self._known:
            return
        key = type_key(name)
        event_type = self._added.setdefault(key, EventType(name))
        if parent and not event_type.parent and type_key(parent) != key:
            self._added[key] = event_type._replace(parent=parent)
