"""What a part of a run holds, and the four tables that it is stored as."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from voorval.runs.folder import RunFolder, number_of
from voorval.tagger.found import SUMMARIES
from voorval.tagger.table import with_argument_column

_INDEXED = ("document", "page", "line", "start", "end", "text", "form", "label", "relation", "layer", "source", "score")
_LISTED = ("document", "page", "last_page", "first", "words", "seam", "input", "path", "key")
_NO_END = 1 << 62


class Content(NamedTuple):
    """The rows of a part, in memory."""

    documents: pl.DataFrame
    """A row for each document, or stretch of a long one, with its `input`, its `path` there and its source's `key`."""
    texts: pl.DataFrame
    mentions: pl.DataFrame
    """With their `left` and `right` context."""

    @classmethod
    def read(cls, run: RunFolder, part: str) -> "Content":
        """From the part's files."""
        context = run.scan("index", [part]).sort("row").select("left", "right").collect()
        documents, texts, mentions = (run.scan(name, [part]).collect() for name in ("documents", "texts", "mentions"))
        return cls(documents, texts, mentions.hstack(context))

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

    def tables(self) -> dict[str, pl.DataFrame]:
        """As the four tables that are stored."""
        documents = self.documents.select(_LISTED)
        documents = documents.with_columns(doc=pl.Series(map(number_of, documents["document"]), dtype=pl.Int64))
        index = with_argument_column(self.mentions).with_row_index("row")
        index = index.join(documents.select("document", "doc").unique("doc"), on="document", maintain_order="left")
        # Sorted by label, so that a search for one type reads little of the file.
        optional = [name for name in ("status", *SUMMARIES) if name in index.columns]
        index = index.select("row", "doc", *_INDEXED, *optional, "arguments", "left", "right").sort("label", "row")
        texts = self.texts.drop("position", strict=False)
        mentions = self.mentions.drop("left", "right", "position", strict=False)
        return {"documents": documents, "texts": texts, "index": index, "mentions": mentions}
