"""A run, opened for reading. Reading never changes it."""

import os
from functools import cached_property

import polars as pl

from voorval.corpus.metadata import Metadata
from voorval.errors import VoorvalError, warn
from voorval.files import StrPath
from voorval.files.receipts import digest, is_store
from voorval.lexicon import Ontology
from voorval.runs import version1
from voorval.runs.catalogue import CatalogueMaker
from voorval.runs.folder import RunFolder, number_of
from voorval.runs.manifest import Manifest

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
    if manifest["format_version"] == 1:
        return version1.metadata(run)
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
    return run.is_whole(run.path / catalogue["file"]["name"], catalogue["file"], thorough)


class StoredRun:
    """A run as it stood when it was opened. Users have `Run`, which follows its changes."""

    def __init__(self, path: StrPath, metadata: Metadata | None = None) -> None:
        """`metadata` takes the place of the run's own."""
        self.folder = RunFolder(path)
        self.manifest = readable_manifest(self.folder)
        self.is_first_format = self.manifest["format_version"] == 1
        self.parts = self.folder.shown_parts(self.manifest)
        self.check()
        if not self.parts:
            raise VoorvalError(f"{path} holds no documents yet. {_TAG_AGAIN}.")
        self.has_own_metadata = metadata is None
        self.metadata = metadata or stored_metadata(self.folder, self.manifest)

    def check(self) -> None:
        """Refuse to answer from a run that has lost a file."""
        find = version1.damaged_parts if self.is_first_format else RunFolder.damaged_parts
        for path in find(self.folder, self.manifest["parts"]).values():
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
        metadata = stored_metadata(self.folder, self.manifest)
        return digest([self.parts, metadata and metadata.table.rows()])

    def index(self, parts: list[str] | None = None) -> pl.LazyFrame:
        """The mentions with their context, in no useful order; `part` and `row` give the order of the input."""
        index = self.folder.scan("index", parts or self.parts)
        return index.with_columns(version1.WHOLE_WORDS) if self.is_first_format else index

    def catalogue(self) -> pl.LazyFrame:
        """`doc` (a number for the name), `document`, `part`, `later_parts`, `words`, and the metadata's columns."""
        return self._catalogue

    @cached_property
    def _catalogue(self) -> pl.LazyFrame:
        stored = self.manifest["catalogue"]
        if self.has_own_metadata and stored and has_catalogue(self.folder, self.manifest):
            ambiguity = stored["ambiguity"]
            documents = pl.scan_parquet(self.folder.path / stored["file"]["name"], glob=False)
        else:
            maker = CatalogueMaker(self.folder, self.manifest, self.parts, self.metadata)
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
