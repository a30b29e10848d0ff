"""What a tagger finds in a batch: its columns, and the Mention objects that it stands for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.document import Mention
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
SUMMARIES = ("participants", "place", "quantity")
"""The columns that sum up an event's arguments, where the bundled model is used."""
REFUSALS = pl.Schema({"start": pl.Int64, "end": pl.Int64, "label": pl.String})


def mentions_by_document(batch: Batch, found: pl.DataFrame) -> list[list[Mention]]:
    """A list for each of the batch's documents. Events carry their arguments."""
    arguments = argument_mentions(batch, found) if "trigger" in found.columns else {}
    mentions: list[list[Mention]] = [[] for _ in batch.documents]
    for owner, start, mention in _mentions(batch, found.filter(pl.col("layer") != "argument")):
        if mention.layer == "event" and start in arguments:
            mention = replace(mention, arguments=tuple(arguments.pop(start)))
        mentions[owner].append(mention)
    return mentions


def _mentions(batch: Batch, found: pl.DataFrame) -> Iterator[tuple[int, int, Mention]]:
    """Each with its document's number and its start in the batch."""
    owners = batch.owners(found["start"].to_numpy()).tolist()
    offsets = batch.starts.tolist()
    fields = found.select(pl.selectors.by_name(*FOUND, "status", require_all=False))
    for owner, row in zip(owners, fields.iter_rows(named=True), strict=True):
        start = row.pop("start")
        end = row.pop("end")
        yield owner, start, Mention(start - offsets[owner], end - offsets[owner], batch.text[start:end], **row)


def argument_mentions(batch: Batch, found: pl.DataFrame) -> dict[int, list[Mention]]:
    """The arguments that were found. By the start of their trigger in the batch."""
    arguments: dict[int, list[Mention]] = {}
    rows = found.filter(layer="argument")
    for trigger, (_, _, mention) in zip(rows["trigger"], _mentions(batch, rows), strict=True):
        arguments.setdefault(trigger, []).append(mention)
    return arguments


def model_rows(starts: Offsets, ends: Offsets, labels: pl.Series, scores: NDArray[Any], layer: str) -> pl.DataFrame:
    """Spans that a model found, in the FOUND columns."""
    found = pl.DataFrame({"start": starts, "end": ends, "label": labels, "score": scores.astype(np.float64).round(3)})
    constants = {"form": pl.lit(None), "relation": pl.lit(None), "layer": pl.lit(layer), "source": pl.lit("model")}
    return found.with_columns(**constants).select(FOUND.names()).cast(FOUND)
