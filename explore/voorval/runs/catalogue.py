"""A run's list of documents, each with its size and its facts from the metadata."""

from collections.abc import Iterator

import polars as pl

from voorval.corpus.metadata import DATES, Describer, Metadata
from voorval.corpus.metadata.joining import UNDESCRIBED
from voorval.corpus.unpack import printable
from voorval.editions.naming import volumes_of
from voorval.runs.folder import RunFolder
from voorval.runs.manifest import Manifest

_PARTS_AT_ONCE = 16
# A fact's name holds no space, so these cannot clash with one.
SERIES = "the series"
NUMBER = "the number"
IS_SCAN = "is a scan"
INNER_COLUMNS = ("doc", "part", "later_parts", SERIES, NUMBER, IS_SCAN)


class CatalogueMaker:
    """Joins a run's documents to its metadata, a few parts at a time."""

    def __init__(self, run: RunFolder, manifest: Manifest, parts: list[str], metadata: Metadata | None) -> None:
        self._run = run
        self._parts = parts
        self._roots = {own["id"]: printable(own["path"]) for own in manifest["inputs"]}
        # The stretches of a long text are counted with its first.
        later = self._run.scan("documents", parts).filter(~pl.col("first")).sort(pl.col("seam").struct.field("offset"))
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

    def frames(self) -> Iterator[pl.DataFrame]:
        """`document`, `words`, the dates, the other facts, `volume`, and the INNER_COLUMNS. `doc` numbers the name."""
        for index, batch in enumerate(self._batches()):
            frame = batch.select("doc", "document", "part", "later_parts", "words")
            if self._describer:
                frame = frame.hstack(self._describer.facts(self._numbers[index]))
            else:
                frame = frame.with_columns(pl.lit(None, pl.Date).alias(name) for name in DATES)
            named = volumes_of(batch).rename({"series": SERIES, "number": NUMBER, "is_scan": IS_SCAN})
            if "volume" in frame.columns:
                named = named.with_columns(volume=frame["volume"].fill_null(named["volume"]))
            yield frame.with_columns(named)

    def _batches(self) -> Iterator[pl.DataFrame]:
        root = pl.col("input").replace_strict(self._roots, default="", return_dtype=pl.String)
        for start in range(0, len(self._parts), _PARTS_AT_ONCE):
            firsts = self._run.scan("documents", self._parts[start : start + _PARTS_AT_ONCE]).filter("first")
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
