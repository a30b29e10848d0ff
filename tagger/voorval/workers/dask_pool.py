"""Runs tasks on a Dask cluster, in the place of the local pool."""

import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from typing import Any

from voorval.errors import VoorvalError, require
from voorval.workers.pool import Pool, R, T, results_in_turn

PATIENCE = 600
"""Seconds without any worker before giving up. A batch queue can be slow to start one."""


class DaskPool(Pool):
    """The workers of the Dask scheduler at an address."""

    remote = True

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address

    def map(
        self, function: Callable[[T], R], tasks: Iterable[T], describe: Callable[[T], str], ahead: int = 2
    ) -> Iterator[R]:
        distributed = require("distributed", "dask")
        try:
            client = distributed.Client(self._address, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise VoorvalError(f"no Dask scheduler answers at {self._address} ({error}). Check the address.") from error
        with client:
            # A task rather than scattered data, so that it is made again when its worker dies.
            shared = client.submit(pickle.loads, pickle.dumps(function), pure=False)

            def submit(task: T) -> _Watched:
                return _Watched(client.submit(_call, shared, pickle.dumps(task), pure=False), client)

            yield from results_in_turn(
                submit, iter(tasks), lambda: ahead * sum(client.nthreads().values()) + 2, describe
            )


def _call(function: Callable[[Any], Any], task: bytes) -> Any:
    return function(pickle.loads(task))


class _Watched:
    """A Dask future that does not wait for ever."""

    def __init__(self, future: Any, client: Any) -> None:
        self._future = future
        self._client = client
        self.done = future.done
        self.exception = lambda: future.status != "finished"

    def result(self) -> Any:
        from distributed import CancelledError, KilledWorker

        last_seen = time.monotonic()
        while time.monotonic() - last_seen < PATIENCE:
            try:
                return self._future.result(timeout=2)
            except TimeoutError:
                last_seen = time.monotonic() if self._client.nthreads() else last_seen
            except (KilledWorker, CancelledError) as error:
                raise BrokenExecutor from error
        raise BrokenExecutor
