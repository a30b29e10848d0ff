"""Try: tag a pasted text or dropped files."""

import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from voorval.corpus import Job, Notice, read_documents
from voorval.corpus.names import Names
from voorval.corpus.reading import raise_failure
from voorval.document import Document
from voorval.document.marking import stretches
from voorval.document.pages import page_spans
from voorval.errors import VoorvalError
from voorval.formats.text import text_document
from voorval.lexicon.links import page_link
from voorval.tagger.batch import Batch
from voorval.tagger.table import with_argument_column
from voorval.web.guard import MAX_UPLOAD
from voorval.web.site import download, render, site_of

_MOST_SHOWN = 60_000
Tried = tuple[list[Document], pl.DataFrame]


def form(request: Request) -> Response:
    """The empty page."""
    return render(request, "try.html", pages=None, text="", limit=MAX_UPLOAD)


async def submit(request: Request) -> Response:
    """Tag the text or the files, and lead to its result."""
    async with request.form(max_part_size=MAX_UPLOAD) as fields:
        uploads = [
            (one.filename, await one.read())
            for one in fields.getlist("file")
            if isinstance(one, UploadFile) and one.filename
        ]
        text = str(fields.get("text", "")).replace("\r\n", "\n")
    if uploads:
        documents = await run_in_threadpool(_read_uploads, uploads)
    else:
        documents = [text_document("text", text, inventory=text.lstrip().startswith("#+"))] if text.strip() else []
    if not documents:
        raise VoorvalError("There is no text to tag. Paste some, or choose a transcription.")
    site = site_of(request)
    key = secrets.token_urlsafe(12)
    await run_in_threadpool(
        site.uploads.get, key, lambda: (documents, Job(site.tagger(), context=60).table(Batch(documents)))
    )
    return RedirectResponse(f"/try/{key}", 303)


def _read_uploads(uploads: list[tuple[str, bytes]]) -> list[Document]:
    names = Names()
    documents = []
    size = 0
    for document in (document for upload in uploads for document in _documents_in(*upload)):
        size += len(document.text) + 100
        if size > MAX_UPLOAD:
            raise HTTPException(413, "That is too much text for this page. Use `voorval tag` for it.")
        documents.append(replace(document, id=names.claim(document.id)))
    return documents


def _documents_in(name: str, content: bytes) -> Iterator[Document]:
    """The file is read under a name that is safe on any disk, and then gets its own back."""
    with tempfile.TemporaryDirectory() as folder:
        safe = "".join(c if c.isalnum() or c in ".-_" else "_" for c in name[-60:]).strip(".") or "file"
        path = Path(folder, safe)
        path.write_bytes(content)

        def refuse(notice: Notice) -> None:
            raise_failure(notice._replace(place=name + notice.place.removeprefix(str(path))))

        for document in read_documents(path, on_notice=refuse):
            yield replace(document, id=name) if document.id == safe else document


def _tried(request: Request) -> Tried:
    def gone() -> Tried:
        raise HTTPException(404, "That result is no longer kept. Tag the text again.")

    return site_of(request).uploads.get(request.path_params["key"], gone)


def result(request: Request) -> Response:
    """The tagged text, marked."""
    (documents, table) = _tried(request)
    site = site_of(request)
    pages = []
    room = _MOST_SHOWN
    ontology = site.tagger().ontology
    described = with_argument_column(table)
    for document, (page, start, end) in ((d, span) for d in documents for span in page_spans(d)):
        if room <= 0:
            break
        text = document.text[start : min(end, start + room)]
        rows = described.filter(pl.col("start").is_between(start, start + len(text), "left"), document=document.id)
        marked = stretches(text, start, rows.iter_rows(named=True), ontology)
        pages.append({"name": page or document.id, "link": page_link(page, site.link), "stretches": marked})
        room -= len(text) + 200
    counts = table.filter(layer="event")["label"].value_counts().sort("count", "label", descending=[True, False]).rows()
    pasted = documents[0].text if documents[0].id == "text" else ""
    return render(
        request, "try.html", pages=pages, counts=counts, cut=room <= 0, text=pasted, ontology=ontology, limit=MAX_UPLOAD
    )


def result_table(request: Request) -> Response:
    """Download its mentions."""
    return download([_tried(request)[1]], "mentions", request.path_params["suffix"])
