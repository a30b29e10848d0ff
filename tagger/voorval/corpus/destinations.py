"""Refuses a bad name for an output before the work starts."""

import os
from collections.abc import Iterable
from pathlib import Path

from voorval.corpus.inputs import is_input_in
from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.outputs import refuse_an_input
from voorval.files.receipts import is_store

_FOLDERS_OF_A_RUN = ("mentions", "documents", "texts", "index", "stretches", "words", "pending", "events")
_FILES_OF_A_RUN = (
    "catalogue-",
    "calendar-",
    "vocabulary-",
    "metadata",
    "frames.parquet",
    "verdicts.csv",
    "corrections.csv",
)


def check_output(output: StrPath | None, inputs: Iterable[object] = (), table: bool = True) -> None:
    """It must be none of the inputs, no part of a run and, if it is a `table`, nobody's work."""
    if not output:
        return
    paths = [os.fspath(path) for path in inputs if isinstance(path, str | os.PathLike)]
    refuse_an_input(output, paths)
    target = Path(output).resolve()
    for folder in (target.parent, target.parent.parent):
        is_its_own = folder != target.parent and target.parent.name in _FOLDERS_OF_A_RUN
        if (is_its_own or target.name.startswith(_FILES_OF_A_RUN)) and is_store(folder, ["manifest.json"]):
            raise VoorvalError(f"{output} would change the run. Write it somewhere else.")
    if is_input_in(output, paths):
        raise VoorvalError(f"{output} is also an input. Choose another name for the output.")
    if table:
        from voorval.files.results import check_table_output

        check_table_output(output)
