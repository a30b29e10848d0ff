"""Reads word2vec (text or binary) and fastText files."""

import gzip
import io
import os
import re
import struct
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voorval.errors import ContentError, VoorvalError
from voorval.files import StrPath
from voorval.files.text import peekable
from voorval.spelling import normalise
from voorval.workers.progress import Progress

_FASTTEXT = struct.pack("<i", 793712314)
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(\d{1,9}) (\d{1,5}) *\r?\n")
_TEXT_ROW = re.compile(rb"[^\n]+?((?: -?\d[\d.e+-]*){2,}) *\r?(?:\n|\Z)")
_REMEDY = "Give a word2vec or fastText file, or make one with `voorval expand train`."


def require_gensim(module: str, purpose: str) -> Any:
    """Import a part of gensim, which is left out of an install where it would need a compiler."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise VoorvalError(
            f"{purpose} needs gensim, which has no ready-made build for Python 3.14 or for Windows on ARM. "
            "Do this one step with Python 3.11 to 3.13 on another platform, or run: pip install gensim"
        ) from error


def read_vectors(path: StrPath, progress: bool) -> tuple[list[str], NDArray[np.float32]]:
    """The words and their rows.

    Not gensim's word2vec reader, which refuses a whole file over one key with a space or bad UTF-8.
    """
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
    return words, np.nan_to_num(np.frombuffer(rows, "<f4").reshape(len(words), -1), copy=False)


def _rows(stream: io.BufferedReader, path: StrPath) -> Iterator[tuple[bytes, bytes]]:
    head = stream.peek(1 << 16)[: 1 << 16]
    if head.startswith(_FASTTEXT):
        model = require_gensim("gensim.models.fasttext", "reading fastText's own format").load_facebook_vectors(
            os.path.abspath(path)
        )
        yield from ((word.encode(), row.tobytes()) for word, row in zip(model.index_to_key, model.vectors, strict=True))
        return
    header = _HEADER.match(head)
    text = _TEXT_ROW.match(head, header.end() if header else 0)
    if not header and not text:
        if head.startswith(b"\x80") and b"gensim" in head:
            raise ContentError("a pickled gensim model, which is unsafe to open. Save it with wv.save_word2vec_format.")
        what = "a web page, not" if head.lstrip().startswith(b"<") else "not"
        raise ContentError(f"{what} a model of word vectors. {_REMEDY}")
    if header:
        size = int(header[2])
        stream.read(header.end())
    else:
        assert text
        size = text[1].count(b" ")
    count = 0
    for row in _text_rows(stream, size) if text else _binary_rows(stream, 4 * size):
        count += 1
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
