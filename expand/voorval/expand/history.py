"""The record of who decided what, kept beside the lexicon."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from voorval.errors import warn
from voorval.expand.sheet import (
    ACCEPT,
    COLUMNS,
    HISTORY_SUFFIX,
    REJECT,
    REQUIRED,
    Suggestion,
    as_frame,
    as_suggested,
    check_sheet_name,
    read_suggestions,
    stamp,
    write_suggestions,
)
from voorval.files import StrPath
from voorval.files.atomic import locked
from voorval.files.editing import editing
from voorval.files.outputs import create_file, keep_a_copy
from voorval.files.sheets import open_sheets
from voorval.files.workbooks import was_saved_again
from voorval.lexicon import Lexicon
from voorval.spelling import normalise

_HEADER = "\ufeffform,label,decision,action,seed,curator,time\n"


def history_path(beside: StrPath) -> Path:
    """The record of decisions that belongs to a lexicon or a sheet."""
    return Path(beside).with_suffix(HISTORY_SUFFIX)


def record(path: Path, decided: Iterable[Suggestion], curator: str | None) -> None:
    """A decision that is already the latest on its form is not recorded again."""
    if not (decided := list(decided)):
        return
    create_file(path, _HEADER.encode())
    with editing(path, COLUMNS, REQUIRED) as editor:
        rows = (
            Suggestion(c["form"], c["label"], c["decision"], c.get("action", "add")) for c in editor.records().values()
        )
        latest = {row.key: row[:3] for row in rows}
        for suggestion in decided:
            if latest.get(suggestion.key) != suggestion[:3]:
                cells = {name: cell for name, cell in suggestion.cells.items() if cell}
                editor.append(stamp(curator) | cells | dict(zip(suggestion._fields, suggestion[:4], strict=False)))


class Past:
    """What was decided before a new sheet is made, in the lexicons' records and in the sheet that it replaces."""

    def __init__(self, lexicon: Lexicon, sheet: StrPath | None) -> None:
        self._sheet = sheet
        self._records = [history_path(file) for file in [*dict.fromkeys(lexicon.files), *([sheet] if sheet else [])]]
        self._lexicon = lexicon
        in_sheet = self._read_sheet()
        recorded = [s for path in self._records if path.exists() for s in read_suggestions(path, lexicon.ontology)]
        latest = {s.key: s for s in (*recorded, *in_sheet) if s.decision}
        self.refused_removals = {key[1:] for key, s in latest.items() if (s.action, s.decision) == ("remove", REJECT)}
        self.rejected = [key[1] for key, s in latest.items() if (s.action == "add") == (s.decision == REJECT)]
        """Forms that were turned down, or taken out of the lexicon."""
        self.pending = self._pending(in_sheet)
        """Accepted, but not yet applied."""
        self.carried = self._carried(in_sheet)
        """The rows that hold a curator's work that is nowhere else. They stay in the sheet."""

    def renew_sheet(self, rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
        """Put new rows in the sheet, if there is one. What curators did in it stays, or goes on record."""
        rows = [{**row, "suggested": as_suggested(row)} for row in rows]
        if not self._sheet:
            return as_frame(rows)
        # Read again, because curators may have gone on while the corpus was read.
        with locked(self._sheet):
            in_sheet = self._read_sheet()
            self._record([suggestion for suggestion in in_sheet if suggestion.decision == REJECT])
            carried = self._carried(in_sheet)
            seen = {normalise(s.form) for s in in_sheet if s.decision == REJECT or s in carried}
            headings = dict.fromkeys(heading for suggestion in in_sheet for heading in suggestion.notes)
            new = [row for row in rows if normalise(row["form"]) not in seen]
            frame = as_frame([*({**s.cells, **s.notes} for s in carried), *new], headings)
            if in_sheet and _has_more_than_rows(self._sheet):
                warn(f"The earlier sheet, with its layout, is kept as {keep_a_copy(self._sheet)}.")
            write_suggestions(frame, self._sheet)
        return frame

    def _read_sheet(self) -> list[Suggestion]:
        if not self._sheet:
            return []
        check_sheet_name(self._sheet)
        is_there = os.path.exists(self._sheet) and os.path.getsize(self._sheet)
        return read_suggestions(self._sheet, self._lexicon.ontology) if is_there else []

    def _record(self, rejected: list[Suggestion]) -> None:
        writable = (path for path in self._records if os.access(path.parent, os.W_OK))
        record(next(writable, self._records[-1]), rejected, None)

    def _pending(self, in_sheet: list[Suggestion]) -> list[Suggestion]:
        listed = self._lexicon.distinct
        accepted = [suggestion for suggestion in in_sheet if suggestion.decision == ACCEPT]
        return [s for s in accepted if ((normalise(s.form), s.label) in listed) == (s.action == "remove")]

    def _carried(self, in_sheet: list[Suggestion]) -> list[Suggestion]:
        pending = self._pending(in_sheet)
        listed = self._lexicon.distinct

        def is_corrected(row: Suggestion) -> bool:
            if suggested := row.cells.get("suggested"):
                return suggested != as_suggested({**row.cells, "label": row.label})
            # A row that was added by hand, or one of 0.1.0, whose label was its seed's.
            return (normalise(row.cells.get("seed", "")), row.label) not in listed

        def is_in_use(row: Suggestion) -> bool:
            return not row.decision and bool(row.cells["decision"] or is_corrected(row))

        return [row for row in in_sheet if row in pending or any(row.notes.values()) or is_in_use(row)]


def _has_more_than_rows(path: StrPath) -> bool:
    """Such as a title, or a workbook's colours, comments and other sheets."""
    with open_sheets(path, COLUMNS, REQUIRED) as sheets:
        first = sheets[0]
    return first.header_row > 1 or bool(first.worksheet and was_saved_again(Path(path).read_bytes()))
