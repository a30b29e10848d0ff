import random

import pytest

from invented import LEXICON
from support import needs, run, sheet, write
from voorval.errors import VoorvalWarning
from voorval.expand import Wanted, read_suggestions, study_cache, suggest, train_vectors
from voorval.lexicon import Entry, Lexicon, Ontology
from voorval.vectors import Vectors

pytestmark = needs("gensim")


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


def test_a_row_is_a_word_with_its_spellings(corpus, tmp_path):
    text, vectors = corpus
    trained = Vectors.load(vectors)
    assert (trained.of(["vertrokken"]) == trained.of(["vertrocken"])).all()
    lexicon = write(tmp_path / "l.csv", LEXICON)
    rows = suggest(lexicon, text, trained)
    found = {row["form"]: row for row in rows.to_dicts()}
    assert [
        (found[form]["label"], found[form]["kind"], found[form]["spellings"])
        for form in ("vertrokken", "onder seyl", "verkogt", "afgevaren", "gedebiteert")
    ] == [
        ("Leaving", "variant", "vertroeken"),
        ("Leaving", "variant", None),
        ("Selling", "variant", None),
        ("Leaving", "synonym", None),
        ("Selling", "synonym", None),
    ]
    assert found["gedebiteert"]["count"] == text.read_text().count("gedebiteert")
    assert "wort [gedebiteert] voor" in found["gedebiteert"]["example_1"]
    assert "vertrocken" not in found and rows["score"].is_sorted(descending=True)
    for kind in ("variant", "synonym"):
        assert set(suggest(lexicon, text, trained, kind=kind)["kind"]) == {kind}
    chosen = suggest(lexicon, text, wanted=Wanted(words="afgevaeren=Leaving", kinds="variant", sort="mentions"))
    assert chosen["form"].to_list() == ["afgevaren"]


def test_a_seed_without_a_vector_is_named(corpus):
    with pytest.warns(VoorvalWarning, match="1 seed.*: nergens"):
        suggest({"vercocht; nergens": "Selling"}, corpus[0])


def test_a_look_alike_is_no_inflection(here):
    write(here / "c.txt", "regen rechten storm stormen " * 12)
    assert suggest({"regen; storm": "Weather"}, "c.txt", kind="inflection")["form"].to_list() == ["stormen"]


def test_a_later_round_does_not_read_the_corpus_until_it_changes(corpus, here, monkeypatch):
    monkeypatch.setattr(study_cache, "_WORTH_KEEPING", 0)
    text = write(here / "c.txt", corpus[0].read_text())
    first = suggest({"vercocht": "Selling"}, text)
    with monkeypatch.context() as patch:
        patch.delattr(study_cache, "helpings")
        assert suggest({"vercocht": "Selling"}, text).equals(first)
    write(text, text.read_text() + " vercoght")
    assert "vercoght" in suggest({"vercocht": "Selling"}, text).filter(form="verkogt")["spellings"][0]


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
    assert {(first, "Leaving"), (first, "Selling")} & Lexicon.load(lexicon).distinct.keys()
    assert (third, "Voyage") in Lexicon.load(lexicon).distinct
    record = sheet(tmp_path / "l.decisions.csv").filter(source="terminal")
    assert record["decision"].to_list() == ["reject", "undo", "accept", "reject", "accept"]
    assert record["seed"].is_not_null().all() and record["time"].is_not_null().all()
    run(*command[:-1], tmp_path / "other.xlsx")
    assert {first, second, third}.isdisjoint(row.form for row in read_suggestions(tmp_path / "other.xlsx", Ontology()))


def test_a_round_learns_from_what_was_accepted_and_rejected(here):
    """The seed has two senses, and each has six other words."""
    rng = random.Random(0)
    words = ["".join(rng.choices("bdfglmnprst", k=3)) + "o" + "".join(rng.choices("bdlmnr", k=2)) for _ in range(212)]
    senses = [(words[:6], words[12:20]), (words[6:12], words[20:28])]
    lines = []
    for members, company in rng.choices(senses, k=3000):
        lines.append([*rng.choices(company, k=2), rng.choice(["droogte", *members]), *rng.choices(company, k=2)])
        lines.append(rng.choices(words[28:], k=12))
    write(here / "c.txt", "\n".join(map(" ".join, lines)))
    write(here / "l.csv", "form,label\ndroogte,Weather")
    for (wanted, _), (unwanted, _) in (senses, senses[::-1]):
        decided = [f"{wanted[0]},Weather,accept,web", *(f"{word},Weather,reject,web" for word in unwanted[:2])]
        write(here / "l.decisions.csv", "\n".join(["form,label,decision,source", *decided]))
        found = suggest("l.csv", "c.txt", kind="synonym")["form"].to_list()
        assert [word for word in found if word in words[:12]][:5] == sorted(wanted[1:], key=found.index)
