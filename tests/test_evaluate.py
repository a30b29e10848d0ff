import json
import random

import polars as pl
import pytest

from support import DATA, RELEASE_1, needs, needs_data, run, tagger_of, tarred, write, zipped
from voorval.annotations import export, read_annotated
from voorval.errors import VoorvalError
from voorval.evaluate import agree, error_tables, evaluate

GOLD = "het O\nschip O\nis O\nvertrocken B-Leaving\nen O\nten B-Arriving\nanker I-Arriving\n\nverkocht B-Selling\nop O\nlast O\ngestorven B-Dying\n"
TAGGER = tagger_of(("vertrocken", "Leaving"), ("anker", "Arriving"), ("verkocht", "Buying"), ("last", "Request"))
EXPECTED = [("vertrocken", "Leaving"), ("ten anker", "Arriving"), ("verkocht", "Selling"), ("gestorven", "Dying")]


def json_lines(conll):
    sentences = [[line.split() for line in block.strip().split("\n")] for block in conll.split("\n\n")]
    return "\n".join(json.dumps({"words": [w for w, _ in s], "events": [t for _, t in s]}) for s in sentences)


@pytest.mark.parametrize(
    "content",
    [
        GOLD,
        "word\tlabel\r\n" + GOLD.replace(" ", "\t").replace("\n", "\r\n"),
        "-DOCSTART- -X- O\n\n" + GOLD.replace(" ", " POS "),
        GOLD.replace("B-", "I-"),
        GOLD.replace("B-", "").replace("I-", ""),
        json_lines(GOLD),
    ],
)
def test_tagged_tokens_in_every_layout(tmp_path, content):
    (annotated,) = read_annotated(write(tmp_path / "gold", content))
    assert [(mention.text, mention.label) for mention in annotated.mentions] == EXPECTED
    assert (len(annotated.tokens), len(annotated.sentences)) == (11, 2)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_brat_in_an_archive(tmp_path, pack):
    files = {
        "d/a.txt": b"Jan is weg",
        "d/a.ann": b"T1\tLeaving 7 10\tweg\nT2\tPerson 0 3\tJan\nE1\tLeaving:T1 Agent:T2\n",
    }
    (annotated,) = read_annotated(write(tmp_path / "gold", pack(files)))
    entity, event = annotated.mentions
    assert (entity.layer, event.layer, event.arguments[0].text, event.arguments[0].label) == (
        "entity",
        "event",
        "Jan",
        "Agent",
    )


def test_an_inception_project(tmp_path):
    def xmi(*entries):
        export(write(tmp_path / "d.txt", "het schip is weg en verkocht"), "xmi", tmp_path / "x", tagger_of(*entries))
        return (tmp_path / "x" / "d.xmi").read_bytes()

    def user(name, content):
        return zipped({f"{name}.xmi": content, "TypeSystem.xml": (tmp_path / "x" / "TypeSystem.xml").read_bytes()})

    one, two = xmi(("weg", "Leaving")), xmi(("weg", "Leaving"), ("verkocht", "Selling"))
    files = {
        "source/d.xmi": one,
        "exportedproject.json": '{\n"name": "p"}',
        "annotation/d.xmi/INITIAL_CAS.zip": user("INITIAL_CAS", one),
    }
    files |= {"annotation/d.xmi/user1.zip": user("user1", one), "annotation/d.xmi/user2.zip": user("user2", two)}
    project = write(tmp_path / "p.zip", zipped(files))
    with pytest.raises(VoorvalError, match=r"annotated by user1, user2.*--annotator"):
        read_annotated(project)
    assert [len(annotated.mentions) for annotated in read_annotated(project, annotator="user2")] == [2]
    run("agree", project, "-o", tmp_path / "sheet.csv")
    assert pl.read_csv(tmp_path / "sheet.csv").select("text", "by user1", "by user2").rows() == [
        ("verkocht", "(none)", "Selling")
    ]
    curated = write(
        tmp_path / "c.zip", zipped(files | {"curation/d.xmi/CURATION_USER.zip": user("CURATION_USER", one)})
    )
    assert [(a.document.id, len(a.mentions)) for a in read_annotated(curated)] == [("d.xmi", 1)]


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
    tables = error_tables(evaluate(read_annotated(write(tmp_path / "a.conll", GOLD)), TAGGER))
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


@needs("nltk")
def test_agreement_equals_nltk(tmp_path):
    from nltk.metrics.agreement import AnnotationTask

    rng, words = random.Random(3), [f"w{n:02}" for n in range(90)]
    chosen = {name: [frozenset(rng.sample("XYZ", rng.choice([0, 0, 1, 2]))) for _ in words] for name in "abc"}
    for name, labels in chosen.items():
        spans = [[4 * n, 4 * n + 3, label] for n, own in enumerate(labels) for label in own]
        write(tmp_path / name / "d.jsonl", json.dumps({"text": " ".join(words), "label": spans}))
    scores = agree(tmp_path).to_dict()
    data = [(name, item, own) for name, labels in chosen.items() for item, own in enumerate(labels)]
    strict, loose = AnnotationTask(data), AnnotationTask(data, lambda a, b: float(a != b and not a & b))
    assert scores["alpha"]["typed"] == pytest.approx(strict.alpha())
    assert len(scores["pairs"]) == 3
    for pair in scores["pairs"]:
        assert pair["kappa_strict"] == pytest.approx(strict.kappa_pairwise(pair["a"], pair["b"]))
        assert pair["kappa_loose"] == pytest.approx(loose.weighted_kappa_pairwise(pair["a"], pair["b"]))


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
