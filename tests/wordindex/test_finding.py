from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import naive
import voorval
from support import run, table, workbook, write
from voorval.runs.layout import Typesetter
from voorval.spelling.variants import Rules
from voorval.wordindex.finding import WordIndex
from voorval.wordindex.vocabulary import vocabulary_of

PIECES = ["a", "B", "ab", " ", " ", "-", "„", "¬\n", "„\n„", ",", "\n", "é"]
PAGES = st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), min_size=1, max_size=4)
TYPESETTER = Typesetter({})
LEXICON = {"opstant": "Uprising"}


@settings(max_examples=150)
@given(PAGES, st.sampled_from(["ab", "a b", "a*", "é"]), st.sampled_from([8, 1 << 23]))
def test_it_finds_what_the_naive_matcher_does(tmp_path_factory, pages, term, block):
    with patch("voorval.wordindex.postings._BLOCK", block):
        content = TYPESETTER.layout(pl.DataFrame({"text": pages}).with_columns(has_markers=False)).words
    files = [write(tmp_path_factory.mktemp("words") / "w.bin", content)]
    index = WordIndex(files, pl.concat(vocabulary_of(files, Rules())).lazy(), Rules())
    fits = {"ab": ["ab"].__eq__, "a b": ["a", "b"].__eq__, "a*": lambda own: own[0][0] == "a", "é": ["e\u0301"].__eq__}[
        term
    ]
    expected = []
    for number, page in enumerate(pages):
        words = [(key, start) for key, start, _, _ in naive.tokens(page) if key[0].isalpha()]
        offset = 1 + sum(len(earlier) + 1 for earlier in pages[:number])
        runs = (words[at : at + len(term.split())] for at in range(len(words)))
        expected += [offset + own[0][1] for own in runs if fits([key for key, _ in own])]
    assert index.find([term], exact=True)["at"].to_list() == expected


@pytest.fixture
def places(here):
    texts = {
        "a": "de opstant in Mattaram ende Japara",
        "b": "tot Mataram is een opstant",
        "c": "den Matta¬\nram vreest geen opstant",
        "d": "Materam, " + "stil " * 100 + "opstant",
        "e": "wij koppen het; sij kopen inde gront, sij coopen in de\n   grond. Japara",
        "f": "opstant",
    }
    return voorval.tag(pl.DataFrame({"id": texts.keys(), "text": texts.values()}), LEXICON, run="r")


def found(*options):
    return "".join(table(run("search", "r", *options))["document"])


def test_a_word_in_any_spelling(places):
    result = run("search", "r", "--text", "Mataram")
    assert table(result).select("text", "start", "end", "line").rows()[2] == ("Matta¬\nram", "4", "14", "1")
    assert "Spellings: mattaram 2, mataram 1, materam 1." in result.stderr
    assert [found("--text", "mataram", *more) for more in (["--exact"], ["--without", "Mattaram;materam"])] == [
        "b",
        "b",
    ]
    assert places.search(text="kopen")["text"].to_list() == ["kopen", "coopen"]
    assert places.search(text="in de grond")["form"].to_list() == ["inde gront", "in de grond"]
    assert places.stats(text="Matara*", by="form").select("form", "count").row(0) == ("mattaram", 2)
    assert places.stats(text="Mataram|Japara", by="term").select("term", "count").rows() == [
        ("Mataram", 4),
        ("Japara", 2),
    ]
    assert "Nowhere in the run: Kediri" in run("search", "r", "--text", "Kediri|Japara").stderr


def test_near_takes_alternatives_and_any_distance_on_the_page(places):
    assert found("--near", "Mataram") == "abc"
    assert found("--near", "Mataram", "--within", "page") == found("--near", "Mataram", "--within", 509) == "abcd"
    assert found("--near", "Mataram", "--within", 508) == "abc"
    assert [found("--near", f"Japara{sign}vreest") for sign in "|;"] == ["ac", "ac"]
    assert found("--near", "Mataram", "--near", "Japara") == "a"
    assert found("--text", "Japara", "--near-type", "Uprising") == "a"
    assert found("--text", "opstand", "-t", "Uprising", "--near", "tot") == "b"


def test_context_is_as_wide_as_asked_with_the_words_marked(places):
    row = places.search(near="Mataram", within="page").row(-1, named=True)
    assert row["left"].startswith("Materam, stil") and row["near"] == "Materam"
    assert places.search(near="Japara", context=15).select("left", "right").row(0) == ("de ", " in Mattaram ")
    (marked,) = places.hits(near="Mataram").rows(marked=True)
    assert marked["left"][2] == "den \ue000Matta¬ ram\ue001 vreest geen "


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("l.txt", "Japara\r\n\r\nvreest\r\n".encode("utf-16")),
        ("l.csv", "Japara\nvreest\n"),
        ("l.csv", "Places of Java\n\nid;Name\n1;Japara\n2;vreest\n"),
        ("l.xlsx", None),
    ],
)
def test_a_list_from_a_file(places, here, name, content):
    path = write(here / name, content) if content else workbook(here / name, {"s": [["place"], ["Japara"], ["vreest"]]})
    assert found("--near", name) == found("--near", f"@{name}") == "ac"
    assert places.count(near=path) == 2


@pytest.mark.parametrize(
    ("term", "message"), [("*", "no letters"), (";", "nothing to search"), ("no.txt", "cannot be read")]
)
def test_what_cannot_be_searched_for(places, term, message):
    assert message in run("search", "r", "--text", term, status=2).stderr
