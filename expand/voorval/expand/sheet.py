"""The sheet of suggestions. Decisions can be made in it, and it shows those that were made elsewhere."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from voorval.errors import ContentError, VoorvalError
from voorval.expand.log import LOG_SUFFIX
from voorval.expand.rows import Suggestion, parse_decision, tidied
from voorval.files import StrPath
from voorval.files.editing import editing
from voorval.files.frames import Table, table_name
from voorval.files.outputs import create_file, output_file, relative_path
from voorval.files.sheets import Sheet, open_sheets, row_place, unescape
from voorval.files.tables import empty_table, write_table
from voorval.lexicon import Ontology
from voorval.lexicon.conditions import HEADINGS

SCHEMA = pl.Schema(
    {
        "rank": pl.Int64,
        "form": pl.String,
        "spellings": pl.String,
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
        "neighbours": pl.String,
        **dict.fromkeys(HEADINGS, pl.String),
        "relation": pl.String,
        "curator": pl.String,
        "time": pl.String,
        "suggested": pl.String,
        "lexicon": pl.String,
    }
)
COLUMNS = {name: (name,) for name in SCHEMA}
REQUIRED = ("form", "label", "decision")
_SHOWN = ("form", "spellings", "label", "decision", "action", *HEADINGS, "curator", "time", "suggested")


def read_suggestions(table: Table, ontology: Ontology | None = None) -> list[Suggestion]:
    """The rows of a sheet or a frame. One that cannot count has no decision, and its `problem` says why."""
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


def lexicon_named_in(sheet: StrPath) -> Path | None:
    """The one that the suggestions were made for, if it is still where it was."""
    if not os.path.isfile(sheet) or not os.path.getsize(sheet):
        return None
    named = (row.cells.get("lexicon") for row in read_suggestions(sheet))
    path = Path(os.path.normpath(Path(sheet).parent / next(filter(None, named), "")))
    return path if path.is_file() else None


def way_to(lexicon: StrPath, sheet: StrPath) -> str:
    """As the sheet's `lexicon` column has it."""
    return relative_path(os.path.abspath(lexicon), os.path.dirname(os.path.abspath(sheet))).replace(os.sep, "/")


def _parsed(cells: Mapping[str, str], ontology: Ontology, place: str) -> Suggestion:
    try:
        return tidied(parse_decision(cells, ontology)).with_cells(place=place)
    except ContentError as error:
        undecided = parse_decision({**cells, "decision": ""}, ontology)
        return undecided._replace(cells=cells, problem=f"{place}: {error}")


def show_in_sheet(
    path: StrPath, decided: Iterable[Suggestion], ontology: Ontology, lexicon: StrPath | None = None
) -> None:
    """Write decisions that are on record into their rows. A row that is not there is added.

    A sheet that names no lexicon yet gets the name of this one.
    """
    if not os.path.exists(path):
        check_sheet_name(path)
        create_file(path, empty_table(SCHEMA, Path(path).suffix.lower(), bom=True))
    with editing(path, COLUMNS, REQUIRED) as editor:
        records = editor.records()
        places = {_parsed(cells, ontology, "").card: key for key, cells in records.items()}
        for row in decided:
            cells = row.all_cells()
            if row.card not in places:
                places[row.card] = editor.append(cells)
            before = records.get(places[row.card], {})
            for name in _SHOWN:
                if cells.get(name, "") != before.get(name, ""):
                    editor.set(places[row.card], name, cells.get(name, ""))
        if lexicon and places and not any(cells.get("lexicon") for cells in records.values()):
            editor.set(next(iter(places.values())), "lexicon", way_to(lexicon, path))


def _notes(sheet: Sheet, texts: list[str]) -> dict[str, str]:
    notes: dict[str, str] = {}
    for position, text in enumerate(texts):
        heading = sheet.header[position] if position < len(sheet.header) else ""
        if position not in sheet.positions.values() and (heading or text):
            is_free = heading and heading not in notes and heading not in SCHEMA
            notes[heading if is_free else f"column {position + 1}"] = text
    return notes


def check_sheet_name(path: StrPath) -> None:
    """Refuse a name that no sheet of suggestions should have."""
    if Path(path).suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise VoorvalError(f"{path}: suggestions are reviewed as a sheet. End the name in .csv, .tsv or .xlsx.")
    if Path(path).name.lower().endswith(LOG_SUFFIX):
        raise VoorvalError(f"{path} is the name of a record of decisions. Choose another name for the sheet.")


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


def with_notes(
    suggestions: Sequence[Suggestion], more: Sequence[Mapping[str, Any]] = (), headings: Iterable[str] = ()
) -> pl.DataFrame:
    """The rows as a table, with the columns that curators added; and then `more` rows."""
    own = (heading for suggestion in suggestions for heading in suggestion.notes)
    rows = [{**suggestion.cells, **suggestion.notes} for suggestion in suggestions]
    return as_frame([*rows, *more], dict.fromkeys([*headings, *own]))
