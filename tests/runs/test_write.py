import json
import os
import random
import re
import signal
import subprocess
import sys
import time

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

from support import COMMAND, SAMPLE, SAMPLE_LEXICON, needs, run, run_process, write, zipped
from voorval.corpus import tag
from voorval.lexicon import Lexicon
from voorval.runs import Run, search
from voorval.tagger import LexiconTagger

posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")
TAGGER = LexiconTagger(Lexicon.load(SAMPLE_LEXICON))


def stored(folder):
    return pl.read_parquet(sorted((folder / "mentions").glob("*.parquet")))


def parts(folder):
    return len(list((folder / "mentions").glob("*.parquet")))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """About twelve shards: a zip, a long inventory that runs over several, and loose files."""
    folder, rng = tmp_path_factory.mktemp("archive"), random.Random(0)

    def page():
        return " ".join(rng.choices(["vertrocken", "één\n", "stilte " * 40, "rebellen"], [1, 3, 9, 1], k=40))

    write(folder / "a.zip", zipped({f"{n}.txt": page() for n in range(2500)}))
    write(folder / "b.txt", "".join(f"#+ ---\n#+ p_{n}.xml\n#+ ---\n{page() * 40}\n" for n in range(70)))
    for number in range(1200):
        write(folder / "c" / f"{number}.txt", page())
    return folder, tag(folder, TAGGER, workers=1)


def start(archive, folder, *more):
    command = [*COMMAND, "tag", archive, "-l", SAMPLE_LEXICON, "--run", folder, *more]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.003)


def test_a_killed_run_resumes_to_the_same_rows(archive, tmp_path):
    for done in (1, 6, 8):
        with start(archive[0], tmp_path, "--workers", "1") as process:
            wait_until(lambda: parts(tmp_path) >= done)  # noqa: B023
            process.kill()
        assert not json.loads((tmp_path / "manifest.json").read_text())["complete"]
    assert "not finished" in run("search", tmp_path, "--count").stderr
    assert "already done" in run("tag", archive[0], "-l", SAMPLE_LEXICON, "--run", tmp_path).stderr
    assert_frame_equal(stored(tmp_path), archive[1])
    opened, text = Run(tmp_path), (archive[0] / "b.txt").read_text("utf-8")
    assert "".join(
        opened.stored.scan("texts", opened.stored.parts).filter(document="b.txt").collect()["text"]
    ) == re.sub(r"#\+.*\n", "", text)
    assert opened.documents("b.txt")["words"].to_list() == [len(re.sub(r"#\+.*\n", "", text).split())]
    assert not list(tmp_path.rglob("*.tmp"))


@posix
def test_a_run_out_of_space_says_so_and_resumes(archive, tmp_path):
    import resource

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    command = ["tag", archive[0], "-l", SAMPLE_LEXICON, "--run", tmp_path, "--workers", 1]
    result = run_process(*command, preexec_fn=limit)
    assert result.returncode == 2 and b"cannot be written" in result.stderr and b"Traceback" not in result.stderr
    run(*command)
    assert_frame_equal(stored(tmp_path), archive[1])


@posix
def test_a_killed_worker_is_an_error_and_leaves_no_orphans(archive, tmp_path):
    def workers(process):
        return [child for child in psutil.Process(process.pid).children() if "popen_loky" in " ".join(child.cmdline())]

    with start(archive[0], tmp_path, "--workers", "2") as process:
        wait_until(lambda: workers(process))
        time.sleep(0.2)
        workers(process)[0].kill()
        message = process.stderr.read()
    assert process.returncode == 2 and re.search(r"a worker died while reading .*a\.zip", message)
    with start(archive[0], tmp_path, "--workers", "2") as process:
        wait_until(lambda: workers(process))
        started = workers(process)
        process.kill()
    wait_until(lambda: all(not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE for worker in started))


def test_the_jobs_of_an_array_share_a_folder(archive, tmp_path):
    jobs = [start(archive[0], tmp_path, "--shard", f"{number}/3", "--workers", "1") for number in (1, 2, 3)]
    for job in jobs:
        assert "left to other jobs" in job.communicate()[1] and job.returncode == 0
    assert_frame_equal(stored(tmp_path), archive[1])
    assert Run(tmp_path).manifest["complete"]


@needs("distributed")
def test_a_dask_worker_may_die(archive, tmp_path):
    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    processes = [
        dask("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json")
    ]
    try:
        wait_until(lambda: (file := tmp_path / "scheduler.json").exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads((tmp_path / "scheduler.json").read_text())["address"]
        worker = ["worker", address, "--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0"]
        processes.append(dask(*worker))
        with start(archive[0], tmp_path / "run", "--scheduler", address) as job:
            wait_until(lambda: parts(tmp_path / "run") >= 1)
            processes[1].kill()
            assert job.poll() is None
            processes.append(dask(*worker))
            assert job.wait(90) == 0, job.stderr.read()
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert_frame_equal(stored(tmp_path / "run"), archive[1])


def test_only_what_changed_is_tagged_again(tmp_path):
    source, folder = tmp_path / "in", tmp_path / "in" / "run"
    for name in "abc":
        write(source / f"{name}.txt", "vertrocken")
    command = ["tag", source, "-l", SAMPLE_LEXICON, "--run", folder]
    run(*command)
    assert "0 mentions in 0 documents" in run(*command).stderr
    write(source / "a.txt", "de rebellen")
    (source / "b.txt").unlink()
    write(source / "d.txt", "opstant")
    write(source / "e.xml", "<PcGts>")
    message = run(*command, status=1).stderr
    assert all(part in message for part in ("in 2 documents", "1 document already done", "2 documents changed or gone"))
    assert sorted(stored(folder).select("document", "text").rows()) == [
        ("a.txt", "rebellen"),
        ("c.txt", "vertrocken"),
        ("d.txt", "opstant"),
    ]
    assert search(Run(folder)).height == 3
    assert [os.path.basename(failure["input"]) for failure in Run(folder).manifest["failures"]] == ["e.xml"]


def test_other_settings_never_mix_and_missing_inputs_lose_nothing(tmp_path):
    run("tag", SAMPLE, "-l", SAMPLE_LEXICON, "--run", tmp_path / "r")
    before = stored(tmp_path / "r")
    assert "another lexicon" in run("tag", SAMPLE, "--run", tmp_path / "r", status=2).stderr
    for option in (["--variants"], ["--region", "all"], ["-t", "Leaving"]):
        assert (
            "--restart" in run("tag", SAMPLE, "-l", SAMPLE_LEXICON, "--run", tmp_path / "r", *option, status=2).stderr
        )
    run("tag", tmp_path / "unmounted", "-l", SAMPLE_LEXICON, "--run", tmp_path / "r", status=2)
    assert_frame_equal(stored(tmp_path / "r"), before)
    run("tag", SAMPLE, "--run", tmp_path / "r", "--restart")
    assert_frame_equal(stored(tmp_path / "r"), tag(SAMPLE))
    assert "holds other files" in run("tag", SAMPLE, "--run", tmp_path, status=2).stderr
