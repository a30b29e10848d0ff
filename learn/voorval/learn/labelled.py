"""Passages with labels: reading them, and scoring a labelling."""

import io
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from voorval.annotations import read_annotated
from voorval.corpus.inputs import Paths, as_paths
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.document.segments import segmented, token_range
from voorval.errors import ContentError, VoorvalError
from voorval.evaluate.scores import named, precision_recall_f1
from voorval.files.sheets import MissingColumnsError, Sheet, find_columns, loose, read_sheets, unescape
from voorval.files.text import peekable, text_lines
from voorval.files.workbooks import cell_text
from voorval.formats import table
from voorval.formats.options import Reading
from voorval.formats.rows import json_objects

_LABEL_HEADINGS = ("label", "labels", "type", "types", "category", "class")


class Labelled(NamedTuple):
    id: str
    text: str
    labels: frozenset[str]


def read_labelled(
    paths: Paths, reading: Reading | None = None, on_notice: NoticeHandler = raise_failure, annotator: str | None = None
) -> list[Labelled]:
    """From tables, from lines of text and labels between tabs, or from span annotations: a sentence a passage."""
    reading = reading or Reading()
    passages = []
    annotated = []
    for path in as_paths(paths):
        rows = labelled_rows(path, reading)
        passages += rows or []
        annotated += [path] * (rows is None)
    for document in map(segmented, read_annotated(annotated, reading, annotator=annotator, on_notice=on_notice)):
        labels: list[set[str]] = [set() for _ in document.sentences]
        for event in (event for event in document.layer("event") if event.label):
            for at in token_range(document.sentences, event.start, event.end):
                labels[at].add(event.label)
        name = document.document.id
        text = document.document.text
        passages += [
            Labelled(f"{name}@{a}", text[a:b], frozenset(own))
            for (a, b), own in zip(document.sentences, labels, strict=True)
        ]
    return passages


def labelled_rows(path: str, reading: Reading, bare: bool = False) -> list[Labelled] | None:
    """None for anything but a table; with `bare`, for anything but lines without a header."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        data = file.read(1 << 16)
        try:
            found = table.recognise(data, path, reading)
            if found not in (table.SHEET, table.JSON_LINES, table.PARQUET) and not (
                found is table.TEXT and b"\t" in data
            ):
                return None
            rows = list(_rows(data + file.read(), found, reading, bare))
        except ContentError as error:
            raise VoorvalError(f"{path}: {error}") from error
    return [row._replace(id=row.id if row.id[0] != "#" else os.path.basename(path) + row.id) for row in rows]


def _rows(data: bytes, found: table.Format, reading: Reading, bare: bool) -> Iterator[Labelled]:
    columns = {"id": [reading.id_column], "text": [reading.text_column], "label": _LABEL_HEADINGS}
    records: Any
    if found is table.PARQUET:
        import polars as pl

        records = enumerate(pl.read_parquet(data).iter_rows(named=True), 1)
    elif found is table.JSON_LINES:
        records = json_objects(text_lines(peekable(io.BytesIO(data)), reading.encoding))
    else:
        try:
            sheets = read_sheets(peekable(io.BytesIO(data)), {"text": columns["text"]}, ["text"], reading.encoding)
            records = _records(sheets)
        except MissingColumnsError:
            if b"\t" not in data or data.startswith(b"PK"):
                raise
            for number, line in enumerate(text_lines(peekable(io.BytesIO(data)), reading.encoding), 1):
                text, *own = (cell.strip() for cell in line.removeprefix("\ufeff").split("\t"))
                if text:
                    yield Labelled(f"#{number}", text, frozenset(filter(None, own)))
            return
    for number, record in () if bare else records:
        cells = list(record.values())
        at = find_columns(list(record), columns)
        if "text" not in at:
            raise ContentError(
                f"row {number}: no column '{reading.text_column}'. Name the right one with --text-column."
            )
        lists = (cell for heading, cell in record.items() if loose(heading).rstrip("0123456789") in _LABEL_HEADINGS)
        labels = (
            label for cell in lists for label in (cell if isinstance(cell, list) else re.split("[;|]", cell_text(cell)))
        )
        name = cell_text(cells[at["id"]]) if "id" in at else ""
        yield Labelled(
            name or f"#{number}",
            cell_text(cells[at["text"]]),
            frozenset(filter(None, map(str.strip, map(str, labels)))),
        )


def _records(sheets: list[Sheet]) -> Iterator[tuple[str, dict[str, str]]]:
    for sheet in sheets:
        # Several columns may be headed `label`.
        headings = [heading + "0" * sheet.header[:at].count(heading) for at, heading in enumerate(sheet.header)]
        for number, cells in sheet.rows:
            yield f"{sheet.title}#{number}".lstrip("#"), dict(zip(headings, map(unescape, cells), strict=False))


def passage_scores(
    gold: Sequence[Collection[str]], predicted: Sequence[Collection[str]], name: Callable[[str], str] = str
) -> dict[str, Any]:
    """The macro average is over the classes that the gold has."""
    sides = [[set(map(name, labels)) for labels in side] for side in (gold, predicted)]
    names = sorted({label for side in sides for labels in side for label in labels})
    truth, guess = (np.array([[label in labels for label in names] for labels in side], bool) for side in sides)
    if not truth.any():
        raise VoorvalError("the passages have no labels. Put them in a column named label, or after tabs.")
    by_class, by_passage = (
        np.stack([m.sum(axis) for m in (truth & guess, guess, truth & guess, truth)], -1) for axis in (0, 1)
    )
    each = precision_recall_f1(by_class)
    support = by_class[:, 3]
    return {
        "passages": len(gold),
        "micro": named(precision_recall_f1(by_class.sum(0))),
        "macro": named(each[support > 0].mean(0)),
        "weighted": named(np.average(each, 0, support)),
        "samples": named(precision_recall_f1(by_passage[by_passage.any(1)]).mean(0)),
        "by_type": {
            names[n]: named(each[n]) | {"gold": int(support[n]), "predicted": int(by_class[n, 1])}
            for n in np.argsort(-support, kind="stable")
        },
    }
