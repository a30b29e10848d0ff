import json
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import naive
from support import ROOT, spans, tagger_of
from voorval.document import Document
from voorval.formats.options import Reading
from voorval.formats.table import TEXT

CASES = ROOT / "tests" / "cases" / "matching.jsonl"
with_engine = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def test_a_case_for_each_rule(engine):
    for case in map(json.loads, CASES.read_bytes().splitlines()):
        (document,) = TEXT.read(case["text"].encode(), "case", Reading())
        found = spans(tagger_of(*case["lexicon"], engine=engine).tag(document))
        assert found == [tuple(mention) for mention in case["mentions"]], case["name"]


TRICKY = ["ĳ", "\uf502", "\ue42f", *"abAßſsİiéeệᾳΣςσ한𐐀𐐨1", "\u0301", "\u0323", "\u0345", "한", "ﬁ", "ab", "a", "b"]
GAPS = [
    " ",
    " ",
    "  ",
    "\n",
    "\r\n",
    "\xa0",
    "-\n",
    "„\n",
    "„\n„",
    "¬\n ",
    "= ",
    "\u00ad\n",
    ", ",
    "'",
    "’",
    "-",
    "—",
    "𐆖",
]


@st.composite
def lexicon_and_text(draw):
    """Forms are cut from the text, so that most examples have matches, overlaps and near misses."""
    pieces = draw(st.lists(st.sampled_from(TRICKY) | st.sampled_from(GAPS) | st.characters(), max_size=30))
    entries = []
    for _ in range(draw(st.integers(1, 6))):
        start = draw(st.integers(0, len(pieces)))
        form = "".join(pieces[start : start + draw(st.integers(1, 6))])
        form = draw(st.sampled_from([form, form.upper(), unicodedata.normalize("NFD", form)])).strip()
        if any(map(naive.is_word, form)) and not any(c < " " or c == "\x7f" for c in "".join(form.split())):
            entries.append((form, draw(st.sampled_from("XY"))))
    return entries, "".join(pieces)


@with_engine
@given(lexicon_and_text())
def test_equals_the_naive_matcher(engine, example):
    entries, text = example
    assert spans(tagger_of(*entries, engine=engine).tag(text)) == naive.tag(entries, text)


@given(st.lists(lexicon_and_text(), min_size=1, max_size=4))
def test_documents_in_one_batch_do_not_touch(examples):
    tagger = tagger_of(*(entry for entries, _ in examples for entry in entries))
    documents = [Document(str(number), text) for number, (_, text) in enumerate(examples)]
    assert tagger.tag_all(documents) == [tagger.tag(document) for document in documents]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("ver-\nblijven", []),
        ("handel-\naers", ["handel-\naers"]),
        ("handel-\nhuys", ["handel"]),
        ("handel¬\nhuys", []),
        ("onder\nzeijl-\ndoch", ["onder\nzeijl"]),
        ("onder zeijl-\nen", ["zeijl-\nen"]),
        ("t vervoeren, t,vervoeren, T’VERVOEREN", ["T’VERVOEREN"]),
        ("VIỆT", ["VIỆT"]),
    ],
)
def test_breaks_and_gaps(engine, text, found):
    forms = ["blijven", "handel", "handelaers", "onder zeijl", "zeijlen", "t'vervoeren", "việt"]
    tagger = tagger_of(*((form, "X") for form in forms), engine=engine)
    assert [mention.text for mention in tagger.tag(text)] == found


def test_an_exclusion_silences_only_its_own_word(engine):
    tagger = tagger_of(("last", "Order", "isOfType", ("last rijs",)), ("rijs", "Goods"), engine=engine)
    found = [(mention.start, mention.text) for mention in tagger.tag("op last van 40 Last\n rijs; last, rijs")]
    assert found == [(3, "last"), (21, "rijs"), (27, "last"), (33, "rijs")]


def test_a_repeated_form_keeps_its_first_spelling_and_relation():
    (mention,) = tagger_of(("Dief", "Theft", "evokes"), ("dief", "Theft", "isOfType")).tag("een DIEF")
    assert (mention.form, mention.relation, mention.source, mention.layer) == (
        "Dief",
        "evokes",
        "lexicon",
        "event",
    )
