"""A new round of suggestions: what it takes from the earlier ones, and how it renews their sheet."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from voorval.errors import warn
from voorval.expand.curation import Board, Curation
from voorval.expand.rows import ACCEPT, ADD, REJECT, REMOVE, Suggestion, as_suggested
from voorval.expand.sheet import COLUMNS, REQUIRED, as_frame, check_sheet_name, way_to, with_notes, write_suggestions
from voorval.files import StrPath
from voorval.files.outputs import keep_a_copy
from voorval.files.sheets import open_sheets
from voorval.files.workbooks import was_saved_again
from voorval.lexicon import Entry, Lexicon
from voorval.spelling import normalise


class Round:
    """What was decided before, in the lexicon's log and in the sheet that is to be replaced."""

    def __init__(self, lexicon: Lexicon, sheet: StrPath | None) -> None:
        if sheet:
            check_sheet_name(sheet)
        self._lexicon = lexicon
        self._sheet = sheet
        self._curation = Curation(sheet, lexicon.files, lexicon.ontology)
        board = self._curation.board()
        standing = board.log.standing()
        self.carried = self._carried(board)
        """The rows that stay in the sheet, because they hold a curator's work or wait for Apply."""
        self.accepted = [
            Entry(form, row.label)
            for row in standing
            if (row.action, row.decision) == (ADD, ACCEPT)
            for form, key in zip(row.words, row.keys, strict=True)
            if key in board.log.pending and board.log.latest(key) is row
        ]
        """What Apply has yet to add."""
        self.rejected = [
            Entry(row.form, row.label)
            for row in standing
            if (row.action, row.decision) in ((ADD, REJECT), (REMOVE, ACCEPT)) and self._is_another_word(row)
        ]
        """The words that show what a type is not."""
        self.decided = [form for row in (*standing, *self.carried) for form in (*row.words, *row.proposal[0])]
        """All spellings that were put to a curator, those that were struck out too."""
        self.reviewed_removals = {key for row in standing if row.action == REMOVE for key in row.keys}

    def renew_sheet(self, rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
        """Put new rows in the sheet, if there is one. What curators did in it stays, or is on record."""
        rows = [{**row, "suggested": as_suggested(row)} for row in rows]
        if not self._sheet:
            return as_frame(rows)
        if self._lexicon.files:
            way = way_to(self._lexicon.files[0], self._sheet)
            rows = [{**row, "lexicon": way} for row in rows]
        # Read again, because curators may have gone on while the corpus was read.
        with self._curation.current() as board:
            carried = self._carried(board)
            seen = {(row.action, normalise(row.form)) for row in (*carried, *board.log.standing())}
            new = [row for row in rows if (row["action"], normalise(row["form"])) not in seen]
            frame = with_notes(carried, new, (heading for row in board.in_sheet for heading in row.notes))
            for problem in board.problems:
                warn(f"{problem} The row is kept.")
            if board.in_sheet and _has_more_than_rows(self._sheet):
                warn(f"The earlier sheet, with its layout, is kept as {keep_a_copy(self._sheet)}.")
            write_suggestions(frame, self._sheet)
        return frame

    def _is_another_word(self, row: Suggestion) -> bool:
        return bool(row.words) and normalise(row.form) != normalise(row.cells.get("seed", ""))

    def _carried(self, board: Board) -> list[Suggestion]:
        cards = {row.card: row for row in board.cards}
        carried = []
        for written in board.in_sheet:
            row = cards[written.card]
            waits = row.decision == ACCEPT and any(key in board.log.pending for key in row.keys)
            if written.problem or (not row.decision and self._is_in_use(written)):
                carried.append(written)
            elif waits or any(written.notes.values()):
                carried.append(row._replace(notes=written.notes))
        return carried

    def _is_in_use(self, row: Suggestion) -> bool:
        """Whether an undecided row has a `maybe` or a correction."""
        if row.cells["decision"]:
            return True
        if suggested := row.cells.get("suggested"):
            return suggested != as_suggested({**row.cells, "label": row.label})
        # A row that was added by hand, or one of 0.1.0, whose label was its seed's.
        return (normalise(row.cells.get("seed", "")), row.label) not in self._lexicon.distinct


def _has_more_than_rows(path: StrPath) -> bool:
    """Such as a title, or a workbook's colours, comments and other sheets."""
    with open_sheets(path, COLUMNS, REQUIRED) as sheets:
        first = sheets[0]
    return first.header_row > 1 or bool(first.worksheet and was_saved_again(Path(path).read_bytes()))
