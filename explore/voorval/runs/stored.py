"""A run, opened for reading. Reading never changes it."""

import os
import shutil
import tempfile
import weakref
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np
import polars as pl

from voorval.corpus.metadata import DATES, Metadata
from voorval.errors import VoorvalError, warn
from voorval.files import StrPath
from voorval.files.receipts import digest, is_store
from voorval.lexicon import Ontology
from voorval.runs import version1
from voorval.runs.calendar import CALENDAR, Calendar
from voorval.runs.catalogue import CatalogueMaker
from voorval.runs.folder import RunFolder, number_of
from voorval.runs.manifest import Manifest
from voorval.runs.recent import Recent
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules
from voorval.wordindex.finding import FILE_SPAN, WordIndex
from voorval.wordindex.vocabulary import vocabulary_of
from voorval.workers.pool import Pool

_FEW_PARTS = 20
_TAG_AGAIN = "Run its `voorval tag` command again"


def is_run(path: StrPath) -> bool:
    """Whether the path is a run's folder."""
    return os.path.isdir(path) and is_store(path, ["manifest.json"])


def readable_manifest(run: RunFolder) -> Manifest:
    """In today's fields, whatever the run's format."""
    stored = run.manifest()
    return version1.as_manifest(run, stored) if stored["format_version"] == 1 else stored


def stored_metadata(run: RunFolder, manifest: Manifest) -> Metadata | None:
    """The table that the run keeps, if it has one."""
    if not (stored := manifest["metadata"]):
        return None
    path = run.path / stored["name"]
    if not run.is_whole(path, stored, thorough=True):
        raise VoorvalError(f"{path} is missing or damaged. {_TAG_AGAIN}, with --metadata.")
    return Metadata(pl.read_parquet(path, glob=False))


def catalogue_origin(manifest: Manifest) -> str:
    """A digest of all that a catalogue is made from."""
    parts = [part["id"] for part in manifest["parts"]]
    metadata = manifest["metadata"] and manifest["metadata"]["name"]
    return digest([parts, metadata, [own["path"] for own in manifest["inputs"]]])


def has_catalogue(run: RunFolder, manifest: Manifest, thorough: bool = False) -> bool:
    """Whether the stored one is whole and up to date."""
    catalogue = manifest["catalogue"]
    if not catalogue or catalogue["made_from"] != catalogue_origin(manifest):
        return False
    return all(run.is_whole(run.path / file["name"], file, thorough) for file in catalogue["files"].values())


class StoredRun:
    """A run as it stood when it was opened. Users have `Run`, which follows its changes."""

    def __init__(self, path: StrPath, metadata: Metadata | None = None) -> None:
        """`metadata` takes the place of the run's own."""
        self.path = Path(path)
        self._folder = self._original = RunFolder(path)
        self.manifest = readable_manifest(self._folder)
        self.is_first_format = self.manifest["format_version"] == 1
        self._original_parts = self.manifest["parts"]
        self.check()
        if self.is_first_format:
            self._convert()
        self.parts = self._folder.shown_parts(self.manifest)
        if not self.parts:
            raise VoorvalError(f"{path} holds no documents yet. {_TAG_AGAIN}.")
        self.has_own_metadata = metadata is None
        self.metadata = metadata or stored_metadata(self._folder, self.manifest)
        self._columns: dict[str, pl.Series] = {}
        self.recent = Recent(6)
        """For what others work out from it."""

    def _convert(self) -> None:
        """Read a run of format version 1 from an upgraded copy, which lasts as long as this object."""
        if len(self._original_parts) > _FEW_PARTS:
            warn(f"{self.path} is converted each time that it is opened. `voorval retag {self.path}` upgrades it.")
        folder = tempfile.mkdtemp(prefix="voorval-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._folder = RunFolder(folder)
        earlier = self.manifest
        self.manifest = version1.upgraded(self._original, self._original.manifest(), self._folder, "", Rules.load())
        self.manifest["complete"] = earlier["complete"]
        self.manifest["failures"] = earlier["failures"]
        self._folder.show(enumerate(part["id"] for part in self.manifest["parts"]))

    def check(self) -> None:
        """Refuse to answer from a run that has lost a file."""
        find = version1.damaged_parts if self.is_first_format else RunFolder.damaged_parts
        for path in find(self._original, self._original_parts).values():
            raise VoorvalError(f"{path} is missing or damaged. {_TAG_AGAIN}: it makes only that part anew.")

    @cached_property
    def ontology(self) -> Ontology:
        """The types that it was made with."""
        return Ontology.from_rows(self.manifest["ontology"])

    @property
    def has_models(self) -> bool:
        """Whether it was made with a model, and so may have entities and arguments."""
        return bool(self.manifest["settings"].get("models"))

    @property
    def has_status(self) -> bool:
        """Whether it was made with a model that tells whether an event happened."""
        return "status" in self.manifest["labels"] and "event" in self.manifest["labels"]

    @property
    def state(self) -> str:
        """Changes when the run's documents, mentions or dates do. What is made from a run records it."""
        catalogue = self.manifest["catalogue"]
        if catalogue and self.manifest["contents"] and catalogue["made_from"] == catalogue_origin(self.manifest):
            return digest([self.manifest["contents"], catalogue["dates"]])
        metadata = stored_metadata(self._folder, self.manifest)
        return digest([[part["id"] for part in self._original_parts], metadata and metadata.table.rows()])

    @cached_property
    def rules(self) -> Rules:
        """Those of its language."""
        return Rules.from_table(self.manifest["language"])

    @cached_property
    def has_dates(self) -> bool:
        """Whether its metadata or its text gives any."""
        return bool(self.metadata and self.metadata.has_dates) or self.column("from_text").any()

    @property
    def facts(self) -> list[str]:
        """The names of what is known of each document, beside its dates."""
        given = self.metadata.columns if self.metadata else []
        return [name for name in dict.fromkeys([*given, "volume"]) if name not in DATES]

    def scan(self, table: str, parts: list[str] | None = None) -> pl.LazyFrame:
        """One of its tables, of all its parts or of these."""
        return self._folder.scan(table, parts or self.parts)

    def index(self, parts: list[str] | None = None) -> pl.LazyFrame:
        """The mentions, in no useful order. Their `position` gives that of the input.

        `stretch` is a row of every `column`, and `at` a place among all the parts.
        """
        number = pl.col("part").cast(pl.Enum(self.parts)).to_physical().cast(pl.Int64)
        first_stretch = pl.col("part").replace_strict(self.parts, self._first_stretches[:-1], return_dtype=pl.UInt32)
        return self.scan("index", parts).with_columns(
            position=number * FILE_SPAN + pl.col("row"),
            at=number * FILE_SPAN + pl.col("at"),
            stretch=first_stretch + pl.col("stretch"),
        )

    def column(self, name: str) -> pl.Series:
        """A value for each stretch: one of CALENDAR, or its `doc`, `start`, `words`, `at`, `page_at` or `page_end`."""
        if name not in self._columns:
            column = (self._calendar if name in CALENDAR else self.scan("stretches")).select(name).collect()[name]
            if name in ("at", "page_at", "page_end"):
                column += (np.arange(len(self.parts)) * FILE_SPAN).repeat(np.diff(self._first_stretches))
            self._columns[name] = column.rechunk()
        return self._columns[name]

    def stretches_at(self, places: Offsets) -> Offsets:
        """The stretch that holds each of these places."""
        return self.column("at").to_numpy().searchsorted(places, "right") - 1

    def stretches_of(self, part: str) -> slice:
        """Their rows of every `column`."""
        number = self.parts.index(part)
        return slice(*self._first_stretches[number : number + 2])

    @cached_property
    def _first_stretches(self) -> list[int]:
        counts = {part["id"]: part["stretches"] for part in self.manifest["parts"]}
        return list(accumulate((counts[part] for part in self.parts), initial=0))

    def catalogue(self) -> pl.LazyFrame:
        """A row for each document, as `CatalogueMaker` gives it."""
        return self._catalogue

    @cached_property
    def words(self) -> WordIndex:
        """Where its words stand."""
        files = [own["words"] for own in self._folder.files(self.parts).values()]
        stored = self._stored("vocabulary")
        return WordIndex(
            files, pl.concat(vocabulary_of(files, self.rules)).lazy() if stored is None else stored, self.rules
        )

    def _stored(self, name: str) -> pl.LazyFrame | None:
        """A table of the catalogue, unless that is out of date."""
        if not (stored := self.manifest["catalogue"]) or not has_catalogue(self._folder, self.manifest):
            return None
        if len(self.parts) < len(self.manifest["parts"]) or (name != "vocabulary" and not self.has_own_metadata):
            return None
        return pl.scan_parquet(self._folder.path / stored["files"][name]["name"], glob=False, hive_partitioning=False)

    @cached_property
    def _calendar(self) -> pl.LazyFrame:
        if (stored := self._stored("calendar")) is not None:
            return stored
        return pl.concat(Calendar(self._folder, self.parts, self.catalogue()).frames(Pool(1))).lazy()

    @cached_property
    def _catalogue(self) -> pl.LazyFrame:
        if (documents := self._stored("catalogue")) is not None and (stored := self.manifest["catalogue"]):
            ambiguity = stored["ambiguity"]
        else:
            maker = CatalogueMaker(self._folder, self.manifest, self.parts, self.metadata)
            ambiguity = maker.ambiguity
            documents = pl.concat(maker.frames()).lazy()
        if ambiguity and not self.has_own_metadata:
            raise VoorvalError(ambiguity)
        if ambiguity:
            warn(f"{ambiguity} Such documents count as undated.")
        return documents

    def parts_of(self, document: str) -> list[str]:
        """The parts that hold some of this document."""
        found = self.catalogue().filter(doc=number_of(document)).select("part", "later_parts").collect()
        if not found.height:
            raise VoorvalError(f"the run has no document '{document}'.")
        return list(dict.fromkeys([found["part"][0], *(found["later_parts"].to_list()[0] or [])]))
