"""A run's text, a page at a time, with its mentions marked."""

from dataclasses import asdict
from html import escape
from itertools import pairwise
from typing import Any, NamedTuple

import polars as pl

from voorval.corpus.metadata import DATES
from voorval.document.marking import Stretch, highlighted, stretches
from voorval.document.segments import shifted
from voorval.editions.kinds import IN_WORDS, TextKind
from voorval.errors import VoorvalError, counted
from voorval.lexicon import Ontology
from voorval.runs.citing import cited
from voorval.runs.folder import number_of
from voorval.runs.query import Query
from voorval.runs.shelves import Place, neighbours_of
from voorval.runs.stored import StoredRun
from voorval.runs.verdicts import has_verdicts, with_verdicts
from voorval.spelling.dates import period_text
from voorval.tagger import Tagger

_LONGEST_PAGE = 12_000


class Section(NamedTuple):
    """A part of a page that is of one kind, and under one date."""

    stretches: list[Stretch]
    period: str
    apparatus: str | None
    """What it is, if it is not the source."""


class MarkedPage(NamedTuple):
    """A page of a run, or a stretch of a text without pages. A notebook shows it with its mentions highlighted."""

    document: str
    page: str | None
    sections: list[Section]
    facts: dict[str, Any]
    """Its metadata, and its `volume`, dates, `citation` and `link` as in a row of a search."""
    earlier: Place | None
    later: Place | None
    rows: slice
    """Those of the run's stretches that it has."""
    chosen: int | None = None
    """The start of the mention that was asked for."""

    @property
    def stretches(self) -> list[Stretch]:
        """All of it, with the mentions apart."""
        return [stretch for section in self.sections for stretch in section.stretches]

    @property
    def text(self) -> str:
        """All of it, unmarked."""
        return "".join(stretch.text for stretch in self.stretches)

    def __repr__(self) -> str:
        mentions = counted(sum(len(stretch.mentions) for stretch in self.stretches), "mention")
        return f"<Page {self.page or self.document}: {mentions}>"

    def _repr_html_(self) -> str:
        about = f"{self.facts['citation']} · {self.document}"
        return f"<p><b>{escape(about)}</b></p>{highlighted(self.stretches, self.chosen)}"


def marked_page(
    run: StoredRun,
    document: str,
    at: int = 0,
    page: str | None = None,
    newer: Tagger | None = None,
    link: str | None = None,
) -> MarkedPage:
    """The page of this id, or else the one that holds the offset.

    Where the tagger of a `newer` lexicon would change a mention, that gets a `change`: "gained" or "lost".
    """
    parts = run.parts_of(document)
    texts = run.scan("texts", parts).filter(document=document)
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

    earlier, later = neighbours_of(run, document)
    if first or index:
        earlier = (document, start - 1)
    if last < len(whole):
        later = (document, row["start"] + (window + 1) * _LONGEST_PAGE)
    elif index + 1 < len(starts):
        later = (document, starts[index + 1])

    is_here = pl.col("start").is_between(start, start + len(text), "left")
    mentions = run.index(parts).filter(is_here, doc=number_of(document)).sort("position").collect()
    mentions = with_verdicts(run, mentions, Query()) if has_verdicts(run) else mentions
    rows = _compared(mentions.to_dicts(), text, start, newer) if newer else mentions.to_dicts()
    own = _stretches_between(run, document, start, start + len(text))
    sections = _sections(own, text, start, rows, newer.ontology if newer else run.ontology)
    span = slice(own["stretch"][0], own["stretch"][-1] + 1)
    return MarkedPage(document, row["page"], sections, _facts(run, own, row, link), earlier, later, span)


def _stretches_between(run: StoredRun, document: str, start: int, end: int) -> pl.DataFrame:
    numbers = (run.column("doc") == number_of(document)).arg_true()
    own = pl.DataFrame([run.column(name)[numbers] for name in ("start", "kind", *DATES)]).with_columns(stretch=numbers)
    first = max(int(own["start"].search_sorted(start, "right")) - 1, 0)
    return own[first : max(int(own["start"].search_sorted(end)), first + 1)]


def _sections(
    own: pl.DataFrame, text: str, start: int, rows: list[dict[str, Any]], ontology: Ontology
) -> list[Section]:
    is_source = pl.col("kind") == TextKind.SOURCE
    own = own.with_columns(pl.when(is_source).then(pl.col(DATES)))
    own = own.filter(pl.struct("kind", *DATES).rle_id().is_first_distinct())
    edges = pairwise([start, *own["start"][1:], start + len(text)])
    sections = []
    for (first, last), (kind, *period) in zip(edges, own.select("kind", *DATES).iter_rows(), strict=True):
        inside = (row for row in rows if first <= row["start"] < last)
        marked = stretches(text[first - start : last - start], first, inside, ontology)
        sections.append(Section(marked, period_text(*period), IN_WORDS.get(kind)))
    return sections


def _facts(run: StoredRun, own: pl.DataFrame, row: dict[str, Any], link: str | None) -> dict[str, Any]:
    """A page's dates are those of its source."""
    source = own.filter(kind=TextKind.SOURCE) if TextKind.SOURCE in own["kind"] else own
    period = source.select(pl.min("date_start"), pl.max("date_end"))
    place = source[:1].select("stretch", document=pl.lit(row["document"]), page=pl.lit(row["page"], pl.String))
    return cited(run, place, link, period).drop("stretch").row(0, named=True)


def _compared(rows: list[dict[str, Any]], text: str, start: int, newer: Tagger) -> list[dict[str, Any]]:
    found = {(start + mention.start, mention.label): asdict(shifted(mention, start)) for mention in newer.tag(text)}
    for row in rows:
        is_still_found = found.pop((row["start"], row["label"]), None)
        # One that runs on to the next page cannot be judged from this one.
        if row["source"] == "lexicon" and not is_still_found and row["end"] <= start + len(text):
            row["change"] = "lost"
    return rows + [row | {"change": "gained", "line": ""} for row in found.values()]


def _between_words(text: str, offset: int) -> int:
    """The start of the word at this offset, if that is near."""
    if offset >= len(text):
        return offset
    space = text.rfind(" ", max(offset - 200, 0), offset)
    return offset if space < 0 else space + 1
