"""Read: a page of a run, with its mentions marked."""

from urllib.parse import urlencode

import polars as pl
from starlette.requests import Request
from starlette.responses import Response

from voorval.lexicon.links import page_link
from voorval.runs import Run
from voorval.runs.folder import number_of
from voorval.web.marking import stretches
from voorval.web.site import PAGE_SIZE, number_in, render, site_of

_LONGEST_PAGE = 12_000


def _address(document: str, at: int = 0) -> str:
    return "/read?" + urlencode({"document": document, "at": at})


def _neighbours(run: Run, document: str) -> tuple[str | None, str | None]:
    at = run.documents().select(pl.col("doc").index_of(number_of(document))).collect().item()
    names: list[str | None] = (
        run.documents().slice(max(at - 1, 0), 3).select("document").collect()["document"].to_list()
    )
    return (names[0] if at else None), (names[2 if at else 1 :] or [None])[0]


def page(request: Request) -> Response:
    if not (document := request.query_params.get("document")):
        return _listing(request)
    site = site_of(request)
    at = number_in(request, "at", 0)
    run = site.run()
    parts = run.parts_of(document)
    texts = run.folder.scan("texts", parts).filter(document=document)
    starts = texts.select("start").collect()["start"].sort()
    index = max(int(starts.search_sorted(at, "right")) - 1, 0)
    row = texts.filter(start=starts[index]).collect().row(-1, named=True)
    # A text without pages is shown a stretch at a time, cut between words.
    whole = row["text"]
    window = max(min(at - row["start"], len(row["text"]) - 1), 0) // _LONGEST_PAGE
    first, last = (
        whole.rfind(" ", max(n - 200, 0), n) + 1 or n if n < len(whole) else n
        for n in (window * _LONGEST_PAGE, (window + 1) * _LONGEST_PAGE)
    )
    start = row["start"] + first
    text = whole[first:last]
    mentions = run.index(parts).filter(
        pl.col("start").is_between(start, start + len(text), "left"), doc=number_of(document)
    )
    before, after = _neighbours(run, document)
    earlier = start - 1 if first else starts[index] - 1 if index else None
    later = row["start"] + (window + 1) * _LONGEST_PAGE if last < len(whole) else next(iter(starts[index + 1 :]), None)
    return render(
        request,
        "read.html",
        document=document,
        page=row["page"],
        link=page_link(row["page"], site.link),
        stretches=stretches(text, start, mentions.sort("part", "row").collect().iter_rows(named=True), run.ontology),
        facts=run.documents().filter(doc=number_of(document)).collect().row(0, named=True),
        earlier=_address(document, earlier) if earlier is not None else before and _address(before),
        later=_address(document, later) if later is not None else after and _address(after),
        ontology=site.tagger().ontology,
    )


def _listing(request: Request) -> Response:
    name = request.query_params.get("name", "").lower()
    number = number_in(request, "page", 1, 1)
    found = site_of(request).run().documents().select("document", "words")
    found = found.filter(pl.col("document").str.to_lowercase().str.contains(name, literal=True)) if name else found
    total = found.select(pl.len()).collect().item()
    rows = found.slice((number - 1) * PAGE_SIZE, PAGE_SIZE).collect().rows()
    return render(request, "documents.html", rows=rows, total=total, number=number, pages=-(-total // PAGE_SIZE))
