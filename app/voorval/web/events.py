"""Events: a list of them, and a page for each with its reports."""

import polars as pl
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from voorval.document.marking import stretches
from voorval.lexicon.links import page_link
from voorval.runs.events import EventQuery, Events, OutdatedEventsError, events_folder, has_events
from voorval.web.paging import Paging
from voorval.web.site import download, last_changes, render, site_of

_MOST_REPORTS = 100
_LONGEST_REPORT = 3000


def _events(request: Request) -> Events:
    site = site_of(request)
    run = site.run()
    return site.of_run(("events", last_changes(events_folder(run))), lambda: Events.of_run(run))


def _query(request: Request) -> EventQuery:
    given = {name: value.strip() or None for name, value in request.query_params.items()}.get
    types = [name] if (name := given("type")) else []
    return EventQuery(types, given("from"), given("to"), given("place"), given("participant"), bool(given("overlap")))


def _found(request: Request) -> pl.DataFrame:
    ontology = site_of(request).run().ontology
    return _events(request).search(ontology, _query(request), request.query_params.get("sort") or "reports")


def events_page(request: Request) -> Response:
    """The events that fit the filters, or why there are none."""
    run = site_of(request).run()
    if not has_events(events_folder(run)):
        return render(request, "events.html", rows=None, withheld=None)
    try:
        found = _found(request)
    except OutdatedEventsError as error:
        return render(request, "events.html", rows=None, withheld=error.command)
    paging = Paging.of(request, found.height)
    return render(
        request,
        "events.html",
        rows=found[paging.rows].to_dicts(),
        paging=paging,
        ontology=run.ontology,
        caveat=_events(request).unplaced_note(run.ontology, _query(request)),
    )


def events_file(request: Request) -> Response:
    """Download the events that fit the filters."""
    return download([_found(request)], "events", request.path_params["suffix"])


def _reports(request: Request) -> pl.DataFrame:
    reports = _events(request).reports().filter(cluster=min(request.path_params["number"], 1 << 62)).collect()
    if reports.is_empty():
        raise HTTPException(404, "There is no such event.")
    return reports.sort(pl.coalesce("day", "date_start"), nulls_last=True, maintain_order=True)


def reports_file(request: Request) -> Response:
    """Download one event's reports."""
    return download([_reports(request).drop("mentions")], "reports", request.path_params["suffix"])


def event_page(request: Request) -> Response:
    """One event, with its reports and the events most like it."""
    site = site_of(request)
    events = _events(request)
    reports = _reports(request)
    event = events.records().filter(cluster=request.path_params["number"]).collect().row(0, named=True)
    shown = reports.head(_MOST_REPORTS).to_dicts()
    for report in shown:
        own = (
            m for m in report["mentions"] if m["layer"] == "event" and m["start"] < report["start"] + _LONGEST_REPORT
        )
        report["stretches"] = stretches(report["text"][:_LONGEST_REPORT], report["start"], own, site.run().ontology)
        report["scan"] = page_link(report["page"], site.link)
    similar = events.records().filter(pl.col("cluster").is_in(event["similar"])).collect().to_dicts()
    return render(
        request,
        "event.html",
        event=event,
        reports=shown,
        similar=sorted(similar, key=lambda e: event["similar"].index(e["cluster"])),
    )
