import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from datetime import date

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

from support import COMMAND, SAMPLE, SAMPLE_LEXICON, needs, run, run_process, table, write, zipped
from voorval.corpus import tag
from voorval.corpus.metadata import Metadata
from voorval.errors import VoorvalError
from voorval.lexicon import Lexicon
from voorval.runs import Query, Run, cooccurrence, search, stats
from voorval.spelling.dates import parse_period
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
    assert "".join(opened.pages("b.txt")["text"]) == re.sub(r"#\+.*\n", "", text)
    assert opened.catalogue().filter(document="b.txt")["words"].to_list() == [len(re.sub(r"#\+.*\n", "", text).split())]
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
        (worker,) = workers(process)
        process.kill()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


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


@pytest.mark.parametrize(
    ("texts", "first", "last"),
    [
        (["1650", "ca. 1650", "[1650?]", "1650.0"], (1650, 1, 1), (1650, 12, 31)),
        (["1650-1655", "1650 – 55", "1650/1655", "1650 to 1655"], (1650, 1, 1), (1655, 12, 31)),
        (
            [
                "1650-03-28",
                "28-3-1650",
                "3/28/1650",
                "28 maart 1650",
                "March 28th, 1650",
                "16500328",
                "1650-03-28 00:00:00",
            ],
            (1650, 3, 28),
            (1650, 3, 28),
        ),
        (["1652-02", "feb 1652", "02/1652"], (1652, 2, 1), (1652, 2, 29)),
        (["1650-03-28/1651-01-02", "28 Mar 1650 - 2 Jan 1651"], (1650, 3, 28), (1651, 1, 2)),
        (["1650s"], (1650, 1, 1), (1659, 12, 31)),
    ],
)
def test_dates_in_ordinary_spellings(texts, first, last):
    assert {parse_period(text) for text in texts} == {(date(*first), date(*last))}


def test_an_ambiguous_date_is_settled_by_its_column_or_refused(tmp_path):
    with pytest.raises(VoorvalError, match=r"m\.csv, row 2: '01-02-1700' may have its day or its month first"):
        Metadata.load([write(tmp_path / "m.csv", "id,date\na,01-02-1700")])
    assert Metadata.load([write(tmp_path / "m.csv", "id;date\na;01-02-1700\nb;13-02-1700")]).table["date_start"][
        0
    ] == date(1700, 2, 1)
    with pytest.raises(VoorvalError, match="rows 2 and 3: 'a' is described twice"):
        Metadata.load([write(tmp_path / "m.csv", "id,date\na,1700\nA,1701")])


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    texts = {
        "v1/a.txt": "op de reijse door een zware sto-\nrm gesoncken",
        "v1/b.txt": "gesoncken " + "stil " * 48 + "reijse",
        "NL-HaNA_1.04.02_0077.txt": "#+ NL-HaNA_1.04.02_77_0001.xml\nmuijterij en opstant",
        "v2/c.txt": "niets te melden",
        "loose.txt": "=opstant",
    }
    for name, text in texts.items():
        write(folder / "in" / name, text)
    lexicon = write(
        folder / "l.csv",
        "form,label,relation\nreijse,Voyage\ngesoncken,Sinking\nmuijterij,Mutiny\nopstant,Uprising,evokes",
    )
    dates = write(folder / "m.csv", "folder,date,Place\nv1,1650,Ambon\nv1/b,1662,Banda\n77,1660-1664,Ambon\nv2,1671,")
    result = run("tag", folder / "in", "-l", lexicon, "--run", folder / "run", "--metadata", dates)
    assert "1 document found no row" in result.stderr
    plain = table(run("tag", folder / "in", "-l", lexicon, "--metadata", dates))
    assert plain["place"].to_list() == ["Ambon", "Ambon", None, "Ambon", "Ambon", "Banda", "Banda"]
    return folder / "run"


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ("-t uprising", "muijterij opstant opstant"),
        ("-t Uprising --relation isOfType", "muijterij"),
        ("--form GES* --form muijterij --from 1661", "gesoncken"),
        ("--form GES* --form muijterij --from 1661 --overlap", "muijterij gesoncken"),
        ("--to 1660-01-01 --overlap --where place=amb*", "muijterij opstant reijse gesoncken"),
        ("--document v1 --sort form", "gesoncken gesoncken reijse reijse"),
        ("--near storm", "reijse gesoncken"),
        ("--near stor", ""),
        ("-t Sinking --near-type Translocation", "gesoncken"),
        ("-t Sinking --near-type Voyage --within 300", "gesoncken gesoncken"),
        ("-t Uprising --near-type Uprising", "muijterij opstant"),
        ("--sort date -n 3", "reijse gesoncken muijterij"),
    ],
)
def test_search(small, options, found):
    assert table(run("search", small, *options.split()))["text"].to_list() == found.split()
    if "-n" not in options.split():
        assert run("search", small, *options.split(), "--count").stdout == f"{len(found.split())}\n"


def test_search_links_samples_and_refuses_to_write_into_the_run(small):
    row = search(Run(small), Query(types=["Mutiny"])).row(0, named=True)
    assert (row["right"], row["date_end"], row["place"]) == (" en opstant", date(1664, 12, 31), "Ambon")
    assert row["link"].endswith("urn:globalise:NL-HaNA_1.04.02_77_0001")
    first, again, other = (run("search", small, "--sample", 3, "--seed", seed).stdout for seed in (1, 1, 2))
    assert first == again != other and first.count("\tevent\t") == 3
    run("search", small, "-o", small / "mentions" / "x.parquet", status=2)


def test_stats(small, tmp_path):
    opened = Run(small)
    timeline = stats(opened, Query(types=["Sinking"]), ["decade"])
    assert timeline.select("period", "count", "words", "forms").rows() == [
        (1650, 1, 8, "gesoncken 1"),
        (1660, 1, 53, "gesoncken 1"),
        (1670, 0, 3, None),
        (None, 0, 1, None),
    ]
    # The exact Poisson interval of a count of 1 is 0.0253 to 5.572.
    assert timeline.select("rate", "low", "high").row(0) == pytest.approx(
        (1250, 0.0253 * 1250, 5.572 * 1250), rel=0.001
    )
    assert stats(opened, by=["place", "type"]).filter(place="Banda").select("label", "count", "words").rows() == [
        ("Sinking", 1, 50),
        ("Voyage", 1, 50),
    ]
    assert cooccurrence(opened).select("label", "other", "count", "lift").rows() == [
        ("Sinking", "Voyage", 2, 2.5),
        ("Mutiny", "Uprising", 1, 2.5),
    ]
    for name, options, start in [
        ("a.png", ["--by", "month,type"], b"\x89PNG"),
        ("b.svg", [], b"<?xml"),
        ("c.svg", ["--cooccurrence"], b"<?xml"),
    ]:
        run("stats", small, *options, "-o", tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert "Did you mean 'place'" in run("stats", small, "--by", "plase", status=2).stderr
