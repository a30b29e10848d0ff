"""Draws hits for people to judge, and records their verdicts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from voorval.document import STATUSES
from voorval.errors import ContentError, did_you_mean, warn
from voorval.files.frames import Table
from voorval.files.sheets import loose, open_sheets, row_place
from voorval.files.signing import stamp
from voorval.gold.verdict_log import RIGHT, UNDO, UNSURE, WRONG, Verdict, append_verdicts, read_verdicts
from voorval.runs.contexts import excerpts_of, run_places
from voorval.runs.hits import Hits
from voorval.runs.query import Query
from voorval.runs.stored import StoredRun
from voorval.runs.verdicts import KEPT_CONTEXT, verdicts_path

FOR_PEOPLE = ("verdict", "note")
_IN_A_SHEET = ("left", "text", "right", "label", "status", "near", "citation", "link", "document", "start", "end")
_COLUMNS: dict[str, tuple[str, ...]] = {name: (name,) for name in ("document", "start", "end", "text", "verdict")}
_COLUMNS |= {"label": ("label", "type"), "note": ("note", "notes", "comment")}
_WORDS = {
    RIGHT: "right r y yes j ja ok correct true 1",
    WRONG: "wrong w n no nee incorrect false 0",
    UNSURE: "unsure unclear maybe ?",
    UNDO: "undo",
    **{status: status for status in STATUSES},
}
_MEANINGS = {word: verdict for verdict, words in _WORDS.items() for word in words.split()}
_FROM_A_SHEET = "sheet"


class Judgement(NamedTuple):
    """What someone says of a hit."""

    document: str
    start: int
    end: int
    label: str
    verdict: str
    """As it was typed."""
    note: str = ""
    text: str = ""
    """If it is given, it must still stand there."""
    place: str = ""
    """What a message calls it."""


def unjudged(run: StoredRun, query: Query) -> Hits:
    """In the order in which they make a random sample."""
    return Hits(run, replace(query, verdict="none"), "random")


def sheet_to_judge(hits: Hits, size: int, link: str | None, context: int | None) -> pl.DataFrame:
    """The first of them, with empty cells for people to fill."""
    rows = pl.concat(hits.rows(limit=size, link=link, context=KEPT_CONTEXT if context is None else context))
    blanks = [pl.lit(None, pl.String).alias(name) for name in FOR_PEOPLE]
    return rows.select(*blanks, pl.selectors.by_name(_IN_A_SHEET, require_all=False))


def take_sheet(run: StoredRun, sheet: Table, judge: str | None) -> int:
    """Record all of its verdicts, or none. Returns how many were new: an old sheet undoes no later verdict."""
    with open_sheets(sheet, _COLUMNS, ["verdict", "document", "start", "end"]) as sheets:
        rows = [(row_place(own.title, number), cells) for own in sheets for number, cells in own.records()]
        judgements = [_in_a_row(cells, place) for place, cells in rows if cells["verdict"]]
        verdicts = _verdicts(run, judgements, judge, _FROM_A_SHEET)
    if skipped := [place for place, cells in rows[: len(judgements)] if not cells["verdict"]]:
        warn(
            f"A random sample ends at its first hit without a verdict: {skipped[0]}. Fill that in, if only with unsure."
        )
    log = read_verdicts(verdicts_path(run))
    latest = {verdict.hit: verdict for verdict in log}
    earlier = [*latest.values(), *(verdict for verdict in log if verdict.source == _FROM_A_SHEET)]
    known = {(verdict.hit, verdict.verdict, verdict.note) for verdict in earlier}
    if new := [verdict for verdict in verdicts if (verdict.hit, verdict.verdict, verdict.note) not in known]:
        append_verdicts(verdicts_path(run), new)
    return len(new)


def record_verdicts(run: StoredRun, judgements: Sequence[Judgement], judge: str | None, source: str) -> list[Verdict]:
    """`source` says where they were given."""
    verdicts = _verdicts(run, judgements, judge, source)
    append_verdicts(verdicts_path(run), verdicts)
    return verdicts


def _in_a_row(cells: dict[str, str], place: str) -> Judgement:
    start, end = (cells[name].removesuffix(".0") for name in ("start", "end"))
    if not all(offset.isascii() and offset.isdecimal() and len(offset) < 13 for offset in (start, end)):
        raise ContentError(f"{place}: its start or end is no number. Leave those columns as they were.")
    label, note, text = (cells.get(name, "") for name in ("label", "note", "text"))
    return Judgement(cells["document"], int(start), int(end), label, cells["verdict"], note, text, f"{place}: ")


def _meaning(run: StoredRun, judgement: Judgement) -> str:
    typed = judgement.verdict
    if meant := _MEANINGS.get(loose(typed) or typed.strip()):
        return meant
    if typed not in run.ontology or not judgement.label:
        hint = did_you_mean(typed, [*_WORDS, *(event_type.name for event_type in run.ontology)])
        raise ContentError(
            f"{judgement.place}'{typed}' is no verdict.{hint} Write right, wrong, unsure, a type or a status."
        )
    return RIGHT if run.ontology[typed].name == judgement.label else run.ontology[typed].name


def _verdicts(run: StoredRun, judgements: Sequence[Judgement], judge: str | None, source: str) -> list[Verdict]:
    name, time = stamp(judge).values()
    verdicts = []
    for judgement, (text, left, right) in zip(judgements, _passages(run, judgements).iter_rows(), strict=True):
        if text is None or (judgement.text and loose(judgement.text) != loose(text)):
            raise ContentError(
                f"{judgement.place}the run has no such words at {judgement.start} in '{judgement.document}'. "
                "Check that this is the run that they were drawn from, or empty that verdict."
            )
        own = (judgement.document, judgement.start, judgement.label, " ".join(text.split()), _meaning(run, judgement))
        verdicts.append(Verdict(*own, judgement.note, name, time, source, left, right))
    return verdicts


def _passages(run: StoredRun, judgements: Sequence[Judgement]) -> pl.DataFrame:
    """For each its `text`, `left` and `right`; null if the run has no such place."""
    asked = run_places(run, (one.document for one in judgements), (one.start for one in judgements)).with_row_index(
        "asked"
    )
    found = asked.with_columns(length=pl.Series([one.end - one.start for one in judgements], dtype=pl.Int64))
    found = found.filter(pl.col("at") < pl.col("page_end"), pl.col("length").is_between(1, KEPT_CONTEXT))
    rows = found.select("asked", "at", "stretch", stop=pl.min_horizontal(pl.col("at") + pl.col("length"), "page_end"))
    read = pl.concat(
        own.contexts(KEPT_CONTEXT).with_columns(own.rows["asked"], text=own.texts()) for own in excerpts_of(run, rows)
    )
    return asked.join(read, on="asked", how="left", maintain_order="left").select("text", "left", "right")
