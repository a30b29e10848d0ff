"""Chooses where tagging runs."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from voorval.workers.pool import Pool

_LARGE_INPUT = 40 << 20
_FILE_COST = 4096


def pool_for(
    inputs: Iterable[object], workers: int | Pool | None, scheduler: str | None = None, is_busy: bool = False
) -> Pool:
    """For a large input the workers start at once, so that they import while this process does."""
    if isinstance(workers, Pool):
        return workers
    if scheduler:
        from voorval.workers.dask_pool import DaskPool

        return DaskPool(scheduler)
    pool = Pool(workers, is_busy)
    paths = [os.fspath(path) for path in inputs if isinstance(path, str | os.PathLike)]
    if workers != 1 and any(size > _LARGE_INPUT for size in accumulate(_file_sizes(paths))):
        pool.start("voorval.corpus.shards")
    return pool


def _file_sizes(paths: Iterable[str]) -> Iterator[int]:
    for path in paths:
        found = (os.path.join(parent, name) for parent, _, names in os.walk(path) for name in names)
        for file in found if os.path.isdir(path) else [path]:
            with suppress(OSError):
                yield os.path.getsize(file) + _FILE_COST
