"""A lexicon: forms with their event types."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, TypeAlias

from voorval.errors import VoorvalError, counted, warn
from voorval.files import StrPath
from voorval.files.frames import Table, is_frame, table_name
from voorval.files.receipts import digest
from voorval.lexicon.conditions import ALWAYS, HEADINGS, Conditions
from voorval.lexicon.ontology import BUNDLED, Ontology
from voorval.lexicon.rows import Entry, NewTypes, Row, parse_relation, read_rows, split_forms
from voorval.lexicon.slips import likely_slips
from voorval.options import OneOrMany, listed, texts_of
from voorval.spelling import normalise

if TYPE_CHECKING:
    import polars as pl

BUNDLED_LEXICON = BUNDLED / "dutch.csv"
_MOST_ERRORS = 20
LexiconSource: TypeAlias = "OneOrMany[Table | Lexicon | Entry | Mapping[str, str]]"


class Lexicon:
    """Words and phrases with their event types.

        Lexicon()                                  the bundled one
        Lexicon("lexicon.csv")                     a CSV, TSV or .xlsx file, or a frame
        Lexicon(["ships.csv", "trade.xlsx"])       several together
        Lexicon({"vertrocken": "Leaving"})         a few forms, to try them

    It has a length, gives its entries in a loop, and tells whether a form is `in` it.
    """

    def __init__(self, source: LexiconSource = None, ontology: Table | Ontology | None = None) -> None:
        known = Ontology.load(ontology)
        self.entries: list[Entry] = []
        """As they were written, repeats and all."""
        self.files: list[str] = []
        """The user's files that it was read from."""
        tables = []
        for part in listed(BUNDLED_LEXICON if source is None else source):
            if isinstance(part, Entry):
                self.entries.append(part)
            elif isinstance(part, Lexicon):
                self.entries += part.entries
                self.files += part.files
                known = Ontology([*known, *part.ontology] if ontology is not None else [*part.ontology, *known])
            elif hasattr(part, "task"):
                raise VoorvalError("this is a model, not a lexicon. Give it as model=.")
            else:
                tables.append(part)
        if tables:
            known = self._read(tables, known)
        self.ontology: Ontology = known.including(entry.label for entry in self.entries)
        """Holds every label of the entries."""

    @classmethod
    def load(cls, *sources: LexiconSource, ontology: Table | Ontology | None = None) -> "Lexicon":
        """As the constructor, for an option: nothing stands for the bundled lexicon, and a Lexicon for itself."""
        parts = [part for source in sources for part in listed(source)]
        if len(parts) == 1 and isinstance(parts[0], Lexicon) and ontology is None:
            return parts[0]
        return cls(parts or None, ontology)

    def _read(self, tables: list[Table | Mapping[str, str]], known: Ontology) -> Ontology:
        """Take in the tables' entries, and return the ontology with their new types."""
        new_types = NewTypes(known)
        type_name = cache(new_types.note)
        entries = []
        errors = []
        for table in tables:
            for row in _rows_of(table, known):
                for error in row.errors():
                    errors.append(f"{row.place}: {error}")
                label = type_name(row.label, row.upper_classes)
                relation = parse_relation(row.relation) or ""
                conditions = ALWAYS if isinstance(row.conditions, str) else row.conditions
                rest = (label, relation, row.exclusions, row.file, row.number, row.sheet, conditions)
                entries += [Entry(form, *rest) for form in row.forms]
            if not (is_frame(table) or isinstance(table, Mapping) or table is BUNDLED_LEXICON):
                self.files.append(table_name(table))
        if len(errors) > _MOST_ERRORS:
            errors[_MOST_ERRORS:] = [f"... and {len(errors) - _MOST_ERRORS} more: see `voorval lexicon check`."]
        if errors:
            raise VoorvalError("\n".join(errors))
        if not entries:
            raise VoorvalError(f"{', '.join(self.files) or 'the lexicon'}: no entries. Add rows under the header.")
        for slip in likely_slips(entries, known):
            warn(slip)
        self.entries += entries
        return new_types.ontology()

    def __len__(self) -> int:
        return len(self.distinct)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.distinct.values())

    def __contains__(self, form: str) -> bool:
        return normalise(form) in self._forms

    def __repr__(self) -> str:
        types = counted(len({entry.label for entry in self.entries}), "type")
        return f"<Lexicon: {len(self):,} {'entry' if len(self) == 1 else 'entries'} of {types}>"

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    @cached_property
    def checksum(self) -> str:
        """Changes when what the lexicon finds does. A run keeps it."""
        return digest([e[:4] if e.conditions == ALWAYS else (*e[:4], *e.conditions) for e in self.entries])

    @cached_property
    def _forms(self) -> set[str]:
        return {form for form, _ in self.distinct}

    @cached_property
    def distinct(self) -> dict[tuple[str, str], Entry]:
        """The first entry for each normalised form and label, with the exclusions of its repeats too."""
        first: dict[tuple[str, str], Entry] = {}
        for entry in self.entries:
            key = (normalise(entry.form), entry.label)
            earlier = first.setdefault(key, entry)
            if earlier.exclusions != entry.exclusions:
                first[key] = earlier._replace(exclusions=tuple(dict.fromkeys(earlier.exclusions + entry.exclusions)))
        return first

    def select(self, types: OneOrMany[str]) -> "Lexicon":
        """The entries of these types and their subtypes."""
        labels = self.ontology.select(texts_of(types))
        chosen = Lexicon([entry for entry in self.entries if entry.label in labels], self.ontology)
        chosen.files = self.files
        return chosen

    def save(self, path: StrPath) -> None:
        """Write it as a .csv, .tsv or .xlsx file. A lexicon that someone has edited is not replaced."""
        from voorval.files.results import save_table

        table = self.table()
        save_table([table], path, for_people=table.columns)

    def table(self) -> "pl.DataFrame":
        """A row for each entry, which loads again as this lexicon: new types bring their parents along."""
        import polars as pl

        rows = [
            {
                "form": entry.form,
                "relation": entry.relation,
                "label": entry.label,
                "except": "; ".join(entry.exclusions),
            }
            | entry.conditions.cells()
            for entry in self.alternatives()
        ]
        columns = [
            "form",
            "relation",
            "label",
            "except",
            *(name for name in HEADINGS if any(row[name] for row in rows)),
        ]
        bundled = Ontology.load()
        labels = {entry.label for entry in self.entries}
        ancestors = dict.fromkeys(name for label in sorted(labels) for name in self.ontology.lineage(label))
        parents = {name: parent for name in ancestors if name not in bundled and (parent := self.ontology[name].parent)}
        rows += [dict.fromkeys(columns, "") | {"label": name} for name in parents if name not in labels]
        table = pl.DataFrame({name: [row[name] for row in rows] for name in columns}, dict.fromkeys(columns, pl.String))
        return table.with_columns(parent=pl.col("label").replace_strict(parents, default=None)) if parents else table

    def alternatives(self) -> list[Entry]:
        """The distinct entries, each once for each set of conditions under which it counts."""
        spellings: dict[tuple[str, str], dict[tuple[str, Conditions], Entry]] = {}
        for entry in self.entries:
            written = entry.form if entry.conditions.match_case else ""
            spellings.setdefault((normalise(entry.form), entry.label), {}).setdefault(
                (written, entry.conditions), entry
            )
        found = []
        for key, own in spellings.items():
            first = self.distinct[key]
            counting = [own["", ALWAYS]] if ("", ALWAYS) in own else own.values()
            found += [first._replace(form=entry.form, conditions=entry.conditions) for entry in counting]
        return found


def _rows_of(table: Table | Mapping[str, str], known: Ontology) -> Iterator[Row]:
    if not isinstance(table, Mapping):
        yield from read_rows(table)
        return
    for number, (forms, label) in enumerate(table.items(), 1):
        if not isinstance(label, str) or (forms in known and forms[:1].isupper() and label not in known):
            raise VoorvalError(f"'{forms}' has no event type. Write {{form: type}}, as in {{'vertrocken': 'Leaving'}}.")
        yield Row("the dictionary", number, split_forms(forms), label, "", ("", ""), ())
