"""A lexicon's rows, open for editing in their own layout."""

from itertools import pairwise

from voorval.files.editing import Editor, RowKey
from voorval.files.sheets import loose
from voorval.lexicon import Entry, Ontology
from voorval.lexicon.conditions import ALWAYS
from voorval.lexicon.ontology import type_key
from voorval.lexicon.rows import NewTypes, parse_relation, row_conditions, split_forms
from voorval.spelling import normalise, stands_in


class LexiconFile:
    """Finds, adds and removes single entries."""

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
            self._of(row["label"])[key] = set(map(normalise, split_forms(row["forms"])))

    def find(self, form: str, label: str) -> Entry | None:
        """The first entry of this form and label."""
        form = normalise(form)
        for key, forms in self._of(label).items():
            if form in forms:
                written = next(own for own in split_forms(self._rows[key]["forms"]) if normalise(own) == form)
                return self._entry(key, written)
        return None

    def add(self, entry: Entry, beside: str = "") -> None:
        """Where the file has lists of forms, into the row of `beside` if that says the same of its forms."""
        of_label = self._of(entry.label)
        fitting = [key for key, forms in of_label.items() if normalise(beside) in forms and self._can_take(key, entry)]
        if self._lists and fitting:
            key = fitting[-1]
            self._set_forms(key, f"{self._rows[key]['forms'].rstrip('; ')}; {entry.form}".lstrip("; "))
        else:
            key = self._append(entry, max(of_label, default=RowKey(0, 0)).sheet)
        of_label.setdefault(key, set()).add(normalise(entry.form))

    def remove(self, form: str, label: str) -> None:
        """From every row that has it."""
        form = normalise(form)
        of_label = self._of(label)
        for key in [key for key, forms in of_label.items() if form in forms]:
            of_label[key].discard(form)
            items = self._rows[key]["forms"].replace("\n", ";").split(";")
            self._set_forms(key, ";".join(item for item in items if split_forms(normalise(item)) != [form]).strip())
            if not of_label[key] and not self._says_more(key):
                self._editor.remove(key)
                del of_label[key], self._rows[key]

    def _of(self, label: str) -> dict[RowKey, set[str]]:
        return self._forms.setdefault(type_key(self.ontology[label].name), {})

    def _entry(self, key: RowKey, form: str) -> Entry:
        """As the row would have it."""
        row = self._rows[key]
        conditions = row_conditions(row)
        exclusions = tuple(phrase for phrase in split_forms(row.get("exclusions", "")) if stands_in(form, phrase))
        relation = parse_relation(row.get("relation", "")) or "isOfType"
        label = self.ontology[row["label"]].name
        return Entry(
            form, label, relation, exclusions, conditions=ALWAYS if isinstance(conditions, str) else conditions
        )

    def _can_take(self, key: RowKey, entry: Entry) -> bool:
        return self._entry(key, entry.form)[2:] == entry[2:] and not self._editor.is_formula(key, "forms")

    def _append(self, entry: Entry, sheet: int) -> RowKey:
        parent, grandparent, *_ = [*self.ontology.lineage(entry.label)[-2::-1], "", ""]
        row = {"forms": entry.form, "label": entry.label, "relation": entry.relation}
        row |= {"parent": parent, "grandparent": grandparent}
        key = self._editor.append(row, sheet)
        # These get a column if the file lacks one.
        needed = entry.conditions.cells() | {"exclusions": "; ".join(entry.exclusions)}
        needed["relation"] = "" if entry.relation == "isOfType" else entry.relation
        for name in filter(needed.get, needed):
            row[name] = needed[name]
            self._editor.set(key, name, needed[name])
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
