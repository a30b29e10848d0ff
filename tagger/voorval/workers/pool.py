"""Runs a function over tasks on this machine's cores, and gives the results in order."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from importlib import import_module
from itertools import chain, islice
from typing import Any, TypeVar

from voorval.errors import VoorvalError
from voorval.options import check_range

T = TypeVar("T")
R = TypeVar("R")
# Starting a worker takes about as long as this many tasks.
_WORTH_A_POOL = 10
_RUN_AHEAD = 16
# A thread reads the results from a pipe, and a worker waits for that thread's turn after every 64 kB.
_SWITCH_INTERVAL = 0.0002
_ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
# loky would replace a worker that has grown, and the new one would wait for its function for ever.
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
_function: Callable[[Any], Any]


class Pool:
    """Worker processes for one job. This process counts as one: it takes a task whenever it would wait.

    Not so if it `is_busy` with the results: the workers would then stand idle until it got round to them.
    """

    remote = False

    def __init__(self, workers: int | None = None, is_busy: bool = False) -> None:
        check_range("workers", workers, 1)
        self._workers = workers
        self._is_busy = is_busy
        self._executor: Any = None

    def local(self) -> "Pool":
        """Another pool, of as many processes on this machine."""
        return Pool(self._workers, self._is_busy)

    def start(self, preload: str = "") -> None:
        """Start the workers now, so that they import `preload` while this process prepares the job."""
        if self._executor or self._workers == 1:
            return
        # loky neither forks nor imports the caller's script again, so scripts need no __main__ guard.
        from loky import ProcessPoolExecutor, cpu_count
        from loky.backend import get_context

        cores = self._workers or cpu_count()
        self._helpers = cores if self._is_busy else cores - 1
        if cores > 1:
            self._functions = get_context().Queue()
            self._functions.cancel_join_thread()
            arguments = (self._functions, preload, os.getpid())
            self._executor = ProcessPoolExecutor(
                self._helpers, initializer=_start, initargs=arguments, env=_ONE_THREAD | _NO_RESTARTS
            )
            self._executor.submit(int)

    def map(
        self, function: Callable[[T], R], tasks: Iterable[T], describe: Callable[[T], str], ahead: int = 2
    ) -> Iterator[R]:
        """The function's result for each task, in order. `describe` names a task in a message.

        Each worker is given `ahead` tasks at a time: one is best for few, long tasks.
        """
        tasks = iter(tasks)
        usual_interval = sys.getswitchinterval()
        try:
            if not self._executor and self._workers != 1:
                first = deque(islice(tasks, _WORTH_A_POOL))
                if len(first) == _WORTH_A_POOL:
                    self.start()
                tasks = chain((first.popleft() for _ in range(len(first))), tasks)
            if not self._executor:
                yield from map(function, tasks)
                return
            pickled = pickle.dumps(function)
            for _ in range(self._helpers):
                self._functions.put(pickled)
            submit = partial(self._executor.submit, _call)
            local = None if self._is_busy else function
            sys.setswitchinterval(_SWITCH_INTERVAL)
            yield from results_in_turn(submit, tasks, lambda: ahead * self._helpers, describe, local)
        finally:
            sys.setswitchinterval(usual_interval)
            self.close()

    def close(self) -> None:
        """Stop the workers."""
        if self._executor:
            self._executor.shutdown(wait=True, kill_workers=True)
            self._executor = None
            self._functions.close()
            # A queue's thread frees its semaphores as it ends. If exit cuts that short, loky warns of a leak.
            for thread in threading.enumerate():
                if thread.name == "QueueFeederThread":
                    thread.join(0.1)


def results_in_turn(
    submit: Callable[[T], Any],
    tasks: Iterator[T],
    slots: Callable[[], int],
    describe: Callable[[T], str],
    local: Callable[[T], R] | None = None,
) -> Iterator[R]:
    """Keep `slots()` tasks under way. Few results wait for their turn, so memory stays flat."""
    pending: deque[tuple[str, Any]] = deque()
    run_ahead = _RUN_AHEAD if local else 0
    name = ""
    try:
        for task in tasks:
            name = describe(task)
            free = slots()
            while pending and (pending[0][1].done() or len(pending) >= free + run_ahead):
                yield pending[0][1].result()
                pending.popleft()
            if local and sum(not future.done() for _, future in pending) >= free:
                future: Future[R] = Future()
                future.set_result(local(task))
                pending.append((name, future))
            else:
                pending.append((name, submit(task)))
        while pending:
            yield pending[0][1].result()
            pending.popleft()
    except BrokenExecutor as error:
        lost = [name for name, future in pending if not future.done() or future.exception()]
        raise VoorvalError(
            f"a worker died while reading {'; '.join(dict.fromkeys(lost or [name]))}. "
            "It may have run out of memory: try again, with fewer --workers."
        ) from error


def collect_garbage_seldom() -> None:
    """For our own processes: the work makes millions of small tuples and hardly any cycles."""
    gc.set_threshold(200_000, 20, 20)


def release_freed_memory() -> None:
    """glibc keeps what one thread has freed from the others, and from polars."""
    import ctypes

    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _start(functions: Any, preload: str, parent: int) -> None:
    global _function
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_seldom()
    if os.name == "posix":
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    if preload:
        import_module(preload)
    _function = pickle.loads(functions.get())


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _call(task: Any) -> Any:
    return _function(task)
