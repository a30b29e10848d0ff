"""A lexicon: forms with their event types, read from the tables that curators keep."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.sheets import loose, open_sheets, row_place
from voorval.lexicon.ontology import BUNDLED, EventType, Ontology, split_list, type_key
from voorval.spelling import normalise

if TYPE_CHECKING:
    import polars as pl

BUNDLED_LEXICON = BUNDLED / "dutch.csv"
COLUMNS = {
    "forms": ("tokens", "token", "form", "forms", "word", "words", "term", "phrase"),
    "label": ("label", "type", "event type", "event", "category", "class"),
    "relation": ("relationtype", "relation"),
    "parent": ("upperclass_1", "upperclass", "parent"),
    "grandparent": ("upperclass_2",),
    "exclusions": ("except", "exclusions", "exclude"),
}
REQUIRED = ("forms", "label")
MAX_FORM_LENGTH = 300
_MOST_ERRORS = 20
_RELATIONS = {"": "isOfType", "isoftype": "isOfType", "evokes": "evokes"}
# Left behind by copying from web pages and fixed-width exports.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\ufeff]")
_WORD = re.compile(r"[^\W_]")


class Entry(NamedTuple):
    form: str
    label: str
    relation: str = "isOfType"
    exclusions: tuple[str, ...] = ()
    """Phrases inside which the form does not count."""
    file: str = ""
    row: int = 0
    sheet: str = ""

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

    @property
    def place(self) -> str:
        return f"{self.file}, {row_place(self.sheet, self.number)}"

    def errors(self) -> Iterator[str]:
        """What stops the row from being used."""
        if self.forms and not self.label:
            yield f"'{self.forms[0]}' has no label. Give it an event type."
        if parse_relation(self.relation) is None:
            yield f"unknown relation '{self.relation}'. Write isOfType or evokes, or leave it empty."
        for form in (*self.forms, *self.exclusions):
            if len(form) > MAX_FORM_LENGTH:
                yield f"'{form[:30]}...' is over {MAX_FORM_LENGTH} characters long. Is a ';' missing?"
            elif not (form.isalnum() or _WORD.search(form)):
                yield f"'{form}' has no letters or digits. Remove it."


@cache
def parse_relation(text: str) -> str | None:
    return _RELATIONS.get(loose(text))


def split_forms(cell: str) -> list[str]:
    if cell.isalnum():
        return [cell]
    return split_list(_INVISIBLE.sub("", cell).replace("\n", ";"))


def read_rows(path: StrPath) -> Iterator[Row]:
    file = str(path)
    with open_sheets(path, COLUMNS, REQUIRED) as sheets:
        for sheet in sheets:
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
        return Ontology([*self._known, *self._added.values()])

    def _add(self, name: str, parent: str) -> None:
        if not name or name in self._known:
            return
        key = type_key(name)
        event_type = self._added.setdefault(key, EventType(name))
        if parent and not event_type.parent and type_key(parent) != key:
            self._added[key] = event_type._replace(parent=parent)


@dataclass(frozen=True)
class Lexicon:
    entries: list[Entry]
    ontology: Ontology = field(default_factory=Ontology.load)
    """Holds every label of the entries."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "ontology", self.ontology.including(entry.label for entry in self.entries))

    @classmethod
    def load(cls, *paths: StrPath, ontology: StrPath | None = None) -> "Lexicon":
        """Combine lexicon files; without any, read the bundled one."""
        new_types = NewTypes(Ontology.load(ontology))
        type_name = cache(new_types.note)
        entries: list[Entry] = []
        errors = []
        for path in paths or [BUNDLED_LEXICON]:
            for row in read_rows(path):
                for error in row.errors():
                    errors.append(f"{row.place}: {error}")
                label = type_name(row.label, row.upper_classes)
                relation = parse_relation(row.relation) or ""
                for form in row.forms:
                    entries.append(Entry(form, label, relation, row.exclusions, row.file, row.number, row.sheet))
        if len(errors) > _MOST_ERRORS:
            errors[_MOST_ERRORS:] = [f"... and {len(errors) - _MOST_ERRORS} more: see `voorval lexicon check`."]
        if errors:
            raise VoorvalError("\n".join(errors))
        if not entries:
            raise VoorvalError(f"{', '.join(map(str, paths))}: no entries. Add rows under the header.")
        return cls(entries, new_types.ontology())

    def select(self, types: Iterable[str]) -> "Lexicon":
        """The entries of these types and their subtypes."""
        labels = self.ontology.select(types)
        return Lexicon([entry for entry in self.entries if entry.label in labels], self.ontology)

    def distinct(self) -> dict[tuple[str, str], Entry]:
        """The first entry for each normalised form and label, with the exclusions of its repeats too."""
        first: dict[tuple[str, str], Entry] = {}
        for entry in self.entries:
            key = (normalise(entry.form), entry.label)
            earlier = first.setdefault(key, entry)
            if earlier.exclusions != entry.exclusions:
                first[key] = earlier._replace(exclusions=tuple(dict.fromkeys(earlier.exclusions + entry.exclusions)))
        return first

    def table(self) -> "pl.DataFrame":
        """A row for each entry, which loads again as this lexicon: new types bring their parents along."""
        import polars as pl

        bundled = Ontology.load()
        entries = self.distinct().values()
        labels = {entry.label for entry in entries}
        rows = [(entry.form, entry.relation, entry.label, "; ".join(entry.exclusions)) for entry in entries]
        ancestors = dict.fromkeys(name for label in sorted(labels) for name in self.ontology.lineage(label))
        parents = {name: parent for name in ancestors if name not in bundled and (parent := self.ontology[name].parent)}
        rows += [("", "", name, "") for name in parents if name not in labels]
        table = pl.DataFrame(rows, dict.fromkeys(("form", "relation", "label", "except"), pl.String), orient="row")
        return table.with_columns(parent=pl.col("label").replace_strict(parents, default=None)) if parents else table
