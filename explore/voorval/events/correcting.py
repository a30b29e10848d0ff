"""`correct`: people merge, split and correct a run's events."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from voorval.errors import VoorvalError, counted, warn
from voorval.events.corrections_log import FIELDS, GROUP, UNDO, Correction, Corrections, anchors_of
from voorval.events.summing import summed_up, terms_and_vectors
from voorval.files import StrPath
from voorval.files.atomic import locked
from voorval.files.workbooks import cell_text
from voorval.options import OneOrMany, listed, one_of
from voorval.runs.events import (
    Events,
    OutdatedEventsError,
    events_folder,
    output_for_events,
    save_events,
    shown_records,
)
from voorval.runs.stored import StoredRun
from voorval.spelling.dates import parse_period, period_text

Reports = list[dict[str, Any]]


def correct(
    run: StrPath,
    events: OneOrMany[int] = (),
    *,
    merge: bool = False,
    split: OneOrMany[int] = (),
    fields: Mapping[str, Any] | None = None,
    drop: bool | None = None,
    undo: bool = False,
    curator: str | None = None,
) -> pl.DataFrame:
    """Change a run's events, for good. Returns the records of those that changed.

        voorval.correct("run", [12, 40], merge=True)
        voorval.correct("run", 12, split=[3, 4])                  its third and fourth reports are another event
        voorval.correct("run", 12, fields={"place": "Lucipara", "date": "4 June 1671"})
        voorval.correct("run", 12, drop=True)                     it is no event; False brings it back

    The fields are label, date, place, participants and note. `undo` takes the last change back.
    """
    stored = StoredRun(run)
    values = _checked_fields(stored, fields or {}) | ({} if drop is None else {"dropped": "yes" * drop})
    if bool(merge) + bool(listed(split)) + bool(undo) > 1 or (undo and (values or listed(events))):
        raise VoorvalError("--merge, --split and --undo go one at a time, and --undo goes alone.")
    with locked(stored.path / "correcting"):
        kept = Events.of_run(stored)
        if "linked" not in kept.reports().collect_schema():
            raise OutdatedEventsError(kept.command(stored))
        output = output_for_events(events_folder(stored))
        log = Corrections.of(stored)
        chosen = [kept.reports_of(int(number)).to_dicts() for number in dict.fromkeys(listed(events))]
        rows = _undoing(log) if undo else list(_changes(log.next_change(), chosen, merge, listed(split), values))
        if not rows:
            raise VoorvalError("say what to change: --merge, --split, --set, --drop or --undo.")
        _doubt_a_late_date(values.get("date"), chosen)
        log.append(rows, curator)
        before = kept.records().collect()
        reports = kept.reports().collect()
        reports, records = summed_up(reports, *terms_and_vectors(reports, stored.rules), stored.rules, log)
        save_events(output, reports, records, kept.embeddings() if kept.settings["encoder"] else None, kept.about)
    compared = [name for name in records.columns if name not in ("similar", "terms")]
    changed = records.join(before, on=compared, how="anti", nulls_equal=True)
    return shown_records(changed, reports.lazy(), stored)


def _checked_fields(run: StoredRun, fields: Mapping[str, Any]) -> dict[str, str]:
    given = {one_of(FIELDS[:-1], "label" if name == "type" else name, "field"): value for name, value in fields.items()}
    values = {name: " ".join(cell_text(value).split()) for name, value in given.items()}
    if values.get("date"):
        values["date"] = period_text(*parse_period(values["date"], months=run.rules.months))
    if "label" in values:
        if values["label"] not in run.ontology:
            raise VoorvalError(run.ontology.unknown(values["label"]))
        values["label"] = run.ontology[values["label"]].name
    return values


def _doubt_a_late_date(typed: str | None, events: list[Reports]) -> None:
    """It may be the reports' dates that are wrong, so it is not refused."""
    last = max((report["date_end"] for reports in events for report in reports if report["date_end"]), default=None)
    if typed and last and parse_period(typed)[0] > last:
        warn(f"{typed} is later than its last report, of {last}. If that is a slip, --undo takes it back.")


def _undoing(log: Corrections) -> list[Correction]:
    if not (standing := log.standing()):
        raise VoorvalError("there is no correction to take back.")
    return [Correction(log.next_change(), UNDO, standing[-1].change)]


def _changes(
    change: str, events: list[Reports], merge: bool, split: Sequence[int], values: Mapping[str, str]
) -> Iterator[Correction]:
    if len(events) < 1 + merge or (split and len(events) > 1):
        raise VoorvalError("name an event by its number: two or more to --merge, and one to --split.")
    groups = (
        [[report for reports in events for report in reports]] if merge else _parted(events[0], split) if split else []
    )
    for number, reports in enumerate(groups, 1):
        yield from (Correction(change, GROUP, f"group {change}.{number}", *anchors_of(report)[0]) for report in reports)
    for reports in groups[:1] or events:
        yield from (Correction(change, name, value, *anchors_of(reports[0])[0]) for name, value in values.items())


def _parted(reports: Reports, split: Sequence[int]) -> list[Reports]:
    if not set(split) < set(range(1, len(reports) + 1)):
        raise VoorvalError(f"the event has {counted(len(reports), 'report')}. Split off some of them, but not all.")
    return [[report for number, report in enumerate(reports, 1) if (number in split) == side] for side in (False, True)]
