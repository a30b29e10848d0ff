"""Walks a run's inputs, and notes what the run should hold, in order."""

import os
from array import array
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.corpus.inputs import Inputs, name_prefix
from voorval.corpus.names import Names
from voorval.corpus.sources import EMPTY_FOLDER, Item, Notice, Source
from voorval.corpus.unpack import printable
from voorval.files.receipts import is_within
from voorval.formats.options import Reading
from voorval.runs.folder import RunFolder, number_of
from voorval.runs.manifest import Manifest, RunInput

NO_KEY = -1


class Found(NamedTuple):
    """A source or a notice, with where in the run's inputs it was found."""

    item: Item
    key: int = NO_KEY
    """Changes when the source's name, place or content does."""
    input: str = ""
    path: str = ""


def origin_of(input_id: str, path: str) -> int:
    """A number for a place in an input, whatever is there."""
    return number_of(f"{input_id}\0{path}")


class Survey:
    """What cannot be read just now stays as the run has it: a disk may be unmounted, or a table half saved."""

    def __init__(self, run: RunFolder, manifest: Manifest, spelt: Mapping[str, str], reading: Reading) -> None:
        """`spelt` has the inputs that the command names, by their ids."""
        self._run = run
        self._parts = [part["id"] for part in manifest["parts"]]
        self._spelt = spelt
        self._paths = {own["id"]: spelt.get(own["id"], own["path"]) for own in manifest["inputs"]}
        self.inputs = Inputs(self._paths.values(), reading, ignore=[run.path])
        separate = set(self.inputs.paths)
        self._own = [own for own in manifest["inputs"] if self._paths[own["id"]] in separate]
        self._read: list[str] = []
        self._names = Names()
        self._keys = array("q")
        self._origins = array("q")
        self._stored: dict[str, pl.DataFrame] = {}
        self.renamed: dict[tuple[int, str], str] = {}
        """By key and name: new names for documents out of reach, whose own another has taken."""
        self.out_of_reach: dict[str, int] = {}
        """How many documents are kept from each place that cannot be read."""
        self.absent_inputs: set[str] = set()
        self.failures: list[Notice] = []

    @property
    def keys(self) -> NDArray[np.int64]:
        """Of all that the run should hold, in order."""
        return np.array(self._keys, np.int64)

    def __iter__(self) -> Iterator[Found]:
        for own in self._own:
            prefix = name_prefix(own["given"]) if len(self._own) > 1 else ""
            yield from self._of_input(own, prefix)

    def _of_input(self, own: RunInput, prefix: str) -> Iterator[Found]:
        root = self._paths[own["id"]]
        keys_before = len(self._origins)
        is_reported = False
        for item in self._names.assign(self.inputs.items(root), prefix):
            if isinstance(item, Source):
                yield self._found(item, own["id"], _path_within(item.location, root))
            elif item.failed or item.cause == EMPTY_FOLDER:
                is_reported = is_reported or item.place == root
                yield from self._out_of_reach(item, own, prefix)
            else:
                yield Found(item)
        if len(self._origins) > keys_before:
            self._read.append(os.path.realpath(root))
        elif not self._holds_a_read_input(root):
            self.absent_inputs.add(own["id"])
            if not is_reported and os.path.isdir(root):
                yield from self._out_of_reach(Notice(root, EMPTY_FOLDER, False), own, prefix)

    def _holds_a_read_input(self, root: str) -> bool:
        """Such a folder is there, also if all of its documents came with inputs that were named before it."""
        folder = os.path.realpath(root)
        return any(is_within(path, folder) for path in self._read)

    def _found(self, source: Source, input_id: str, path: str) -> Found:
        origin = origin_of(input_id, path)
        offset = source.part and source.part.offset
        key = number_of(f"{source.name}\0{source.size}\0{source.stamp}\0{offset}") ^ origin
        self._keys.append(key)
        self._origins.append(origin)
        return Found(source, key, input_id, path)

    def _out_of_reach(self, notice: Notice, own: RunInput, prefix: str) -> Iterator[Found]:
        root = self._paths[own["id"]]
        kept = self._keep(own["id"], _path_within(notice.place, root), prefix)
        if kept:
            self.out_of_reach[notice.place] = kept
        if notice.cause == EMPTY_FOLDER:
            if not kept:
                return
            remedy = f"add --forget {root}" if notice.place == root else "remove the folder"
            notice = Notice(notice.place, f"has no documents. Mount its disk; or if they are gone, {remedy}.", True)
        self.failures.append(notice)
        if notice.place != root or own["id"] in self._spelt:
            yield Found(notice)

    def _keep(self, input_id: str, path: str, prefix: str) -> int:
        """Give the stored documents under this path their place, and return how many they are."""
        stored = self._stored_of(input_id)
        if path:
            stored = stored.filter((pl.col("path") == path) | pl.col("path").str.starts_with(path + "/"))
        if stored.is_empty():
            return 0
        origins = np.array([origin_of(input_id, own) for own in stored["path"]])
        stored = stored.filter(~np.isin(origins, self._origins) & ~np.isin(stored["key"].to_numpy(), self._keys))
        names: dict[tuple[str, str], str] = {}
        for key, name, own_path in stored.iter_rows():
            if (own_path, name) not in names:
                names[own_path, name] = self._names.claim(name, prefix)
            self._keys.append(key)
            if names[own_path, name] != name:
                self.renamed[key, name] = names[own_path, name]
        return len(names)

    def _stored_of(self, input_id: str) -> pl.DataFrame:
        """A job that was killed may have left two versions of a document. The first is the older."""
        if not self._parts:
            return pl.DataFrame(schema={"path": pl.String})
        if input_id not in self._stored:
            long_text = pl.struct("document", pl.col("seam").struct.field("stamp")).hash().reinterpret(signed=True)
            version = pl.when(pl.col("seam").is_null()).then("key").otherwise(long_text)
            with self._run.locked():
                parts = [part["id"] for part in self._run.manifest()["parts"]]
                rows = self._run.scan("documents", parts).filter(input=input_id)
                rows = rows.filter(version == version.first().over("path"))
                self._stored = {input_id: rows.select("key", "document", "path").collect()}
        return self._stored[input_id]


def _path_within(location: str, root: str) -> str:
    return printable(location.removeprefix(root)).replace(os.sep, "/").lstrip("/")
