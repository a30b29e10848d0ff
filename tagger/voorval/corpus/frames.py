"""Frames of documents, which are read as a table on disk would be."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

from voorval.corpus.inputs import as_paths
from voorval.errors import VoorvalError, warn
from voorval.files.frames import FRAME_NAME, Frame, Table, column_texts, in_memory, index_name, is_frame
from voorval.files.receipts import is_store
from voorval.files.sheets import find_columns
from voorval.formats.options import Reading
from voorval.formats.rows import MENTION_HEADINGS
from voorval.options import OneOrMany, listed

if TYPE_CHECKING:
    import polars as pl

Texts: TypeAlias = OneOrMany[Table]
"""Files, folders, archives and frames."""


def documents_in(frame: Frame, reading: Reading, needs_ids: bool = False) -> "pl.DataFrame":
    """Just the ids and the texts. Without a column of ids, rows go by their pandas index, or count from 0."""
    import polars as pl

    table = in_memory(frame)
    header = [str(heading) for heading in table.columns]
    is_id_named = reading.id_column != Reading.id_column
    id_headings = [reading.id_column] if is_id_named else ["id", "document", index_name(frame) or "id"]
    positions = find_columns(header, {"id": id_headings, "text": [reading.text_column]})
    for name in ["text", "id"] if needs_ids or is_id_named else ["text"]:
        if name not in positions:
            wanted = reading.text_column if name == "text" else reading.id_column
            raise VoorvalError(
                f"{FRAME_NAME} has no column '{wanted}' among {', '.join(header[:12])}. Name one with {name}_column=."
            )
    if reading.text_column == Reading.text_column and set(header) >= MENTION_HEADINGS:
        raise VoorvalError(f"{FRAME_NAME} holds mentions, not documents. `voorval.sample` picks the pages around some.")
    texts = column_texts(table[table.columns[positions["text"]]])
    if "id" in positions:
        ids = column_texts(table[table.columns[positions["id"]]])
    else:
        ids = [str(label) for label in getattr(table, "index", range(len(texts)))]
    columns = {reading.id_column: ids, reading.text_column: texts}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


def doubtful_id(documents: "pl.DataFrame") -> str | None:
    """In words, the first id that is missing or repeated."""
    ids = documents.to_series(0).str.strip_chars()
    doubtful = ids.filter(ids.is_duplicated() | (ids == ""))
    if doubtful.is_empty():
        return None
    return f"{FRAME_NAME} has the id '{doubtful[0]}' twice" if doubtful[0] else f"{FRAME_NAME} has a row without an id"


@contextmanager
def as_files(inputs: Texts, reading: Reading) -> Iterator[list[str]]:
    """The inputs' paths. The frames among them are one Parquet file, for as long as the block lasts."""
    given = listed(inputs)
    paths = as_paths([item for item in given if not is_frame(item)])
    if len(given) == len(paths) == 1 and os.path.isdir(paths[0]) and is_store(paths[0], ["manifest.json"]):
        raise VoorvalError(f"{paths[0]} is a run. Give the inputs that it was made from, or a `sample` of it.")
    if len(paths) == len(given):
        yield paths
        return
    import polars as pl

    documents = pl.concat(documents_in(item, reading) for item in given if is_frame(item))
    if doubt := doubtful_id(documents):
        warn(f"{doubt}, so such rows get names with a # and a number.")
    with tempfile.TemporaryDirectory(prefix="voorval-") as folder:
        path = os.path.join(folder, "frame.parquet")
        documents.write_parquet(path, compression="lz4")
        yield [path, *paths]
