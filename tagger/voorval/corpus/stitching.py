"""Joins the parts of a long text, which are tagged apart."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from voorval.corpus.shards import SEAM, Position, Tagged, moved
from voorval.corpus.sources import PART_SIZE


class Stitcher:
    """Gives the mentions of a long text's parts their place in the whole."""

    def __init__(self) -> None:
        self._starts: dict[tuple[str, int, int], Position] = {}
        """By the text's name and stamp, and the part's byte offset."""

    def resume(self, name: str, seam: Mapping[str, Any]) -> None:
        """Take up a text after a part that an earlier job did, from the seam that it stored."""
        self._starts[name, seam["stamp"], seam["next"]] = (seam["offset"], seam["page"], seam["line"])

    def place(self, tagged: Tagged) -> Tagged:
        """The result with the offsets, pages and lines of its whole text. Parts must come in order."""
        seam = tagged.seam
        if seam is None:
            return tagged
        name = tagged.documents["document"][0]
        part = seam.part
        start = self._starts.pop((name, part.stamp, part.offset), None) if part.offset else (0, None, 1)
        if start is None:
            # A part before this one failed and was reported, so these offsets are unknown.
            texts = None if tagged.texts is None else tagged.texts.clear()
            return Tagged(tagged.mentions.clear(), tagged.documents.clear(), texts)
        offset, page, first_line = start
        lines_before = first_line - seam.first_line
        length, last_page, last_line = seam.end
        # Lines count from each page's start, so only those before the part's first page move.
        end = (offset + length, last_page or page, last_line if last_page else last_line + lines_before)
        self._starts[name, part.stamp, part.offset + PART_SIZE] = end
        own_page = pl.col("page").fill_null(pl.lit(page, pl.String))
        line = pl.col("line").cast(pl.Int64) + pl.when(pl.col("page").is_null()).then(lines_before).otherwise(0)
        mentions = moved(tagged.mentions, offset).with_columns(own_page, line.cast(pl.String))
        documents = tagged.documents.with_columns(own_page)
        if tagged.texts is None:
            return Tagged(mentions, documents)
        state = dict(zip(SEAM.to_schema(), (part.stamp, part.offset + PART_SIZE, *end), strict=True))
        documents = documents.with_columns(pl.Series("seam", [state], SEAM))
        return Tagged(mentions, documents, moved(tagged.texts, offset).with_columns(own_page))
