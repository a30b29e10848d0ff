"""The one rule for every write.

voorval replaces or deletes only what it wrote itself and nobody has changed since, or the file that the user names
as the output if that holds no one's work. `output_file` and `OutputFolder` apply it. A run applies it through its
manifest, and `editing` changes cells and replaces nothing else.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from voorval.errors import VoorvalError, warn
from voorval.files import StrPath
from voorval.files.atomic import locked, naming_the_output, replacing, write_file
from voorval.files.receipts import OWN_PREFIX, Ledger, LoneReceipts, Receipt, file_fingerprint, is_within

HoldsWork = Callable[[Path, bool], bool]
"""Judges a file by its content, given whether it was changed since voorval wrote it."""


def refuse_an_input(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Raise if the output is one of these inputs, under any name."""
    if os.path.exists(output) and any(os.path.exists(path) and os.path.samefile(path, output) for path in inputs):
        raise VoorvalError(f"{output} is also an input. Choose another name for the output.")


def check_replaceable(path: StrPath, holds_work: HoldsWork) -> None:
    """Refuse to write over a file that holds someone's work."""
    target = Path(os.path.realpath(path))
    if not target.is_file() or not target.stat().st_size:
        return
    untouched = LoneReceipts(target.parent).is_untouched(target.name)
    changed = untouched is False
    if not untouched and holds_work(target, changed):
        cause = "was changed since voorval wrote it" if changed else "holds something other than an earlier result"
        raise VoorvalError(f"{path} {cause}, so it is kept. Choose another name for the output, or delete the file.")


def unless_marked(mark: Callable[[bytes], object]) -> HoldsWork:
    """For a kind of result that its first bytes give away. Any other file is work, and so is a changed one."""

    def holds_work(path: Path, changed: bool) -> bool:
        with path.open("rb") as file:
            return changed or not mark(file.read(1 << 16))

    return holds_work


@contextmanager
def output_file(path: StrPath, holds_work: HoldsWork, durable: bool = False, editable: bool = False) -> Iterator[Path]:
    """Yield a temporary file that takes the place of `path` once the block has ended well.

    People may have corrected an `editable` file in ways that only its receipt would show. Without one, a copy is kept.
    """
    check_replaceable(path, holds_work)
    target = Path(os.path.realpath(path))
    before = _last_change(target)
    with replacing(path, durable) as temporary:
        yield temporary
        written = file_fingerprint(temporary)
        # The work may have taken hours.
        if _last_change(target) != before:
            check_replaceable(path, holds_work)
        if editable and _is_unknown(target, written):
            warn(f"voorval has no record of {path}, which may have been edited. It is kept as {keep_a_copy(path)}.")
    LoneReceipts(target.parent).add(target.name, written or "")


def _is_unknown(target: Path, new_fingerprint: str | None) -> bool:
    if not target.is_file() or LoneReceipts(target.parent).is_untouched(target.name) is not None:
        return False
    return bool(target.stat().st_size) and file_fingerprint(target) != new_fingerprint


def _last_change(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return None


@dataclass
class _Plan:
    origins: list[str] = field(default_factory=list)
    group: str = ""
    suggestions: bool = False


class OutputFolder:
    """Files that are written aside, and moved into a folder together if the rule allows every one of them.

    Other files in the folder stay. With `keep_changed`, so do those that someone changed since voorval wrote them,
    and `kept` names them; without it, such a file is a reason to refuse.
    """

    def __init__(self, path: StrPath, keep_changed: bool = False) -> None:
        self.path = Path(path)
        self.kept: list[str] = []
        self.kept_groups: set[str] = set()
        self._keep_changed = keep_changed
        self._plans: dict[str, _Plan] = {}
        self._adopted: list[str] = []

    def adopt(self, names: Iterable[str]) -> None:
        """Count these files as ours if they have no receipt: the caller knows them by other means."""
        self._adopted += names

    def check(self) -> None:
        """Before long work: refuse now if one of our files was changed."""
        ledger = self._ledger()
        for name in ledger.receipts:
            if (self.path / name).exists() and not ledger.is_untouched(name):
                raise self._refusal(name, "was changed since voorval wrote it")

    @contextmanager
    def writing(self, replace_all: bool = False) -> Iterator[Path]:
        """Yield the folder to write in. With `replace_all`, our earlier files that are not written again go."""
        is_new = not self.path.exists()
        with naming_the_output(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            self._aside = Path(tempfile.mkdtemp(".tmp", OWN_PREFIX, self.path))
            try:
                yield self._aside
                with locked(self.path):
                    self._move_in(replace_all)
            finally:
                shutil.rmtree(self._aside, ignore_errors=True)
                if is_new and not os.listdir(self.path):
                    self.path.rmdir()

    def file(self, name: str) -> Path:
        """Where to write a file, while `writing`."""
        return self._aside / name

    def describe(self, name: str, origins: Iterable[str], group: str, suggestions: bool) -> None:
        """Say which inputs a file is made from. The files of a group are kept or replaced together."""
        if name not in self._plans:
            self._plans[name] = _Plan([os.path.realpath(origin) for origin in origins], group)
        self._plans[name].suggestions |= suggestions

    def _ledger(self) -> Ledger:
        ledger = Ledger.of(self.path)
        for name in self._adopted:
            if name not in ledger.receipts and (found := file_fingerprint(self.path / name)):
                ledger.receipts[name] = Receipt([found])
        return ledger

    def _move_in(self, replace_all: bool) -> None:
        ledger = self._ledger()
        files = sorted(path for path in self._aside.rglob("*") if path.is_file())
        new = {path.relative_to(self._aside).as_posix(): file_fingerprint(path) or "" for path in files}
        if not new:
            return
        moving = self._allowed(new, ledger)
        outdated = [name for name in ledger.receipts if replace_all and name not in new and ledger.is_untouched(name)]
        for name in moving:
            earlier = ledger.receipts[name].fingerprints if name in ledger.receipts else []
            ledger.receipts[name] = self._receipt(name, [*earlier, new[name]])
        ledger.whole = False
        ledger.save()
        for name in moving:
            (self.path / name).parent.mkdir(exist_ok=True)
            os.replace(self._aside / name, self.path / name)
            ledger.receipts[name].fingerprints = [new[name]]
        for name in outdated:
            (self.path / name).unlink()
            del ledger.receipts[name]
            if "/" in name and not os.listdir((self.path / name).parent):
                (self.path / name).parent.rmdir()
        ledger.whole = True
        ledger.save()

    def _allowed(self, new: dict[str, str], ledger: Ledger) -> list[str]:
        """The names to move in. A file that is not ours stays so, even if it is just what we would write."""
        allowed = []
        for name, fingerprint in new.items():
            if not os.path.lexists(self.path / name):
                allowed.append(name)
                continue
            present = file_fingerprint(self.path / name)
            if name not in ledger.receipts:
                if present != fingerprint:
                    raise self._refusal(name, "is not a file that voorval is known to have written")
            elif other := self._other_origin(name, ledger):
                if present != fingerprint:
                    raise self._refusal(name, f"was made from {other}")
            elif present in (fingerprint, *ledger.receipts[name].fingerprints):
                allowed.append(name)
            elif self._keep_changed:
                self.kept.append(name)
            else:
                raise self._refusal(name, "was changed since voorval wrote it")
        self.kept_groups = {self._plan(name).group for name in self.kept} - {""}
        return [name for name in allowed if self._plan(name).group not in self.kept_groups]

    def _plan(self, name: str) -> _Plan:
        return self._plans.get(name) or _Plan()

    def _other_origin(self, name: str, ledger: Ledger) -> str | None:
        """An input of the present file that the new one does not cover."""
        own = self._plan(name).origins
        exact = set(own)
        for earlier in ledger.origins(name):
            if earlier not in exact and not any(is_within(earlier, origin) for origin in own):
                return earlier
        return None

    def _receipt(self, name: str, fingerprints: list[str]) -> Receipt:
        plan = self._plan(name)
        folder = os.path.realpath(self.path)
        return Receipt(fingerprints, [relative_path(origin, folder) for origin in plan.origins], plan.suggestions)

    def _refusal(self, name: str, cause: str) -> VoorvalError:
        return VoorvalError(f"{self.path / name} {cause}, so nothing was written. Choose another folder.")


def relative_path(path: str, folder: str) -> str:
    """The way from the folder to the path, which holds when both are moved together."""
    try:
        return os.path.relpath(path, folder)
    except ValueError:
        # Windows has no way from one drive to another.
        return path


def create_file(path: StrPath, content: bytes) -> None:
    """Start a file that others go on to edit, unless it is there."""
    with locked(path):
        if not os.path.exists(path):
            write_file(path, content)


def keep_a_copy(path: StrPath) -> Path:
    """Copy the file to a free name beside it, and return that."""
    copy = free_name(path, "earlier")
    with replacing(copy) as temporary:
        shutil.copyfile(path, temporary)
    return copy


def free_name(beside: StrPath, word: str, suffix: str | None = None) -> Path:
    """Such as lexicon.changes.csv, or lexicon.changes-2.csv if that is taken."""
    beside = Path(beside)
    words = chain([word], (f"{word}-{number}" for number in count(2)))
    names = (beside.with_suffix(f".{own}{suffix or beside.suffix}") for own in words)
    return next(name for name in names if not os.path.lexists(name))
