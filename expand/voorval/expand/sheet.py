"""The sheet of suggestions, in which decisions are made: by hand, in the terminal or on the web."""

import getpass
import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from voorval.errors import VoorvalError, did_you_mean
from voorval.files import StrPath
from voorval.files.editing import editing
from voorval.files.frames import Table, table_name
from voorval.files.outputs import create_file, output_file
from voorval.files.sheets import Sheet, loose, open_sheets, row_place, unescape
from voorval.files.tables import empty_table, write_table
from voorval.lexicon import Ontology
from voorval.spelling import normalise

SCHEMA = pl.Schema(
    {
        "rank": pl.Int64,
        "form": pl.String,
        "label": pl.String,
        "decision": pl.String,
        "action": pl.String,
        "kind": pl.String,
        "seed": pl.String,
        "score": pl.Float64,
        "count": pl.Int64,
        "adds": pl.Int64,
        "vector": pl.Float64,
        "spelling": pl.Float64,
        "precision": pl.Float64,
        "warning": pl.String,
        "example_1": pl.String,
        "example_2": pl.String,
        "relation": pl.String,
        "curator": pl.String,
        "time": pl.String,
        "suggested": pl.String,
    }
)
COLUMNS = {name: (name,) for name in SCHEMA}
REQUIRED = ("form", "label", "decision")
HISTORY_SUFFIX = ".decisions.csv"
ACCEPT = "accept"
REJECT = "reject"
_WORDS = dict.fromkeys(("accept", "accepted", "a", "y", "yes", "ok", "true", "1", "+"), ACCEPT)
_WORDS |= dict.fromkeys(("reject", "rejected", "r", "n", "no", "false", "0", "-"), REJECT)
_WORDS |= dict.fromkeys(("", "?", "skip", "maybe"), "")


class Suggestion(NamedTuple):
    """One row of a sheet."""

    form: str
    label: str
    decision: str = ""
    action: str = "add"
    """Or "remove", for an entry that the lexicon has."""
    cells: Mapping[str, str] = {}
    notes: Mapping[str, str] = {}
    """What stands in the columns that curators added, by their headings."""

    @property
    def key(self) -> tuple[str, str, str]:
        """A removal concerns one label of a form; an addition may be relabelled."""
        return self.action, normalise(self.form), self.label if self.action == "remove" else ""


def stamp(curator: str | None) -> dict[str, str]:
    """The cells that say who decided, and when."""
    return {"curator": curator or getpass.getuser(), "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}


def _parsed(cells: Mapping[str, str], ontology: Ontology, place: str) -> Suggestion:
    written = cells["decision"]
    label = cells["label"]
    decision = _WORDS.get(loose(written) or written)
    if decision is None and written in ontology:
        decision = ACCEPT
        label = written
    if decision is None:
        hint = did_you_mean(written, [ACCEPT, REJECT, *(event_type.name for event_type in ontology)])
        raise VoorvalError(f"{place}: unknown decision '{written}'.{hint} Write accept, reject or an event type.")
    if decision == ACCEPT and not (label and cells["form"]):
        raise VoorvalError(f"{place}: accepted without a form or a label. Fill both in.")
    action = "remove" if loose(cells.get("action", "")) == "remove" else "add"
    return Suggestion(cells["form"], ontology[label].name if label else "", decision, action, cells)


def read_suggestions(table: Table, ontology: Ontology | None = None) -> list[Suggestion]:
    """The rows of a sheet or a frame, with their decisions understood."""
    ontology = Ontology.load(ontology)
    suggestions = []
    with open_sheets(table, COLUMNS, REQUIRED) as sheets:
        for sheet in sheets:
            for number, cells in sheet.rows:
                texts = [unescape(cell.strip()) for cell in cells]
                known = {name: texts[position] for name, position in sheet.positions.items()}
                suggestion = _parsed(known, ontology, f"{table_name(table)}, {row_place(sheet.title, number)}")
                suggestions.append(suggestion._replace(notes=_notes(sheet, texts)))
    return suggestions


def _notes(sheet: Sheet, texts: list[str]) -> dict[str, str]:
    notes: dict[str, str] = {}
    for position, text in enumerate(texts):
        heading = sheet.header[position] if position < len(sheet.header) else ""
        if position not in sheet.positions.values() and (heading or text):
            is_free = heading and heading not in notes and heading not in SCHEMA
            notes[heading if is_free else f"column {position + 1}"] = text
    return notes


def as_suggested(row: Mapping[str, Any]) -> str:
    """For the `suggested` column, which shows later whether a curator has corrected the row or written in it."""
    texts = [str(row.get(name) or "").strip() for name in ("kind", "warning", "example_1", "example_2", "relation")]
    return f"{row['form']}: {row['label']} #{zlib.crc32(repr(texts).encode()) >> 16:04x}"


def check_sheet_name(path: StrPath) -> None:
    """Refuse a name that no sheet of suggestions should have."""
    if Path(path).suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise VoorvalError(f"{path}: suggestions are reviewed as a sheet. End the name in .csv, .tsv or .xlsx.")
    if Path(path).name.lower().endswith(HISTORY_SUFFIX):
        raise VoorvalError(f"{path} is the name of a record of decisions. Choose another name for the sheet.")


def start_sheet(path: StrPath) -> None:
    """Make an empty one, unless there is one."""
    if not os.path.exists(path):
        check_sheet_name(path)
        create_file(path, empty_table(SCHEMA, Path(path).suffix.lower(), bom=True))


def write_suggestions(frame: pl.DataFrame, path: StrPath) -> None:
    """The caller has carried over what people did in an earlier sheet of this name."""
    check_sheet_name(path)
    with output_file(path, lambda *_: False, durable=True) as temporary:
        write_table([frame], temporary, Path(path).suffix.lower(), bom=True)


def as_frame(rows: Sequence[Mapping[str, Any]], more_columns: Iterable[str] = ()) -> pl.DataFrame:
    """Cells that went through a spreadsheet may have decimal commas."""
    names = [*SCHEMA, *more_columns]
    texts = {name: [None if row.get(name) in (None, "") else str(row[name]) for row in rows] for name in names}
    frame = pl.DataFrame(texts, dict.fromkeys(names, pl.String))
    numbers = [name for name, kind in SCHEMA.items() if kind != pl.String]
    frame = frame.with_columns(pl.col(numbers).str.replace(",", ".").cast(pl.Float64, strict=False).round(3))
    return frame.with_columns(rank=pl.int_range(1, pl.len() + 1)).cast(SCHEMA, strict=False)


def with_notes(suggestions: Sequence[Suggestion]) -> pl.DataFrame:
    """The rows as a table, with the columns that curators added."""
    headings = dict.fromkeys(heading for suggestion in suggestions for heading in suggestion.notes)
    return as_frame([{**suggestion.cells, **suggestion.notes} for suggestion in suggestions], headings)


def decide(
    path: StrPath, decided: Iterable[Suggestion], ontology: Ontology | None = None, curator: str | None = None
) -> list[Suggestion]:
    """Save decisions at once, and return the rows as they were, for undoing. A row that is not there is added."""
    ontology = Ontology.load(ontology)
    before = []
    with editing(path, COLUMNS, REQUIRED) as editor:
        rows = {key: _parsed(cells, ontology, editor.place(key)) for key, cells in editor.records().items()}
        numbers = {suggestion.key: number for number, suggestion in reversed(rows.items())}
        for suggestion in decided:
            if (number := numbers.get(suggestion.key)) is None:
                number = numbers[suggestion.key] = editor.append(suggestion.cells)
                editor.set(number, "form", suggestion.form)
                editor.set(number, "action", suggestion.action)
            before.append(rows.get(number, suggestion._replace(decision="")))
            signature = stamp(curator) if suggestion.decision else {"curator": "", "time": ""}
            for column, value in {"label": suggestion.label, "decision": suggestion.decision, **signature}.items():
                editor.set(number, column, value)
    return before
