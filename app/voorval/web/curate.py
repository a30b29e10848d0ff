"""Curate: decisions on suggestions, kept in the same sheet as `expand review` uses."""

import os
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from voorval.errors import VoorvalError
from voorval.expand.applying import apply
from voorval.expand.sheet import ACCEPT, REJECT, Suggestion, as_frame, decide, read_suggestions, start_sheet, with_notes
from voorval.web.paging import Paging
from voorval.web.site import Site, download, number_in, render, site_of

_STATES = {"open": {""}, "accepted": {ACCEPT}, "rejected": {REJECT}, "all": {"", ACCEPT, REJECT}}


def _rows(site: Site) -> list[Suggestion]:
    return read_suggestions(site.sheet, site.tagger().ontology) if os.path.exists(site.sheet) else []


def _filtered(request: Request, rows: list[Suggestion]) -> list[Suggestion]:
    given = request.query_params
    least = number_in(request, "score", 0) / 100
    states = _STATES.get(given.get("state", ""), {""})
    text = given.get("text", "").strip().lower()
    scores = as_frame([row.cells for row in rows])["score"].fill_null(1) if least else [1] * len(rows)
    return [
        row
        for row, score in zip(rows, scores, strict=True)
        if row.decision in states and score >= least and (text in row.form.lower() or text in row.cells.get("seed", ""))
        if given.get("type", "") in ("", row.label) and given.get("kind", "") in ("", row.cells.get("kind"))
    ]


def curate_page(request: Request) -> Response:
    """The suggestions that fit the filters."""
    site = site_of(request)
    rows = _rows(site)
    chosen = _filtered(request, rows)
    paging = Paging.of(request, len(chosen))
    return render(
        request,
        "curate.html",
        everything=rows,
        rows=chosen[paging.rows],
        undecided=sum(not row.decision for row in chosen),
        states=_STATES,
        paging=paging,
        ontology=site.tagger().ontology.including(row.label for row in rows if row.label),
    )


def _save(site: Site, decided: list[Suggestion]) -> Response:
    """Answers with the rows as they were, which the page sends back to undo."""
    start_sheet(site.sheet)
    before = decide(site.sheet, decided, site.tagger().ontology, site.curator)
    return JSONResponse([dict(zip(row._fields, row[:4], strict=False)) for row in before])


def _suggestion(site: Site, item: Any) -> Suggestion:
    form, label, decision, action = (" ".join(item[name].split()) for name in Suggestion._fields[:4])
    if decision not in _STATES["all"] or action not in ("add", "remove"):
        raise ValueError(decision)
    if not any(map(str.isalnum, form)) or ";" in form or not label:
        raise VoorvalError("Give one word or phrase, and an event type.")
    return Suggestion(form, site.tagger().ontology[label].name, decision, action, {"kind": "from reading"})


async def save(request: Request) -> Response:
    """Save the decisions in the request's JSON."""
    site = site_of(request)
    try:
        decided = [_suggestion(site, item) for item in await request.json()]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise HTTPException(400, "Send a list of objects with form, label, decision and action.") from error
    return await run_in_threadpool(_save, site, decided)


def accept_filtered(request: Request) -> Response:
    """Accept every undecided row that fits the filters."""
    site = site_of(request)
    chosen = _filtered(request, _rows(site))
    return _save(site, [row._replace(decision=ACCEPT) for row in chosen if not row.decision])


def apply_decisions(request: Request) -> Response:
    """Carry the sheet's decisions into the first lexicon."""
    site = site_of(request)
    if not site.lexicon_files:
        raise VoorvalError("The bundled lexicon cannot be changed. Start voorval serve with -l and your own.")
    done = apply(site.sheet, site.lexicon_files[0], ontology=site.tagger().ontology, curator=site.curator)
    return JSONResponse({"added": done.added, "removed": done.removed})


def sheet_file(request: Request) -> Response:
    """Download the rows that fit the filters."""
    rows = _filtered(request, _rows(site_of(request)))
    return download([with_notes(rows)], "suggestions", request.path_params["suffix"])
