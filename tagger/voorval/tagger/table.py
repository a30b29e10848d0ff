"""The mention table, made from what a tagger finds in a batch."""

from bisect import bisect_right

import numpy as np
import polars as pl

from voorval.document import Document
from voorval.spelling import BREAK_MARKS
from voorval.spelling.fold import Offsets
from voorval.tagger.base import Tagger
from voorval.tagger.batch import Batch

_BREAK = rf"(\w)[{BREAK_MARKS}]\s+[{BREAK_MARKS}]?(\w)"


def mention_table(tagger: Tagger, batch: Batch, *, context: int = 0, boxes: bool = False) -> pl.DataFrame:
    """The mentions in a batch, a row for each."""
    found = tagger.find(batch)
    starts = found["start"].to_numpy()
    ends = found["end"].to_numpy()
    owners = batch.owners(starts)
    offsets = batch.starts[owners]
    pages, lines = batch.pages_and_lines(starts)
    columns = {
        "document": batch.ids[owners],
        "page": pages,
        "line": lines,
        "start": pl.Series(starts - offsets),
        "end": pl.Series(ends - offsets),
        "text": batch.slices(starts, ends),
        **{column.name: column for column in found.get_columns()[2:]},
    }
    if "trigger" in columns:
        columns["trigger"] -= pl.Series(offsets)
    if context:
        first, last = context_spans(batch, starts, ends, context)
        columns["left"] = on_one_line(batch.slices(first, starts))
        columns["right"] = on_one_line(batch.slices(ends, last))
    if boxes:
        spans = zip(owners.tolist(), columns["start"], columns["end"], strict=True)
        columns["box"] = pl.Series([_box(batch.documents[i], a, b) for i, a, b in spans], dtype=pl.String)
    return pl.DataFrame(columns)


def as_an_item(text: pl.Expr) -> pl.Expr:
    """A mention's text as an item of a list in a cell: with broken words whole, and without line ends or `;`."""
    return text.str.replace_all(_BREAK, "${1}${2}").str.replace_all(r"[\s;]{2,}|[^\S ]|;", " ")


def with_facts(mentions: pl.DataFrame, facts: pl.DataFrame, on: str) -> pl.DataFrame:
    """The table with its documents' metadata. A fact that has the name of a model's column begins with `meta_`."""
    clashing = {name: f"meta_{name}" for name in facts.columns if name != on and name in mentions.columns}
    return mentions.join(facts.rename(clashing), on=on, how="left", maintain_order="left")


def with_argument_column(mentions: pl.DataFrame) -> pl.DataFrame:
    """The table with a column that spells out each event's arguments, as in `Agent: de fluijt; Target: Ambon`."""
    if "trigger" not in mentions.columns:
        return mentions.with_columns(arguments=pl.lit(None, pl.String))
    described = pl.format("{}: {}", "label", as_an_item(pl.col("text"))).str.join("; ")
    arguments = mentions.drop_nulls("trigger").group_by("document", start="trigger").agg(arguments=described)
    arguments = arguments.with_columns(layer=pl.lit("event"))
    return mentions.join(arguments, on=["document", "start", "layer"], how="left", maintain_order="left")


def on_one_line(texts: pl.Series) -> pl.Series:
    """With one space for each run of white space."""
    return texts.str.replace_all(r"\s{2,}|[^\S ]", " ")


def context_spans(batch: Batch, starts: Offsets, ends: Offsets, width: int) -> tuple[Offsets, Offsets]:
    """The spans with so many characters more on each side. They stop at the document's edges and at page markers."""
    limits = np.sort(np.concatenate([batch.starts, batch.ends, np.array(batch.hidden, np.intp).ravel()]))
    after = limits.searchsorted(starts, "right")
    return np.maximum(starts - width, limits[after - 1]), np.minimum(ends + width, limits[after])


def _box(document: Document, start: int, end: int) -> str | None:
    """`x,y,w,h` around the mention's words on the line where it starts."""
    line_end = document.text.find("\n", start, end)
    first = bisect_right(document.boxes, start, key=lambda box: box.end)
    last = bisect_right(document.boxes, (end if line_end < 0 else line_end) - 1, key=lambda box: box.start)
    if not (boxes := document.boxes[first:last]):
        return None
    left = min(box.left for box in boxes)
    top = min(box.top for box in boxes)
    return f"{left},{top},{max(box.right for box in boxes) - left},{max(box.bottom for box in boxes) - top}"
