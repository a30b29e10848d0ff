"""A run's text, a page at a time, with its mentions marked."""

from dataclasses import asdict
from html import escape
from typing import Any, NamedTuple

import polars as pl

from voorval.corpus.metadata import DATES
from voorval.document.marking import Stretch, highlighted, stretches
from voorval.document.segments import shifted
from voorval.errors import VoorvalError, counted
from voorval.runs.folder import number_of
from voorval.runs.stored import StoredRun
from voorval.tagger import Tagger

_LONGEST_PAGE = 12_000
Place = tuple[str, int]
"""A document, and an offset in it."""


class MarkedPage(NamedTuple):
    """A page of a run, or a stretch of a text without pages. A notebook shows it with its mentions highlighted."""

    document: str
    page: str | None
    stretches: list[Stretch]
    facts: dict[str, Any]
    """The document's row in the run's catalogue."""
    earlier: Place | None
    later: Place | None
    chosen: int | None = None
    """The start of the mention that was asked for."""

    @property
    def text(self) -> str:
        """All of it, unmarked."""
        return "".join(stretch.text for stretch in self.stretches)

    def __repr__(self) -> str:
        mentions = counted(sum(len(stretch.mentions) for stretch in self.stretches), "mention")
        return f"<Page {self.page or self.document}: {mentions}>"

    def _repr_html_(self) -> str:
        dates = [str(day) for name in DATES if (day := self.facts.get(name))]
        about = filter(None, [self.document, self.page, " to ".join(dict.fromkeys(dates))])
        return f"<p><b>{escape(' · '.join(about))}</b></p>{highlighted(self.stretches, self.chosen)}"


def marked_page(
    run: StoredRun, document: str, at: int = 0, page: str | None = None, newer: Tagger | None = None
) -> MarkedPage:
    """The page of this id, or else the one that holds the offset.

    Where the tagger of a `newer` lexicon would change a mention, that gets a `change`: "gained" or "lost".
    """
    parts = run.parts_of(document)
    texts = run.folder.scan("texts", parts).filter(document=document)
    pages = texts.select("start", "page").collect().sort("start")
    if page is not None:
        if page not in pages["page"]:
            raise VoorvalError(f"{document} has no page '{page}'.")
        at = pages.filter(page=page)["start"][0]
    starts = pages["start"]
    index = max(int(starts.search_sorted(at, "right")) - 1, 0)
    row = texts.filter(start=starts[index]).collect().row(-1, named=True)

    # A text without pages is shown a stretch at a time.
    whole = row["text"]
    window = max(min(at - row["start"], len(whole) - 1), 0) // _LONGEST_PAGE
    first = _between_words(whole, window * _LONGEST_PAGE)
    last = _between_words(whole, (window + 1) * _LONGEST_PAGE)
    start = row["start"] + first
    text = whole[first:last]

    earlier, later = _neighbours(run, document)
    if first or index:
        earlier = (document, start - 1)
    if last < len(whole):
        later = (document, row["start"] + (window + 1) * _LONGEST_PAGE)
    elif index + 1 < len(starts):
        later = (document, starts[index + 1])

    is_here = pl.col("start").is_between(start, start + len(text), "left")
    mentions = run.index(parts).filter(is_here, doc=number_of(document)).sort("part", "row").collect()
    rows = _compared(mentions.to_dicts(), text, start, newer) if newer else mentions.to_dicts()
    marked = stretches(text, start, rows, newer.ontology if newer else run.ontology)
    facts = run.catalogue().filter(doc=number_of(document)).collect().row(0, named=True)
    return MarkedPage(document, row["page"], marked, facts, earlier, later)


def _compared(rows: list[dict[str, Any]], text: str, start: int, newer: Tagger) -> list[dict[str, Any]]:
    found = {(start + mention.start, mention.label): asdict(shifted(mention, start)) for mention in newer.tag(text)}
    for row in rows:
        is_still_found = found.pop((row["start"], row["label"]), None)
        # One that runs on to the next page cannot be judged from this one.
        if row["source"] == "lexicon" and not is_still_found and row["end"] <= start + len(text):
            row["change"] = "lost"
    return rows + [row | {"change": "gained", "line": ""} for row in found.values()]


def documents_named(run: StoredRun, part_of_name: str) -> pl.LazyFrame:
    """The catalogue's rows for the documents that have this in their name, whatever its case."""
    documents = run.catalogue().drop("doc", "part", "later_parts")
    if not part_of_name:
        return documents
    return documents.filter(pl.col("document").str.to_lowercase().str.contains(part_of_name.lower(), literal=True))


def _between_words(text: str, offset: int) -> int:
    """The start of the word at this offset, if that is near."""
    if offset >= len(text):
        return offset
    space = text.rfind(" ", max(offset - 200, 0), offset)
    return offset if space < 0 else space + 1


def _neighbours(run: StoredRun, document: str) -> tuple[Place | None, Place | None]:
    """The starts of the documents before and after this one."""
    number = run.catalogue().select(pl.col("doc").index_of(number_of(document))).collect().item()
    names = run.catalogue().slice(max(number - 1, 0), 3).select("document").collect()["document"].to_list()
    own = names.index(document)
    before = (names[own - 1], 0) if own else None
    after = (names[own + 1], 0) if own + 1 < len(names) else None
    return before, after
