"""Read: a page of a run, with its mentions marked."""

from urllib.parse import urlencode

import polars as pl
from starlette.requests import Request
from starlette.responses import Response

from voorval.errors import VoorvalError
from voorval.expand.applying import as_it_will_be
from voorval.lexicon.links import page_link
from voorval.runs.reader import Place, documents_named, marked_page
from voorval.tagger import LexiconTagger, Tagger
from voorval.web.deciding import board_of
from voorval.web.paging import Paging
from voorval.web.site import Site, number_in, render, site_of


def reader_page(request: Request) -> Response:
    """The page that holds an offset of a document; without a document, the list of them."""
    document = request.query_params.get("document")
    if not document:
        return _listing(request)
    site = site_of(request)
    page = marked_page(site.run(), document, number_in(request, "at", 0), newer=_newer(site))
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


def _newer(site: Site) -> Tagger | None:
    """For the lexicon with the decisions that wait, if that is no longer the run's."""
    if not site.is_about_the_run():
        return None
    # A sheet that cannot be read says so under Curate, and keeps nobody from reading.
    try:
        log = board_of(site).log
    except VoorvalError:
        return None
    manifest = site.run().manifest

    def make() -> Tagger:
        lexicon = as_it_will_be(site.lexicon(), log)
        types = [name for name in manifest["settings"].get("types", ()) if name in lexicon.ontology]
        return LexiconTagger(lexicon, types=types)

    if not log.pending and not site.run_is_behind():
        return None
    return site.of_run(("newer", len(log.rows), site.lexicon_version), make)


def _address(place: Place | None) -> str | None:
    return "/read?" + urlencode({"document": place[0], "at": place[1]}) if place else None


def _listing(request: Request) -> Response:
    found = documents_named(site_of(request).run(), request.query_params.get("name", "")).select("document", "words")
    paging = Paging.of(request, found.select(pl.len()).collect().item())
    return render(request, "documents.html", rows=found[paging.rows].collect().rows(), paging=paging)
