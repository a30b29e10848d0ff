import os
import subprocess
import sys

import pytest

from voorval.errors import VoorvalError
from voorval.workers.pool import Pool


def test_a_dead_worker_is_an_error_that_names_the_task():
    parent = os.getpid()
    with pytest.raises(VoorvalError, match="a worker died while reading task 0"):
        list(Pool(2).map(DiesInWorker(parent), range(40), "task {}".format))


class DiesInWorker:
    def __init__(self, parent):
        self.parent = parent

    def __call__(self, task):
        return task if os.getpid() == self.parent else os._exit(9)


def test_a_worker_that_grows_goes_on():
    script = (
        "from voorval.workers.pool import Pool\n"
        'work = \'import time; vars(time).setdefault("kept", []).append(b"x" * 120_000_000); time.sleep(0.4)\'\n'
        "print(len(list(Pool(2).map(exec, [work] * 14, str))))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60, check=True).stdout.strip()
        == b"14"
    )
