"""Explore: types, filters and a concordance."""

from dataclasses import replace
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from voorval.document.marking import family
from voorval.errors import VoorvalError
from voorval.runs import Query
from voorval.runs.caveats import query_caveats
from voorval.runs.counts import type_totals
from voorval.runs.hits import ORDERS, Hits
from voorval.runs.provenance import provenance
from voorval.runs.query import NEARBY
from voorval.runs.selection import Selection
from voorval.runs.stored import StoredRun
from voorval.web.paging import PAGE_SIZE, Paging
from voorval.web.site import download, number_in, render, site_of, text_in

_MOST_SPELLINGS = 60


def query_of(request: Request) -> Query:
    """The filters in the address. None of them can name a file."""

    def given(name: str) -> list[str]:
        return [value for value in request.query_params.getlist(name) if value.strip(" ;|\r\n")]

    def apart(name: str) -> list[str]:
        """A name may hold a `|`, so only `;` separates these."""
        return [item.strip() for value in given(name) for item in value.split(";") if item.strip()]

    return Query(
        types=[names.replace(",", ";") for names in given("type")],
        forms=given("form"),
        status=given("status"),
        relation=text_in(request, "relation"),
        start=text_in(request, "from"),
        end=text_in(request, "to"),
        documents=apart("document"),
        where=apart("where"),
        text=given("text"),
        near=given("near"),
        near_types=given("near-type"),
        within=text_in(request, "within") or NEARBY,
        exact=bool(text_in(request, "exact")),
        without=given("without"),
        arguments=apart("argument"),
        overlap=bool(text_in(request, "overlap")),
        apparatus=bool(text_in(request, "apparatus")),
        verdict=text_in(request, "verdict"),
    )


def _hits(request: Request) -> Hits:
    return Hits(site_of(request).run(), query_of(request), text_in(request, "sort") or "input")


def _context(request: Request) -> int | None:
    return number_in(request, "context", 0) if text_in(request, "context") else None


def _tree(run: StoredRun, query: Query) -> list[dict[str, Any]]:
    """The types that occur, each counted with its subtypes."""
    totals = type_totals(run, query)
    return [
        {"depth": depth, "type": t, "count": totals[t.name], "family": family(run.ontology, t.name)}
        for depth, t in run.ontology.tree()
        if t.name in totals
    ]


def explore_page(request: Request) -> Response:
    """The tree of types and the concordance."""
    site = site_of(request)
    run = site.run()
    try:
        query = query_of(request)
        hits = _hits(request)
        paging = Paging.of(request, hits.total)
        rows = next(hits.rows(paging.rows.start, PAGE_SIZE, site.link, _context(request), marked=True))
    except VoorvalError as error:
        # The form stays, with what was typed.
        return render(request, "explore.html", 400, run=run, query=Query(), orders=ORDERS, tree=[], problem=str(error))
    # Words have no types, so beside them the tree is that of all else that was asked.
    untyped = replace(query, types=[], text=[] if query.is_of_words else query.text)
    tree = site.of_run(("tree", untyped), lambda: _tree(run, untyped))
    return render(
        request,
        "explore.html",
        run=run,
        query=query,
        problem=None,
        tree=tree,
        caveats=[*query_caveats(run, query), *hits.selection.notes()],
        spellings=hits.selection.spellings.head(_MOST_SPELLINGS).rows(),
        more_spellings=hits.selection.spellings.height > _MOST_SPELLINGS,
        opened={name for label in query.types for name in run.ontology.lineage(label)},
        families={node["type"].name: node["family"] for node in tree},
        rows=rows.to_dicts(),
        noun=hits.selection.noun,
        paging=paging,
        orders=[order for order in ORDERS if order != "date" or run.has_dates],
    )


def mentions_file(request: Request) -> Response:
    """Download the hits that fit the filters."""
    site = site_of(request)
    rows = _hits(request).rows(link=site.link, context=_context(request))
    return download(
        rows, "mentions", request.path_params["suffix"], provenance(site.run(), "search", query_of(request))
    )


def spellings_file(request: Request) -> Response:
    """Download the spellings that were found."""
    run = site_of(request).run()
    query = query_of(request)
    about = provenance(run, "search", query, {"spellings": True})
    return download([Selection(run, query).spellings], "spellings", request.path_params["suffix"], about)
