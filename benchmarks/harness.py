"""Times whole processes, and builds large inputs by repeating real ones."""

import argparse
import compileall
import math
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

VOORVAL = [sys.executable, "-m", "voorval.cli"]
# The same command as if the fast extra were not installed.
PLAIN = [
    sys.executable,
    "-c",
    "import sys; sys.modules['daachorse'] = None; from voorval.cli import main; main()",
]


def main(description, functions):
    """Run the cases that the command line names."""
    cases = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folder with corpus/ and globalise/")
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(cases)}; default all")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "voorval-benchmarks"))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--plain", action="store_true", help="also time voorval without the fast extra")
    parsed = parser.parse_args()
    parsed.work.mkdir(parents=True, exist_ok=True)
    parsed.release1 = parsed.data / "globalise/lexicon/lexicon_release1.csv"
    # As an install does.
    for root in Path(__file__).parent.parent.glob("*/voorval"):
        compileall.compile_dir(root, quiet=1)
    for name in parsed.cases or cases:
        cases[name](parsed)


def on_one_core(command):
    """So that no library's threads use a second."""
    return ["taskset", "--cpu-list", "0", *command]


def run(command):
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - started


def race(commands, repeats):
    """Median seconds of each command. They take turns, so that a busy moment hits them alike."""
    times = {name: [] for name in commands}
    # This brings the input into the disk's cache.
    run(next(iter(commands.values())))
    for _ in range(repeats):
        for name, command in commands.items():
            if sum(times[name]) < 20:
                times[name].append(run(command))
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def peak_memory(command, most_seconds=math.inf):
    """Seconds, and the largest resident size in MB of any one process, sampled every 10 ms."""
    started = time.perf_counter()
    peak = 0
    with tempfile.TemporaryFile() as errors:
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        for tick in count():
            if process.poll() is not None:
                break
            if time.perf_counter() - started > most_seconds:
                process.kill()
                return math.inf, peak / 1e6
            with suppress(psutil.Error):
                if tick % 30 == 0:
                    family = [process, *process.children(recursive=True)]
                peak = max(peak, *(member.memory_info().rss for member in family))
            time.sleep(0.01)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{command} failed: {errors.read().decode()}")
    return time.perf_counter() - started, peak / 1e6


def journal_pages(data):
    with tarfile.open(data / "corpus/daghregisters.tar.gz") as archive:
        return [(member.name, archive.extractfile(member).read()) for member in archive if member.isfile()]


def built(folder, files):
    """The folder, filled from (name, content) pairs unless an earlier run finished doing so."""
    marker = folder.with_name(folder.name + ".done")
    if not marker.exists():
        for name, content in files():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        marker.touch()
    return folder
