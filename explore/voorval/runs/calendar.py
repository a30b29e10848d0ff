"""A run's list of stretches: what kind of text each is, and under which date it stands."""

import itertools
import zlib
from collections import Counter
from collections.abc import Iterator

import polars as pl

from voorval.corpus.metadata import DATES
from voorval.editions.kinds import TextKind
from voorval.editions.volumes import settled
from voorval.runs.catalogue import IS_SCAN, NUMBER, SERIES
from voorval.runs.folder import RunFolder
from voorval.workers.pool import Pool

CALENDAR = ("listed", "kind", *DATES, "from_text", "printed")
"""`listed` is its document's row in the catalogue."""
_STRETCHES_AT_ONCE = 50_000
_DOCUMENTS_AT_ONCE = 50_000


class Calendar:
    """Settles a few whole volumes at a time, wherever in the run their pages lie."""

    def __init__(self, run: RunFolder, parts: list[str], catalogue: pl.LazyFrame) -> None:
        self._run = run
        self._parts = parts
        self.checksum = 0
        self.words: Counter[str] = Counter()
        """By kind, and those that are `dated` by the text. Both are known once `frames` has ended."""
        part = pl.col("part").cast(pl.Enum(parts)).to_physical().cast(pl.UInt32)
        later = pl.col("later_parts").cast(pl.List(pl.Enum(parts))).to_physical().list.max()
        self._documents = catalogue.select(
            "doc",
            *DATES,
            series=SERIES,
            number=NUMBER,
            is_scan=IS_SCAN,
            first=part,
            last=pl.max_horizontal(part, later),
        )

    def frames(self, pool: Pool) -> Iterator[pl.DataFrame]:
        """At least one frame of the CALENDAR columns, in the order of the parts' stretches."""
        waiting: list[pl.DataFrame] = []
        done = 0
        for frame in pool.map(_settled, self._whole_series(), lambda _: "the dates"):
            rows = pl.concat([*waiting, frame]).sort("row")
            count = int((rows["row"] - pl.int_range(rows.height, eager=True) == done).sum())
            waiting = [rows[count:]]
            done += count
            self._note(rows[:count])
            yield rows[:count].select(CALENDAR)

    def _note(self, rows: pl.DataFrame) -> None:
        numbers = rows.select(pl.col("kind", *DATES).cast(pl.Int32).fill_null(0)).to_numpy(order="c")
        self.checksum = zlib.crc32(numbers.tobytes(), self.checksum)
        for kind, words in rows.group_by("kind").agg(pl.col("words").cast(pl.Int64).sum()).iter_rows():
            self.words[TextKind(kind).name.lower()] += words
        self.words["dated"] += int(rows.filter("from_text", kind=TextKind.SOURCE)["words"].cast(pl.Int64).sum())

    def _whole_series(self) -> Iterator[pl.DataFrame]:
        waiting = []
        done = 0
        for number, (part, documents) in enumerate(zip(self._parts, self._documents_by_part(), strict=True)):
            stretches = self._run.scan("stretches", [part]).drop("at", "page_at", "page_end").collect()
            waiting.append(stretches.with_row_index("row", done).join(documents, on="doc"))
            done += stretches.height
            if sum(map(len, waiting)) >= _STRETCHES_AT_ONCE or part == self._parts[-1]:
                rows = pl.concat(waiting)
                is_complete = rows["complete_at"] <= number
                waiting = [rows.filter(~is_complete)]
                if is_complete.any():
                    yield rows.filter(is_complete)

    def _documents_by_part(self) -> Iterator[pl.DataFrame]:
        """Those that lie in each, with the part at which their series is complete."""
        ends = pl.concat(own.group_by("series").agg(complete_at=pl.max("last")) for own in self._some_documents())
        ends = ends.group_by("series").max()
        unread = (own.join(ends, on="series", maintain_order="left") for own in self._some_documents())
        held = next(unread)
        for number in range(len(self._parts)):
            while not (held["first"] > number).any() and (more := next(unread, None)) is not None:
                held = pl.concat([held.filter(pl.col("last") >= number), more])
            yield held.filter(pl.col("first") <= number, pl.col("last") >= number).drop("first", "last")

    def _some_documents(self) -> Iterator[pl.DataFrame]:
        for start in itertools.count(0, _DOCUMENTS_AT_ONCE):
            some = self._documents.slice(start, _DOCUMENTS_AT_ONCE).collect()
            yield some.with_row_index("listed", start)
            if some.height < _DOCUMENTS_AT_ONCE:
                return


def _settled(stretches: pl.DataFrame) -> pl.DataFrame:
    return settled(stretches.sort("series", "number", "listed", "start")).select("row", "words", *CALENDAR)
