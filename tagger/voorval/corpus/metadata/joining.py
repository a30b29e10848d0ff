"""Finds the rows of the metadata that are about each document, and refuses to guess between them."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import polars as pl

from voorval.corpus.metadata.keys import CONTAINERS, comparable
from voorval.corpus.metadata.table import DATES, FILE, KEY, ROLE, ROW, Metadata
from voorval.corpus.unpack import is_leaf, printable
from voorval.errors import VoorvalError

_ENDINGS = re.compile(r"(\.[a-z][a-z0-9]{1,6})+$")
_INVENTORY = re.compile(r"_([^_/]+)_\d+(?:-\d+)?(?:[ .][^/]*)?$")
_NUMBER = re.compile(r"\d+[a-z]?")
# The closer row wins. A folder's closeness is its depth in the path, so these three beat any folder.
_INVENTORY_CLOSENESS = 1000
_FILE_CLOSENESS = 1001
_NAME_CLOSENESS = 1002
UNDESCRIBED = 0


class _Match(NamedTuple):
    closeness: tuple[int, int]
    """How deep in the document's path the key ends, and how many of its steps it names."""
    entry: int
    kind: str
    """What the key was found as: "file", "page", "inventory" or "folder"."""


class _Folder(NamedTuple):
    path: str
    steps: tuple[str, ...]
    matches: tuple[_Match, ...]
    depth: int
    """How many of the steps count: those from the inputs' common folder down."""
    is_numbered: bool


class _AmbiguityError(Exception):
    pass


class Describer:
    """Joins documents to metadata. A row about a document goes before one about its folder, fact by fact."""

    def __init__(self, metadata: Metadata, inputs: Iterable[str]) -> None:
        self.ambiguity: str | None = None
        """The first that was met. The documents that it concerns have no facts."""
        self.undescribed = 0
        self._table = metadata.table
        self._facts = metadata.table.select(metadata.columns)
        self._keys, self._roles, self._files, self._rows = (self._table[c].to_list() for c in (KEY, ROLE, FILE, ROW))
        self._entries: dict[str, list[int]] = {}
        for entry, key in enumerate(self._keys):
            self._entries.setdefault(comparable(key), []).append(entry)
        self._path_lengths = sorted({key.count("/") + 1 for key in self._entries})
        self._hidden_steps = _steps_above(inputs)
        self._folder = lru_cache(maxsize=1024)(self._read_folder)
        self._numbers: dict[tuple[_Match, ...], int] = {(): UNDESCRIBED}
        self._descriptions: list[tuple[Any, ...]] = [(None,) * self._facts.width]
        self._first_users: dict[tuple[int, str], tuple[str, int]] = {}
        self._withdrawn: set[int] = set()

    def describe(self, documents: pl.DataFrame) -> pl.DataFrame:
        """`document` and its facts, for a traced listing. Raises if a key is ambiguous."""
        numbers = self.numbers(documents)
        if self.ambiguity:
            raise VoorvalError(self.ambiguity)
        self.undescribed += int(((numbers == UNDESCRIBED) & documents["first"]).sum())
        return documents.select("document").hstack(self.facts(numbers)).unique("document", keep="first")

    def numbers(self, documents: pl.DataFrame) -> pl.Series:
        """A number for each document, for which `facts` gives its facts."""
        rows = documents.select("document", "location", "page", "last_page").iter_rows()
        return pl.Series([self._number(*row) for row in rows], dtype=pl.UInt32)

    def facts(self, numbers: pl.Series) -> pl.DataFrame:
        """The facts that each of these numbers stands for."""
        distinct = numbers.unique().sort()
        rows = [self._descriptions[UNDESCRIBED if n in self._withdrawn else n] for n in distinct]
        return pl.DataFrame(rows, self._facts.schema, orient="row")[distinct.search_sorted(numbers)]

    def _number(self, document: str, location: str, page: str | None, last_page: str | None) -> int:
        path, _, name = location.replace(os.sep, "/").rpartition("/")
        folder = self._folder(path)
        try:
            inventories = self._inventory_matches(name, page, last_page)
            own = self._own_matches(document, name, page if page == last_page else None, folder, inventories)
            matches = (*own, *inventories, *folder.matches)
            if matches not in self._numbers:
                self._descriptions.append(self._combined(matches))
                self._numbers[matches] = len(self._descriptions) - 1
            if own:
                self._check_for_twins(own, name, folder, self._numbers[matches])
            return self._numbers[matches]
        except _AmbiguityError as error:
            self.ambiguity = self.ambiguity or f"the metadata is ambiguous for {document}: {error}"
            return UNDESCRIBED

    def _read_folder(self, path: str) -> _Folder:
        steps = _steps(path)
        matches = []
        for end in range(self._hidden_steps, len(steps)):
            for length, entry in self._ending_in(steps[:end], steps[end]):
                if self._roles[entry] != "id":
                    matches.append(_Match((end, length), entry, "folder"))
        counting = steps[self._hidden_steps :]
        is_numbered = any(_NUMBER.fullmatch(_ENDINGS.sub("", step)) for step in counting)
        return _Folder(path, steps, tuple(matches), len(counting), is_numbered)

    def _ending_in(self, steps: tuple[str, ...], name: str) -> Iterator[tuple[int, int]]:
        """The entries whose key is the name, with or without its endings, after any number of the steps before it."""
        stem = _ENDINGS.sub("", name)
        for length in self._path_lengths:
            if length <= len(steps) + 1:
                before = "".join(step + "/" for step in steps[len(steps) + 1 - length :]) if length > 1 else ""
                for entry in self._entries.get(before + name) or self._entries.get(before + stem, []):
                    yield length, entry

    def _inventory_matches(self, name: str, page: str | None, last_page: str | None) -> list[_Match]:
        inventory = _inventory_in(page) if page else None
        if inventory and last_page != page and inventory != _inventory_in(last_page or ""):
            return []
        entries = self._entries.get(inventory or "") or self._entries.get(_inventory_in(name) or "", [])
        return [_Match((_INVENTORY_CLOSENESS, 1), e, "inventory") for e in entries if self._roles[e] != "id"]

    def _own_matches(
        self, document: str, name: str, only_page: str | None, folder: _Folder, inventories: list[_Match]
    ) -> list[_Match]:
        matches = []
        for length, entry in self._ending_in(folder.steps, comparable(name)):
            role = self._roles[entry]
            if role == "id":
                fits = comparable(document) == comparable(self._keys[entry])
            elif role in CONTAINERS and self._is_number(entry):
                fits = not inventories and self._is_a_volume(name, folder, entry)
            else:
                fits = True
            if fits:
                matches.append(_Match((_FILE_CLOSENESS, length), entry, "file"))
        # A repeated name gets a prefix or a number, which the path does not show.
        if document != name:
            for entry in self._entries.get(comparable(document), ()):
                matches.append(_Match((_NAME_CLOSENESS, 1), entry, "file"))
        if only_page and not _NUMBER.fullmatch(only_page):
            for entry in self._entries.get(comparable(only_page), ()):
                matches.append(_Match((_FILE_CLOSENESS, 1), entry, "page"))
        return matches

    def _is_a_volume(self, name: str, folder: _Folder, entry: int) -> bool:
        """Whether a file with a number for its name is a whole volume, and not a page of one.

        3598.txt is a volume. 3598/12.txt is a page, and so is letters/0012.txt. A lone 0012.txt could be either.
        """
        if folder.is_numbered or any(self._files[match.entry] == self._files[entry] for match in folder.matches):
            return False
        if not name.startswith("0") or name.startswith(self._keys[entry]):
            return True
        if folder.depth > 1:
            return False
        raise _AmbiguityError(
            f"it may be the {self._roles[entry]} of {self._place(entry)}, or a page with that number. If the rows "
            "are about files, head their column 'document'; else give the folder that holds the volumes."
        )

    def _combined(self, matches: tuple[_Match, ...]) -> tuple[Any, ...]:
        """Each fact from the closest row that has it."""
        closest_first = sorted(self._without_chance_numbers(matches), reverse=True)
        rows = [dict(zip(self._facts.columns, self._facts.row(m.entry), strict=True)) for m in closest_first]
        facts = []
        for column in self._facts.columns:
            having = [(m, row[column]) for m, row in zip(closest_first, rows, strict=True) if row[column] is not None]
            for match, value in having[1:]:
                if match.closeness == having[0][0].closeness and value != having[0][1]:
                    places = f"{self._place(match.entry)} and {self._place(having[0][0].entry)}"
                    raise _AmbiguityError(f"{places} differ in its {'date' if column in DATES else column}. Keep one.")
            facts.append(having[0][1] if having else None)
        return tuple(facts)

    def _without_chance_numbers(self, matches: tuple[_Match, ...]) -> list[_Match]:
        """Years, volumes and pages all have numbers. Of one table's rows, only one can be meant."""
        kept = [match for match in matches if not self._is_number(match.entry)]
        by_file: dict[str, list[_Match]] = {}
        for match in matches:
            if self._is_number(match.entry):
                by_file.setdefault(self._files[match.entry], []).append(match)
        for numbered in by_file.values():
            likely = [match for match in numbered if match.kind == self._roles[match.entry]] or numbered
            for other in likely[1:]:
                if self._rows[other.entry] != self._rows[likely[0].entry]:
                    raise _AmbiguityError(
                        f"{self._place(likely[0].entry)} fits its {likely[0].kind}, and {self._place(other.entry)} "
                        f"its {other.kind}. Write more of the path in the key, or head the column 'folder' or "
                        "'inventory' if it names those."
                    )
            kept += likely
        return kept

    def _check_for_twins(self, own: list[_Match], name: str, folder: _Folder, number: int) -> None:
        """One row cannot be about files of one name in two folders."""
        closest = {self._files[match.entry]: match for match in sorted(own)}
        for match in closest.values():
            if match.kind == "file" and self._roles[match.entry] == "document":
                first_folder, first_number = self._first_users.setdefault((match.entry, name), (folder.path, number))
                if first_folder != folder.path:
                    self._withdrawn.add(first_number)
                    raise _AmbiguityError(
                        f"{self._place(match.entry)} also fits {first_folder}/{name}. Put the folder in the key too."
                    )

    def _is_number(self, entry: int) -> bool:
        return bool(_NUMBER.fullmatch(self._keys[entry].lower()))

    def _place(self, entry: int) -> str:
        return f"'{self._keys[entry]}' ({os.path.basename(self._files[entry])}, {self._rows[entry]})"


def _inventory_in(name: str) -> str | None:
    found = _INVENTORY.search(name)
    return comparable(found[1]) if found else None


def _steps(folder: str) -> tuple[str, ...]:
    absolute = printable(os.path.abspath(folder or "."))
    return tuple(comparable(step) for step in absolute.split(os.sep) if step)


def _steps_above(inputs: Iterable[str]) -> int:
    """What lies above the inputs' common folder says nothing about them, whatever numbers it has in its name."""
    folders = [_steps(os.path.dirname(path) if is_leaf(path) or path == "-" else path) for path in inputs]
    shared = takewhile(lambda steps: len(set(steps)) == 1, zip(*folders, strict=False))
    return max(len(list(shared)) - 1, 0)
