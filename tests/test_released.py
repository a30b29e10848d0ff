"""What a release stored opens whole."""

import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from support import ROOT, needs, run
from voorval.expand import read_suggestions
from voorval.lexicon import Lexicon, Ontology
from voorval.vectors import Vectors


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests" / "released" / "0.1.0", tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def assert_as_released(name, *command, without=(), **options):
    run(*command, "-o", "found.jsonl", **options)
    expected = pl.read_ndjson(f"expected/{name}.jsonl").drop(without)
    assert_frame_equal(pl.read_ndjson("found.jsonl").select(expected.columns), expected, abs_tol=0.002)


def assert_the_run_is_whole():
    assert_as_released("search", "search", "run", without=["left", "right"])
    found, expected = pl.read_ndjson("found.jsonl"), pl.read_ndjson("expected/search.jsonl")
    for side in ("left", "right"):
        for own, released in zip(found[side], expected[side], strict=True):
            assert own in released and len(released.split()) - len(own.split()) <= 1
    assert_as_released("stats", "stats", "run")
    assert_as_released("events", "search", "run", "--events")


def test_a_run_and_its_events_open(project):
    assert_the_run_is_whole()


def test_a_run_is_brought_up_to_date(project):
    run("tag", "archive", "-l", "lexicon.csv", "--run", "run")
    assert_as_released("search", "search", "run", without=["left", "right"])
    assert "(0 new" in run("cluster", "run", "-t", "Sinking", "-t", "Uprising").stderr
    assert_the_run_is_whole()


def test_models_of_spans_find_the_same(project):
    assert_as_released(
        "models", "tag", "text.txt", "--model", "triggers", "--model", "arguments", "--model", "entities"
    )


@needs("sklearn")
def test_a_model_of_passages_finds_the_same(project):
    assert_as_released("passages", "classify", "-", "--model", "passages", stdin="the ship sank")


def test_vectors_open(project):
    vectors = Vectors.load("words.bin")
    assert vectors.matrix.shape == (180, 8)
    assert vectors.of(["gesoncken"]).any()


def test_a_sheet_and_its_decisions_carry_over(project):
    decided = [(row.form, row.label, row.decision) for row in read_suggestions("suggestions.csv", Ontology.load())]
    assert decided[3:5] == [("met", "Uprising", "reject"), ("maert", "Voyage", "accept")]
    arguments = ["-l", "curated.csv", "--vectors", "words.bin", "--corpus", "archive", "-o", "suggestions.csv"]
    run("expand", "suggest", *arguments)
    assert {"reijger", "met"}.isdisjoint(row.form for row in read_suggestions("suggestions.csv", Ontology.load()))
    run("expand", "apply", "suggestions.csv", "-l", "curated.csv")
    added = Lexicon.load("curated.csv").distinct().keys() - Lexicon.load("lexicon.csv").distinct().keys()
    assert added == {("versoecken", "Request"), ("gesonken", "Sinking"), ("maert", "Voyage")}
