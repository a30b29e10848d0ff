"""Opens archives, compressed files, tables and long texts into sources, without unpacking to disk."""

import io
import os
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from voorval.corpus.row_sources import row_by_row, rows_together
from voorval.corpus.sources import (
    DECOMPRESSORS,
    LONG_TEXT,
    MARGIN,
    MAX_WHOLE,
    PART_SIZE,
    READ_ERRORS,
    Item,
    Notice,
    Part,
    Source,
)
from voorval.errors import ContentError
from voorval.files.receipts import LEDGER
from voorval.files.sheets import MissingColumnsError
from voorval.files.text import HEAD_SIZE, UTF16_MARKS, character_start, decode, peekable
from voorval.formats import rows, table
from voorval.formats.options import Reading
from voorval.formats.recognising import recognise, suffix
from voorval.formats.text import is_inventory

MAX_NESTING = 6
MAX_EXPANSION = 200
PROJECT_FILE = re.compile(r"(?:^|/)exportedproject\d*\.json$")
_SIDECARS = (".ann", "annotation.conf", "TypeSystem.xml", "/layer.json", LEDGER)
_LEAVES = (".txt", ".xml", ".xmi", ".html", ".hocr")
_CLUTTER = {"jpg", "jpeg", "png", "tif", "tiff", "jp2", "gif", "bmp", "webp", "svg", "pdf", "doc", "docx", "odt"}
_CLUTTER |= {"xsd", "xsl", "css", "js", "py", "log", "ttl", "ann", "conf"}
_CLUTTER_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "license", "license.txt", "readme", "readme.txt", "readme.md"}


def is_clutter(name: str) -> bool:
    """Whether a file or folder that the user did not name is passed over unread."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER_NAMES or suffix(name) in _CLUTTER


def is_sidecar(name: str) -> bool:
    """Whether a file describes the annotations beside it."""
    return name.endswith(_SIDECARS) or bool(PROJECT_FILE.search(name))


def is_leaf(name: str) -> bool:
    """Whether the name promises one document. Looking inside such files is left to the workers."""
    return name.lower().endswith(_LEAVES)


def is_one_document(file: Source) -> bool:
    """Whether a file can go to a worker unopened."""
    return file.size <= LONG_TEXT and not file.given and is_leaf(file.name)


def printable(name: str) -> str:
    """A file name that is not valid Unicode, with its odd bytes spelt out."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def _place(archive: Source, name: str) -> str:
    return f"{archive.place}/{printable(name).removeprefix('./').lstrip('/')}"


class _BombError(Exception):
    pass


class Unpacker:
    """Opens files into sources. It refuses one that unpacks to far more than its size."""

    def __init__(self, reading: Reading, split: bool, keep_sidecars: bool = False, many_rows: bool = False) -> None:
        self.sidecars: dict[str, bytes] = {}
        """By place: the files in archives that describe their neighbours."""
        self._keep_sidecars = keep_sidecars
        self.position = 0
        """Bytes passed of the file in hand."""
        self._reading = reading
        self._split = split
        self._row_sources = rows_together if many_rows else row_by_row
        self._allowance = 0

    def file(self, source: Source) -> Iterator[Item]:
        """The sources in a file on disk."""
        try:
            with open(source.place, "rb", buffering=0) as file:
                for item in self.stream(source, file, on_disk=file.seekable()):
                    if not file.closed and file.seekable() and not self.position > file.tell():
                        self.position = self._position(item, file)
                    yield item
        except OSError as error:
            yield Notice.of(source, error)

    def _position(self, item: Item, file: IO[bytes]) -> int:
        if isinstance(item, Source) and item.held is None:
            return item.part.offset if item.part else self.position
        return file.tell()

    def stream(self, source: Source, stream: IO[bytes], on_disk: bool = False) -> Iterator[Item]:
        """A file's sources. Standard input has no known size, so no limit on what it expands to."""
        self._allowance = max(MAX_WHOLE, MAX_EXPANSION * source.size) if source.size else 1 << 62
        try:
            yield from self._open(source, stream, 0, on_disk)
        except _BombError:
            cause = f"unpacks to over {MAX_EXPANSION} times its size. If that is right, unpack it first."
            yield Notice(source.place, cause, True)

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise _BombError

    def _open(self, source: Source, raw: IO[bytes], depth: int, on_disk: bool, name: str = "") -> Iterator[Item]:
        """`name` is what the content is called once a compression suffix is off."""
        name = name or source.name
        try:
            if depth > MAX_NESTING:
                raise ContentError(f"archives are nested over {MAX_NESTING} deep. Unpack the outer ones.")
            stream = peekable(raw)
            found = recognise(stream.peek(HEAD_SIZE), name, self._reading)
            if found.name in DECOMPRESSORS:
                inner = name.rpartition(".")[0] if suffix(name) in ("gz", "tgz", "bz2", "xz") else name
                with DECOMPRESSORS[found.name](stream) as plain:  # type: ignore[operator]
                    yield from self._open(source, plain, depth + 1, False, inner)
            elif found is table.TAR:
                yield from self._tar(source, stream, depth)
            elif found is table.ZIP:
                with self._path(source, stream, on_disk) as path:
                    yield from self._zip(source, path, depth, on_disk)
            elif found is table.PARQUET:
                with self._path(source, stream, on_disk) as path:
                    yield from self._rows(source, rows.read_parquet_rows(path, self._reading))
            elif found is table.SHEET:
                yield from self._rows(source, rows.read_sheet_rows(stream, self._reading))
            elif found is table.JSON_LINES:
                yield from self._rows(source, rows.read_json_rows(stream, self._reading))
            elif found in (table.ANNOTATED_JSON, table.LABEL_STUDIO) and not self._keep_sidecars:
                yield from self._texts_with_ids(source, stream, found)
            else:
                yield from self._document(source, stream, on_disk, found is table.TEXT and self._split)
        except READ_ERRORS as error:
            yield Notice.of(source, error)

    def _document(self, source: Source, stream: io.BufferedReader, on_disk: bool, split: bool) -> Iterator[Source]:
        limit = LONG_TEXT if split else MAX_WHOLE
        data = stream.read(MARGIN * 2 if on_disk else limit + 1)
        size = source.size if on_disk else len(data)
        if size <= limit:
            self._spend(size)
            yield source if on_disk else source._replace(size=size, stamp=zlib.crc32(data), held=data)
        elif split:
            yield from self._parts(source, data, None if on_disk else stream)
        else:
            raise ContentError(f"over {MAX_WHOLE >> 20} MB, the limit for a document read whole. Split it.")

    def _parts(self, source: Source, data: bytes, stream: io.BufferedReader | None) -> Iterator[Source]:
        mark = data[:2] if data.startswith(UTF16_MARKS) else b""
        inventory = is_inventory(decode(data[: character_start(data, MARGIN)], self._reading.encoding).text)
        offset = 0
        last = False
        stamp = source.stamp + source.size
        checksum = stamp
        while not last:
            held = None
            if stream is None:
                last = offset + PART_SIZE + MARGIN >= source.size
            else:
                self._spend(PART_SIZE)
                wanted = min(offset, MARGIN) + PART_SIZE + MARGIN
                data += stream.read(max(wanted + 1 - len(data), 0))
                held = data[:wanted]
                last = len(data) <= wanted
                data = data[wanted - 2 * MARGIN :]
                # An archive's dates say little, and a change here moves the offsets of all that follows.
                checksum = zlib.crc32(held, checksum & 0xFFFFFFFF)
            yield source._replace(
                size=PART_SIZE, stamp=checksum, held=held, part=Part(offset, last, mark, inventory, stamp)
            )
            offset += PART_SIZE

    def _rows(self, source: Source, blocks: Iterable[rows.RowBlock]) -> Iterator[Source]:
        try:
            for found in self._row_sources(source, blocks):
                self._spend(found.size)
                yield found
        except MissingColumnsError:
            raise
        except ContentError as error:
            raise ContentError(f"{error} The rest of the table was not read.") from error

    def _texts_with_ids(self, source: Source, stream: io.BufferedReader, found: table.Format) -> Iterator[Source]:
        """Annotated JSON names its own documents, so these are read here, where a name is checked for repeats."""
        for whole in self._document(source, stream, on_disk=False, split=False):
            documents = found.read(whole.content(), source.name, self._reading)
            ids = [document.id for document in documents]
            texts = [document.text for document in documents]
            yield from self._rows(source, [rows.RowBlock("", range(1, len(ids) + 1), ids, texts)])

    def _member(self, archive: Source, name: str, size: int, stamp: int) -> Item:
        """Names are relative to the archive that the user gave; one found on the way is part of them."""
        place = _place(archive, name)
        name = printable(name).removeprefix("./")
        if any(is_clutter(part) for part in name.split("/") if part != ".."):
            return Notice(place, "not a document", False)
        return Source(name if archive.given else f"{archive.name}/{name}", place, size, stamp)

    def _is_sidecar(self, name: str, size: int) -> bool:
        if wanted := self._keep_sidecars and is_sidecar(name):
            self._spend(size)
        return wanted

    def _zip(self, source: Source, path: str, depth: int, on_disk: bool) -> Iterator[Item]:
        with zipfile.ZipFile(path) as archive:
            for info in archive.filelist:
                if self._is_sidecar(info.filename, info.file_size):
                    self.sidecars[_place(source, info.filename)] = archive.read(info)
            # By name, as in a folder: a zip's own order is an accident of how it was made.
            for number, info in sorted(enumerate(archive.filelist), key=lambda m: m[1].filename.split("/")):
                if info.is_dir():
                    continue
                if on_disk:
                    self.position += info.compress_size
                member = self._member(source, info.filename, info.file_size, info.CRC)
                if isinstance(member, Notice):
                    yield member
                elif info.flag_bits & 1:
                    yield Notice(member.place, "needs a password. Unpack the archive first.", True)
                elif on_disk and is_one_document(member):
                    self._spend(member.size)
                    yield member._replace(member=(path, number))
                else:
                    try:
                        with archive.open(info) as stream:
                            yield from self._open(member, stream, depth + 1, False)
                    except READ_ERRORS as error:
                        yield Notice.of(member, error)

    def _tar(self, source: Source, stream: io.BufferedReader, depth: int) -> Iterator[Item]:
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictHeader) as archive:
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                if not info.isfile():
                    continue
                member = self._member(source, info.name, info.size, int(info.mtime))
                if self._is_sidecar(info.name, info.size):
                    self.sidecars[member.place] = archive.fileobj.read(info.size)
                elif isinstance(member, Notice):
                    self._spend(info.size)
                    yield member
                elif is_one_document(member) and not info.issparse():
                    self._spend(member.size)
                    # Far faster than extractfile, which builds two file objects for each member.
                    data = archive.fileobj.read(info.size)
                    if len(data) < info.size:
                        raise EOFError("it ends in the middle of a file")
                    yield member._replace(held=data, stamp=zlib.crc32(data))
                elif content := archive.extractfile(info):
                    yield from self._open(member, content, depth + 1, False)
        # A compressed stream's checksum is at its very end.
        while data := stream.read(HEAD_SIZE):
            self._spend(len(data))

    @contextmanager
    def _path(self, source: Source, stream: io.BufferedReader, on_disk: bool) -> Iterator[str]:
        """Zip and Parquet are read from their end, so one that comes from a stream is spooled."""
        if on_disk:
            yield source.place
            return
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "spooled")
            with open(path, "wb") as file:
                while data := stream.read(HEAD_SIZE):
                    self._spend(len(data))
                    file.write(data)
            yield path


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a cut or damaged header for the archive's end, and so would lose the rest in silence."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> "_StrictHeader":
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            # This one is the block of zeros with which a whole archive ends.
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise EOFError(error) from error
