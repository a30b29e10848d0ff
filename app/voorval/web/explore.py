"""Explore: types, filters, a timeline and a concordance."""

from dataclasses import replace
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from voorval.document.marking import family
from voorval.runs import Query
from voorval.runs.counts import Counts, type_totals
from voorval.runs.filters import caveats
from voorval.runs.hits import ORDERS, Hits
from voorval.runs.stored import StoredRun
from voorval.spelling.dates import parse_period
from voorval.web.paging import PAGE_SIZE, Paging
from voorval.web.site import download, number_in, render, site_of

_MOST_SPANS = 40


def query_of(request: Request) -> Query:
    """The filters in the address. A `;` separates values."""

    def values(name: str) -> list[str]:
        return [
            item.strip() for value in request.query_params.getlist(name) for item in value.split(";") if item.strip()
        ]

    def one(name: str) -> str | None:
        return next(iter(values(name)), None)

    return Query(
        types=values("type"),
        forms=values("form"),
        status=values("status"),
        relation=one("relation"),
        start=one("from"),
        end=one("to"),
        documents=values("document"),
        where=values("where"),
        near=values("near"),
        near_types=values("near-type"),
        within=number_in(request, "within", Query().within),
        arguments=values("argument"),
        overlap=bool(one("overlap")),
    )


def _hits(request: Request) -> Hits:
    return Hits(site_of(request).run(), query_of(request), request.query_params.get("sort") or "input")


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
    query = query_of(request)
    run = site.run()
    untyped = replace(query, types=[])
    hits = _hits(request)
    has_dates = bool(run.metadata and run.metadata.has_dates)
    paging = Paging.of(request, hits.total)
    tree = site.of_run(("tree", untyped), lambda: _tree(run, untyped))
    return render(
        request,
        "explore.html",
        run=run,
        query=query,
        tree=tree,
        caveats=caveats(run, query),
        opened={name for label in query.types for name in run.ontology.lineage(label)},
        families={node["type"].name: node["family"] for node in tree},
        rows=next(hits.rows(paging.rows.start, PAGE_SIZE, site.link)).to_dicts(),
        paging=paging,
        orders=[order for order in ORDERS if order != "date" or has_dates],
        has_dates=has_dates,
    )


def timeline(request: Request) -> Response:
    """Fetched by the page, which need not wait for it."""
    site = site_of(request)
    query = query_of(request)
    return render(request, "timeline.html", **site.of_run(("timeline", query), lambda: _timeline(site.run(), query)))


def _timeline(run: StoredRun, query: Query) -> dict[str, Any]:
    counts = Counts(run, query, ["year"])
    spans = counts.unplaced().drop_nulls("first").top_k(_MOST_SPANS, by="words").sort("first", "last")
    years = counts.table().drop_nulls("period")

    def bounds(year: int) -> tuple[object, object]:
        """A bar leads to just what it counts, also where the query has only a part of its year."""
        is_first = query.start and parse_period(query.start)[0].year == year
        is_last = query.end and parse_period(query.end)[1].year == year
        return query.start if is_first else year, query.end if is_last else year

    return {"bounds": bounds, "years": years.to_dicts(), "spans": spans.to_dicts(), "unplaced": counts.unplaced_note()}


def mentions_file(request: Request) -> Response:
    """Download the mentions that fit the filters."""
    return download(_hits(request).rows(link=site_of(request).link), "mentions", request.path_params["suffix"])


def timeline_file(request: Request) -> Response:
    """Download the timeline, as a table or a picture."""
    query = query_of(request)
    suffix = request.path_params["suffix"]
    counts = Counts(site_of(request).run(), query, ["year"])
    if suffix != "png":
        return download([counts.table()], "timeline", suffix)
    from voorval.runs.charts import draw

    return Response(draw(counts, query.title, suffix), media_type="image/png")
