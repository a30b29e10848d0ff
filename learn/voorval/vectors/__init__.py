"""Word vectors, from word2vec (text or binary) and fastText files."""

import gzip
import hashlib
import io
import os
import re
import struct
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voorval.errors import ContentError, VoorvalError
from voorval.files import StrPath
from voorval.files.atomic import replacing, write_file
from voorval.files.text import peekable
from voorval.spelling import normalise
from voorval.workers.progress import Progress

Matrix = NDArray[np.float32]
_FASTTEXT = struct.pack("<i", 793712314)
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(\d{1,9}) (\d{1,5}) *\r?\n")
_TEXT_ROW = re.compile(rb"[^\n]+?((?: -?\d[\d.e+-]*){2,}) *\r?(?:\n|\Z)")
_CACHED_FROM = 32 << 20
_REMEDY = "Give a word2vec or fastText file, or make one with `voorval expand train`."


class Vectors:
    def __init__(self, words: list[str], matrix: Matrix) -> None:
        """Normalised words, each with a row of length 1."""
        self.words = words
        self.matrix = matrix
        self._rows = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))

    def rows(self, words: Iterable[str]) -> NDArray[np.intp]:
        """Each word's row, or -1. Some models were trained without accents."""
        get = self._rows.get
        return np.array([get(w, -1) if w.isascii() else get(w, get(_unaccented(w), -1)) for w in words], np.intp)

    def of(self, words: Iterable[str]) -> Matrix:
        """Each word's vector, or zeros."""
        rows = self.rows(words)
        return np.asarray(self.matrix[rows] * (rows >= 0)[:, None], np.float32)

    @classmethod
    def load(cls, path: StrPath, progress: bool = False) -> "Vectors":
        """A large file is kept in the user's cache folder, in a form that opens at once."""
        try:
            status = os.stat(path)
            if status.st_size < _CACHED_FROM:
                return cls(*_read(path, progress))
            from platformdirs import user_cache_path

            name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:16]
            cached = user_cache_path("voorval") / f"{name}-{status.st_size}-{status.st_mtime_ns}"
            with suppress(OSError, ValueError, EOFError):
                return cls.open(cached)
            vectors = cls(*_read(path, progress))
            with suppress(VoorvalError, OSError):
                for outdated in cached.parent.glob(f"{name}-*"):
                    outdated.unlink()
                vectors.save(cached)
            return vectors
        except OSError as error:
            raise VoorvalError(f"{path}: cannot be read ({error.strerror or error}). Check the path.") from error
        except ContentError as error:
            raise VoorvalError(f"{path}: {error}") from error

    @classmethod
    def open(cls, stem: Path) -> "Vectors":
        words = stem.with_suffix(".words").read_bytes().decode().split("\n")
        return cls(words, np.load(stem.with_suffix(".npy"), mmap_mode="r", allow_pickle=False))

    def save(self, stem: Path) -> None:
        with replacing(stem.with_suffix(".npy")) as temporary, temporary.open("wb") as file:
            np.save(file, self.matrix, allow_pickle=False)
        write_file(stem.with_suffix(".words"), "\n".join(self.words))


def unit(matrix: Matrix) -> Matrix:
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-9), np.float32)


def _unaccented(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _read(path: StrPath, progress: bool) -> tuple[list[str], Matrix]:
    """Not gensim's word2vec reader, which refuses a whole file over one key with a space or bad UTF-8."""
    with open(path, "rb") as file, Progress("Reading vectors", lambda: os.path.getsize(path), shown=progress) as bar:
        stream = peekable(gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file)  # type: ignore[arg-type]
        words = []
        rows = bytearray()
        try:
            for word, vector in _rows(stream, path):
                words.append(normalise(word.decode(errors="replace")))
                rows += vector
                if len(words) % 4096 == 0:
                    bar.reach(file.tell())
        except (ValueError, EOFError, struct.error, AssertionError) as error:
            raise ContentError(f"word {len(words) + 1} is cut off or damaged. Copy or download it again.") from error
    if not words:
        raise ContentError(f"holds no vectors. {_REMEDY}")
    return words, unit(np.nan_to_num(np.frombuffer(rows, "<f4").reshape(len(words), -1), copy=False))


def _rows(stream: io.BufferedReader, path: StrPath) -> Iterator[tuple[bytes, bytes]]:
    head = stream.peek(1 << 16)[: 1 << 16]
    if head.startswith(_FASTTEXT):
        from gensim.models.fasttext import load_facebook_vectors

        model = load_facebook_vectors(os.path.abspath(path))
        yield from ((word.encode(), row.tobytes()) for word, row in zip(model.index_to_key, model.vectors, strict=True))
        return
    header = _HEADER.match(head)
    text = _TEXT_ROW.match(head, header.end() if header else 0)
    if not header and not text:
        if head.startswith(b"\x80") and b"gensim" in head:
            raise ContentError("a pickled gensim model, which is unsafe to open. Save it with wv.save_word2vec_format.")
        raise ContentError(f"{'a web page, ' * head.lstrip().startswith(b'<')}not a model of word vectors. {_REMEDY}")
    size = int(header[2]) if header else text[1].count(b" ") if text else 0
    count = 0
    stream.read(header.end() if header else 0)
    for count, row in enumerate(_text_rows(stream, size) if text else _binary_rows(stream, 4 * size), 1):  # noqa: B007
        yield row
    if header and count < int(header[1]):
        raise EOFError


def _text_rows(stream: io.BufferedReader, size: int) -> Iterator[tuple[bytes, bytes]]:
    pack = struct.Struct(f"<{size}f").pack
    for line in filter(bytes.strip, stream):
        word, *numbers = line.rstrip().rsplit(b" ", size)
        yield word, pack(*map(float, numbers))


def _binary_rows(stream: io.BufferedReader, width: int) -> Iterator[tuple[bytes, bytes]]:
    data = b""
    position = 0
    while more := stream.read(1 << 22):
        data = data[position:] + more
        position = 0
        while 0 <= (space := data.find(b" ", position)) < len(data) - width:
            yield data[position:space].strip(), data[space + 1 : space + 1 + width]
            position = space + 1 + width
