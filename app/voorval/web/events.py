"""Events: a list of them, and a page for each with its reports."""

from typing import Any

import polars as pl
from starlette.requests import Request
from starlette.responses import Response

from voorval.document.marking import stretches
from voorval.events.corrections_log import Corrections
from voorval.runs import Query
from voorval.runs.events import (
    EventQuery,
    Events,
    OutdatedEventsError,
    cited_reports,
    events_folder,
    has_events,
    shown_records,
)
from voorval.runs.provenance import provenance
from voorval.web.deciding import curator_of
from voorval.web.paging import Paging
from voorval.web.site import download, last_changes, render, site_of, text_in
from voorval.wordindex.terms import alternatives

_IN_A_DOWNLOAD = (
    "document",
    "page",
    "start",
    "end",
    "text",
    "date_start",
    "date_end",
    "day",
    "cluster",
    "duplicate_of",
    "volume",
    "citation",
    "link",
)
_LONGEST_REPORT = 3000


def _events(request: Request) -> Events:
    site = site_of(request)
    run = site.run()
    return site.of_run(("events", last_changes(events_folder(run))), lambda: Events.of_run(run))


def _query(request: Request) -> EventQuery:
    start, end, place, participant = (text_in(request, name) for name in ("from", "to", "place", "participant"))
    overlap, dropped = (bool(text_in(request, name)) for name in ("overlap", "dropped"))
    return EventQuery(alternatives(text_in(request, "type")), start, end, place, participant, overlap, dropped)


def _found(request: Request) -> pl.DataFrame:
    return _events(request).search(site_of(request).run(), _query(request), text_in(request, "sort") or "reports")


def _shown(request: Request, records: pl.DataFrame) -> pl.DataFrame:
    site = site_of(request)
    return shown_records(records, _events(request).reports(), site.run(), site.link)


def events_page(request: Request) -> Response:
    """The events that fit the filters, or why there are none."""
    run = site_of(request).run()
    shared: dict[str, Any] = {"ontology": run.ontology, "curator": curator_of(request)}
    if not has_events(events_folder(run)):
        return render(request, "events.html", rows=None, withheld=None, types=[], **shared)
    shared["types"] = Events(events_folder(run)).settings["types"]
    try:
        found = _found(request)
    except OutdatedEventsError as error:
        return render(request, "events.html", rows=None, withheld=error.command, **shared)
    paging = Paging.of(request, found.height)
    return render(
        request,
        "events.html",
        rows=_shown(request, found[paging.rows]).to_dicts(),
        paging=paging,
        caveat=_events(request).unplaced_note(run, _query(request)),
        has_corrections=bool(Corrections.of(run).standing()),
        **shared,
    )


def events_file(request: Request) -> Response:
    """Download the events that fit the filters."""
    asked = _query(request)
    query = Query(asked.types, start=asked.start, end=asked.end, overlap=asked.overlap)
    options = {"events": True, "place": asked.place, "participant": asked.participant}
    about = provenance(site_of(request).run(), "search", query, options)
    return download([_shown(request, _found(request))], "events", request.path_params["suffix"], about)


def _reports(request: Request) -> pl.DataFrame:
    site = site_of(request)
    return cited_reports(_events(request).reports_of(request.path_params["number"]), site.run(), site.link)


def reports_file(request: Request) -> Response:
    """Download one event's reports."""
    about = provenance(site_of(request).run(), "correct", Query())
    about["query"] += f" {request.path_params['number']}"
    reports = _reports(request).select(pl.selectors.by_name(_IN_A_DOWNLOAD, require_all=False))
    return download([reports], "reports", request.path_params["suffix"], about)


def event_page(request: Request) -> Response:
    """One event, with its reports and the events most like it."""
    site = site_of(request)
    events = _events(request)
    reports = _reports(request)
    event = events.records().filter(cluster=request.path_params["number"]).collect().row(0, named=True)
    paging = Paging.of(request, reports.height)
    shown = reports.with_row_index("number", 1)[paging.rows].to_dicts()
    for report in shown:
        first = (
            max(report["at"] - report["start"] - _LONGEST_REPORT // 4, 0)
            if len(report["text"]) > _LONGEST_REPORT
            else 0
        )
        text = report["text"][first : first + _LONGEST_REPORT]
        start = report["start"] + first
        own = (m for m in report["mentions"] if m["layer"] == "event" and start <= m["start"] < start + len(text))
        report["stretches"] = stretches(text, start, own, site.run().ontology)
        report["is_cut"] = len(text) < len(report["text"])
    similar = _shown(
        request, events.records().filter(pl.col("cluster").is_in(event["similar"]), ~pl.col("dropped")).collect()
    )
    return render(
        request,
        "event.html",
        event=event,
        reports=shown,
        paging=paging,
        similar=sorted(similar.to_dicts(), key=lambda other: event["similar"].index(other["cluster"])),
        ontology=site.run().ontology,
        curator=curator_of(request),
    )
