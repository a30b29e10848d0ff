"""`import voorval`, as it is used in a notebook."""

import datetime
import inspect
import shutil
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from IPython.core.formatters import DisplayFormatter
from polars.testing import assert_frame_equal

import voorval
from support import ROOT, SAMPLE, SAMPLE_LEXICON, run, write
from voorval import VoorvalError, VoorvalWarning

DATES = ROOT / "data" / "dates.csv"
ROWS = {"id": ["a", "b", "c"], "text": ["is vertrocken", None, "=opstant"], "year": [1650, 1660, 1670]}


@pytest.fixture
def archive(here):
    return voorval.tag(SAMPLE, metadata=DATES, run="r")


def test_importing_it_loads_no_library_and_plain_tagging_no_models():
    script = "import sys, voorval; assert 'polars' not in sys.modules; voorval.tag(text='x'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"voorval.learn", "voorval.runs", "scipy", "gensim", "pandas"}.intersection(loaded)


def test_its_names_are_the_manuals_objects():
    from voorval import annotations, expand, lexicon, runs

    assert (voorval.Lexicon, voorval.Run, voorval.Query) == (lexicon.Lexicon, runs.Run, runs.Query)
    assert (voorval.export, voorval.suggest, runs.search) == (annotations.export, expand.suggest, voorval.Run.search)
    assert all(inspect.getdoc(getattr(voorval, name)) for name in voorval.__all__)
    assert "gold" in inspect.signature(voorval.evaluate).parameters
    assert voorval.__version__ in run("--version").stdout


def test_tag_gives_what_the_command_does(here):
    run("tag", SAMPLE, "-l", SAMPLE_LEXICON, "-t", "Translocation", "--variants", "--context", 9, "-o", "m.parquet")
    table = pl.read_csv(SAMPLE_LEXICON)
    for lexicon in (
        SAMPLE_LEXICON,
        [str(SAMPLE_LEXICON)],
        voorval.Lexicon(SAMPLE_LEXICON),
        table,
        pd.read_csv(SAMPLE_LEXICON),
    ):
        found = voorval.tag(SAMPLE, lexicon=lexicon, type="Translocation", variants=True, context=9)
        assert_frame_equal(found, pl.read_parquet("m.parquet"))


@pytest.mark.parametrize(
    "frame", [pl.DataFrame(ROWS), pl.LazyFrame(ROWS), pd.DataFrame(ROWS), pd.DataFrame(ROWS).set_index("id")]
)
def test_a_frame_is_a_table_of_documents(frame):
    found = voorval.tag(frame, metadata=frame)
    assert found.select("document", "text", pl.col("date_start").dt.year()).rows() == [
        ("a", "vertrocken", 1650),
        ("c", "opstant", 1670),
    ]


def test_rows_without_ids_go_by_their_index():
    assert voorval.tag(pd.DataFrame({"Body": ["opstant"]}, index=[7]), text_column="body")["document"][0] == "7"
    with pytest.raises(VoorvalError, match="no column 'text' among Body"):
        voorval.tag(pl.DataFrame({"Body": ["opstant"]}))


def test_a_run_adds_frames_and_an_open_one_follows(here):
    opened = voorval.tag(pl.DataFrame(ROWS), run="r")
    voorval.tag(pl.DataFrame({"id": ["d", "a"], "text": ["vercocht", "gesoncken"]}), run="r")
    assert opened.search().select("document", "text").rows() == [
        ("a", "gesoncken"),
        ("c", "opstant"),
        ("d", "vercocht"),
    ]
    shutil.move("r", "moved")
    with pytest.raises(VoorvalError, match="another lexicon"):
        voorval.tag(pl.DataFrame({"id": ["e"], "text": ["opstant"]}), SAMPLE_LEXICON, run="moved")
    assert voorval.tag(pl.DataFrame({"id": ["f"], "text": ["x"]}), run="moved").documents()[
        "document"
    ].to_list() == list("abcdf")
    for doubtful in ({"text": ["x"]}, {"id": [1, 1], "text": ["x", "y"]}):
        with pytest.raises(VoorvalError, match="id"):
            voorval.tag(pl.DataFrame(doubtful), run="moved")
    assert voorval.tag(pl.DataFrame({"id": ["g"], "text": ["x"]}), run="moved", restart=True).documents().height == 1


@pytest.mark.parametrize(
    ("filters", "flags"),
    [
        ({"forms": "vertrocken"}, "--form vertrocken"),
        ({"type": "Translocation", "near": "schip"}, "-t Translocation --near schip"),
        ({"types": ("Selling", "Buying"), "start": 1661, "to": 1661}, "-t Selling -t Buying --from 1661 --to 1661"),
        ({"end": datetime.date(1661, 12, 31), "relation": "EVOKES"}, "--to 1661-12-31 --relation evokes"),
        ({"where": {"origin": "Ambon"}, "sort": "left"}, "--where origin=Ambon --sort left"),
        ({"where": "origin=Ambon", "near_type": "Leaving"}, "--where origin=Ambon --near-type Leaving"),
        ({"documents": pl.Series(["page.xml"]), "sample": 2}, "--document page.xml --sample 2"),
    ],
)
def test_search_takes_the_commands_options(archive, filters, flags):
    run("search", "r", *flags.split(), "-o", "found.parquet")
    assert archive.search(**filters).height
    assert_frame_equal(archive.search(**filters), pl.read_parquet("found.parquet"))


def test_stats_and_queries(archive):
    query = voorval.Query(forms="rebellen")
    assert archive.count(query) == 1
    assert archive.stats(query, by="year").select("period", "count").rows() == [(1661, 1), (1662, 0), (1664, 0)]
    assert_frame_equal(archive.stats(by="type,year"), archive.stats(by=["type", "year"]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: voorval.tag(SAMPLE, varients=True), "Did you mean 'variants'"),
        (lambda: voorval.tag("Het schip is vertrocken."), "as text="),
        (lambda: voorval.Run("r").count(document=[]), "document is empty"),
        (lambda: voorval.Run("r").count(where={"origin": []}), "no value"),
        (lambda: voorval.export(voorval.Run("r").search(), "xmi", "out"), "holds mentions"),
        (lambda: voorval.tag(voorval.Run("r")), "is a run"),
        (lambda: voorval.Lexicon({"Sinking": "gesoncken"}), "form: type"),
        (lambda: voorval.tag(3), "int cannot be an input"),
        (lambda: voorval.tag(SAMPLE, threshold=50), "from 0 to 1"),
        (lambda: voorval.tag(SAMPLE, voorval.LexiconTagger(), types="Leaving"), "ready-made"),
        (lambda: voorval.Run("r").search("Leaving"), "types='Leaving'"),
        (lambda: voorval.Run("r").stats(year=1660), "unknown option 'year'"),
        (lambda: voorval.export(SAMPLE, "xml", "out"), "Choose from xmi, tsv3"),
        (lambda: voorval.suggest(corpus=SAMPLE, kind="variants"), "Did you mean 'variant'"),
        (lambda: voorval.train("trigger", "gold"), "Did you mean 'triggers'"),
    ],
)
def test_a_slip_is_named(archive, call, message):
    with pytest.raises(VoorvalError, match=message):
        call()


def test_python_hears_what_the_command_tells(here):
    with pytest.warns(VoorvalWarning, match="Did you mean 'Leaving'") as heard:
        voorval.Lexicon({"vertrocken": "Leving"})
    assert heard.pop(VoorvalWarning).filename == __file__
    write(here / "c" / "a.txt", "opstant")
    write(here / "c" / "b.docx", "")
    with pytest.warns(VoorvalWarning, match="Skipped 1 stray file"):
        voorval.tag("c")
    with pytest.raises(VoorvalError, match="also an input"):
        voorval.tag("c", output=write(here / "c" / "t.csv", "id,text\n1,opstant"))


def test_a_lexicon_is_a_collection():
    lexicon = voorval.Lexicon([{"gesoncken; gestrant": "Sinking"}, SAMPLE_LEXICON])
    assert len(lexicon) == lexicon.table().height == 14
    assert "Gestrant" in lexicon and "schip" not in lexicon
    assert [entry.form for entry in lexicon.select("Sinking")] == ["gesoncken", "gestrant"]


def test_from_export_to_a_model(here):
    voorval.export(SAMPLE, format="xmi", output="gold")
    scores = voorval.evaluate("gold", lexicon=SAMPLE_LEXICON, compare=voorval.Lexicon())
    assert scores.table()["f1_gain"][0] == pytest.approx(scores["detection"]["micro"]["f1"] - 1)
    model = voorval.train("triggers", "gold", output="model", folds=2)
    assert model.scores.by_type()["gold"].sum() == scores.by_type()["gold"].sum()
    assert_frame_equal(voorval.tag(SAMPLE, model=model), voorval.tag(SAMPLE, models=["model"]))
    voorval.tag(SAMPLE, model=voorval.train("triggers", "gold", folds=0), run="r")
    with pytest.raises(VoorvalError, match="another set of models"):
        voorval.tag(SAMPLE, model=voorval.train("triggers", "gold", folds=0, seed=1), run="r")


def test_a_notebook_shows_each_object_briefly(archive):
    voorval.export(SAMPLE, "xmi", "gold")
    text = voorval.tag(text="<b>opstant</b> " * 9000)
    page = archive.read("journal.txt", page="sample_0002")
    objects = [
        text,
        page,
        archive,
        archive.chart(),
        voorval.Lexicon(),
        voorval.Ontology.load(),
        voorval.LexiconTagger(),
    ]
    objects += [
        voorval.evaluate("gold"),
        voorval.cluster(archive),
        voorval.read_annotated("gold"),
        next(voorval.read_documents(SAMPLE)),
    ]
    for shown in objects:
        assert len(repr(shown)) < 400 and " at 0x" not in repr(shown)
        assert len(DisplayFormatter().format(shown)[0]["text/plain"]) < 400
    html = DisplayFormatter().format(text)[0]["text/html"]
    assert "&lt;b&gt;<mark" in html and ">Uprising</b></mark>" in html
    assert "verongeluckt<b" in DisplayFormatter().format(page)[0]["text/html"]


def test_without_gensim_only_training_vectors_needs_it(here, monkeypatch):
    for name in ["gensim", "gensim.models"]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(VoorvalError, match="needs gensim"):
        voorval.train_vectors(SAMPLE, "words.bin")
    vectors = write(here / "words.txt", "3 2\nversoeken 1 0\nroer 1 0.1\nschip 0 1\n")
    assert voorval.suggest(SAMPLE_LEXICON, SAMPLE, vectors).filter(form="roer")["vector"][0] > 0.9


def test_ids_are_those_of_the_frame_whatever_it_calls_them():
    letters = pd.DataFrame({"nr": [2, 1, 3], "text": ["x", "y", "opstant"], "folio": [None, 1, 7]})
    for frame, options in [
        (letters.set_index("nr"), {}),
        (letters.rename(columns={"nr": "document"}), {}),
        (letters, {"id_column": "nr"}),
    ]:
        assert voorval.tag(frame, metadata=frame, **options).select("document", "folio").rows() == [("3", "7")]
