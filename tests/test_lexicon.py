import pytest
import xlsxwriter

from support import DATA, RELEASE_1, needs_data, run, table, write
from voorval.errors import VoorvalError
from voorval.lexicon import Lexicon, Ontology, check
from voorval.tagger import LexiconTagger

EXPECTED = [
    ("geëxecuteert", "Killing", "isOfType"),
    ("gedoot", "Killing", "isOfType"),
    ("dief", "Getting", "evokes"),
]
CLEAN = "tokens,relationtype,label\ngeëxecuteert; gedoot,isOfType,Killing\ndief,evokes,Getting\n"


def triples(lexicon):
    return [entry[:3] for entry in lexicon.entries]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        'Tokens;Relation Type;LABEL\r\n"geëxecuteert; gedoot";isoftype;killing\r\n;;\r\ndief;Evokes ;Getting\r\n',
        "My words\n\nlabel,form,relation,remark\nKilling,geëxecuteert,,\nKilling,gedoot\nGetting,dief,evokes,hm",
        "sep=,\n" + CLEAN.replace("gedoot", " gedoot;;"),
    ],
)
def test_a_lexicon_as_people_save_it(tmp_path, content):
    assert triples(Lexicon.load(write(tmp_path / "l.csv", content))) == EXPECTED


def test_a_workbook_with_the_lexicon_on_its_second_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "l.xlsx") as workbook:
        workbook.add_worksheet().write(0, 0, "Notes")
        sheet = workbook.add_worksheet()
        for number, line in enumerate(CLEAN.splitlines()):
            sheet.write_row(number + 2, 1, line.split(","))
    lexicon = Lexicon.load(tmp_path / "l.xlsx")
    assert triples(lexicon) == EXPECTED
    assert lexicon.entries[-1].row == 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "l.csv: the file is empty"),
        ("vertrocken,Leaving\n", "no header row with 'tokens' and 'label'"),
        ("form,label\n", "no entries"),
        ("form,label\na,\n", "l.csv, row 2: 'a' has no label"),
        ("form,relation,label\na,hints,X\n", "row 2: unknown relation 'hints'"),
        ("tokens;label\na; b;X\n", "row 2: 3 cells under 2 headings"),
        ('form,label\n"a,X\nb,Y\n', "row 2: .* Check its double quotes"),
        ("form,label\né„".encode() + b"\xff,X\n", "damaged"),
    ],
)
def test_a_bad_lexicon_names_the_place_and_cause(tmp_path, content, message):
    with pytest.raises(VoorvalError, match=message):
        Lexicon.load(write(tmp_path / "l.csv", content))


def test_lexicons_combine_and_new_types_take_their_place(tmp_path):
    first = write(tmp_path / "a.csv", "form,label,upperclass_1\ngestrand,Stranding,Translocation\n")
    second = write(tmp_path / "b.csv", "form,label\naangekomen,Arriving\nverkocht,Selling\nbeter,HavingInternalState+")
    lexicon = Lexicon.load(first, second)
    assert lexicon.entries[-1].label == "HavingInternalStatePlus"
    mentions = LexiconTagger(lexicon, types=["translocation"]).tag("aangekomen, verkocht, gestrand")
    assert [mention.label for mention in mentions] == ["Arriving", "Stranding"]


def test_check_reports_everything_at_once(tmp_path):
    rows = ["a;a,,Ariving", "gifte giften,,Giving", "b,,Giving", "b,evokes,Giving", "b,,Trade", "c,,"]
    path = write(tmp_path / "l.csv", "\n".join(["tokens,relation,label", *rows]))
    lines = run("lexicon", "check", path, status=1).stdout.splitlines()
    assert [line.removeprefix(f"{path}, ") for line in lines] == [
        "row 2: warning: unknown event type 'Ariving'. Did you mean 'Arriving'?",
        "row 2: warning: 'a' is repeated (this row).",
        "row 3: warning: 'gifte giften' is read as one phrase. Is a ';' missing?",
        "row 5: warning: 'b' conflicts with row 4, whose relation isOfType is used.",
        "row 6: note: 'b' is also Giving (row 4), so it gets both labels.",
        "row 7: error: 'c' has no label. Give it an event type.",
    ]


def test_the_bundled_files_are_sound():
    assert [problem for problem in check() if problem.severity != "note"] == []
    ontology = Ontology.load()
    assert len(list(ontology)) == 81
    assert all(event_type.definition for event_type in ontology)
    assert ontology.lineage("Mutiny") == [
        "DynamicEvent",
        "SocialInteraction",
        "ViolentContest",
        "Uprising",
        "Mutiny",
    ]


def test_own_ontologies(tmp_path):
    turtle = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :Storm rdfs:subClassOf :Weather ; rdfs:comment "Much wind." . :Weather a rdfs:Class . :place rdfs:domain :Storm ."""
    sheet = "Type;Parent;Definition;Roles\nStorm;Weather;Much wind.;Place\n"
    for path in (write(tmp_path / "o.ttl", turtle), write(tmp_path / "o.csv", sheet)):
        ontology = Ontology.load(path)
        assert ontology["Storm"][:4] == ("Storm", "Weather", "Much wind.", ("Place",))
        assert ontology.select(["Weather"]) == {"Weather", "Storm"}
    with pytest.raises(VoorvalError, match="its own ancestor"):
        Ontology.load(write(tmp_path / "loop.csv", "type,parent\nA,B\nB,A\n"))


def test_show_diff_and_query(tmp_path):
    old = write(tmp_path / "old.csv", "tokens,label\nopstant; oproer,Uprising\nmuijterij,Mutiny\nweg,Leaving")
    new = write(tmp_path / "new.csv", "form,label\nOpstant,Uprising\noproer,Riot\nmuijterij,Mutiny\nkoop,Buying")
    changes = table(run("lexicon", "diff", old, new)).select("change", "form").rows()
    assert changes == [("added", "koop"), ("changed", "oproer"), ("removed", "weg")]
    query, link = run("lexicon", "query", "Uprising", "-l", old).stdout.splitlines()
    assert query == '"opstant" OR "oproer" OR "muijterij"'
    assert link.endswith("=%22opstant%22%20OR%20%22oproer%22%20OR%20%22muijterij%22")
    assert "isOfType: muijterij" in run("lexicon", "show", old, "-t", "Uprising").stdout
    assert "Did you mean 'Uprising'?" in run("lexicon", "query", "Uprsing", status=2).stderr


@needs_data
def test_the_globalise_files():
    lexicon = Lexicon.load(RELEASE_1)
    assert len({form for form, _ in lexicon.distinct}) == 610
    assert any("geschenke geschencke" in problem.message for problem in check(RELEASE_1))
    assert "StartingARelationship" in Lexicon.load(RELEASE_1.with_name("lexicon_release2.csv")).ontology
    published = Ontology.load(DATA / "globalise/lexicon/ontology.ttl")
    assert {t[:2] for t in published} == {t[:2] for t in Ontology.load()}
