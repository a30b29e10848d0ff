"""Frames of documents, which are read as a table on disk would be."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

from voorval.corpus.inputs import as_paths
from voorval.errors import VoorvalError
from voorval.files.frames import FRAME_NAME, Frame, Table, column_texts, in_memory, is_frame
from voorval.files.sheets import find_columns
from voorval.formats.options import Reading
from voorval.options import OneOrMany, listed

if TYPE_CHECKING:
    import polars as pl

Texts: TypeAlias = OneOrMany[Table]
"""Files, folders, archives and frames."""


def documents_in(frame: Frame, reading: Reading, needs_ids: bool = False) -> "pl.DataFrame":
    """Just the ids and the texts. Rows without an id column go by their pandas index, or count from 0."""
    import polars as pl

    table = in_memory(frame)
    header = [str(heading) for heading in table.columns]
    positions = find_columns(header, {"id": [reading.id_column], "text": [reading.text_column]})
    required = ["text", "id"] if needs_ids or reading.id_column != Reading.id_column else ["text"]
    for name in required:
        if name not in positions:
            wanted = reading.text_column if name == "text" else reading.id_column
            raise VoorvalError(
                f"{FRAME_NAME} has no column '{wanted}' among {', '.join(header[:12])}. Name one with {name}_column=."
            )
    texts = column_texts(table[table.columns[positions["text"]]])
    if "id" in positions:
        ids = column_texts(table[table.columns[positions["id"]]])
    else:
        ids = [str(label) for label in getattr(table, "index", range(len(texts)))]
    columns = {reading.id_column: ids, reading.text_column: texts}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


@contextmanager
def as_files(inputs: Texts, reading: Reading) -> Iterator[list[str]]:
    """The inputs' paths. Each frame among them is a Parquet file for as long as the block lasts."""
    given = listed(inputs)
    if not any(map(is_frame, given)):
        yield as_paths(given)
        return
    with tempfile.TemporaryDirectory(prefix="voorval-") as folder:
        for number, item in enumerate(given):
            if is_frame(item):
                given[number] = os.path.join(folder, f"frame{number + 1}.parquet")
                documents_in(item, reading).write_parquet(given[number], compression="lz4")
        yield as_paths(given)
