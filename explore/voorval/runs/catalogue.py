"""A run's list of documents, each with its size and its facts from the metadata."""

import zlib
from collections.abc import Iterator

import polars as pl

from voorval.corpus.metadata import DATES, Describer, Metadata
from voorval.corpus.metadata.joining import UNDESCRIBED
from voorval.corpus.unpack import printable
from voorval.runs.folder import RunFolder
from voorval.runs.manifest import Manifest

_PARTS_AT_ONCE = 16


class CatalogueMaker:
    """Joins a run's documents to its metadata, a few parts at a time."""

    def __init__(self, run: RunFolder, manifest: Manifest, parts: list[str], metadata: Metadata | None) -> None:
        self._run = run
        self._parts = parts
        self._is_first_format = manifest["format_version"] == 1
        self._roots = {own["id"]: printable(own["path"]) for own in manifest["inputs"]}
        # The stretches of a long text are counted with its first.
        later = self._documents(parts).filter(~pl.col("first")).sort(pl.col("seam").struct.field("offset"))
        self._rest = (
            later.group_by("doc")
            .agg(
                more_words=pl.col("words").sum(),
                later_parts=pl.col("part").unique(maintain_order=True),
                very_last_page=pl.col("last_page").drop_nulls().last(),
            )
            .collect()
        )
        self._describer = Describer(metadata, self._roots.values()) if metadata else None
        # Before any fact is given out, because a later document can show that a key was ambiguous.
        self._numbers = [self._describer.numbers(batch) for batch in self._batches()] if self._describer else []
        self.ambiguity = self._describer.ambiguity if self._describer else None
        self.undescribed = sum(int((numbers == UNDESCRIBED).sum()) for numbers in self._numbers) if metadata else None
        self.dates_checksum = 0
        """Known once `frames` has ended."""

    def frames(self) -> Iterator[pl.DataFrame]:
        """`doc` (a number for the name), `document`, `part`, `later_parts`, `words`, and the facts."""
        for index, batch in enumerate(self._batches()):
            frame = batch.select("doc", "document", "part", "later_parts", "words")
            if self._describer:
                frame = frame.hstack(self._describer.facts(self._numbers[index]))
                days = frame.select(pl.col(DATES).cast(pl.Int32).fill_null(0)).to_numpy(order="c")
                self.dates_checksum = zlib.crc32(days.tobytes(), self.dates_checksum)
            yield frame

    def _documents(self, parts: list[str]) -> pl.LazyFrame:
        documents = self._run.scan("documents", parts)
        if self._is_first_format:
            return documents.with_columns(last_page="page", path="document", input=pl.lit(next(iter(self._roots))))
        return documents

    def _batches(self) -> Iterator[pl.DataFrame]:
        root = pl.col("input").replace_strict(self._roots, default="", return_dtype=pl.String)
        for start in range(0, len(self._parts), _PARTS_AT_ONCE):
            firsts = self._documents(self._parts[start : start + _PARTS_AT_ONCE]).filter("first")
            yield (
                firsts.join(self._rest.lazy(), on="doc", how="left", maintain_order="left")
                .select(
                    "doc",
                    "document",
                    "part",
                    "later_parts",
                    "page",
                    last_page=pl.coalesce("very_last_page", "last_page"),
                    words=pl.col("words") + pl.col("more_words").fill_null(0),
                    location=pl.format("{}/{}", root, "path").str.strip_suffix("/"),
                )
                .collect()
            )
