"""The log of decisions, beside the lexicon. It is only ever added to, and it is the truth."""

import os
from collections.abc import Iterable
from pathlib import Path

from voorval.errors import ContentError
from voorval.expand.rows import ACCEPT, ADD, Key, Suggestion, parse_decision
from voorval.files import StrPath
from voorval.files.editing import editing
from voorval.files.outputs import create_file
from voorval.files.sheets import open_sheets
from voorval.lexicon import Ontology
from voorval.lexicon.conditions import HEADINGS

LOG_SUFFIX = ".decisions.csv"
APPLIED = "applied"
"""In the place of a decision, on the rows that say what Apply did to one spelling."""
ADDED, REMOVED, CHANGED, KEPT, RESTORED = "added", "removed", "changed", "kept", "restored"
_NAMES = ("form", "label", "decision", "action", "seed", "curator", "time", "spellings", "relation", *HEADINGS)
_COLUMNS = {name: (name,) for name in (*_NAMES, "except", "kind", "suggested", "source")}
_REQUIRED = ("form", "label", "decision")


def log_path(beside: StrPath) -> Path:
    """The log that belongs to a lexicon; or to a sheet, as long as no lexicon is known."""
    return Path(beside).with_suffix(LOG_SUFFIX)


class DecisionLog:
    """The rows so far, and what follows from them. Whoever appends holds a lock from before reading."""

    def __init__(self, path: Path | None, ontology: Ontology, dry_run: bool = False) -> None:
        """With `dry_run`, what is appended stays in memory."""
        self.path = path
        self._dry_run = dry_run
        self.rows: list[Suggestion] = []
        self.by_card: dict[str, list[Suggestion]] = {}
        """Each card's decisions, in order."""
        self.pending: dict[Key, Suggestion] = {}
        """The entries that were decided on since Apply last saw them, each with a row that names it."""
        self.first_change: dict[Key, Suggestion] = {}
        self.last_change: dict[Key, Suggestion] = {}
        """Both of what Apply did to an entry and has not undone. Such a row holds the entry as it was before."""
        self._standing: dict[Key, dict[str, Suggestion]] = {}
        self._ontology = ontology
        if path and path.exists() and os.path.getsize(path):
            self._read(path)

    def latest(self, key: Key) -> Suggestion | None:
        """The decision on an entry that holds."""
        return next(reversed(self._standing.get(key, {}).values()), None)

    def on_card(self, card: str) -> Suggestion | None:
        """Its last row, which may be one that takes a decision back."""
        return self.by_card[card][-1] if card in self.by_card else None

    def last_word_on(self, row: Suggestion) -> Suggestion | None:
        """The newest decision on this card, or on any of its entries."""
        found = filter(None, [self.on_card(row.card), *map(self.latest, row.keys)])
        return max(found, key=lambda decided: decided.number, default=None)

    def standing(self) -> list[Suggestion]:
        """The decisions that were not taken back."""
        return [rows[-1] for rows in self.by_card.values() if rows[-1].decision]

    def append(self, rows: Iterable[Suggestion]) -> list[Suggestion]:
        """Write these to the disk, and return them with their numbers."""
        rows = list(rows)
        if rows and not self._dry_run:
            self._write(rows)
        return [self._take(row) for row in rows]

    def _write(self, rows: list[Suggestion]) -> None:
        assert self.path
        create_file(self.path, f"\ufeff{','.join(_COLUMNS)}\n".encode())
        with editing(self.path, _COLUMNS, _REQUIRED) as editor:
            for row in rows:
                key = editor.append({})
                cells = row.all_cells() | {"decision": row.decision or "undo"}
                # One by one, so that a log of 0.1.0 gains the columns that it lacks.
                for name in filter(cells.get, _COLUMNS):
                    editor.set(key, name, cells[name])

    def _read(self, path: Path) -> None:
        with open_sheets(path, _COLUMNS, _REQUIRED) as sheets:
            for number, cells in sheets[0].records():
                try:
                    if cells["decision"] == APPLIED:
                        self._take(Suggestion(cells["form"], cells["label"], APPLIED, cells.get("action", ""), cells))
                    else:
                        self._take(parse_decision(cells, self._ontology))
                except ContentError as error:
                    raise ContentError(f"row {number}: {error}") from error

    def _take(self, row: Suggestion) -> Suggestion:
        row = row._replace(number=len(self.rows) + 1)
        self.rows.append(row)
        if row.decision == APPLIED:
            self._note_applied(row)
            return row
        card = row.card
        if earlier := self.on_card(card):
            for key in earlier.keys:
                self._standing.get(key, {}).pop(card, None)
                self.pending[key] = earlier
        self.by_card.setdefault(card, []).append(row)
        for key in row.keys if row.decision else ():
            self._standing.setdefault(key, {})[card] = row
            self.pending[key] = row
        # 0.1.0 wrote no source, and put an acceptance on record only as it applied it.
        if row.decision == ACCEPT and not row.cells.get("source"):
            self._note_applied(row._replace(action=ADDED if row.action == ADD else REMOVED))
        return row

    def _note_applied(self, row: Suggestion) -> None:
        for key in row.keys:
            self.pending.pop(key, None)
            if row.action == RESTORED:
                self.first_change.pop(key, None)
                self.last_change.pop(key, None)
            elif row.action != KEPT:
                self.first_change.setdefault(key, row)
                self.last_change[key] = row
