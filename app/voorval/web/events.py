"""Events: a list of them, and a page for each with its reports."""

import polars as pl
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from voorval.events.store import EventQuery, Events, OutdatedEventsError, events_folder, has_events
from voorval.lexicon.links import page_link
from voorval.web.marking import stretches
from voorval.web.site import PAGE_SIZE, download, last_changes, number_in, render, site_of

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


def listing(request: Request) -> Response:
    run = site_of(request).run()
    number = number_in(request, "page", 1, 1)
    if not has_events(events_folder(run)):
        return render(request, "events.html", rows=None, withheld=None)
    try:
        found = _found(request)
    except OutdatedEventsError as error:
        return render(request, "events.html", rows=None, withheld=error.command)
    return render(
        request,
        "events.html",
        rows=found.slice((number - 1) * PAGE_SIZE, PAGE_SIZE).to_dicts(),
        total=found.height,
        number=number,
        pages=-(-found.height // PAGE_SIZE),
        ontology=run.ontology,
        caveat=_events(request).unplaced_note(run.ontology, _query(request)),
    )


def listing_file(request: Request) -> Response:
    return download([_found(request)], "events", request.path_params["suffix"])


def _reports(request: Request) -> pl.DataFrame:
    reports = _events(request).reports().filter(cluster=min(request.path_params["number"], 1 << 62)).collect()
    if reports.is_empty():
        raise HTTPException(404, "There is no such event.")
    return reports.sort(pl.coalesce("day", "date_start"), nulls_last=True, maintain_order=True)


def reports_file(request: Request) -> Response:
    return download([_reports(request).drop("mentions")], "reports", request.path_params["suffix"])


def page(request: Request) -> Response:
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
