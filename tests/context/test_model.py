"""`--model dutch`, as users meet it."""

import json
import pickle
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import voorval
from support import DATA, SAMPLE, needs, needs_data, run, table, write
from voorval.annotations import read_annotated
from voorval.context.model import bundled_model
from voorval.errors import VoorvalError, VoorvalWarning

TEXTS = {
    "left": "Gisteren is het jacht Hoorn van Batavia naer Ambon vertrocken, geladen met 60 lasten rijs.",
    "will": "Het jacht sal morgen naer Ambon vertrecken.",
    "not": "Het jacht is noch niet vertrocken.",
}
FRAME = pl.DataFrame({"id": list(TEXTS), "text": list(TEXTS.values())})


def events(text, **options):
    found = voorval.tag(text=text, model="dutch", **options)
    return [(m.text, m.label, m.source) for m in found if m.layer == "event"]


def test_it_gives_events_status_arguments_and_entities():
    rows = voorval.tag(FRAME, model="dutch")
    assert rows.columns[11:] == ["score", "status", "trigger", "participants", "place", "quantity"]
    leaving = rows.filter(label="Leaving")
    assert leaving["status"].to_list() == ["happened", "unrealised", "negated"]
    assert leaving.row(0, named=True)["participants"].startswith("het jacht Hoorn")
    assert leaving["place"][0] == "Batavia (Source); Ambon (Target)"
    assert rows.filter(text="geladen")["quantity"].to_list() == ["60 lasten"]
    assert {("Hoorn", "SHIP"), ("Ambon", "LOC_NAME")} <= set(rows.filter(layer="entity").select("text", "label").rows())
    assert rows.filter(pl.col("layer") != "event")["status"].is_null().all() and rows["form"].is_null().all()


@pytest.mark.parametrize(
    ("text", "words", "label"),
    [
        ("Men heeft het wrak van de fluijt op het rif gevonden.", "wrak", "Sinking"),
        ("Wij hebben twee van haer joncken in de grond geboort.", "in de grond geboort", "Sinking"),
        ("Hij heeft ons vier fugative slaven overgelevert.", "fugative", "Leaving"),
    ],
)
def test_it_finds_words_in_their_context(text, words, label):
    assert (words, label, "model") in events(text)


def test_rotten_timber_is_no_wreck_and_a_ships_name_hardly_an_event():
    assert "Sinking" not in [label for _, label, _ in events("De balcken van het packhuijs sijn verrot ende vergaen.")]
    assert [text for text, _, _ in events("Heden arriveert de fluijt de Vrede.", threshold=0.3)] == ["arriveert"]


def test_arguments_stay_in_their_sentence():
    text = "Hij heeft 100 picol peper verkocht voor 800 realen. Het schip Batavia is op de Abrolhos verongelukt."
    rows = voorval.tag(pl.DataFrame({"id": ["a"], "text": [text]}), model="dutch")
    assert rows.filter(label="Sinking").select("participants", "quantity").row(0) == ("Het schip Batavia", None)


def test_layers_and_statuses_select_without_changing_anything():
    whole = voorval.tag(FRAME, model="dutch")
    for layer, kept in (("event", ["event"]), ("entity", ["entity"]), ("argument", ["event", "argument"])):
        part = voorval.tag(FRAME, model="dutch", layer=layer)
        assert_frame_equal(part, whole.filter(pl.col("layer").is_in(kept)).select(part.columns))
    assert voorval.tag(FRAME, model="dutch", status="Negated").filter(layer="event")["document"].to_list() == ["not"]
    with pytest.raises(VoorvalError, match="--model dutch"):
        voorval.tag(FRAME, status="negated")


def test_the_lexicon_stays_in_charge(here):
    rows = "vertrocken,Sailing,,\nvertrecken,Leaving,morgen naer Ambon vertrecken,\nvercocht,Selling,,peper\n"
    lexicon = write(here / "l.csv", f"form,label,except,near\n{rows}")
    found = voorval.tag(FRAME, lexicon, model="dutch").filter(layer="event")
    assert found.select("document", "text", "label", "form", "source", "status").rows() == [
        ("left", "vertrocken", "Sailing", "vertrocken", "lexicon", "happened"),
        ("left", "geladen", "Transportation", None, "model", "happened"),
        ("not", "vertrocken", "Sailing", "vertrocken", "lexicon", "negated"),
    ]
    assert "Ambon" in found["place"][0]
    assert events("De rijs is vercocht.") == [("vercocht", "Selling", "model")]
    assert events("De rijs is vercocht.", lexicon=lexicon) == []


def test_a_word_that_the_model_passes_over_gets_a_status_from_the_lexicon(here):
    lexicon = write(here / "l.csv", "form,label\nregen,Rain\n")
    [mention] = voorval.tag(text="Hier valt geen regen.", lexicon=lexicon, model="dutch", types="Rain", layer="event")
    assert (mention.form, mention.status) == ("regen", "negated")


def test_a_folder_of_the_same_name_needs_its_path(here):
    run("export", SAMPLE, "--format", "xmi", "-o", "gold")
    run("train", "triggers", "gold", "--folds", 0, "-o", "dutch")
    with pytest.warns(VoorvalWarning, match="./dutch"):
        assert "status" in voorval.tag(SAMPLE, model="dutch").columns
    assert "status" not in voorval.tag(SAMPLE, model="./dutch").columns
    both = voorval.tag(SAMPLE, model=["./dutch", "dutch"]).filter(layer="event")
    assert both["relation"].is_not_null().all() and both["status"].is_not_null().all()


@pytest.fixture
def tagged(here):
    FRAME.write_csv("in.csv")
    write(here / "m.csv", "id,date,place,status\nleft,1660,Java,copy\nwill,1660,Java,copy\nnot,1661,Banda,original\n")
    run("tag", "in.csv", "--model", "dutch", "--metadata", "m.csv", "--run", "run")
    return voorval.Run("run")


def test_search_and_stats_carry_status(tagged):
    [hit] = table(run("search", "run", "-t", "Leaving", "--status", "happened")).to_dicts()
    assert (hit["status"], hit["meta_status"], hit["meta_place"]) == ("happened", "copy", "Java")
    assert "Ambon" in hit["place"] and tagged.count(types="Leaving", where="place=Banda") == 1
    by_year = tagged.stats(types="Leaving", by="year").select("count", "happened", "unrealised", "negated")
    assert by_year.rows() == [(2, 1, 1, 0), (1, 0, 0, 1)]
    by_both = tagged.stats(types="Leaving", by=["status", "meta_status"]).select("status", "meta_status")
    assert sorted(by_both.rows()) == [("happened", "copy"), ("negated", "original"), ("unrealised", "copy")]
    run("graph", "run", "-o", "g.nt")
    assert '<urn:voorval:terms:status> "negated"' in (tagged.path.parent / "g.nt").read_text()


def test_a_run_refuses_what_it_cannot_answer_and_can_gain_the_model(tagged):
    run("tag", "in.csv", "--run", "plain")
    for asked in (["search", "plain", "--status", "negated"], ["stats", "plain", "--by", "status"]):
        assert "--model dutch" in run(*asked, status=2).stderr
    run("retag", "plain", "--model", "dutch", "--workers", 1)
    assert_frame_equal(
        voorval.Run("plain").search().select("start", "status"), tagged.search().select("start", "status")
    )
    assert "0 mentions gained, 0 lost" in run("retag", "plain").stderr
    run("tag", "in.csv", "--model", "dutch", "--status", "happened", "--layer", "event", "--run", "some")
    assert "lacks negated" in run("search", "some", "--status", "negated", status=2).stderr
    assert "without --layer" in run("search", "some", "--layer", "entity", status=2).stderr


@needs("starlette", "httpx")
def test_the_pages_show_status(tagged):
    from starlette.testclient import TestClient

    from voorval.web.app import create_app
    from voorval.web.site import Site

    client = TestClient(create_app(Site(run_folder="run")), base_url="http://127.0.0.1:8000")
    page = client.get("/explore?status=negated").text
    assert "1 mention<" in page and '<em class="status">negated' in page
    assert 'data-status="negated"' in client.get("/read?document=not").text


@pytest.mark.parametrize("format", ["xmi", "tsv3", "brat", "doccano"])
def test_status_comes_back_from_an_export(here, format):
    voorval.export(FRAME, format, "out", model="dutch")
    gold = read_annotated("out")
    assert sorted(m.status for a in gold for m in a.mentions if m.label == "Leaving") == [
        "happened",
        "negated",
        "unrealised",
    ]
    assert voorval.evaluate(gold, model="dutch").to_dict()["status"]["accuracy"] == 1
    if format in ("xmi", "tsv3"):
        assert "status" in [
            feature["name"] for feature in json.loads((here / "out/layer.json").read_bytes())[0]["features"]
        ]


@pytest.mark.parametrize(
    ("format", "content", "expected"),
    [
        ("conll", TEXTS["not"], "vertrocken\tnegated\tB-Leaving"),
        ("label-studio", TEXTS["not"], '"choices": ["negated"]'),
        ("web-annotation", TEXTS["not"], '"value": "negated"'),
        (
            "tei",
            f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><p>{TEXTS["not"]}</p></body></text></TEI>',
            ":negated",
        ),
        ("pagexml", (SAMPLE / "page.xml").read_text("utf-8"), "status:happened;"),
    ],
)
def test_the_other_exports_have_status(here, format, content, expected):
    voorval.export(write(here / ("in.xml" if content[0] == "<" else "in.txt"), content), format, "out", model="dutch")
    assert any(expected in path.read_text("utf-8") for path in (here / "out").iterdir())


def test_it_is_small_and_travels_to_workers_by_name():
    model = bundled_model("dutch")
    assert sum(path.stat().st_size for path in model.folder.iterdir()) < 20_000_000
    assert len(pickle.dumps(model)) < 200


def test_training_builds_on_it_where_the_labels_fit(here):
    voorval.export(SAMPLE, "xmi", "gold")
    unseen = "Men heeft het wrak van de fluijt op het rif gevonden."
    for base, expected in ((None, True), ("none", False)):
        run("train", "triggers", "gold", "--folds", 0, "-o", "own", *(["--base", base] if base else []))
        assert (here / "own/base").exists() == expected
        shutil.copytree("own", f"moved-{base}")
        assert ("Sinking" in [m.label for m in voorval.tag(text=unseen, model=f"moved-{base}")]) == expected
    run("train", "triggers", "gold", "--folds", 0, "--language", "english", "-o", "own")
    assert not (here / "own/base").exists()
    assert "no bundled model 'duch'" in run("train", "triggers", "gold", "--base", "duch", "-o", "x", status=2).stderr


@needs_data
def test_it_reads_the_historians_documents_and_owns_up_to_those_it_has_seen():
    train = DATA / "globalise/events/train"
    assert voorval.evaluate(train, model="dutch").score()["f1"] > 0.59
    assert voorval.evaluate(train, model="dutch", protocol="globalise-arguments")["protocol"]["f1"] > 0.35
    with pytest.warns(VoorvalWarning, match="learned its entities from 21 documents"):
        voorval.evaluate(DATA / "globalise/entities", model="dutch", layer="entity")
