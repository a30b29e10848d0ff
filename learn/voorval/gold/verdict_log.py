"""The log of people's verdicts on a run's hits. It is only ever added to, and the latest on a hit holds."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from voorval.document import STATUSES, Annotated, Document, Mention
from voorval.errors import ContentError, VoorvalError
from voorval.files import StrPath
from voorval.files.editing import append_to_log
from voorval.files.sheets import open_sheets

LOG_NAME = "verdicts.csv"
RIGHT, WRONG, UNSURE, UNDO = "right", "wrong", "unsure", "undo"


class Verdict(NamedTuple):
    """One row of the log."""

    document: str
    start: int
    label: str
    """Empty for a hit of a search for words."""
    text: str
    verdict: str
    """RIGHT, WRONG or UNSURE; the hit's true status or type; or UNDO."""
    note: str = ""
    judge: str = ""
    time: str = ""
    source: str = ""
    left: str = ""
    right: str = ""
    """With these, the hit is found again if its text moves, and can be learned from without its run."""

    @property
    def hit(self) -> tuple[str, int, str]:
        """What it is about."""
        return self.document, self.start, self.label

    @property
    def true_label(self) -> str | None:
        """None if it is no event, or nobody is sure."""
        if self.verdict in (WRONG, UNSURE):
            return None
        return self.label if self.verdict in (RIGHT, *STATUSES) else self.verdict


_COLUMNS = {name: (name,) for name in Verdict._fields}
_REQUIRED = Verdict._fields[:5]
# A cell's edges are trimmed, so this shows where a context ends.
_EDGE = "…"


def read_verdicts(path: Path) -> list[Verdict]:
    """All the rows, in order."""
    if not path.exists() or not os.path.getsize(path):
        return []
    with open_sheets(path, _COLUMNS, _REQUIRED) as sheets:
        return [_parsed(number, cells) for number, cells in sheets[0].records()]


def _parsed(number: int, cells: Mapping[str, str]) -> Verdict:
    if not (cells["start"].isascii() and cells["start"].isdecimal()):
        raise ContentError(f"row {number}: '{cells['start']}' is no offset. Repair the row, or delete it.")
    verdict = Verdict(*(cells.get(name, "") for name in Verdict._fields))  # type: ignore[arg-type]
    return verdict._replace(
        start=int(cells["start"]), left=verdict.left.removesuffix(_EDGE), right=verdict.right.removeprefix(_EDGE)
    )


def append_verdicts(path: Path, verdicts: Iterable[Verdict]) -> None:
    """Write them to the disk."""
    append_to_log(path, _COLUMNS, _REQUIRED, map(_as_cells, verdicts))


def _as_cells(verdict: Verdict) -> dict[str, str]:
    edged = verdict._replace(left=verdict.left + _EDGE, right=_EDGE + verdict.right)
    return {name: str(value) for name, value in edged._asdict().items()}


def standing_verdicts(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """The latest on each hit, unless that took the verdict back."""
    latest = {verdict.hit: (number, verdict) for number, verdict in enumerate(verdicts)}
    return [verdict for _, verdict in sorted(latest.values()) if verdict.verdict != UNDO]


def log_named_by(path: StrPath) -> Path | None:
    """For a path that is given as gold: the log that it is, or that of the run that it is."""
    path = Path(path)
    if (path / "manifest.json").is_file() and (path / "mentions").is_dir():
        if not (path / LOG_NAME).exists():
            raise VoorvalError(f"{path} is a run without verdicts. `voorval judge` records them.")
        return path / LOG_NAME
    return path if path.name.lower().endswith(LOG_NAME) and path.is_file() else None


def as_annotations(path: Path) -> Iterator[Annotated]:
    """A short document for each judged span, of which only that span is known."""
    by_span: dict[tuple[str, int], list[Verdict]] = {}
    for verdict in standing_verdicts(read_verdicts(path)):
        if verdict.label and verdict.verdict != UNSURE:
            by_span.setdefault(verdict.hit[:2], []).append(verdict)
    for (name, at), own in by_span.items():
        last = own[-1]
        span = (len(last.left), len(last.left) + len(last.text))
        statuses = {one.true_label: one.verdict if one.verdict in STATUSES else None for one in own}
        mentions = tuple(Mention(*span, last.text, label, status=status) for label, status in statuses.items() if label)
        yield Annotated(Document(f"{name}@{at}", last.left + last.text + last.right), mentions, judged=(span,))
