"""A run keeps the frames that it was given in a table of its own, which is one of its inputs."""

import os

import polars as pl

from voorval.runs.folder import FRAMES, RunFolder
from voorval.runs.manifest import Manifest


def keep_frame(run: RunFolder, manifest: Manifest, documents: pl.DataFrame) -> str:
    """Add these ids and texts to the table, and return its path. The caller holds the lock."""
    path = run.path / FRAMES
    if path.exists() and any(own["relative"] == FRAMES for own in manifest["inputs"]):
        earlier = pl.read_parquet(path, glob=False)
        documents = pl.concat([earlier, documents]).group_by(earlier.columns[0], maintain_order=True).last()
    run.write_frames(documents)
    return os.fspath(path)
