"""Carries decisions into a lexicon, in its own layout."""

import os
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import polars as pl

from voorval.errors import VoorvalError
from voorval.expand.history import history_path, record
from voorval.expand.sheet import REJECT, Suggestion, read_suggestions
from voorval.files import StrPath
from voorval.files.editing import Editor, FormulaInTheWayError, RowKey, editing
from voorval.files.frames import Table, table_name
from voorval.files.outputs import create_file, free_name
from voorval.files.results import save_table
from voorval.files.sheets import loose
from voorval.files.tables import empty_table
from voorval.lexicon import Ontology
from voorval.lexicon.ontology import type_key
from voorval.lexicon.rows import COLUMNS, REQUIRED, NewTypes, Row, parse_relation, split_forms
from voorval.spelling import normalise


@dataclass
class Applied:
    """How many suggestions were carried out, turned down and left open."""

    added: int = 0
    removed: int = 0
    rejected: int = 0
    undecided: int = 0


def apply(
    suggestions: Table, lexicon: StrPath, *, ontology: Table | Ontology | None = None, curator: str | None = None
) -> Applied:
    """Carry the decisions in a sheet or a frame into a lexicon's file, and record them beside it.

    A lexicon that does not exist yet is made. Applying a sheet twice changes nothing.
    """
    if not isinstance(lexicon, str | os.PathLike):
        raise VoorvalError("decisions are written into the lexicon's file. Give its path.")
    if os.path.realpath(table_name(suggestions)) == os.path.realpath(lexicon):
        raise VoorvalError(f"{lexicon} is the sheet of suggestions. Name the lexicon with -l.")
    known = Ontology.load(ontology)
    if not os.path.exists(lexicon):
        read_suggestions(suggestions, known)
        create_file(lexicon, empty_table(("tokens", "relationtype", "label"), _lexicon_suffix(lexicon)))
    done = Applied()
    changes = []
    try:
        with editing(lexicon, COLUMNS, REQUIRED) as editor:
            table = _Table(editor, known)
            rows = read_suggestions(suggestions, table.ontology)
            for suggestion in rows:
                if suggestion.decision == REJECT:
                    done.rejected += 1
                elif not suggestion.decision:
                    done.undecided += 1
                elif suggestion.action == "remove" and table.remove(suggestion):
                    done.removed += 1
                    changes.append(suggestion)
                elif suggestion.action == "add" and table.add(suggestion, table_name(suggestions)):
                    done.added += 1
                    changes.append(suggestion)
            # First, so that the lexicon never holds a change that the record lacks.
            record(history_path(lexicon), (suggestion for suggestion in rows if suggestion.decision), curator)
    except FormulaInTheWayError as error:
        raise VoorvalError(f"{error} The changes to make by hand are in {_write_beside(lexicon, changes)}.") from error
    return done


def _lexicon_suffix(path: StrPath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx"):
        raise VoorvalError(f"{path}: a lexicon is kept as a sheet. End the name in .csv, .tsv or .xlsx.")
    return suffix


def _write_beside(lexicon: StrPath, changes: list[Suggestion]) -> Path:
    path = free_name(lexicon, "changes", ".csv")
    rows = [(change.action, change.form, change.label) for change in changes]
    save_table([pl.DataFrame(rows, ["action", "form", "label"], orient="row")], path, bom=True)
    return path


class _Table:
    """A lexicon's rows, open for editing."""

    def __init__(self, editor: Editor, ontology: Ontology) -> None:
        self._editor = editor
        self._rows = editor.records()
        new_types = NewTypes(ontology)
        for row in self._rows.values():
            new_types.note(row["label"], (row.get("parent", ""), row.get("grandparent", "")))
        self.ontology = new_types.ontology()
        self._bundled = Ontology.load()
        has_lists = any(";" in row["forms"] for row in self._rows.values())
        self._lists = has_lists or loose(editor.heading("forms")) == "tokens"
        self._forms: dict[str, dict[RowKey, set[str]]] = {}
        for key, row in self._rows.items():
            of_label = self._forms.setdefault(self.ontology[row["label"]].name, {})
            of_label[key] = set(map(normalise, split_forms(row["forms"])))

    def add(self, suggestion: Suggestion, sheet: str) -> bool:
        form = suggestion.form
        relation = suggestion.cells.get("relation", "")
        for error in Row("", 0, split_forms(form) or [form], suggestion.label, relation, ("", ""), ()).errors():
            raise VoorvalError(f"{sheet}: {error}")
        of_label = self._forms.setdefault(suggestion.label, {})
        if any(normalise(form) in forms for forms in of_label.values()):
            return False
        relation = parse_relation(relation) or "isOfType"
        fitting = [key for key in of_label if self._can_take(key, relation)]
        with_seed = [key for key in fitting if normalise(suggestion.cells.get("seed", "")) in of_label[key]]
        if self._lists and fitting:
            key = (with_seed or fitting)[-1]
            self._set_forms(key, f"{self._rows[key]['forms'].rstrip('; ')}; {form}".lstrip("; "))
        else:
            key = self._append(form, suggestion.label, relation, max(of_label, default=RowKey(0, 0)).sheet)
        of_label.setdefault(key, set()).add(normalise(form))
        return True

    def remove(self, suggestion: Suggestion) -> bool:
        form = normalise(suggestion.form)
        of_label = self._forms.get(suggestion.label, {})
        holding = [key for key, forms in of_label.items() if form in forms]
        for key in holding:
            of_label[key].discard(form)
            items = self._rows[key]["forms"].replace("\n", ";").split(";")
            self._set_forms(key, ";".join(item for item in items if normalise(item) != form).strip())
            if not of_label[key] and not self._says_more(key):
                self._editor.remove(key)
                del of_label[key], self._rows[key]
        return bool(holding)

    def _can_take(self, key: RowKey, relation: str) -> bool:
        has_relation = parse_relation(self._rows[key].get("relation", "")) == relation
        return has_relation and not self._editor.is_formula(key, "forms")

    def _append(self, form: str, label: str, relation: str, sheet: int) -> RowKey:
        parent, grandparent, *_ = [*self.ontology.lineage(label)[-2::-1], "", ""]
        row = {"forms": form, "label": label, "relation": relation, "parent": parent, "grandparent": grandparent}
        key = self._editor.append(row, sheet)
        if relation != "isOfType":
            self._editor.set(key, "relation", relation)
        self._rows[key] = row
        return key

    def _says_more(self, key: RowKey) -> bool:
        """Whether a row without forms still holds someone's notes, or alone gives a new type its parent."""
        others = {link for other, row in self._rows.items() if other != key for link in self._parent_links(row)}
        return self._editor.has_notes(key) or not others.issuperset(self._parent_links(self._rows[key]))

    def _parent_links(self, row: dict[str, str]) -> list[tuple[str, str]]:
        names = [row["label"], row.get("parent", ""), row.get("grandparent", "")]
        links = [(name, parent) for name, parent in pairwise(names) if name and parent]
        return [(type_key(name), type_key(parent)) for name, parent in links if name not in self._bundled]

    def _set_forms(self, key: RowKey, cell: str) -> None:
        self._rows[key]["forms"] = cell
        self._editor.set(key, "forms", cell)
