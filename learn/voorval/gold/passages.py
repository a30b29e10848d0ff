"""Passages with labels: from tables, from lines of text and labels, or from span annotations."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.document import Annotated
from voorval.document.segments import segmented, token_range
from voorval.errors import ContentError, NoDocumentsError, VoorvalError, at_place
from voorval.files.frames import FRAME_NAME, Table, is_frame, table_name
from voorval.files.sheets import MissingColumnsError, loose
from voorval.files.text import peekable, text_lines
from voorval.files.workbooks import WORKBOOK_START
from voorval.formats import rows, table
from voorval.formats.options import Reading
from voorval.formats.recognising import recognise
from voorval.gold.reading import read_annotated
from voorval.options import OneOrMany, listed

_LABEL_HEADINGS = ("label", "labels", "type", "types", "category", "class")
LabelledSource: TypeAlias = OneOrMany[Table | Annotated]


class Labelled(NamedTuple):
    """A passage, and the types that hold for the whole of it."""

    id: str
    text: str
    labels: frozenset[str]


def read_labelled(
    gold: LabelledSource, reading: Reading, on_notice: NoticeHandler = raise_failure, annotator: str | None = None
) -> list[Labelled]:
    """At least one passage. Of span annotations, each sentence is one."""
    passages: list[Labelled] = []
    documents = []
    other_paths = []
    for source in listed(gold):
        if isinstance(source, Annotated):
            documents.append(source)
        elif (in_table := _table_passages(source, reading)) is not None:
            passages += in_table
        else:
            other_paths.append(source)
    documents += read_annotated(other_paths, reading, annotator=annotator, on_notice=on_notice)
    passages += [passage for annotated in documents for passage in _sentences(segmented(annotated))]
    if not passages:
        raise NoDocumentsError
    return passages


def read_bare_lines(path: str, reading: Reading) -> list[Labelled]:
    """The passages in a file of text<TAB>label lines without a header. Any other file gives none."""
    if _table_format(path, reading) not in (table.SHEET, table.TEXT):
        return []
    try:
        with open(path, "rb", buffering=0) as file:
            next(rows.read_sheet_rows(peekable(file), reading, _is_label), None)
    except MissingColumnsError:
        return _table_passages(path, reading) or []
    except ContentError:
        # Whoever reads it as a table will say what is wrong.
        pass
    return []


def _table_passages(source: Table, reading: Reading) -> list[Labelled] | None:
    """None for anything but a table."""
    try:
        if is_frame(source):
            return _from_rows(FRAME_NAME, rows.read_frame_rows(source, reading, _is_label))
        path = str(source)
        found = _table_format(path, reading)
        return _from_rows(os.path.basename(path), _rows(path, found, reading)) if found else None
    except ContentError as error:
        raise VoorvalError(at_place(table_name(source), error)) from error


def _table_format(path: str, reading: Reading) -> table.Format | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        head = file.read(1 << 16)
    try:
        found = recognise(head, path, reading)
    except ContentError:
        return None
    is_table = found in (table.SHEET, table.JSON_LINES, table.PARQUET) or (found is table.TEXT and b"\t" in head)
    return found if is_table else None


def _rows(path: str, found: table.Format, reading: Reading) -> Iterator[rows.RowBlock]:
    if found is table.PARQUET:
        yield from rows.read_parquet_rows(path, reading, _is_label)
        return
    with open(path, "rb") as file:
        data = file.read()
    read = rows.read_json_rows if found is table.JSON_LINES else rows.read_sheet_rows
    try:
        yield from read(peekable(io.BytesIO(data)), reading, _is_label)
    except MissingColumnsError:
        if found is table.JSON_LINES or b"\t" not in data or data.startswith(WORKBOOK_START):
            raise
        for number, line in enumerate(text_lines(peekable(io.BytesIO(data)), reading.encoding), 1):
            text, *labels = (cell.strip() for cell in line.removeprefix("\ufeff").split("\t"))
            if text:
                yield rows.RowBlock("", [number], [""], [text], [[label] for label in labels])


def _is_label(heading: str) -> bool:
    """Several columns may hold labels, as label1 and label2."""
    return loose(heading).rstrip("0123456789") in _LABEL_HEADINGS


def _from_rows(file: str, table_rows: Iterable[rows.RowBlock]) -> list[Labelled]:
    passages = []
    for block in table_rows:
        for name, text, *cells in zip(block.names(file), block.texts, *block.extra, strict=True):
            labels = {label.strip() for cell in cells for label in re.split("[;|]", cell)} - {""}
            passages.append(Labelled(name, text, frozenset(labels)))
    return passages


def _sentences(annotated: Annotated) -> Iterator[Labelled]:
    """Each takes the types of its events."""
    labels: list[set[str]] = [set() for _ in annotated.sentences]
    for event in annotated.layer("event"):
        for number in token_range(annotated.sentences, event.start, event.end):
            labels[number].add(event.label)
    document = annotated.document
    for (start, end), own in zip(annotated.sentences, labels, strict=True):
        yield Labelled(f"{document.id}@{start}", document.text[start:end], frozenset(own - {""}))
