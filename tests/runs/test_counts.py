"""Each statistic, on a case whose answer is known by construction."""

import random

import polars as pl
import pytest
from lxml import etree

from support import run, table, tagger_of, write
from voorval.corpus import Job
from voorval.runs import Run, stats
from voorval.runs.write import tag_run

DATES = "id,date\nday,1677-03-04\nyear,1677\nlong,1610-1638\ntwo,1641-1642\n"


@pytest.fixture
def dated(here):
    for name, count in {"day": 1, "year": 2, "long": 4, "two": 8, "undated": 16}.items():
        write(here / "c" / f"{name}.txt", "opstant stil " * count)
    run("tag", "c", "--run", "r", "--metadata", write(here / "m.csv", DATES))
    return here


@pytest.mark.parametrize(
    ("by", "counts"),
    [
        ("month", {"1677-03": 1, None: 30}),
        ("year", {1677: 3, None: 28}),
        ("decade", {1640: 8, 1670: 3, None: 20}),
        ("century", {1600: 15, None: 16}),
    ],
)
def test_no_period_is_finer_than_its_dates(dated, by, counts):
    found = stats(Run("r"), by=[by])
    assert dict(found.select("period", "count").rows()) == counts
    assert (found["words"] == 2 * found["count"]).all() and found["rate"].to_list() == [5000] * len(counts)
    assert found["unplaced"][-1] == f"undated, or dated more widely than one {by}"


def test_what_is_counted_apart_is_said_and_drawn(dated):
    note = "12 mentions in 24 words dated more widely than one year; 16 mentions in 32 words without a date"
    assert note in run("stats", "r", "--by", "year", "-o", "chart.svg").stderr
    assert note in (dated / "chart.svg").read_text() and "Dated more widely" in (dated / "chart.svg").read_text()
    run("stats", "r", "--by", "year", "--document", "long.txt", "-o", "only-wide.svg")


def test_a_search_keeps_to_its_period_and_tells_what_may_lie_in_it(dated):
    march = ["search", "r", "--from", "1677-03-01", "--to", "1677-03-31", "--count"]
    result = run(*march)
    assert result.stdout == "1\n"
    assert "2 mentions in documents whose dates reach beyond" in result.stderr
    assert "16 mentions in documents without a date" in result.stderr
    assert run(*march, "--overlap").stdout == "3\n"
    assert "ends before it starts" in run("search", "r", "--from", 1700, "--to", 1600, status=2).stderr


def test_options_reach_or_are_refused(dated):
    assert table(run("stats", "r", "--by", "year", "--years", 50))["period"].to_list() == ["1600", "1650", None]
    run("stats", "r", "--by", "type", "--years", 5, status=2)
    run("stats", "r", "--cooccurrence", "--by", "year", status=2)
    assert "no entities" in run("search", "r", "--layer", "entity", status=2).stderr
    assert "no arguments" in run("search", "r", "--argument", "Ambon", status=2).stderr
    assert "No document has that name" in run("search", "r", "--document", "dy.txt").stderr
    places = write(dated / "places.csv", "id,place\nday,Ambon")
    assert "no date column" in run("stats", "r", "--by", "decade", "--metadata", places, status=2).stderr


def test_a_run_says_which_types_it_lacks(dated):
    run("tag", "c", "--run", "only", "-t", "Uprising")
    for command in (["stats"], ["search"], ["cluster"], ["graph", "-o", "g.nt"]):
        assert "the run lacks the type Leaving" in run(*command, "only", "-t", "Leaving", status=2).stderr
    assert "lacks the type" in run("search", "only", "--near-type", "Leaving", status=2).stderr
    assert "only a part of SocialInteraction" in run("stats", "only", "-t", "SocialInteraction").stderr
    run("tag", "c", "--run", "small", "-l", write(dated / "l.csv", "form,label\nopstant,Uprising"))
    assert "lacks the type Leaving" in run("stats", "small", "-t", "Leaving").stderr


@pytest.mark.parametrize("one_file", [False, True])
def test_independent_types_meet_as_often_as_chance_has_it(here, one_file):
    pages = [f"stil {'weg' * (n % 5 == 0)} {'koop' * (n % 4 == 0)}" for n in range(100)] + [""] * 30
    if one_file:
        write(here / "c" / "all.txt", "".join(f"#+ p{n}.xml\n{page}\n" for n, page in enumerate(pages)))
    else:
        pl.DataFrame({"id": range(130), "text": pages}).write_csv(write(here / "c" / "t.csv", ""))
    write(here / "c" / "other" / "a.txt", "stil")
    tag_run("c", "r", Job(tagger_of(("weg", "Leaving"), ("koop", "Buying"))))
    assert Run("r").stats(cooccurrence=True)["lift"].to_list() == [pytest.approx(1.01)]
    documents = ["all.txt"] if one_file else [f"{digit}*" for digit in range(10)]
    assert Run("r").stats(cooccurrence=True, documents=documents).select("count", "expected", "lift").rows() == [
        (5, 5, 1)
    ]


@pytest.mark.parametrize("bunch", [1, 6])
def test_the_intervals_cover_the_true_rate(here, bunch):
    """A mention in 100 words, coming alone or six at a time."""
    rng = random.Random(0)
    rows = []
    for number in range(200 * 60):
        events = bunch * sum(rng.random() < 0.01 / bunch for _ in range(60))
        rows.append((f"g{number % 200}/{number}", " ".join(["weg"] * events + ["a"] * (60 - events))))
    pl.DataFrame(rows, ["id", "text"], orient="row").write_parquet("t.parquet")
    write(here / "m.csv", "folder\n" + "\n".join(f"g{number}" for number in range(200)))
    run("tag", "t.parquet", "-l", write(here / "l.csv", "form,label\nweg,X"), "--run", "r", "--metadata", "m.csv")
    groups = stats(Run("r"), by=["folder"])
    assert groups.height == 200
    assert 0.92 <= ((groups["low"] <= 100) & (groups["high"] >= 100)).mean() <= 0.995


def test_a_chart_holds_any_name(here):
    write(here / "c" / "a\x1bb.txt", "opstant")
    run("tag", "c", "--run", "r")
    run("stats", "r", "--by", "document", "-o", "chart.svg")
    assert "a b.txt" in "".join(etree.parse("chart.svg").getroot().itertext())
