"""Brings a lexicon to the state that the log of decisions asks for."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from voorval.errors import VoorvalError
from voorval.expand.curation import Board, Curation, require_sheet
from voorval.expand.lexicon_file import LexiconFile
from voorval.expand.log import ADDED, APPLIED, CHANGED, KEPT, REMOVED, RESTORED, DecisionLog
from voorval.expand.rows import ACCEPT, LIMITED, REJECT, REMOVE, Key, Suggestion
from voorval.files import StrPath
from voorval.files.editing import Editor, FormulaInTheWayError, editing
from voorval.files.frames import Table, table_name
from voorval.files.outputs import create_file, free_name
from voorval.files.results import save_table
from voorval.files.signing import stamp
from voorval.files.tables import empty_table
from voorval.lexicon import Conditions, Entry, Lexicon, Ontology
from voorval.lexicon.rows import COLUMNS, REQUIRED, parse_relation, split_forms
from voorval.options import OneOrMany, listed
from voorval.spelling import normalise


class Change(NamedTuple):
    """What Apply does to one entry. Where it is absent, it is None."""

    form: str
    before: Entry | None
    after: Entry | None
    because: Suggestion
    is_undoing: bool

    @property
    def kind(self) -> str:
        """`added`, `removed` or `changed`; or `kept`, where the lexicon is right as it is."""
        if self.before == self.after:
            return KEPT
        return ADDED if self.before is None else REMOVED if self.after is None else CHANGED


@dataclass(repr=False)
class Applied:
    """What `apply` did, or would do."""

    changes: pl.DataFrame
    """A row for each entry: its `change`, `form`, `label`, `conditions`, and the `curator` who decided."""
    rejected: int = 0
    undecided: int = 0
    """Both of the sheet's rows."""
    notes: list[str] = field(default_factory=list)
    """Such as the types that are new."""
    is_done: bool = False

    @property
    def added(self) -> int:
        """Entries."""
        return self.changes.filter(change=ADDED).height

    @property
    def removed(self) -> int:
        """Entries."""
        return self.changes.filter(change=REMOVED).height

    @property
    def changed(self) -> int:
        """Entries."""
        return self.changes.filter(change=CHANGED).height

    def __repr__(self) -> str:
        counts = f"{self.added:,} added, {self.removed:,} removed, {self.changed:,} changed"
        return f"<{'Applied' if self.is_done else 'Not applied yet'}: {counts}>"

    def _repr_html_(self) -> str:
        return self.changes._repr_html_()


def apply(
    suggestions: Table | None = None,
    lexicon: OneOrMany[StrPath] | Lexicon = None,
    *,
    ontology: Table | Ontology | None = None,
    curator: str | None = None,
    dry_run: bool = False,
    confirm: Callable[[Applied], bool] | None = None,
) -> Applied:
    """Carry the decisions into a lexicon's file: those on record, and those in a sheet or a frame of suggestions.

    A lexicon that does not exist yet is made. Of several, the first gets the new words. Entries that nobody has
    decided on since the last time stay as they are. `confirm` sees the changes first, and may decline them.
    """
    files = _files(suggestions, lexicon)
    known = Ontology.load(ontology)
    for file in filter(os.path.exists, files):
        known = LexiconFile(Editor(file, COLUMNS, REQUIRED), known).ontology
    curation = Curation(suggestions, files, known, curator)
    with curation.current(dry_run) as board:
        if board.problems:
            raise VoorvalError("\n".join([*board.problems[:20], f"{files[0]} is left as it is."]))
        planned = _carried_out(board, files, known, save=False)
    # Curators can go on while someone reads the changes.
    if dry_run or (confirm and not confirm(planned)):
        return planned
    with curation.current() as board:
        if not _carried_out(board, files, known, save=False).changes.equals(planned.changes):
            raise VoorvalError("someone has decided or edited meanwhile, so the changes are others. Apply again.")
        return _carried_out(board, files, known, save=True, curator=curator)


def as_it_will_be(lexicon: Lexicon, log: DecisionLog) -> Lexicon:
    """The lexicon once the decisions that wait have been applied."""
    changes = [change for change in _changes(log, lambda *key: lexicon.distinct.get(key)) if change.kind != KEPT]
    if not changes:
        return lexicon
    replaced = {(normalise(change.form), change.because.label) for change in changes}
    entries = [entry for entry in lexicon.entries if (normalise(entry.form), entry.label) not in replaced]
    entries += [change.after for change in changes if change.after]
    return Lexicon(entries, lexicon.ontology.including(entry.label for entry in entries))


def _files(suggestions: Table | None, lexicon: OneOrMany[StrPath] | Lexicon) -> list[Path]:
    given = lexicon.files if isinstance(lexicon, Lexicon) else listed(lexicon)
    if not given or not all(isinstance(file, str | os.PathLike) for file in given):
        raise VoorvalError("decisions are written into a lexicon's file. Give its path; `Lexicon.save` starts one.")
    files = [Path(file) for file in given]
    for file in files:
        if suggestions is not None and os.path.realpath(table_name(suggestions)) == os.path.realpath(file):
            raise VoorvalError(f"{file} is the sheet of suggestions. Name the lexicon with -l.")
        if not file.exists() and file.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
            raise VoorvalError(f"{file}: a lexicon is kept as a sheet. End the name in .csv, .tsv or .xlsx.")
    if isinstance(suggestions, str | os.PathLike):
        require_sheet(suggestions)
    return files


def _carried_out(
    board: Board, files: Sequence[Path], known: Ontology, save: bool, curator: str | None = None
) -> Applied:
    tables = [LexiconFile(Editor(file, COLUMNS, REQUIRED), known) for file in files if file.exists()]

    def find(form: str, label: str) -> Entry | None:
        return next(filter(None, (table.find(form, label) for table in tables)), None)

    changes = list(_changes(board.log, find))
    real = [change for change in changes if change.kind != KEPT]
    summary = _summary(board, changes, known)
    if save:
        _edit(files, real, known, summary)
        # Afterwards, so that a kill in between leaves a decision to be applied again, and none lost.
        board.log.append(_record(change, curator) for change in changes)
        summary.is_done = True
    return summary


def _changes(log: DecisionLog, find: Callable[[str, str], Entry | None]) -> Iterator[Change]:
    for key, naming in log.pending.items():
        decided = log.latest(key)
        row = decided or naming
        form = row.words[row.keys.index(key)]
        present = find(key[0], row.label)
        if decided and decided.decision == ACCEPT:
            wanted = None if decided.action == REMOVE else _wanted(form, decided, present, log.first_change.get(key))
            yield Change(form, present, wanted, decided, False)
        elif earlier := _to_undo(log, key, decided):
            yield Change(form, present, _as_it_was(form, earlier), row, True)


def _to_undo(log: DecisionLog, key: Key, decided: Suggestion | None) -> Suggestion | None:
    """A rejection takes back only what Apply did itself, and nothing that someone wrote by hand."""
    last = log.last_change.get(key)
    if decided and decided.action == REMOVE:
        return last if last and last.action == REMOVED else None
    if decided and last and last.action == REMOVED:
        return None
    return log.first_change.get(key)


def _as_it_was(form: str, change: Suggestion) -> Entry | None:
    if change.action == ADDED:
        return None
    relation = parse_relation(change.cells.get("relation", "")) or "isOfType"
    exclusions = tuple(split_forms(change.cells.get("except", "")))
    return Entry(form, change.label, relation, exclusions, conditions=change.conditions)


def _wanted(form: str, decided: Suggestion, present: Entry | None, first_change: Suggestion | None) -> Entry:
    """An entry that someone wrote keeps all that the decision does not speak of."""
    original = _as_it_was(form, first_change) if first_change else present
    relation = parse_relation(decided.cells.get("relation", "")) or "isOfType"
    if original is None:
        entry = present or Entry(form, decided.label)
        return entry._replace(relation=relation, conditions=decided.conditions)
    if decided.cells.get("kind") == LIMITED:
        return (present or original)._replace(conditions=decided.conditions)
    cells = original.conditions.cells() | {name: cell for name, cell in decided.conditions.cells().items() if cell}
    return (present or original)._replace(conditions=Conditions.parse(cells))


def _edit(files: Sequence[Path], changes: list[Change], known: Ontology, summary: Applied) -> None:
    if not files[0].exists() and changes:
        create_file(files[0], empty_table(("tokens", "relationtype", "label"), files[0].suffix.lower()))
    try:
        with ExitStack() as stack:
            editors = [stack.enter_context(editing(file, COLUMNS, REQUIRED)) for file in files if file.exists()]
            tables = [LexiconFile(editor, known) for editor in editors]
            for form, before, after, because, _ in changes:
                holding = [table for table in tables if before and table.find(form, because.label)]
                for table in holding:
                    table.remove(form, because.label)
                if after:
                    (holding or tables)[0].add(after, _companion(after, because, (holding or tables)[0]))
    except FormulaInTheWayError as error:
        path = free_name(files[0], "changes", ".csv")
        save_table([summary.changes], path, bom=True)
        raise VoorvalError(f"{error} The changes to make by hand are in {path}.") from error


def _companion(entry: Entry, because: Suggestion, table: LexiconFile) -> str:
    """The form whose row it joins: another of its spellings, or else its seed unless it is a word of its own."""
    spelling = next((form for form in because.words if table.find(form, entry.label)), None)
    return spelling or ("" if because.cells.get("kind") == "synonym" else because.cells.get("seed", ""))


def _record(change: Change, curator: str | None) -> Suggestion:
    cells = stamp(curator) | {"source": "apply"}
    if before := change.before:
        cells |= before.conditions.cells() | {"relation": before.relation, "except": "; ".join(before.exclusions)}
    action = RESTORED if change.is_undoing else change.kind
    return Suggestion(change.form, change.because.label, APPLIED, action, cells)


def _summary(board: Board, changes: list[Change], known: Ontology) -> Applied:
    rows = []
    notes = []
    for change in changes:
        entry = change.after or change.before
        if entry and change.kind != KEPT:
            conditions = ", ".join(entry.conditions.phrases()) if change.after else ""
            if change.kind == CHANGED and change.before and any(change.before.conditions) and not conditions:
                conditions = "none any more"
            rows.append((change.kind, entry.form, entry.label, conditions, change.because.curator))
        elif not entry and not change.is_undoing:
            notes.append(f"'{change.form}' is not in the lexicon as {change.because.label}, so it cannot be removed.")
    new_types = dict.fromkeys(label for kind, _, label, _, _ in rows if kind == ADDED and label not in known)
    notes += [f"{label} is a new event type." for label in new_types]
    table = pl.DataFrame(
        rows, dict.fromkeys(("change", "form", "label", "conditions", "curator"), pl.String), orient="row"
    )
    in_sheet = {row.card for row in board.in_sheet}
    decisions = [row.decision for row in board.cards if row.card in in_sheet]
    return Applied(table, decisions.count(REJECT), decisions.count(""), notes)
