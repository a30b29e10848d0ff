"""What a release stored opens whole."""

import json
import os
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from invented import annotations
from support import ROOT, SAMPLE, SAMPLE_LEXICON, needs, run, table, write
from voorval.expand import read_suggestions
from voorval.lexicon import Lexicon, Ontology
from voorval.vectors import Vectors

RELEASED = ROOT / "tests" / "released" / "0.1.0"
# Contexts end at whole words, and the text may narrow a date.
REFINED = ["left", "right", "date_start", "date_end"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def assert_as_released(name, *command, without=(), **options):
    run(*command, "-o", "found.jsonl", **options)
    expected = pl.read_ndjson(f"expected/{name}.jsonl").drop(without)
    assert_frame_equal(pl.read_ndjson("found.jsonl").select(expected.columns), expected, abs_tol=0.002)


def assert_the_run_is_whole(events_without=()):
    assert_as_released("search", "search", "run", without=REFINED)
    found, expected = pl.read_ndjson("found.jsonl"), pl.read_ndjson("expected/search.jsonl")
    is_inside = (found["date_start"] >= expected["date_start"]) & (found["date_end"] <= expected["date_end"])
    assert is_inside.filter(expected["date_start"].is_not_null()).all()
    for side in ("left", "right"):
        for own, released in zip(found[side], expected[side], strict=True):
            assert own in released and len(released.split()) - len(own.split()) <= 2
    assert_as_released("stats", "stats", "run")
    assert_as_released("events", "search", "run", "--events", without=events_without)


def test_a_run_and_its_events_open(project):
    assert_the_run_is_whole()


def test_a_run_is_brought_up_to_date(project):
    run("tag", "archive", "-l", "lexicon.csv", "--run", "run")
    assert "(0 new" in run("cluster", "run", "-t", "Sinking", "-t", "Uprising").stderr
    assert_the_run_is_whole(events_without=["date_start", "date_end", "date_from", "place", "participants", "terms"])


def test_a_run_is_upgraded_without_tagging_again(project):
    for name, time in json.loads((project / "expected/times.json").read_text()).items():
        os.utime(project / "archive" / name, ns=(time, time))
    message = run("tag", "archive", "-l", "lexicon.csv", "--run", "run").stderr
    assert "11 documents already done" in message and "dropped" not in message
    assert json.loads((project / "run/manifest.json").read_text())["format_version"] == 2
    assert_the_run_is_whole()
    write(project / "more" / "new.txt", "opstant")
    run("tag", "more", "-l", "lexicon.csv", "--run", "run")
    assert run("search", "run", "--count").stdout == "18\n"
    assert "voorval cluster run -t Sinking -t Uprising" in run("search", "run", "--events", status=2).stderr


def test_a_run_is_tagged_again_from_its_own_text(project):
    shutil.rmtree(project / "archive")
    assert "--lexicon" in run("retag", "run", status=2).stderr
    run("retag", "run", "-l", write(project / "other.csv", "form,label\nde,Leaving"))
    assert set(table(run("search", "run"))["form"]) == {"de"}
    run("retag", "run", "-l", "lexicon.csv")
    assert_as_released("search", "search", "run", without=[*REFINED, "line"])


def test_a_run_keeps_its_documents_when_its_archive_is_out_of_reach(project):
    shutil.rmtree(project / "archive")
    write(project / "more" / "wrecks" / "a1.txt", "opstant")
    run("tag", "more", "-l", "lexicon.csv", "--run", "run")
    found = table(run("search", "run"))
    assert (found.height, found["document"][-1]) == (18, "more/wrecks/a1.txt")


@pytest.mark.parametrize("name", ["mentions", "index", "texts", "documents"])
def test_a_run_that_lost_a_file_says_so_and_is_mended(project, name):
    next((project / "run" / name).iterdir()).unlink()
    assert "missing or damaged" in run("search", "run", status=2).stderr
    run("tag", "archive", "-l", "lexicon.csv", "--run", "run")
    assert_as_released("stats", "stats", "run")


def test_near_takes_no_cut_word_for_a_whole_one(project):
    assert pl.read_ndjson("expected/search.jsonl").filter(document="r1")["right"][0].endswith(" peper")
    assert "r1" not in table(run("search", "run", "--near", "peper"))["document"]


def test_a_model_is_trained_again_in_its_folder(project):
    run("train", "entities", write(project / "gold.jsonl", annotations(20)), "--folds", 0, "-o", "entities")
    assert (project / "entities" / "model.json").read_bytes() != (RELEASED / "entities" / "model.json").read_bytes()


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
    added = Lexicon.load("curated.csv").distinct.keys() - Lexicon.load("lexicon.csv").distinct.keys()
    assert added == {("versoecken", "Request"), ("gesonken", "Sinking"), ("maert", "Voyage")}


def test_the_python_that_its_manual_shows(here):
    from voorval.annotations import export, read_annotated
    from voorval.corpus import tag, tag_stream
    from voorval.evaluate import evaluate
    from voorval.expand import Wanted, suggest
    from voorval.learn.models import load_model, save_model
    from voorval.learn.recipe import Recipe
    from voorval.learn.training import cross_validate, fit
    from voorval.lexicon import Lexicon
    from voorval.runs import Query, Run, search, stats
    from voorval.runs.write import tag_run
    from voorval.tagger import LexiconTagger

    tagger = LexiconTagger(Lexicon.load(SAMPLE_LEXICON))
    assert [mention.label for mention in tagger.tag("Het schip is ver¬\ntrocken.")] == ["Leaving"]
    assert tag(SAMPLE, tagger, context=40).equals(next(tag_stream(SAMPLE, tagger, context=40)))
    export(SAMPLE, "xmi", "documents")
    gold = list(read_annotated("documents"))
    assert evaluate(gold).score()["f1"] == 1
    assert suggest(Lexicon.load(SAMPLE_LEXICON), SAMPLE, wanted=Wanted(top=1)).height == 1
    save_model(fit("triggers", gold), "triggers")
    assert load_model("triggers").task == "triggers" and cross_validate("triggers", gold, folds=2)
    assert Recipe(variants=True, models=["triggers"]).build().annotate(gold)[0]
    tag_run(SAMPLE, "run", tagger)
    assert (
        search(Run("run"), Query(types=["Uprising"])).height
        == stats(Run("run"), by=["type"]).filter(label="Uprising")["count"][0]
    )
