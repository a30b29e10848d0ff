"""Gives a run the tables that a fresh one would have: each document once, in the order of the input."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.errors import VoorvalError
from voorval.runs.folder import RunFolder
from voorval.runs.keys import ABSENT, first_places
from voorval.runs.layout import Typesetter
from voorval.runs.manifest import Manifest, StoredPart
from voorval.runs.parts import Content

Numbers = NDArray[np.int64]
# In words, of which a document costs some too. This is about the size of a large shard.
_LARGEST_PART = 2_500_000
_DOCUMENT_COST = 600


class _Stretch(NamedTuple):
    """Rows that follow each other both in one part and in the input."""

    part: int
    rows: Numbers
    weight: int


class Settlement:
    """Parts that are right as they are stay. The rows of the others are packed into new ones."""

    def __init__(
        self, run: RunFolder, manifest: Manifest, wanted: Numbers, renamed: Mapping[tuple[int, str], str]
    ) -> None:
        """`wanted` has the keys of the sources, in order."""
        self._run = run
        self._parts = manifest["parts"]
        self._typesetter = Typesetter(manifest["language"])
        self._renamed = renamed
        listings = [run.scan("documents", [p["id"]]).select("key", "words", "first").collect() for p in self._parts]
        # All parts' rows are numbered together. `_owners` has each row's part, and `_starts` each part's first row.
        self._sizes = np.array([listing.height for listing in listings], np.int64)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._owners = np.repeat(np.arange(len(listings), dtype=np.int32), self._sizes)
        rows = (
            pl.concat(listings)
            if listings
            else pl.DataFrame(schema={"key": pl.Int64, "words": pl.Int64, "first": bool})
        )
        self.keys: Numbers = rows["key"].to_numpy()
        self._weights = rows["words"].to_numpy() + _DOCUMENT_COST
        places = first_places(wanted, self.keys)
        self.removed = int(((places == ABSENT) & rows["first"].to_numpy()).sum())
        # Where two jobs did one source, the first part has it.
        is_first_copy = self._owners == self._owners[first_places(self.keys, self.keys)]
        self._positions = np.where(is_first_copy, places, ABSENT)
        """Each row's place in the order of the input."""
        self.kept_keys: Numbers = self.keys[self._positions != ABSENT]

    def parts(self, job: str) -> list[StoredPart]:
        """The run's parts from now on. The new ones are written, and pending."""
        parts = []
        for group in self._groups():
            is_intact = len(group) == 1 and self._is_intact(group[0])
            parts.append(self._parts[group[0].part] if is_intact else self._packed(group, job))
        return parts

    def _stretches(self) -> list[_Stretch]:
        kept = np.flatnonzero(self._positions != ABSENT)
        ordered = kept[np.argsort(self._positions[kept], kind="stable")]
        cuts = np.flatnonzero(np.diff(self._owners[ordered])) + 1
        pieces = np.split(ordered, cuts) if len(ordered) else []
        return [_Stretch(int(self._owners[rows[0]]), rows, int(self._weights[rows].sum())) for rows in pieces]

    def _is_intact(self, stretch: _Stretch) -> bool:
        if len(stretch.rows) != self._sizes[stretch.part] or (np.diff(stretch.rows) != 1).any():
            return False
        return not (self._renamed and np.isin(self.keys[stretch.rows], [key for key, _ in self._renamed]).any())

    def _groups(self) -> Iterator[list[_Stretch]]:
        """A small part in the midst of one that is written anew goes into it, so that parts do not multiply."""
        group: list[_Stretch] = []
        weight = 0
        for stretch in self._stretches():
            stands_alone = self._is_intact(stretch) and (not group or stretch.weight > _LARGEST_PART // 8)
            if group and (stands_alone or weight + stretch.weight > _LARGEST_PART):
                yield group
                group = []
                weight = 0
            if stands_alone:
                yield [stretch]
            else:
                group.append(stretch)
                weight += stretch.weight
        if group:
            yield group

    def _packed(self, group: list[_Stretch], job: str) -> StoredPart:
        rows = np.concatenate([stretch.rows for stretch in group])
        pieces = []
        for number in dict.fromkeys(stretch.part for stretch in group):
            is_own = self._owners[rows] == number
            positions = np.full(self._sizes[number], ABSENT)
            positions[rows[is_own] - self._starts[number]] = np.flatnonzero(is_own)
            pieces.append(self._read(self._parts[number]).placed(pl.Series(positions).replace(ABSENT, None)))
        content = self._with_new_names(Content.in_order(pieces))
        return self._run.write_part(content.tables(self._typesetter.layout(content.texts)), job)

    def _read(self, part: StoredPart) -> Content:
        for path in self._run.damaged_parts([part], thorough=True).values():
            raise VoorvalError(f"{path} is damaged. Run this command again, without --shard, to make it anew.")
        return Content.read(self._run, part["id"])

    def _with_new_names(self, content: Content) -> Content:
        if not self._renamed:
            return content
        listed = content.documents.select("key", "document").rows()
        new_names = [self._renamed.get(row, row[1]) for row in listed]
        # The key stands for the name too, so it must match no source from now on.
        is_renamed = pl.Series([row in self._renamed for row in listed])
        key = pl.when(is_renamed).then(-pl.col("key").abs()).otherwise("key")

        def following(table: pl.DataFrame) -> pl.DataFrame:
            return table.with_columns(document=pl.Series(new_names)[table["position"]])

        documents, texts, mentions = map(following, content)
        return Content(documents.with_columns(key=key), texts, mentions)
