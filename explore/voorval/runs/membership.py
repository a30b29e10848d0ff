"""Which inputs a run has. Naming a new one adds it, and one that was moved is known again."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing, suppress
from itertools import count, islice
from typing import NamedTuple

from voorval.corpus.inputs import Inputs
from voorval.corpus.sources import READ_ERRORS, Source
from voorval.errors import VoorvalError, warn
from voorval.files import StrPath
from voorval.files.outputs import relative_path
from voorval.files.receipts import fingerprint, is_within, size_in
from voorval.formats.options import Reading
from voorval.runs.folder import number_of
from voorval.runs.manifest import RunInput

_LOOKED_AT = 100
_SAMPLED = 8


class Named(NamedTuple):
    """An input as this command names it."""

    path: str
    sample: list[str]
    """Empty if it holds nothing to read."""

    @classmethod
    def of(cls, path: str, reading: Reading, run: StrPath) -> "Named":
        """The largest of the first files say most: volumes begin with the same blank pages and notices."""
        with closing(Inputs(path, reading, ignore=[run]).items(path)) as items:
            sources = (item for item in items if isinstance(item, Source) and item.is_first)
            first = _first_few(sources)
        largest = sorted(first, key=lambda source: -source.size)[:_SAMPLED]
        return cls(path, [_fingerprint(source) for source in largest])


def _first_few(sources: Iterable[Source]) -> list[Source]:
    found = []
    size = 0
    for source in islice(sources, _LOOKED_AT):
        found.append(source)
        size += source.size
        if source.part or size > 4 << 20:
            break
    return found


def admit(known: list[RunInput], named: Sequence[Named], run: StrPath) -> dict[str, str]:
    """Bring `known` up to date with what is named, and return how each named one is spelt, by its id."""
    folder = os.path.realpath(run)
    by_place = {os.path.realpath(own["path"]): own for own in known}
    spelt: dict[str, str] = {}
    named_places = {os.path.realpath(item.path) for item in named}
    # Only an input that the command does not name by its old path can have moved.
    free = [own for own in known if os.path.realpath(own["path"]) not in named_places]
    _follow_the_run(free, folder)
    by_place |= {os.path.realpath(own["path"]): own for own in free}
    missing = [own for own in free if _is_absent(own["path"])]
    ids = {own["id"] for own in known}
    for item in named:
        own = by_place.get(os.path.realpath(item.path)) or _moved_to(item, free, missing)
        if own is None and item.sample:
            new_id = _new_id(item.path, ids)
            own = RunInput(id=new_id, given=item.path, path="", relative="", sample=[], unfinished=True)
            known.append(own)
        if own is not None:
            own["path"] = os.path.abspath(item.path)
            own["sample"] = item.sample or own["sample"]
            spelt[own["id"]] = item.path
    for own in known:
        own["relative"] = relative_path(os.path.realpath(own["path"]), folder)
    return spelt


def forget(known: list[RunInput], paths: Sequence[str], run: StrPath) -> None:
    """Take these inputs out of `known`."""
    for path in paths:
        place = os.path.realpath(path)
        matching = [own for own in known if os.path.realpath(own["path"]) == place]
        matching = matching or [own for own in known if own["given"] == path]
        if len(matching) != 1:
            inputs = ", ".join(own["path"] for own in known[:10]) or "none"
            raise VoorvalError(f"{path} is not one of the inputs of {run}, which are {inputs}.")
        known.remove(matching[0])


def without_absorbed(known: list[RunInput], reading: Reading, run: StrPath) -> list[RunInput]:
    """An input that is gone from within another one is really gone. So is one that was moved into another."""
    folders = [own["path"] for own in known if os.path.isdir(own["path"])]
    kept = [
        own
        for own in known
        if os.path.exists(own["path"]) or not any(is_within(own["path"], folder) for folder in folders)
    ]
    missing = [own for own in kept if _is_absent(own["path"])]
    if not missing:
        return kept
    present = Inputs([own["path"] for own in kept if own not in missing], reading, ignore=[run])
    found = _found_in(present, {item for own in missing for item in own["sample"]})
    return [own for own in kept if own not in missing or not _is_mostly_in(own["sample"], found)]


def warn_of_copies(known: list[RunInput], named: Collection[str]) -> None:
    """Tell of a new input that repeats an earlier one. `named` has the ids of the inputs that are new."""
    for own in known:
        for other in known if own["id"] in named else ():
            if other is own:
                break
            paths = sorted((own["path"], other["path"]))
            if not is_within(paths[1], paths[0]) and _is_mostly_in(other["sample"], set(own["sample"])):
                warn(f"{own['given']} looks like a copy of {other['given']}, and both count. --forget takes one out.")


def _found_in(inputs: Inputs, wanted: set[str]) -> set[str]:
    """Those of these fingerprints that a file of the inputs has. Only files of a fitting size are read."""
    sizes = set(map(size_in, wanted))
    sources = (item for item in inputs if isinstance(item, Source) and item.is_first)
    return wanted.intersection(_fingerprint(source) for source in sources if source.part or source.size in sizes)


def _fingerprint(source: Source) -> str:
    with suppress(*READ_ERRORS):
        return fingerprint(source.held.encode() if isinstance(source.held, str) else source.content())
    return fingerprint(b"")


def _is_mostly_in(sample: list[str], found: set[str]) -> bool:
    return 2 * len(found.intersection(sample)) > len(set(sample))


def _follow_the_run(inputs: list[RunInput], folder: str) -> None:
    """Where a project was moved or copied as a whole, its inputs lie beside the run as before."""
    for own in inputs:
        beside = os.path.normpath(os.path.join(folder, own["relative"]))
        if own["relative"] and beside != os.path.realpath(own["path"]) and os.path.exists(beside):
            own["path"] = beside


def _moved_to(item: Named, free: list[RunInput], missing: list[RunInput]) -> RunInput | None:
    """The known input that this one is. A missing one is taken off that list, so that it moves only once."""
    # Format version 1 knew its inputs only as they were typed.
    for own in free:
        if not own["relative"] and os.path.normpath(own["given"]) == os.path.normpath(item.path):
            return own
    for own in missing:
        if _is_mostly_in(own["sample"], set(item.sample)):
            missing.remove(own)
            return own
    return None


def _is_absent(path: str) -> bool:
    with suppress(OSError):
        return not os.listdir(path)
    return not os.path.exists(path)


def _new_id(path: str, taken: set[str]) -> str:
    candidates = (f"{number_of(f'{attempt} {path}'):016x}" for attempt in count())
    new_id = next(candidate for candidate in candidates if candidate not in taken)
    taken.add(new_id)
    return new_id
