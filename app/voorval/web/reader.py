"""Read: a page of a run, with its mentions marked."""

from urllib.parse import urlencode

import polars as pl
from starlette.requests import Request
from starlette.responses import Response

from voorval.lexicon.links import page_link
from voorval.runs.reader import Place, documents_named, marked_page
from voorval.web.paging import Paging
from voorval.web.site import number_in, render, site_of


def reader_page(request: Request) -> Response:
    """The page that holds an offset of a document; without a document, the list of them."""
    document = request.query_params.get("document")
    if not document:
        return _listing(request)
    site = site_of(request)
    page = marked_page(site.run(), document, number_in(request, "at", 0))
    return render(
        request,
        "read.html",
        document=document,
        page=page.page,
        link=page_link(page.page, site.link),
        stretches=page.stretches,
        facts=page.facts,
        earlier=_address(page.earlier),
        later=_address(page.later),
        ontology=site.tagger().ontology,
    )


def _address(place: Place | None) -> str | None:
    return "/read?" + urlencode({"document": place[0], "at": place[1]}) if place else None


def _listing(request: Request) -> Response:
    found = documents_named(site_of(request).run(), request.query_params.get("name", "")).select("document", "words")
    paging = Paging.of(request, found.select(pl.len()).collect().item())
    return render(request, "documents.html", rows=found[paging.rows].collect().rows(), paging=paging)
