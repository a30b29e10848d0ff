import random

import pytest

from invented import LEXICON
from support import run, sheet, write
from voorval.expand import Wanted, read_suggestions, suggest, train_vectors
from voorval.lexicon import Entry, Lexicon, Ontology
from voorval.vectors import Vectors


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
    train_vectors(text, folder / "words.bin", dimensions=20, window=2, epochs=20, workers=1)
    return text, folder / "words.bin"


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
        wanted=Wanted(words="vertrekken=Leaving", top=2, sort="mentions"),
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
    wanted = Wanted(words=["verkort=Leaving"])
    before = suggest(lexicon, corpus[0], vectors, wanted=wanted).filter(form="verkogt")["score"][0]
    write(tmp_path / "l.decisions.csv", "form,label,decision\ngedebiteert,Leaving,reject")
    assert suggest(lexicon, corpus[0], vectors, wanted=wanted).filter(form="verkogt")["score"].sum() < before / 2
