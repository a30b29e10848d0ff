"""The units of work that inputs are broken into."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from functools import lru_cache
from typing import NamedTuple

from voorval.errors import ContentError, at_place
from voorval.files.sheets import MissingColumnsError
from voorval.formats.recognising import StrayFileError

PART_SIZE = 1 << 20
MARGIN = 1 << 13
LONG_TEXT = 2 * PART_SIZE
MAX_WHOLE = 256 << 20
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
OWN_OUTPUT = "written by voorval"
EMPTY_FOLDER = "the folder is empty"
DECOMPRESSORS = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
READ_ERRORS = (
    ContentError,
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    NotImplementedError,
)


class Part(NamedTuple):
    """One stretch of a long text. It is read with a margin on both sides, so that no match is cut."""

    offset: int
    last: bool
    byte_order_mark: bytes
    inventory: bool
    stamp: int


class ManyRows(NamedTuple):
    """Rows of a table that travel as one source."""

    ids: list[str]
    texts: list[str]


class Source(NamedTuple):
    """One document to read, or a part of a long one: a file, an archive's member or a table's row."""

    name: str
    """The document's id."""
    place: str
    """For messages; also the path on disk, unless the content is a zip member or is held."""
    size: int
    stamp: int = 0
    """Changes when the content does: a time of change or a checksum."""
    member: tuple[str, int] | None = None
    """The zip file, and the member's number in it."""
    held: bytes | str | ManyRows | None = None
    """Content that came from a stream; a string is a table row's text."""
    part: Part | None = None
    given: bool = False
    """Named by the user, so it is a failure if it turns out to be no document."""
    table: str = ""
    """For a row, the place of its table."""

    @property
    def location(self) -> str:
        """A path that leads through archives and tables as if they were folders."""
        return f"{self.table}/{self.name}" if self.table else self.place

    @property
    def is_first(self) -> bool:
        """Whether it starts a document."""
        return not (self.part and self.part.offset)

    def absolute(self) -> "Source":
        """For a worker with another working directory."""
        member = self.member and (os.path.abspath(self.member[0]), self.member[1])
        table = self.table and os.path.abspath(self.table)
        return self._replace(place=os.path.abspath(self.place), member=member, table=table)

    def content(self) -> bytes:
        """Its bytes, from wherever they are."""
        if isinstance(self.held, bytes):
            return self.held
        if self.member:
            archive = open_zip(self.member[0], os.stat(self.member[0]).st_mtime_ns)
            return archive.read(archive.filelist[self.member[1]])
        if self.part is None:
            return _whole_file(self.place, self.size)
        with io.FileIO(self.place) as file:
            start = max(self.part.offset - MARGIN, 0)
            file.seek(start)
            return file.read(self.part.offset + PART_SIZE + MARGIN - start)


def _whole_file(path: str, likely_size: int) -> bytes:
    """In half the system calls of `open` and `read`, which for a page cost as much as tagging it."""
    descriptor = os.open(path, _READ_BYTES)
    try:
        data = os.read(descriptor, likely_size + 1)
        return data if len(data) == likely_size else data + io.FileIO(descriptor, closefd=False).readall()
    finally:
        os.close(descriptor)


@lru_cache(maxsize=2)
def open_zip(path: str, changed: int) -> zipfile.ZipFile:
    """`changed` keeps a rewritten archive from being read through its old directory."""
    return zipfile.ZipFile(path)


class Notice(NamedTuple):
    """An input that gave no document: a failure, or a stray file."""

    place: str
    cause: str
    failed: bool

    def __str__(self) -> str:
        return at_place(self.place, self.cause)

    @classmethod
    def of(cls, source: Source, error: BaseException) -> "Notice":
        """What to tell the user about an error in reading this source."""
        if isinstance(error, ContentError):
            stray = isinstance(error, StrayFileError | MissingColumnsError)
            return cls(source.place, str(error), source.given or not stray)
        if isinstance(error, OSError) and error.strerror:
            return cls(source.place, f"cannot be read ({error.strerror}). Check the path and permissions.", True)
        return cls(source.place, f"the archive is damaged ({error}). Copy or pack it again.", True)


Item = Source | Notice
