"""Word vectors."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voorval.errors import ContentError, VoorvalError, counted
from voorval.files import StrPath
from voorval.files.atomic import replacing, write_file
from voorval.vectors.reading import read_vectors

Matrix = NDArray[np.float32]
_CACHED_FROM = 8 << 20


class Vectors:
    """A vector for each of some words."""

    def __init__(self, words: list[str], matrix: Matrix) -> None:
        """Normalised words, each with a row of length 1."""
        self.words = words
        self.matrix = matrix
        self._rows = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))

    def __repr__(self) -> str:
        return f"<Vectors: {counted(len(self.words), 'word')}, {counted(self.matrix.shape[1], 'dimension')}>"

    def rows(self, words: Iterable[str]) -> NDArray[np.intp]:
        """Each word's row, or -1. Some models were trained without accents."""
        get = self._rows.get
        return np.array([get(w, -1) if w.isascii() else get(w, get(_unaccented(w), -1)) for w in words], np.intp)

    def of(self, words: Iterable[str]) -> Matrix:
        """Each word's vector, or zeros."""
        rows = self.rows(words)
        return np.asarray(self.matrix[rows] * (rows >= 0)[:, None], np.float32)

    @classmethod
    def load(cls, path: "StrPath | Vectors", progress: bool = False) -> "Vectors":
        """Read a file. A large one is kept in the user's cache folder, in a form that opens at once."""
        if isinstance(path, Vectors):
            return path
        try:
            status = os.stat(path)
            if status.st_size < _CACHED_FROM:
                return cls._read(path, progress)
            from platformdirs import user_cache_path

            name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:16]
            cached = user_cache_path("voorval") / f"{name}-{status.st_size}-{status.st_mtime_ns}"
            with suppress(OSError, ValueError, EOFError):
                return cls.open(cached)
            vectors = cls._read(path, progress)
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
    def _read(cls, path: StrPath, progress: bool) -> "Vectors":
        words, matrix = read_vectors(path, progress)
        return cls(words, unit(matrix))

    @classmethod
    def open(cls, stem: Path) -> "Vectors":
        """The reverse of `save`. The matrix stays on disk."""
        words = stem.with_suffix(".words").read_bytes().decode().split("\n")
        return cls(words, np.load(stem.with_suffix(".npy"), mmap_mode="r", allow_pickle=False))

    def save(self, stem: Path) -> None:
        """Write two files with this stem, which hold no pickles."""
        with replacing(stem.with_suffix(".npy")) as temporary, temporary.open("wb") as file:
            np.save(file, self.matrix, allow_pickle=False)
        write_file(stem.with_suffix(".words"), "\n".join(self.words))


def unit(matrix: Matrix) -> Matrix:
    """The rows at length 1. Zeros stay zeros."""
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-9), np.float32)


def _unaccented(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
