"""What voorval wrote, so that it can tell its own output from people's work.

A folder of output carries its receipts in a hidden file. Those of lone files are kept in the user's state folder,
so that a result does not bring a second file with it.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.atomic import write_file

OWN_PREFIX = ".voorval"
"""Of the hidden files and folders that voorval puts among others."""
LEDGER = f"{OWN_PREFIX}.json"
_STORES = ("manifest.json", "model.json", "events.json")


def fingerprint(content: bytes) -> str:
    """The size and a checksum: enough to notice an edit or damage, and quick."""
    return f"{len(content)}-{zlib.crc32(content):08x}"


def file_fingerprint(path: StrPath) -> str | None:
    """None if the file cannot be read."""
    size = checksum = 0
    try:
        with open(path, "rb", buffering=0) as file:
            while block := file.read(1 << 20):
                size += len(block)
                checksum = zlib.crc32(block, checksum)
    except OSError:
        return None
    return f"{size}-{checksum:08x}"


def size_in(fingerprint: str) -> int:
    """The number of bytes that a fingerprint records."""
    return int(fingerprint.partition("-")[0])


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder, or lies in it. Both are spelt in the same manner."""
    return path == folder or path.startswith((folder.rstrip("/") + "/", folder + os.sep))


@dataclass
class Receipt:
    """What voorval remembers of one file that it wrote."""

    fingerprints: list[str]
    """One; while the file is being replaced, the old and the new."""
    origins: list[str] = field(default_factory=list)
    """The inputs that it was made from, relative to its folder."""
    suggestions: bool = False
    """Whether voorval put annotations of its own in it."""


@dataclass
class Ledger:
    """The receipts of a folder's files, by their names in it."""

    folder: Path
    receipts: dict[str, Receipt] = field(default_factory=dict)
    whole: bool = True
    """False while files are being moved in, and so after a kill at that moment."""

    @classmethod
    def of(cls, folder: StrPath) -> "Ledger":
        """Without readable receipts, nothing in the folder counts as ours."""
        try:
            return cls.parse(folder, Path(folder, LEDGER).read_bytes())
        except OSError:
            return cls(Path(folder))

    @classmethod
    def parse(cls, folder: StrPath, content: bytes) -> "Ledger":
        """From the hidden file's content, which may have come out of an archive."""
        try:
            stored = json.loads(content)
            receipts = {name: Receipt(**fields) for name, fields in stored["files"].items()}
            return cls(Path(folder), receipts, stored["whole"])
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            return cls(Path(folder))

    def save(self) -> None:
        files = {name: asdict(receipt) for name, receipt in self.receipts.items()}
        write_file(self.folder / LEDGER, json.dumps({"whole": self.whole, "files": files}), durable=False)

    def is_untouched(self, name: str) -> bool:
        """Whether the file is just as voorval wrote it."""
        return name in self.receipts and file_fingerprint(self.folder / name) in self.receipts[name].fingerprints

    def origins(self, name: str) -> list[str]:
        """As absolute paths."""
        folder = os.path.realpath(self.folder)
        return [os.path.normpath(os.path.join(folder, origin)) for origin in self.receipts[name].origins]


def is_store(folder: StrPath, names: Iterable[str]) -> bool:
    """Whether a folder with these names in it is a run, a model or a set of events."""
    for name in set(_STORES).intersection(names):
        with suppress(OSError, ValueError, TypeError):
            about = json.loads(Path(folder, name).read_bytes())
            if "format_version" in about and "settings" in about:
                return True
    return False


class LoneReceipts:
    """The receipts of the single files that this user had voorval write into a folder."""

    def __init__(self, folder: StrPath) -> None:
        from platformdirs import user_state_dir

        self._folder = os.path.realpath(folder)
        digest = hashlib.sha256(os.fsencode(self._folder)).hexdigest()[:24]
        self._store = os.path.join(user_state_dir("voorval"), "written", digest)

    def names(self) -> list[str]:
        """The files that have a receipt."""
        try:
            return os.listdir(self._store)
        except OSError:
            return []

    def is_untouched(self, name: str) -> bool | None:
        """None if there is no receipt."""
        try:
            written = Path(self._store, name).read_text("ascii")
        except (OSError, ValueError):
            return None
        return written == file_fingerprint(os.path.join(self._folder, name))

    def add(self, name: str, fingerprint: str) -> None:
        """Keep a receipt, if the state folder can be written."""
        # Without a receipt, a file is judged by its content.
        with suppress(VoorvalError):
            write_file(os.path.join(self._store, name), fingerprint, durable=False)


def digest(value: object) -> str:
    """A hash of any plain value, which is the same on every machine."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()
