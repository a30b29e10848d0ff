import gzip
import random
import threading

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import DATA, RELEASE_1, needs_data, run, write
from voorval import vectors as vectors_module
from voorval.annotations import read_annotated
from voorval.errors import VoorvalError
from voorval.evaluate import evaluate
from voorval.expand import Suggestion, Training, Wanted, apply, decide, read_suggestions, suggest, train_vectors
from voorval.lexicon import Entry, Lexicon, Ontology
from voorval.spelling.fold import code_points, fold
from voorval.spelling.variants import Rules
from voorval.tagger import LexiconTagger
from voorval.tagger.variants import VariantTagger
from voorval.tagger.words import WordCache, Words
from voorval.vectors import Vectors

LEXICON = "tokens,relationtype,label\nvertrocken; onder zeijl,isOfType,Leaving\nvercocht,isOfType,Selling\n"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Two families of words that keep different company."""
    rng = random.Random(0)
    leaving, selling = (
        ["vertrocken", "ver„\n„trokken", "afgevaren", "onder seyl"],
        ["vercocht", "verkogt", "gedebiteert"],
    )
    filler = [f"woord{a}{b}" for a in "abcdefgh" for b in "abcdefgh"]
    lines = ["de fluijt is vertroeken heden."]
    for _ in range(1500):
        lines += [f"het schip is {rng.choice(leaving)} naer zee.", f"dure peper wort {rng.choice(selling)} voor gelt."]
        lines.append(" ".join(rng.choices(filler, k=12)) + ".")
    folder = tmp_path_factory.mktemp("corpus")
    text = write(folder / "text.txt", "\n".join(lines))
    train_vectors(text, folder / "words.bin", Training(dimensions=20, window=2, epochs=20, workers=1))
    return text, folder / "words.bin"


def sheet(path):
    return pl.read_csv(path, infer_schema=False)


def test_suggestions_find_spellings_synonyms_and_phrases(corpus, tmp_path):
    text, vectors = corpus
    assert "vertrokken" in Vectors.load(vectors).words
    rows = suggest(Lexicon.load(write(tmp_path / "l.csv", LEXICON)), text, Vectors.load(vectors))
    found = {row["form"]: row for row in rows.to_dicts()}
    assert [
        (found[form]["label"], found[form]["kind"]) for form in ("vertrokken", "vertroeken", "onder seyl", "verkogt")
    ] == [
        *[("Leaving", "variant")] * 3,
        ("Selling", "variant"),
    ]
    assert [(found[form]["label"], found[form]["kind"]) for form in ("afgevaren", "gedebiteert")] == [
        ("Leaving", "synonym"),
        ("Selling", "synonym"),
    ]
    assert (found["vertroeken"]["count"], found["vertroeken"]["example_1"][:25]) == (1, "de fluijt is [vertroeken]")
    assert "vertrocken" not in found and rows["score"].is_sorted(descending=True)
    chosen = suggest(
        Lexicon([Entry("vercocht", "Selling")]),
        text,
        wanted=Wanted(seeds=["vertrekken=Leaving"], top=2, by_mentions=True),
    )
    assert chosen["form"].to_list() == ["vertrocken", "vertrokken"]


def test_a_word_between_two_types_gets_a_warning(corpus):
    lexicon = Lexicon([Entry("vercocht", "Selling"), Entry("verkogt", "Buying"), Entry("vertrocken", "Leaving")])
    rows = suggest(lexicon, corpus[0], Vectors.load(corpus[1]))
    assert "as close to" in rows.filter(form="gedebiteert")["warning"][0]
    assert rows.filter(form="vertrokken")["warning"][0] is None


def test_the_curators_loop(corpus, tmp_path):
    lexicon, suggestions = write(tmp_path / "l.csv", LEXICON), tmp_path / "s.csv"
    command = [
        "expand",
        "suggest",
        "-l",
        lexicon,
        "--vectors",
        corpus[1],
        "--corpus",
        corpus[0],
        "--top",
        6,
        "-o",
        suggestions,
    ]
    run(*command)
    first, second, third, *_ = sheet(suggestions)["form"]
    run("expand", "review", suggestions, "--curator", "tester", stdin="nuynlvoy\nq")
    decided = [("accept", "tester"), ("reject", "tester"), ("accept", "tester"), (None, None)]
    assert sheet(suggestions).select("decision", "curator").rows()[:4] == decided
    # Suggesting again loses no decision, and drops the rejected form.
    run(*command)
    again = sheet(suggestions)
    assert (again["form"].to_list()[:2], again.height) == ([first, third], 6) and second not in again["form"]
    for _ in range(2):
        run("expand", "apply", suggestions, "-l", lexicon)
    entries = Lexicon.load(lexicon).distinct
    assert len(entries) == 5 and (third, "Voyage") in entries
    record = sheet(tmp_path / "l.decisions.csv")
    assert record.select("form", "decision").rows() == [(second, "reject"), (first, "accept"), (third, "accept")]
    assert record["seed"].is_not_null().all() and record["time"].is_not_null().all()
    run(*command[:-1], tmp_path / "other.xlsx")
    assert {first, second, third}.isdisjoint(row.form for row in read_suggestions(tmp_path / "other.xlsx", Ontology()))


def test_rejections_push_their_neighbours_down(corpus, tmp_path):
    lexicon, vectors = (
        Lexicon.load(write(tmp_path / "l.csv", "form,label\nvertrocken,Leaving")),
        Vectors.load(corpus[1]),
    )
    wanted = Wanted(seeds=["verkort=Leaving"])
    before = suggest(lexicon, corpus[0], vectors, wanted=wanted).filter(form="verkogt")["score"][0]
    write(tmp_path / "l.decisions.csv", "form,label,decision\ngedebiteert,Leaving,reject")
    assert suggest(lexicon, corpus[0], vectors, wanted=wanted).filter(form="verkogt")["score"].sum() < before / 2


SHEET = "form;label;decision;seed;action\nvertrek;Leaving;Yes;weg;\n'=geëxec;Leaving;killing;;\nnee;Leaving;n;;\nfout;Leaving;Y;;remove\n"


@pytest.mark.parametrize(
    ("before", "after", "encoding"),
    [
        (
            'Titel\r\n\r\ntokens;label;upperclass_1\r\n"weg;  heen";Leaving;x\r\n"fout; af";Leaving;\r\n"één";Trade;',
            'Titel\r\n\r\ntokens;label;upperclass_1\r\n"weg;  heen; vertrek";Leaving;x\r\naf;Leaving;\r\n"één";Trade;\r\n\'=geëxec;Killing;Attacking\r\n',
            "cp1252",
        ),
        (
            "label,form\nLeaving,weg\nLeaving,fout\n\n",
            "label,form\nLeaving,weg\nLeaving,vertrek\nKilling,'=geëxec\n\n",
            "utf-8-sig",
        ),
    ],
)
def test_apply_keeps_the_layout(tmp_path, before, after, encoding):
    lexicon = write(tmp_path / "l.csv", before.encode(encoding))
    done = apply(write(tmp_path / "s.csv", SHEET), lexicon)
    assert lexicon.read_bytes() == after.encode(encoding)
    assert (done.added, done.removed, done.rejected) == (2, 1, 1)
    assert ("=geëxec", "Killing") in Lexicon.load(lexicon).distinct


def test_apply_to_a_workbook_and_with_a_bad_decision(tmp_path):
    apply(write(tmp_path / "s.csv", SHEET), tmp_path / "l.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "l.xlsx").active["A3"]
    assert (cell.value, cell.data_type) == ("=geëxec", "s")
    lexicon = write(tmp_path / "l.csv", LEXICON)
    with pytest.raises(VoorvalError, match="row 4: unknown decision 'acept'. Did you mean 'accept'"):  # noqa: RUF043
        apply(write(tmp_path / "s.csv", SHEET.replace(";n;", ";acept;")), lexicon)
    assert lexicon.read_text() == LEXICON


def test_decisions_made_at_once_are_all_kept(tmp_path):
    path = write(tmp_path / "s.csv", "form,label,decision\n" + "".join(f"w{n},X,\n" for n in range(12)))
    threads = [
        threading.Thread(target=decide, args=(path, [Suggestion(f"w{n}", "X", "accept")], Ontology()))
        for n in range(12)
    ]
    for action in ("start", "join"):
        for thread in threads:
            getattr(thread, action)()
    assert sheet(path)["decision"].to_list() == ["accept"] * 12


def test_mining_annotations(tmp_path):
    gold = (
        "weg B-Leaving\nweg B-Leaving\nweg O\nten B-Arriving\nanker I-Arriving\n\nten B-Arriving\nanker I-Arriving\neens B-Dying\n"
        + "last O\n" * 3
    )
    run(
        "expand",
        "mine",
        write(tmp_path / "g.conll", gold),
        "-l",
        write(tmp_path / "l.csv", "form,label\nlast,Request"),
        "-o",
        tmp_path / "s.csv",
    )
    assert sheet(tmp_path / "s.csv").select("form", "label", "action", "precision").rows() == [
        ("ten anker", "Arriving", "add", "1.0"),
        ("weg", "Leaving", "add", "0.667"),
        ("last", "Request", "remove", "0.0"),
    ]


def test_vectors_in_every_format(tmp_path, monkeypatch):
    from gensim.models.fasttext import FastText, save_facebook_model

    rows = {b"Schip": [3, 4], b"twee woorden": [1, 0], b"\xff": [0, 1], b"een": [0, -2]}
    text = b"".join(b"%s %.1f %.1f \r\n" % (word, *row) for word, row in rows.items())
    binary = b"".join(
        word.replace(b" ", b"_") + b" " + np.array(row, "<f4").tobytes() + b"\n" for word, row in rows.items()
    )
    monkeypatch.setattr(vectors_module, "_CACHED_FROM", 0)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    for number, content in enumerate([b"4 2\n" + text, text, b"4 2\n" + binary, gzip.compress(b"4 2\n" + text)]):
        path = write(tmp_path / str(number), content)
        for loaded in (Vectors.load(path), Vectors.load(path)):
            assert loaded.of(["schip", "één", "ander"]).ravel().tolist() == pytest.approx([0.6, 0.8, 0, -1, 0, 0])
        assert isinstance(loaded.matrix, np.memmap)
    save_facebook_model(FastText([["het", "schip"]], min_count=1, vector_size=4, bucket=10), str(tmp_path / "f.bin"))
    assert sorted(Vectors.load(tmp_path / "f.bin").words) == ["het", "schip"]
    for content, message in [
        (b"<!DOCTYPE html>", "a web page, not a model"),
        (b"4 2\n" + binary[:-9], "cut off"),
        (b"", "not a model"),
    ]:
        with pytest.raises(VoorvalError, match=message):
            Vectors.load(write(tmp_path / "bad", content))


def test_variants_are_marked_and_leave_listed_words_alone():
    entries = [
        Entry("vertrocken", "Leaving"),
        Entry("kopen", "Buying"),
        Entry("gelegen", "BeingAtAPlace", exclusions=("veel gelegen",)),
    ]
    found = VariantTagger(Lexicon(entries)).tag(
        "Vertrokken, vertrocken, tever-\ntroken vertroeken; coopen koppen; veel gelegen"
    )
    assert [(m.text, m.form, m.source, m.score is not None) for m in found] == [
        ("Vertrokken", "vertrocken", "variant", True),
        ("vertrocken", "vertrocken", "lexicon", False),
        ("vertroeken", "vertrocken", "variant", True),
        ("coopen", "kopen", "variant", True),
    ]
    english = VariantTagger(Lexicon([Entry("arrived", "Arriving")]), Rules.load("english"))
    assert [m.text for m in english.tag("he arriued or arryved in arrears")] == ["arriued", "arryved"]


@given(st.lists(st.lists(st.text("abé", min_size=1, max_size=20), max_size=30), max_size=4))
def test_the_word_cache_gives_what_judging_each_word_would(texts):
    def judge(words):
        return np.array([sum(word) + len(word) * word.index(word[-1]) for word in words], np.intp)

    cache = WordCache()
    for text in texts:
        words = Words.of(fold(code_points(f"\0{' '.join(text)}\0")))
        assert cache.numbers(words, judge).tolist() == judge(words.spelt(np.arange(len(text)))).tolist()


@needs_data
def test_variants_and_the_bundled_lexicon_find_more():
    gold = read_annotated(DATA / "globalise/events/train")
    release = Lexicon.load(RELEASE_1)
    plain, varied = (evaluate(gold, tagger(release)).score() for tagger in (LexiconTagger, VariantTagger))
    assert varied["recall"] >= 1.2 * plain["recall"] and varied["precision"] >= plain["precision"] - 0.05
    set_aside = [a for a in gold if a.document.id.split("_")[2] in ("1139", "1161", "2545", "3211")]
    ours, theirs = evaluate(set_aside).score(), evaluate(set_aside, LexiconTagger(release)).score()
    assert ours["recall"] >= 2 * theirs["recall"] and ours["precision"] >= 0.7
