"""What all taggers share: the protocol, and the mention table made from what they find."""

import hashlib
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from voorval.document import Annotated, Document, Mention
from voorval.errors import VoorvalError
from voorval.lexicon import Ontology
from voorval.spelling.fold import Offsets
from voorval.tagger.batch import Batch

FOUND = pl.Schema(
    {
        "start": pl.Int64,
        "end": pl.Int64,
        "form": pl.String,
        "label": pl.String,
        "relation": pl.String,
        "layer": pl.String,
        "source": pl.String,
        "score": pl.Float64,
    }
)


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


class Tagger(ABC):
    ontology: Ontology
    types: Sequence[str] = ()
    """The event types that it was told to keep to, with their subtypes; none stands for all."""

    @abstractmethod
    def labels(self) -> dict[str, list[str]]:
        """The labels that it can give, for each layer that it finds."""

    @abstractmethod
    def find(self, batch: Batch) -> pl.DataFrame:
        """The FOUND columns, by start, with offsets into the batch's text.

        Where arguments are found, a `trigger` column has the start of the event that each belongs to.
        """

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """As JSON: whatever, if changed, would change the mentions."""

    def tag(self, text: str | Document) -> list[Mention]:
        document = Document("", text) if isinstance(text, str) else text
        return self.tag_all([document])[0]

    def annotate(self, documents: Sequence[Annotated]) -> list[list[Mention]]:
        """As `tag_all`, for documents whose tokens or annotations a tagger may make use of."""
        return self.tag_all([annotated.document for annotated in documents])

    def tag_all(self, documents: Sequence[Document]) -> list[list[Mention]]:
        batch = Batch(documents)
        found = self.find(batch)
        arguments = argument_mentions(batch, found) if "trigger" in found.columns else {}
        mentions: list[list[Mention]] = [[] for _ in documents]
        for owner, start, mention in _mentions(batch, found.filter(pl.col("layer") != "argument")):
            own = arguments.pop(start, ()) if mention.layer == "event" else ()
            mentions[owner].append(replace(mention, arguments=tuple(own)) if own else mention)
        return mentions

    def fill_arguments(self, documents: Sequence[Annotated]) -> list[list[Mention]]:
        """The documents' own events, with the arguments that this tagger finds for them."""
        raise VoorvalError(
            "only a model finds arguments. Train one with `voorval train arguments`, and give it as --model."
        )


def _mentions(batch: Batch, found: pl.DataFrame) -> Iterator[tuple[int, int, Mention]]:
    """Each with its document's number and its start in the batch."""
    owners = batch.owners(found["start"].to_numpy()).tolist()
    offsets = batch.starts.tolist()
    for owner, row in zip(owners, found.select(FOUND.names()).iter_rows(named=True), strict=True):
        start = row.pop("start")
        end = row.pop("end")
        yield owner, start, Mention(start - offsets[owner], end - offsets[owner], batch.text[start:end], **row)


def argument_mentions(batch: Batch, found: pl.DataFrame) -> dict[int, list[Mention]]:
    """By the start of their trigger in the batch."""
    arguments: dict[int, list[Mention]] = {}
    rows = found.filter(layer="argument")
    for trigger, (_, _, mention) in zip(rows["trigger"], _mentions(batch, rows), strict=True):
        arguments.setdefault(trigger, []).append(mention)
    return arguments


def mention_table(
    tagger: Tagger, batch: Batch, *, context: int = 0, boxes: bool = False, whole_words: bool = False
) -> pl.DataFrame:
    """With `whole_words`, a word that the context would cut is left out of it."""
    found = tagger.find(batch)
    starts = found["start"].to_numpy()
    ends = found["end"].to_numpy()
    owners = batch.owners(starts)
    offsets = batch.starts[owners]
    pages, lines = batch.pages_and_lines(starts)
    columns = {
        "document": pl.Series([document.id for document in batch.documents], dtype=pl.String)[owners],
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
        first, last = _context_limits(batch, starts)
        first = np.maximum(starts - context, first)
        last = np.minimum(ends + context, last)
        if whole_words:
            first, last = batch.folded.whole_words(first, last)
        columns["left"] = batch.slices(first, starts).str.replace_all(r"\s+", " ")
        columns["right"] = batch.slices(ends, last).str.replace_all(r"\s+", " ")
    if boxes:
        spans = zip(owners.tolist(), columns["start"], columns["end"], strict=True)
        columns["box"] = pl.Series([_box(batch.documents[i], a, b) for i, a, b in spans], dtype=pl.String)
    return pl.DataFrame(columns)


def with_arguments(mentions: pl.DataFrame) -> pl.DataFrame:
    """The table with a column that spells out each event's arguments, as in `Agent: de fluijt; Target: Ambon`."""
    if "trigger" not in mentions.columns:
        return mentions.with_columns(arguments=pl.lit(None, pl.String))
    described = pl.format("{}: {}", "label", pl.col("text").str.replace_all(r"[\s;]+", " ")).str.join("; ")
    arguments = mentions.drop_nulls("trigger").group_by("document", start="trigger").agg(arguments=described)
    arguments = arguments.with_columns(layer=pl.lit("event"))
    return mentions.join(arguments, on=["document", "start", "layer"], how="left", maintain_order="left")


def _context_limits(batch: Batch, starts: Offsets) -> tuple[Offsets, Offsets]:
    """Context stops at the document's edges and at page markers."""
    edges: list[int] = []
    for document, offset in zip(batch.documents, batch.starts.tolist(), strict=True):
        edges += [offset, *(offset + edge for span in document.hidden for edge in span)]
        edges.append(offset + len(document.text))
    limits = np.array(edges, np.intp)
    after = limits.searchsorted(starts, "right")
    return limits[after - 1], limits[after]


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
