"""A run keeps the frames that it was given in a table of its own, which is one of its inputs."""

import os

import polars as pl

from voorval.errors import VoorvalError
from voorval.runs.folder import FRAMES, RunFolder
from voorval.runs.manifest import Manifest


def check_ids(documents: pl.DataFrame) -> None:
    """A row takes the place of an earlier one with its id, so ids must be real."""
    ids = documents.to_series(0).str.strip_chars()
    doubtful = ids.filter(ids.is_duplicated() | (ids == ""))
    if len(doubtful):
        cause = f"the id '{doubtful[0]}' twice" if doubtful[0] else "a row without an id"
        raise VoorvalError(f"the frame has {cause}. In a run, each row needs an id of its own.")


def keep_frame(run: RunFolder, manifest: Manifest, documents: pl.DataFrame) -> str:
    """Add these ids and texts to the table, and return its path. The caller holds the lock."""
    path = run.path / FRAMES
    if path.exists() and any(own["relative"] == FRAMES for own in manifest["inputs"]):
        earlier = pl.read_parquet(path, glob=False)
        documents = pl.concat([earlier, documents]).group_by(earlier.columns[0], maintain_order=True).last()
    run.write_frames(documents)
    return os.fspath(path)
