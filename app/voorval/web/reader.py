"""Read: a run's volumes, and a page with its mentions marked."""

import re
from urllib.parse import urlencode

import polars as pl
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from voorval.errors import VoorvalError
from voorval.expand.applying import as_it_will_be
from voorval.runs import Query
from voorval.runs.hits import Hits
from voorval.runs.provenance import provenance
from voorval.runs.reader import marked_page
from voorval.runs.shelves import Place, documents_named, place_of_day, place_of_page, volume_pages, volume_table
from voorval.tagger import LexiconTagger, Tagger
from voorval.web.deciding import board_of
from voorval.web.paging import PAGE_SIZE, Paging
from voorval.web.site import Site, download, number_in, render, site_of, text_in


def reader_page(request: Request) -> Response:
    """The page that holds an offset of a document, or that a jump leads to. Else a volume's pages, or the volumes."""
    site = site_of(request)
    document = request.query_params.get("document")
    if not document:
        return _without_a_document(request)
    page = marked_page(site.run(), document, number_in(request, "at", 0), newer=_newer(site), link=site.link)
    return render(
        request,
        "read.html",
        document=document,
        page=page,
        earlier=_address(page.earlier),
        later=_address(page.later),
        ontology=site.tagger().ontology,
    )


def page_file(request: Request) -> Response:
    """Download the mentions of that page."""
    site = site_of(request)
    run = site.run()
    page = marked_page(run, request.query_params.get("document", ""), number_in(request, "at", 0))
    hits = Hits(run, Query(apparatus=True))
    hits.keep_to(page.rows)
    about = provenance(run, "search", Query(documents=page.document, apparatus=True)) | {"page": page.facts["citation"]}
    return download(hits.rows(link=site.link), "mentions", request.path_params["suffix"], about)


def _without_a_document(request: Request) -> Response:
    run = site_of(request).run()
    volume, scan, day = (text_in(request, name) for name in ("volume", "scan", "day"))
    problem = None
    try:
        if scan and volume:
            return RedirectResponse(_address(place_of_page(run, volume, scan)) or "", 303)
        if day:
            place = place_of_day(run, day, volume)
            return RedirectResponse(f"{_address(place)}#s{place[1]}", 303)
    except VoorvalError as error:
        problem = str(error)
    if not volume:
        return _volumes(request, problem)
    pages = site_of(request).of_run(("pages", volume), lambda: volume_pages(run, volume))
    paging = Paging.of(request, pages.height)
    return render(
        request, "volume.html", volume=volume, rows=pages[paging.rows].to_dicts(), paging=paging, problem=problem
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


def _volumes(request: Request, problem: str | None) -> Response:
    """What is looked for may be a year, or a part of the name of a volume or a document."""
    site = site_of(request)
    run = site.run()
    volumes = site.of_run("volumes", lambda: volume_table(run))
    documents = []
    if name := text_in(request, "name"):
        fits = pl.col("volume").str.to_lowercase().str.contains(name.lower(), literal=True)
        if is_a_year := bool(re.fullmatch("[0-9]{4}", name)):
            fits |= pl.lit(int(name)).is_between(pl.col("date_start").dt.year(), pl.col("date_end").dt.year())
        volumes = volumes.filter(fits)
        if not (is_a_year and volumes.height):
            documents = documents_named(run, name).select("document").head(PAGE_SIZE).collect()["document"].to_list()
    paging = Paging.of(request, volumes.height)
    rows = volumes[paging.rows].to_dicts()
    return render(
        request, "volumes.html", rows=rows, paging=paging, documents=documents, problem=problem, has_dates=run.has_dates
    )
