"""What a part of a run holds, and the tables that it is stored as."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from voorval.runs.folder import RunFolder, number_of
from voorval.runs.layout import Layout
from voorval.spelling.fold import Offsets
from voorval.tagger.found import SUMMARIES
from voorval.tagger.table import with_argument_column

_INDEXED = ("document", "page", "line", "start", "end", "text", "form", "label", "relation", "layer", "source", "score")
_LISTED = ("document", "page", "last_page", "first", "words", "seam", "input", "path", "key")
_NO_END = 1 << 62
_LONGEST_TEXT = 1 << 40


class Content(NamedTuple):
    """The rows of a part, in memory."""

    documents: pl.DataFrame
    """A row for each document, or stretch of a long one, with its `input`, its `path` there and its source's `key`."""
    texts: pl.DataFrame
    mentions: pl.DataFrame

    @classmethod
    def read(cls, run: RunFolder, part: str) -> "Content":
        """From the part's files."""
        documents, texts, mentions = (run.scan(name, [part]).collect() for name in ("documents", "texts", "mentions"))
        return cls(documents, texts.drop("at", strict=False), mentions)

    @classmethod
    def in_order(cls, pieces: Iterable["Content"]) -> "Content":
        """One part of several that `placed` gave."""
        return cls(*(pl.concat(table).sort("position", maintain_order=True) for table in zip(*pieces, strict=True)))

    def placed(self, positions: pl.Series) -> "Content":
        """With a `position` for each row of the documents, and so for their texts and mentions. Null leaves it out."""
        documents = self.documents.with_columns(position=positions)
        last = (pl.col("seam").struct.field("offset") - 1).fill_null(_NO_END)
        ends = documents.select("document", "position", last=last).sort("last")

        def following(table: pl.DataFrame) -> pl.DataFrame:
            by_start = table.with_row_index("at").sort("start")
            joined = by_start.join_asof(
                ends, left_on="start", right_on="last", by="document", strategy="forward", check_sortedness=False
            )
            return joined.drop_nulls("position").sort("at").drop("at", "last")

        return Content(documents.drop_nulls("position"), following(self.texts), following(self.mentions))

    def tables(self, layout: Layout) -> dict[str, Any]:
        """As they are stored. The layout is that of the texts."""
        documents = self.documents.select(_LISTED)
        documents = documents.with_columns(doc=pl.Series(map(number_of, documents["document"]), dtype=pl.Int64))
        names = documents.select("document", "doc").unique("doc", maintain_order=True).with_row_index("number")
        texts = self.texts.drop("position", strict=False)
        texts = texts.with_columns(at=layout.stretches["page_at"].unique(maintain_order=True))
        pages = texts.select("document", "start", "at").join(names, on="document", maintain_order="left")
        index = with_argument_column(self.mentions).with_row_index("row")
        index = index.join(names, on="document", maintain_order="left")
        places = _places(index, pages)
        starts = layout.stretches["at"].to_numpy()
        index = index.with_columns(at=places, stretch=(starts.searchsorted(places, "right") - 1).astype(np.uint32))
        # Sorted by label, so that a search for one type reads little of the file.
        optional = [name for name in ("status", *SUMMARIES) if name in index.columns]
        index = index.select("row", "doc", "at", "stretch", *_INDEXED, *optional, "arguments").sort("label", "row")
        own_pages = pages[pages["at"].search_sorted(layout.stretches["page_at"])]
        stretches = layout.stretches.with_columns(own_pages["doc"], start=own_pages["start"] - own_pages["at"] + starts)
        tables = {"documents": documents, "texts": texts, "index": index, "stretches": stretches}
        return {**tables, "words": layout.words, "mentions": self.mentions.drop("position", strict=False)}


def _places(mentions: pl.DataFrame, pages: pl.DataFrame) -> Offsets:
    """Each mention's `at`."""
    key = pl.col("number").cast(pl.Int64) * _LONGEST_TEXT + pl.col("start")
    pages = pages.select("at", key=key).sort("key", maintain_order=True)
    keys = mentions.select(key).to_series().to_numpy()
    rows = pages["key"].to_numpy().searchsorted(keys, "right") - 1
    return np.asarray(keys + (pages["at"] - pages["key"]).to_numpy()[rows])
