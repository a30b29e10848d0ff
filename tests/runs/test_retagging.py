"""A run that is tagged again from its stored text equals one that is made afresh."""

import random
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import voorval
from support import SAMPLE, contents, run, table, write
from voorval.errors import VoorvalError
from voorval.runs import retagging

OLD = "form,label\nvertrocken,Leaving\nrebellen,Uprising\n"
NEW = "form,label,near\nvertrocken,Leaving,\nopstant; onder zeijl,Uprising,\nquam ... aen,Arriving,\nvergaen,Sinking,schip\n"


@pytest.fixture
def project(here):
    shutil.copytree(SAMPLE, here / "in")
    write(here / "l.csv", OLD)
    return here


def assert_as_if_fresh(*options):
    run("tag", "in", "-l", "l.csv", *options, "--run", "fresh")
    assert_frame_equal(*(pl.read_parquet(f"{name}/mentions/*.parquet") for name in ("run", "fresh")))
    assert_frame_equal(*(voorval.Run(name).search() for name in ("run", "fresh")))


def inventory(seed, words, page_every):
    rng = random.Random(seed)
    pieces = ["vertrocken", "ver¬\ntrocken", "onder\nzeijl", "quam", "aen", "schip", "vergaen", "é\n", *["de"] * 9]
    markers = ["\n#+ opstant\n", *(f"\n#+ {'-' * 99}\n#+ scan_{n}.xml opstant\n" for n in range(9))]
    body = (rng.choice(markers if rng.random() < 1 / page_every else pieces) for _ in range(words))
    return "#+ scan_0.xml\n" * (page_every < words) + " ".join(body).replace("\n ", "\n")


@pytest.mark.parametrize("options", [[], ["--variants", "-t", "Translocation"]])
def test_every_kind_of_document_without_its_archive(project, options):
    write(project / "in/table.csv", "id,text\na,#+ opstant\nb,\n")
    write(project / "in/empty.txt", "")
    write(project / "in/noted.txt", "#+ opstant\nopstant")
    for seed in range(20):
        write(project / f"in/{seed}.txt", inventory(seed, 200, 8))
    run("tag", "in", "-l", "l.csv", *options, "--run", "run")
    write(project / "l.csv", NEW)
    assert "voorval retag run" in run("tag", "in", "-l", "l.csv", *options, "--run", "run", status=2).stderr
    shutil.move("in", "away")
    run("retag", "run")
    shutil.move("away", "in")
    assert_as_if_fresh(*options)
    assert "\n0 mentions" in run("tag", "in", "-l", "l.csv", *options, "--run", "run").stderr


@pytest.mark.parametrize("page_every", [12, 300_000, 10**9])
def test_a_long_text_that_lies_in_several_parts(project, page_every):
    write(project / "in/long.txt", inventory(1, 900_000 if page_every > 99 else 400_000, page_every))
    run("tag", "in", "-l", "l.csv", "--run", "run")
    assert len(voorval.Run("run").manifest["parts"]) > 1
    write(project / "l.csv", NEW)
    voorval.retag("run")
    assert_as_if_fresh()


def test_it_shows_what_each_type_gained_and_lost(here):
    write(here / "in/a.txt", "vertrocken rebellen rebellen opstant; vergaen")
    run("tag", "in", "-l", write(here / "l.csv", OLD), "--run", "run")
    write(here / "l.csv", NEW)
    assert table(run("retag", "run")).rows() == [("Uprising", "2", "1", "1", "2", "opstant 1", "rebellen 2")]
    before = contents(here / "run/mentions")
    assert "0 mentions gained, 0 lost" in run("retag", "run").stderr
    assert contents(here / "run/mentions") == before


def test_a_project_that_was_copied_uses_its_own_lexicon(project):
    run("tag", "in", "-l", "l.csv", "--run", "run")
    shutil.copytree("run", "copy/run")
    write(project / "copy/l.csv", NEW)
    assert voorval.retag("copy/run").height


def test_a_lexicon_that_was_no_file_is_never_guessed(project):
    voorval.tag("in", {"rebellen": "Uprising"}, run="run")
    with pytest.raises(VoorvalError, match="does not say which lexicon"):
        voorval.retag("run")
    voorval.retag("run", "l.csv")
    assert_as_if_fresh()


def test_a_run_that_is_stopped_half_way_is_as_it_was(project, monkeypatch):
    before = voorval.tag("in", "l.csv", run="run").search()
    write(project / "l.csv", NEW)
    with monkeypatch.context() as patch:
        patch.delattr(retagging, "new_catalogue")
        with pytest.raises(NameError):
            voorval.retag("run")
    assert_frame_equal(voorval.Run("run").search(), before)
    voorval.retag("run")
    assert_as_if_fresh()
    assert len(list((project / "run/texts").iterdir())) == 1


def test_events_are_withheld_and_dates_stay(project):
    metadata = write(project / "m.csv", "id,date\njournal,1650\npage,1661\nletter,1661")
    run("tag", "in", "-l", "l.csv", "--metadata", metadata, "--run", "run")
    run("cluster", "run", "-t", "Uprising")
    write(project / "l.csv", NEW)
    run("retag", "run")
    assert "voorval cluster" in run("search", "run", "--events", status=2).stderr
    assert_as_if_fresh("--metadata", metadata)


def test_a_search_says_when_the_lexicon_has_moved_on(project):
    run("tag", "in", "-l", "l.csv", "--run", "run")
    write(project / "l.csv", OLD + "\n")
    assert "retag" not in run("search", "run", "--count").stderr
    write(project / "l.csv", NEW)
    assert "voorval retag" in run("search", "run", "--count").stderr
    run("retag", "run")
    assert "retag" not in run("stats", "run").stderr
