"""Walks the inputs that a user names, and yields their sources in order."""

import os
import signal
import stat
import sys
from collections.abc import Collection, Generator, Iterable, Iterator

from voorval.corpus.names import Names
from voorval.corpus.sources import EMPTY_FOLDER, OWN_OUTPUT, Item, Notice, Source
from voorval.corpus.unpack import Unpacker, is_clutter, is_leaf, is_one_document, printable
from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.receipts import LEDGER, OWN_PREFIX, Ledger, LoneReceipts, is_store, is_within
from voorval.formats.options import Reading
from voorval.options import listed

Paths = StrPath | Iterable[StrPath]


def as_paths(paths: Paths) -> list[str]:
    """One path or many, as a list."""
    given = listed(paths)
    for path in given:
        if not isinstance(path, str | os.PathLike):
            raise VoorvalError(f"a {type(path).__name__} cannot be an input here. Give the path of a file or folder.")
    return [os.fspath(path) for path in given]


def name_prefix(path: str) -> str:
    """What goes before the name of one of this input's documents when another input's has that name."""
    folder = os.path.dirname(path) if is_leaf(path) else path
    return printable(folder).replace(os.sep, "/").rstrip("/") + "/" if folder else ""


def is_covered(real_path: str, earlier: Collection[str]) -> bool:
    """Whether reading the earlier inputs reads this one too. All are real paths."""
    way = [real_path]
    while way[-1] not in earlier:
        parent, name = os.path.split(way[-1])
        if not name:
            return False
        way.append(parent)
    return not any(is_clutter(os.path.basename(step)) or _is_own_output(step) for step in way[:-1])


def _is_own_output(path: str) -> bool:
    """Such an input is read because it is named, and would be passed over within a folder."""
    folder, name = os.path.split(path)
    return (
        os.path.exists(os.path.join(path, LEDGER))
        or name in Ledger.of(folder).receipts
        or bool(LoneReceipts(folder).is_untouched(name))
    )


class Inputs:
    """The files, folders and archives of one command. What lies in two of them is read once."""

    def __init__(
        self,
        paths: Paths,
        reading: Reading,
        *,
        split: bool = True,
        ignore: Iterable[StrPath] = (),
        sidecars: bool = False,
        exports: bool = False,
        many_rows: bool = False,
    ):
        """With `split`, long texts come in parts. `ignore` names outputs that lie among the inputs.

        With `sidecars`, files are kept that describe their neighbours. With `exports`, ours are read like any file.
        With `many_rows`, a source may hold many rows of a table, which only `tag_any_shard` takes.
        """
        by_real_path: dict[str, str] = {}
        for path in as_paths(paths):
            real_path = os.path.realpath(path)
            if not (os.path.exists(path) and is_covered(real_path, by_real_path)):
                by_real_path.setdefault(real_path, path)
        self.paths = list(by_real_path.values())
        self._real_paths = list(by_real_path)
        self._ignored: dict[str, set[str]] = {}
        for path in [*map(os.path.realpath, ignore), *by_real_path]:
            self._ignored.setdefault(os.path.dirname(path), set()).add(os.path.basename(path))
        self._unpacker = Unpacker(reading, split, sidecars, many_rows)
        self._reads_exports = exports
        self._finished = 0

    @property
    def position(self) -> int:
        """Bytes on disk that have been passed."""
        return self._finished + self._unpacker.position

    @property
    def sidecars(self) -> dict[str, bytes]:
        """By place: those in the archives that were walked so far."""
        return self._unpacker.sidecars

    def beside(self, source: Source, name: str) -> bytes | None:
        """The content of a file that lies next to a source, on disk or in its archive."""
        place = source.place.removesuffix(os.path.basename(source.place)) + name
        if os.path.isfile(place):
            return Source(name, place, 0).content()
        return self._unpacker.sidecars.get(place)

    def size(self) -> int | None:
        """Bytes on disk in all; None for standard input."""
        if "-" in self.paths:
            return None
        return sum(file.size for path in self.paths for file in self.files(path) if isinstance(file, Source))

    def __iter__(self) -> Iterator[Item]:
        names = Names()
        for path in self.paths:
            yield from names.assign(self.items(path), name_prefix(path) if len(self.paths) > 1 else "")

    def items(self, path: str) -> Generator[Item, None, None]:
        """One input's sources, whose names may still clash."""
        if path == "-":
            if sys.platform != "win32":
                # polars sets reads to resume after Ctrl-C, and this one may wait for ever.
                signal.siginterrupt(signal.SIGINT, True)
            yield from self._unpacker.stream(Source("-", "standard input", 0, given=True), sys.stdin.buffer)
            return
        for file in self.files(path):
            if isinstance(file, Notice):
                yield file
                continue
            if is_one_document(file):
                yield file
            else:
                yield from self._unpacker.file(file)
                self._unpacker.position = 0
            self._finished += file.size

    def files(self, path: str) -> Iterator[Item]:
        """One input's files on disk, not yet opened."""
        source = Source(printable(os.path.basename(path)), path, 0, given=True)
        try:
            status = os.stat(path)
        except OSError as error:
            yield Notice.of(source, error)
            return
        if os.path.isdir(path):
            yield from self._walk(path, "", {os.path.realpath(path)})
        else:
            yield source._replace(size=status.st_size, stamp=status.st_mtime_ns)

    def _walk(self, folder: str, prefix: str, ancestors: set[str]) -> Iterator[Item]:
        real_folder = os.path.realpath(folder)
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            yield Notice.of(Source(prefix, folder, 0), error)
            return
        if is_store(folder, names):
            yield Notice(folder, OWN_OUTPUT, False)
            return
        if all(name.startswith(".") for name in names):
            yield Notice(folder, EMPTY_FOLDER, False)
        ignored = self._ignored.get(real_folder, ())
        own_output = self._own_output(real_folder, names, is_named=not prefix)
        start = os.path.join(folder, "")
        for name in names:
            path = start + name
            if name in ignored or name.startswith(OWN_PREFIX):
                continue
            if name in own_output:
                yield Notice(path, OWN_OUTPUT, False)
                continue
            if is_clutter(name):
                yield Notice(path, "not a document", False)
                continue
            try:
                status = os.stat(path)
            except OSError as error:
                yield Notice.of(Source(name, path, 0), error)
                continue
            if stat.S_ISREG(status.st_mode):
                yield Source(prefix + printable(name), path, status.st_size, status.st_mtime_ns)
            elif stat.S_ISDIR(status.st_mode) and (real := os.path.realpath(path)) not in ancestors:
                yield from self._walk(path, f"{prefix}{printable(name)}/", ancestors | {real})

    def _own_output(self, folder: str, names: list[str], is_named: bool) -> set[str]:
        """Our results repeat their inputs' text. An export is read if its folder is named and its inputs are not."""
        receipts = LoneReceipts(folder)
        own = {name for name in receipts.names() if receipts.is_untouched(name)}
        if LEDGER in names and not self._reads_exports:
            ledger = Ledger.of(folder)
            own.update(name for name in ledger.receipts if not is_named or self._covers_any(ledger.origins(name)))
        return own

    def _covers_any(self, origins: list[str]) -> bool:
        return any(is_within(origin, path) for origin in origins for path in self._real_paths)


def is_input_in(path: StrPath, inputs: Iterable[str]) -> bool:
    """Whether a file holds documents, and would be read as part of these inputs."""
    if not os.path.isfile(path) or not is_covered(os.path.realpath(path), set(map(os.path.realpath, inputs))):
        return False
    return isinstance(next(iter(Inputs(path, Reading())), None), Source)
