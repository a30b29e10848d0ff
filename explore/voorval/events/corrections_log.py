"""The log of people's corrections to a run's events. It names mentions, so it outlasts clustering again."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from voorval.errors import ContentError
from voorval.files.editing import append_to_log
from voorval.files.sheets import open_sheets
from voorval.files.signing import stamp
from voorval.runs.stored import StoredRun
from voorval.spelling.dates import parse_period
from voorval.spelling.fold import Offsets

GROUP, UNDO = "group", "undo"
FIELDS = ("label", "date", "place", "participants", "note", "dropped")


class Correction(NamedTuple):
    """A row of the log. The rows of one `change` were made together."""

    change: str
    action: str
    """GROUP, with the group's name as its value; one of the FIELDS; or UNDO, with the change that it takes back."""
    value: str
    document: str = ""
    start: str = ""
    text: str = ""
    """With `document` and `start`, a mention of the report that it is about."""
    curator: str = ""
    time: str = ""


_COLUMNS = {name: (name,) for name in Correction._fields}


def anchors_of(report: dict[str, Any]) -> list[tuple[str, str, str]]:
    """By which a correction knows a report: the `document`, `start` and `text` of its events, or else its own start."""
    events = [mention for mention in report["mentions"] if mention["layer"] == "event"]
    places = [(event["start"], " ".join(event["text"].split())) for event in events] or [(report["start"], "")]
    return [(report["document"], str(start), text) for start, text in places]


class Corrections:
    """It is only ever added to."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._rows: list[Correction] = []
        if path and path.exists():
            with open_sheets(path, _COLUMNS, Correction._fields) as sheets:
                self._rows = [_checked(number, Correction(**cells)) for number, cells in sheets[0].records()]

    @classmethod
    def of(cls, run: StoredRun | None) -> "Corrections":
        """Without a run there are none."""
        return cls(run.path / "corrections.csv" if run else None)

    def standing(self) -> list[Correction]:
        """Those that were not taken back."""
        undone = {row.value for row in self._rows if row.action == UNDO}
        return [row for row in self._rows if row.action != UNDO and row.change not in undone]

    def next_change(self) -> str:
        """The number that the next one gets."""
        return str(max((int(row.change) for row in self._rows), default=0) + 1)

    def append(self, rows: Iterable[Correction], curator: str | None) -> None:
        """Write them to the disk."""
        assert self._path
        signed = [row._replace(**stamp(curator)) for row in rows]
        append_to_log(self._path, _COLUMNS, Correction._fields, (row._asdict() for row in signed))
        self._rows += signed

    def unplaced(self, reports: pl.DataFrame) -> int:
        """How many changes are about none of these reports."""
        return len({row.change for row in self.standing()} - {row.change for _, row in self._placed(reports)})

    def regrouped(self, reports: pl.DataFrame) -> Offsets:
        """For each report, a number for its event. One that nobody placed goes with the first that it is linked to."""
        links = reports["linked"].to_numpy().astype(np.intp)
        groups = {at: row.value for at, row in self._placed(reports) if row.action == GROUP}
        numbers = {name: -1 - number for number, name in enumerate(dict.fromkeys(groups.values()))}
        followed = {links[at]: numbers[groups[at]] for at in sorted(groups, reverse=True)}
        return np.array(
            [numbers[groups[at]] if at in groups else followed.get(link, link) for at, link in enumerate(links)]
        )

    def corrected(self, records: pl.DataFrame, reports: pl.DataFrame) -> pl.DataFrame:
        """With people's fields in the place of ours; and with `note`, `corrected_by` and `dropped`."""
        changes: dict[int, dict[str, Any]] = {}
        for at, row in self._placed(reports):
            own = changes.setdefault(reports["cluster"][at], {})
            own |= {"corrected_by": row.curator} | ({} if row.action == GROUP else _cells(row))
        nothing = pl.lit(None, pl.String)
        records = records.with_columns(note=nothing, corrected_by=nothing, dropped=False)
        own_rows = records.filter(pl.col("cluster").is_in(list(changes))).iter_rows(named=True)
        changed = pl.DataFrame([row | changes[row["cluster"]] for row in own_rows], records.schema)
        return pl.concat([changed, records]).unique("cluster", keep="first").sort("cluster")

    def _placed(self, reports: pl.DataFrame) -> list[tuple[int, Correction]]:
        """Each that holds, with the row of its report."""
        standing = self.standing()
        own = reports.with_row_index("at").filter(pl.col("document").is_in([row.document for row in standing]))
        rows = {anchor: report["at"] for report in own.iter_rows(named=True) for anchor in anchors_of(report)}
        return [(rows[row[3:6]], row) for row in standing if row[3:6] in rows]


def _cells(row: Correction) -> dict[str, Any]:
    if row.action == "dropped":
        return {"dropped": bool(row.value)}
    if row.action != "date":
        return {row.action: row.value or None}
    first, last = parse_period(row.value) if row.value else (None, None)
    return {"date_start": first, "date_end": last, "date_from": "person" if first else None}


def _checked(number: int, row: Correction) -> Correction:
    if not (row.change.isascii() and row.change.isdecimal()) or row.action not in (GROUP, UNDO, *FIELDS):
        raise ContentError(f"row {number}: this is no correction. Repair the row, or delete it.")
    return row
