"""Bytes to text."""

import codecs
import io
import re
from typing import IO, NamedTuple

from voorval.errors import ContentError

HEAD_SIZE = 1 << 20
_UTF8_SEQUENCE = re.compile(rb"[\xe1-\xe9][\x80-\xbf]{2}|[\xc2-\xc5\xce-\xd1][\x80-\xbf]")
# No character starts on a UTF-8 continuation byte or on the second half of a UTF-16 pair.
_CHARACTER_START = re.compile(rb"(?s)(?:..)*?(?=[^\x80-\xbf\xdc-\xdf][^\xdc-\xdf]|.?\Z)")
_CONTROLS_AS_ONES = bytes(code < 9 or (13 < code < 32 and code != 27) for code in range(256))
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
ENCODING_REMEDY = "Save it as UTF-8, or name its encoding with --encoding."


class Decoded(NamedTuple):
    """A text, and the encoding that it was in."""

    text: str
    encoding: str


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """Read UTF-8, UTF-16 with a byte-order mark, or Windows-1252. An encoding that is named is the only one tried."""
    if data in (b"", codecs.BOM_UTF8, *UTF16_MARKS):
        return Decoded("", "utf-8")
    if encoding and not data.startswith((codecs.BOM_UTF8, *UTF16_MARKS)):
        return _decode_as(data, encoding)
    try:
        return Decoded(data.decode().removeprefix("\ufeff"), "utf-8")
    except UnicodeDecodeError:
        return _decode_other(data, encoding)


def _decode_other(data: bytes, encoding: str | None) -> Decoded:
    # To import this takes as long as to tag 10 MB.
    from bs4.dammit import UnicodeDammit

    result = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    used = result.original_encoding or "utf-8"
    # Damaged UTF-8 would pass for another encoding, and lose its accents and break marks in silence.
    doubtful = not used.startswith("utf") and (encoding or used != "windows-1252" or _UTF8_SEQUENCE.search(data))
    if doubtful or result.contains_replacement_characters:
        raise ContentError(f"the text is damaged, or in an unknown encoding. {ENCODING_REMEDY}")
    return Decoded(result.unicode_markup or "", used)


def _decode_as(data: bytes, encoding: str) -> Decoded:
    try:
        return Decoded(data.decode(encoding), encoding)
    except UnicodeError as error:
        raise ContentError(
            f"the text is damaged, or not in {encoding}. Repair it, or name its own encoding."
        ) from error


def is_binary(head: bytes) -> bool:
    """Whether a file that begins so is no text."""
    head = head[:512]
    controls = head.translate(_CONTROLS_AS_ONES)
    has_many = 1 in controls and controls.count(1) > 4 + len(head) // 32
    return (has_many and not head.startswith(UTF16_MARKS)) or head.startswith(b"%PDF")


def character_start(data: bytes, offset: int) -> int:
    """The first place at or after an even offset where the data can be cut without splitting a character."""
    found = _CHARACTER_START.match(data, min(offset, len(data)))
    return found.end() if found else len(data)


def peekable(stream: IO[bytes]) -> io.BufferedReader:
    """The stream, buffered so that its first megabyte can be looked at before it is read."""
    return io.BufferedReader(stream, HEAD_SIZE)  # type: ignore[arg-type]


def text_lines(stream: io.BufferedReader, encoding: str | None = None) -> io.TextIOWrapper:
    """The stream as text, in the encoding of its first megabyte. A byte-order mark stays in."""
    head = stream.peek(HEAD_SIZE)
    used = decode(head[: character_start(head, HEAD_SIZE - 64)], encoding).encoding
    return io.TextIOWrapper(stream, used, newline="")
