import json

import polars as pl
import pytest

from invented import GOLD
from support import DATA, RELEASE_1, needs_data, run, tagger_of, write
from voorval.annotations import read_annotated
from voorval.evaluate import agree, evaluate

TAGGER = tagger_of(("vertrocken", "Leaving"), ("anker", "Arriving"), ("verkocht", "Buying"), ("last", "Request"))


def test_scores_worked_out_on_paper(tmp_path):
    gold = read_annotated([write(tmp_path / "a.conll", GOLD), write(tmp_path / "b.conll", "vertrocken B-Leaving\n")])
    scores = evaluate(gold, TAGGER).to_dict()

    def pair(measure, average="micro"):
        return pytest.approx((scores[measure][average]["precision"], scores[measure][average]["recall"]))

    assert pair("detection") == (4 / 5, 4 / 6)
    assert pair("detection", "macro") == ((3 / 4 + 1) / 2, (3 / 5 + 1) / 2)
    assert pair("typed") == (3 / 5, 3 / 6)
    assert pair("typed_bio") == (2 / 5, 2 / 6)
    assert pair("detection_exact") == pair("typed_overlap").expected == (3 / 5, 3 / 5)
    assert pair("detection_overlap") == (4 / 5, 4 / 5)
    assert scores["detection"]["micro"]["interval"]["precision"] == [3 / 4, 1]
    assert scores["by_type"]["Arriving"] == {
        "precision": 1,
        "recall": 0.5,
        "f1": pytest.approx(2 / 3),
        "gold": 2,
        "predicted": 1,
    }
    # Buying and Selling are both a ChangeOfPossession.
    assert evaluate(gold, TAGGER, level=2).score("typed")["precision"] == pytest.approx(4 / 5)


def test_errors_are_sorted_by_kind(tmp_path):
    tables = evaluate(write(tmp_path / "a.conll", GOLD), TAGGER).errors()
    kinds = [("wrong type", "verkocht"), ("wrong boundary", "anker"), ("spurious", "last"), ("missed", "gestorven")]
    assert tables["errors"].select("kind", "text").rows() == kinds
    assert tables["confusions"].select("gold", "predicted", "count").rows() == [("Selling", "Buying", 1)]
    assert tables["entries"].select("form", "precision", "typed_precision").rows()[:2] == [
        ("last", 0, 0),
        ("verkocht", 1, 0),
    ]
    assert tables["missed"]["example"][0].endswith("op last [gestorven] ")


def test_two_lexicons_are_compared(tmp_path):
    old, new = (
        write(tmp_path / f"{n}.csv", f"form,label\nvertrocken,Leaving\n{more}")
        for n, more in enumerate(["", "gestorven,Dying"])
    )
    arguments = ["evaluate", write(tmp_path / "a.conll", GOLD), "-l", new, "--compare", old, "--errors"]
    scores = json.loads(run(*arguments, "--json").stdout)
    assert scores["gain"]["detection"]["micro"]["recall"] == pytest.approx(1 / 5)
    assert scores["changes"] == [{"words": "gestorven", "label": "Dying", "right": 1, "wrong": 0}]
    assert "most often missed" in run(*arguments, "--by", "type", "--by", "document", "-o", tmp_path / "errors").stdout
    assert pl.read_csv(tmp_path / "errors" / "missed.csv").height == 2


def test_a_choice_of_types_reaches_the_gold_and_the_lexicon_compared(here):
    lexicon = write(here / "l.csv", "form,label\nvertrocken,Leaving\ngestorven,Dying\nverkogt,Selling\nlast,Request")
    command = ["evaluate", write(here / "a.conll", GOLD), "-l", lexicon, "--compare", lexicon]
    scores = json.loads(run(*command, "-t", "Leaving", "--json").stdout)
    assert scores["typed"]["micro"]["f1"] == scores["compared"]["typed"]["micro"]["f1"] == 1
    assert json.loads(run(*command, "--variants", "--json").stdout)["gain"]["typed"]["micro"]["f1"] == 0
    worst = run(*command, "--errors").stdout.partition("most often wrong")[2].partition("most often missed")[0]
    assert "Request" in worst and "Dying" not in worst
    assert "a folder" in run(*command, "-o", "errors.csv", status=2).stderr
    passages = write(here / "p.tsv", "vertrocken\tLeaving\nniets\tSelling\n")
    assert (
        json.loads(run("evaluate", passages, "--layer", "passage", "-t", "Leaving", "--json").stdout)["micro"]["f1"]
        == 1
    )


@needs_data
def test_published_figures_are_reproduced():
    events = DATA / "globalise/events"
    folds = json.loads(
        run("evaluate", events / "train", "-l", RELEASE_1, "--protocol", "globalise-folds", "--json").stdout
    )
    assert folds["documents"] == 15
    assert (folds["protocol"]["precision"], folds["protocol"]["recall"]) == pytest.approx((0.82, 0.24), abs=0.01)
    assert evaluate(read_annotated(events / "test"), tagger_of()).counts["detection"][:, 3].sum() == 626
    assert agree(events / "annotators").annotators == ["foelie", "kaneel", "kruidnagel", "nootmuskaat"]
