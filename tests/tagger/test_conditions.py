import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import voorval
from support import run, write
from voorval.document import Document
from voorval.lexicon import Conditions, Entry, Lexicon, check, diff
from voorval.tagger import LexiconTagger

LEXICON = """form,label,match_case,near,not_near,within
onrust,Unrest,yes,,,
vergaen,Sinking,,schip*; de fluijt,hout,3
vergaen,Destroying,,hout,,
droogte,Weather,,,ancker,
quam ... aen,Arriving,,,,
aen lant,Translocation,,boot,,
lant,BeingAtAPlace,,,,
"""


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("onrust op Onrust, ONRUST en on¬\nrust", ["onrust:Unrest", "on¬\nrust:Unrest"]),
        ("het Schipken is gisteren vergaen", ["vergaen:Sinking"]),
        ("het schip is al gisteren vergaen", []),
        ("vergaen, de\nfluijt", ["vergaen:Sinking"]),
        ("hout schip vergaen", ["vergaen:Destroying"]),
        ("groote droogte", ["droogte:Weather"]),
        ("een droogte. Wy lieten het an„ „cker vallen", []),
        ("quam het jacht hier aen ende aen", ["quam het jacht hier aen:Arriving"]),
        ("Quam aen", ["Quam aen:Arriving"]),
        ("quam a b c d e f aen, quam hy. Aen", []),
        ("aen lant", ["lant:BeingAtAPlace"]),
        ("de boot aen lant", ["aen lant:Translocation"]),
    ],
)
def test_a_row_can_ask_for_capitals_neighbours_and_gaps(tmp_path, engine, text, found):
    tagger = LexiconTagger(write(tmp_path / "l.csv", LEXICON), engine=engine)
    assert [f"{mention.text}:{mention.label}" for mention in tagger.tag(text)] == found


WORDS = st.lists(st.sampled_from(["a", "b", "c", "ab", "langwoordje"]), max_size=14)


@given(st.lists(WORDS, max_size=3), st.integers(1, 6), st.sampled_from([" ", ", ", " \n"]))
def test_neighbours_equal_counting_words_and_stay_in_their_document(documents, within, between):
    tagger = LexiconTagger(Entry("a", "X", conditions=Conditions(near=("*b",), not_near=("c",), within=within)))
    found = tagger.tag_all([Document("", between.join(words)) for words in documents])
    for words, mentions in zip(documents, found, strict=True):
        around = [
            (words[max(n - within, 0) : n] + words[n + 1 : n + 1 + within]) for n, w in enumerate(words) if w == "a"
        ]
        assert len(mentions) == sum(bool({"b", "ab"} & set(own)) and "c" not in own for own in around)


@given(st.lists(st.sampled_from(["a", "b", "c", "x", "x", "x,"]), max_size=20))
def test_open_phrases_equal_a_regular_expression(words):
    text = " ".join(words)
    expected = [found.span() for found in re.finditer(r"a(?>(?: \w){0,5}? b)(?>(?: \w){0,5}? c)", text)]
    assert [(m.start, m.end) for m in LexiconTagger({"a…b ... c": "X"}).tag(text)] == expected


def test_variants_keep_to_their_entrys_conditions(tmp_path):
    found = voorval.tag(
        text="schip vergaan. Onrusth en vergaan", lexicon=write(tmp_path / "l.csv", LEXICON), variants=True
    )
    assert [(mention.start, mention.label) for mention in found] == [(6, "Sinking")]


def test_conditions_survive_a_table_and_show_in_a_difference(tmp_path):
    lexicon = Lexicon(write(tmp_path / "l.csv", LEXICON + "vergaen,Sinking,,zee,,\n"))
    assert diff(lexicon, lexicon.table()).is_empty()
    assert (
        diff({"onrust": "Unrest"}, lexicon).filter(form="onrust")["new"][0]
        == "Unrest (isOfType, only with these capitals)"
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [("maybe,,", "match_case is 'maybe'"), (",s*p,", "only at its start or end"), (",a,500", "from 1 to 100")],
)
def test_a_bad_condition_names_its_row(here, row, message):
    write(here / "l.csv", f"form,label,match case,near,within\nweg,Leaving,{row}")
    error = run("tag", "-", "-l", "l.csv", stdin="weg", status=2).stderr
    assert "row 2" in error and message in error


def test_an_exclusion_that_cancels_its_form_is_pointed_out(tmp_path):
    (problem,) = check(write(tmp_path / "l.csv", "form,label,except\nonrust,Unrest,Onrust"))
    assert "use match_case" in problem.message


@given(st.lists(st.lists(st.sampled_from(["gingh", "onder", "onder,", "seijl", "storm"]), max_size=4), max_size=5))
def test_no_phrase_of_a_condition_or_after_a_gap_spans_two_documents_or_a_comma(documents):
    entries = [Entry("gingh ... onder seijl", "A"), Entry("storm", "B", conditions=Conditions(near=("onder seijl",)))]
    tagger = LexiconTagger(Lexicon(entries))
    texts = [" ".join(words) for words in documents]
    together = tagger.tag_all([Document("", text) for text in texts])
    assert together == [list(tagger.tag(text)) for text in texts]
    assert all("onder seijl" in text for text, mentions in zip(texts, together, strict=True) if mentions)
