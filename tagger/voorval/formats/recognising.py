"""Tells the formats apart by their content."""

import re

from voorval.errors import ContentError
from voorval.files.sheets import loose
from voorval.files.text import ENCODING_REMEDY, UTF16_MARKS, is_binary
from voorval.formats.options import Reading
from voorval.formats.table import (
    ALTO,
    ANNOTATED_JSON,
    BZIP2,
    CONLL,
    GZIP,
    HOCR,
    JSON_LINES,
    LABEL_STUDIO,
    PAGEXML,
    PARQUET,
    REQUEST,
    SHEET,
    TAR,
    TEI,
    TEXT,
    WEBANNO,
    XMI,
    XZ,
    ZIP,
    Format,
)

_MAGIC = {b"PK\x03\x04": ZIP, b"PK\x05\x06": ZIP, b"\x1f\x8b": GZIP, b"PAR1\x15": PARQUET, b"\xfd7zXZ": XZ}
_MAGIC_STARTS = tuple(_MAGIC)
_XML_ROOTS = {
    b"PcGts": PAGEXML,
    b"TextRegion": PAGEXML,
    b"alto": ALTO,
    b"TEI": TEI,
    b"TEI.2": TEI,
    b"teiCorpus": TEI,
    b"XMI": XMI,
}
_ROOT = re.compile(
    rb"(?is)(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?([\w.-]+)[\s>/]"
)
_JSON_OBJECT = re.compile(rb'\{\s*"')
_LABEL_STUDIO_TASK = re.compile(rb'\[\s*\{\s*"(?:id|data|annotations|predictions)"')
_ANNOTATED_OBJECT = re.compile(
    rb'"(?:words|sentence)"\s*:\s*\[|"labels?"\s*:\s*\[\s*[\[\]]|"start_offset"\s*:|"entities"\s*:\s*\[\s*\]\s*,\s*"relations"'
)
_TAGGED_LINE = re.compile(rb"[\t ](?:O|[BI]-\S+)[\t ]*$|\t(?:O|[BI]-\S+)\t|^[\d.-]+(?:\t[^\t]+){9}$")
_OUTSIDE_TAG = re.compile(rb"O(?<=[\t ]O)(?:\t| *[\r\n])")
_BIO_TAG = re.compile(rb"-(?<=[\t ][BI]-)\S+(?:\t| *[\r\n])")
_TOKENS_START = (b"#", b"1\t", b"TOKEN\t")
_NEVER_TEXT = {"xml", "xmi", "hocr", "zip", "gz", "tgz", "tar", "bz2", "xz", "parquet", "xlsx", "jsonl"}
_SNIFFED = 1 << 16


class StrayFileError(ContentError):
    """The file is not a document. In a folder or an archive that is no failure."""


def suffix(name: str) -> str:
    """What follows the last dot of a file's name, in lower case."""
    _, dot, ending = name.rpartition("/")[2].rpartition(".")
    return ending.lower() if dot else ""


def recognise(data: bytes, name: str, reading: Reading) -> Format:
    """The format of a file, from its first bytes. The name only says what to make of unknown content."""
    ending = suffix(name)
    if data.startswith(_MAGIC_STARTS):
        found = next(found for magic, found in _MAGIC.items() if data.startswith(magic))
        return SHEET if found is ZIP and (ending == "xlsx" or b"xl/workbook.xml" in data[:4096]) else found
    if data[257:262] == b"ustar" and data[262:263] in b"\0 " and b"\0" in data[:257]:
        return TAR
    if data[:3] == b"BZh" and data[4:10] == b"1AY&SY":
        return BZIP2
    head = data[:_SNIFFED]
    if head.startswith(UTF16_MARKS):
        head = head[2:].replace(b"\0", b"")
    elif not reading.encoding and is_binary(head):
        if ending in _NEVER_TEXT or ending in ("txt", "csv", "tsv"):
            raise ContentError(f"the content is not that of a .{ending} file. If it is text: {ENCODING_REMEDY}")
        raise StrayFileError("not a text. Give transcriptions, or a folder or archive of them.")
    head = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if head.startswith(b"<") and (markup := _recognise_markup(head, ending)):
        return markup
    if _JSON_OBJECT.match(head):
        return _recognise_json(head, ending, data)
    if head.startswith(b"#FORMAT=WebAnno TSV 3"):
        return WEBANNO
    if head.startswith(b"[") and _LABEL_STUDIO_TASK.match(head) and (b'"result"' in head or b'"data"' in head):
        return LABEL_STUDIO
    if (
        ending in ("conll", "conllu", "conllup", "bio", "iob", "iob2")
        or ending.endswith("_conll")
        or _is_tagged_tokens(head)
    ):
        return CONLL
    if ending == "jsonl" and head:
        raise ContentError("line 1: not a JSON object. Put one object on each line, and nothing else.")
    if ending in _NEVER_TEXT:
        cause = f"the content is not that of a .{ending} file" if head else "the file is empty"
        raise ContentError(f"{cause}. Copy or export it again.")
    if ending == "json":
        raise StrayFileError("JSON, but not JSON Lines. Put one object on each line.")
    return SHEET if ending in ("csv", "tsv") or _starts_with_header(head, reading) else TEXT


def _recognise_markup(head: bytes, ending: str) -> Format | None:
    root = _ROOT.match(head)
    if root and root[1] in _XML_ROOTS:
        return _XML_ROOTS[root[1]]
    if root and re.search(rb"""class=["']?ocrx?_|ocr-capabilities""", head):
        return HOCR
    if root and (head.startswith((b"<?xml", b"<!")) or root[1] == b"html" or ending in ("xml", "xmi")):
        raise StrayFileError(
            f"<{root[1].decode()}> is not a known format. Convert it to PageXML, ALTO, hOCR, TEI, XMI or text."
        )
    return None


def _recognise_json(head: bytes, ending: str, data: bytes) -> Format:
    if re.search(rb'"(?:xmi|typeSystem)"\s*:\s*"', head):
        return REQUEST
    first_line, line_end, _ = head.partition(b"\n")
    if ending == "json" and line_end and not first_line.rstrip().endswith(b"}"):
        raise StrayFileError("JSON, but not JSON Lines. Put one object on each line.")
    if not line_end:
        # The labels may come after a long text.
        first_line = data.lstrip().partition(b"\n")[0]
    return ANNOTATED_JSON if _ANNOTATED_OBJECT.search(first_line) else JSON_LINES


def _is_tagged_tokens(head: bytes) -> bool:
    """Whether nearly all of the first lines are a token with a tag such as O or B-Leaving, or a row of CoNLL-U."""
    if not (head.startswith(_TOKENS_START) or _OUTSIDE_TAG.search(head, 0, 600) or _BIO_TAG.search(head, 0, 100)):
        return False
    lines = [line for line in head[:8000].splitlines() if line.strip() and not line.startswith(b"#")][:60]
    tagged = sum(bool(_TAGGED_LINE.search(line)) for line in lines)
    widths = {len(line.split()) for line in lines[1:-1]}
    return tagged >= max(len(lines) / 2, 2) and len(widths) <= 2


def _starts_with_header(head: bytes, reading: Reading) -> bool:
    first_line = head[:1000].partition(b"\n")[0]
    if reading.text_column.lower().encode() not in first_line.lower():
        return False
    cells = {loose(cell) for cell in re.split("[,;\t|]", first_line.decode(errors="replace"))}
    return {loose(reading.id_column), loose(reading.text_column)} <= cells
