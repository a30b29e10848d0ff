"""A suggestion, as a row of a sheet or of the log of decisions."""

import re
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from voorval.errors import ContentError, did_you_mean
from voorval.files.answers import yes_or_no
from voorval.files.sheets import loose
from voorval.lexicon import Conditions, Ontology
from voorval.lexicon.conditions import HEADINGS
from voorval.lexicon.ontology import type_key
from voorval.lexicon.rows import Row, parse_relation, split_forms
from voorval.spelling import BREAK_MARKS, normalise
from voorval.spelling.fold import rejoined

ACCEPT = "accept"
REJECT = "reject"
ADD = "add"
REMOVE = "remove"
FROM_READING = " (while reading)"
LIMITED = "entry"
"""The kind of a decision that gives an entry of the lexicon other conditions."""
SIGNALS = ("kind", "seed", "score", "count", "vector", "spelling", "precision")
"""The columns that say why it was suggested."""
_WORDS = {"accept": ACCEPT, "accepted": ACCEPT, "a": ACCEPT, "reject": REJECT, "rejected": REJECT, "r": REJECT}
_WORDS |= dict.fromkeys(("", "?", "skip", "maybe", "undo"), "")
_SUGGESTED = re.compile(rf"(?s)(.*): (.*?)({re.escape(FROM_READING)})?(?: #[0-9a-f]{{4}})?")
_EDGES = ' ,.;:!?()[]"„“”'
_CHECKED = ("kind", "warning", "example_1", "example_2", "relation", *HEADINGS)

Key = tuple[str, str]
"""A normalised spelling, and a type."""


class Suggestion(NamedTuple):
    """A word with its spellings, a type, and what was decided about adding or removing it."""

    form: str
    label: str
    decision: str = ""
    action: str = ADD
    """Or "remove", for an entry that the lexicon has."""
    cells: Mapping[str, str] = {}
    """The other columns, such as `spellings`, `near` and `curator`."""
    notes: Mapping[str, str] = {}
    """What stands in the columns that curators added, by their headings."""
    problem: str = ""
    """What keeps a sheet's row from counting, with its place."""
    number: int = 0
    """Its place in the log, from 1."""

    @property
    def words(self) -> list[str]:
        """The form and its other spellings."""
        forms = [*split_forms(self.form), *split_forms(self.cells.get("spellings", ""))]
        return list({normalise(form): form for form in reversed(forms)}.values())[::-1]

    @property
    def keys(self) -> list[Key]:
        """The entries that it is about."""
        return [(normalise(form), type_key(self.label)) for form in self.words]

    @property
    def curator(self) -> str:
        """Who decided, if that is known."""
        return self.cells.get("curator") or ""

    @property
    def conditions(self) -> Conditions:
        """Those that the curator gave it."""
        return Conditions.parse(self.cells)

    @property
    def proposal(self) -> tuple[list[str], str, str]:
        """The spellings and the label as they were before anyone corrected them, and where they came from."""
        if found := _SUGGESTED.fullmatch(self.cells.get("suggested", "")):
            return split_forms(found[1]) or self.words, found[2], found[3] or ""
        return self.words, self.label, ""

    @property
    def card(self) -> str:
        """What its decisions share, also if they relabel it. A later one takes the place of an earlier one."""
        words, label, origin = self.proposal
        return f"{self.action} {normalise(''.join(words[:1]))}: {type_key(label)}{origin}"

    @property
    def verdict(self) -> tuple[object, ...]:
        """All that was decided, however it was spelt."""
        relation = parse_relation(self.cells.get("relation", ""))
        return self.decision, self.action, sorted(self.keys), relation, self.conditions

    def with_cells(self, **cells: str) -> "Suggestion":
        """With these other columns changed."""
        return self._replace(cells={**self.cells, **cells})

    def keeping(self, words: Sequence[str]) -> "Suggestion":
        """With the other spellings struck out. It stays the same card, whichever is left."""
        spellings, label, origin = self.proposal
        suggested = self.cells.get("suggested") or f"{'; '.join(spellings)}: {label}{origin}"
        return self._replace(form="".join(words[:1])).with_cells(spellings="; ".join(words[1:]), suggested=suggested)

    def all_cells(self) -> dict[str, str]:
        """By heading."""
        return {**self.cells, "form": self.form, "label": self.label, "decision": self.decision, "action": self.action}


def as_suggested(row: Mapping[str, Any]) -> str:
    """For the `suggested` column, which shows later whether a curator has corrected the row or written in it."""
    words = "; ".join(filter(None, [row["form"], row.get("spellings")]))
    texts = [str(row.get(name) or "").strip() for name in _CHECKED]
    return f"{words}: {row['label']} #{zlib.crc32(repr(texts).encode()) >> 16:04x}"


def parse_decision(cells: Mapping[str, str], ontology: Ontology) -> Suggestion:
    """A row as people fill it in. A type in the place of the decision accepts the word as that."""
    written = cells["decision"]
    label = cells["label"]
    decision = _WORDS.get(loose(written) or written)
    if decision is None and (answer := yes_or_no(written)) is not None:
        decision = ACCEPT if answer else REJECT
    if decision is None and written in ontology:
        cells = {"suggested": f"{cells['form']}: {label}"} | {name: cell for name, cell in cells.items() if cell}
        decision = ACCEPT
        label = written
    if decision is None:
        hint = did_you_mean(written, [ACCEPT, REJECT, *(event_type.name for event_type in ontology)])
        raise ContentError(f"unknown decision '{written}'.{hint} Write accept, reject or an event type.")
    action = REMOVE if loose(cells.get("action", "")) == REMOVE else ADD
    return Suggestion(cells.get("form", ""), ontology[label].name if label else "", decision, action, cells)


def tidied(row: Suggestion) -> Suggestion:
    """A decision that can be applied. A new word loses the punctuation and break marks that it was copied with."""
    if row.action == ADD:
        spellings = "; ".join(filter(None, map(_tidy, split_forms(row.cells.get("spellings", "")))))
        row = row._replace(form="; ".join(map(_tidy, split_forms(row.form)))).with_cells(spellings=spellings)
    Conditions.parse(row.cells)
    if row.decision == ACCEPT:
        if not (row.label and row.words):
            raise ContentError("accepted without a form or a label. Fill both in.")
        for error in Row("", 0, row.words, row.label, row.cells.get("relation", ""), ("", ""), ()).errors():
            raise ContentError(error)
    return row


def _tidy(form: str) -> str:
    if form.isalnum():
        return form
    if any(mark in form for mark in BREAK_MARKS):
        form = rejoined(form)
    return form.strip(_EDGES) or form
