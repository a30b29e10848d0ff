"""Accuracy and speed of the bundled model. training/scoring.py has the scores that need its labels."""

import os
import statistics
import subprocess

from harness import VOORVAL, journal_pages, main, peak_memory
from learning import scores, show


def accuracy(options):
    for part in ("test", "train"):
        found, _ = scores("evaluate", options.data / "globalise/events" / part, "--model", "dutch")
        for measure in ("detection", "typed_bio"):
            show(f"{part}, {measure}", found[measure]["micro"])


def speed(options):
    """Whole commands on one core."""
    text = b"\n".join(content for _, content in journal_pages(options.data))
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1"))
    for name, layers in (("events and status", ["--layer", "event"]), ("all layers", [])):
        for copies in (1, 4):
            (path := options.work / "journals.txt").write_bytes(text * copies)
            output = ["--workers", 1, "-o", options.work / "mentions.parquet"]
            seconds, megabytes = peak_memory([*VOORVAL, "tag", path, "--model", "dutch", *layers, *output])
            words = len(text.split()) * copies
            print(f"{name}, {words:,} words: {words / seconds:,.0f} a second, {megabytes:.0f} MB", flush=True)


def loading(options):
    script = (
        "import time, voorval.corpus; started = time.perf_counter(); "
        "from voorval.learn.recipe import Recipe; Recipe(models='dutch').build().tag('vertrocken'); "
        "print(time.perf_counter() - started)"
    )
    times = [float(subprocess.check_output([VOORVAL[0], "-c", script])) for _ in range(5)]
    print(f"Importing and loading it, and tagging a word: {statistics.median(times):.2f} s")


if __name__ == "__main__":
    main(__doc__, [accuracy, speed, loading])
