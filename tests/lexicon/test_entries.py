import pytest
import xlsxwriter

from support import DATA, RELEASE_1, needs_data, write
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


@needs_data
def test_the_globalise_files():
    lexicon = Lexicon.load(RELEASE_1)
    assert len({form for form, _ in lexicon.distinct}) == 610
    assert any("geschenke geschencke" in problem.message for problem in check(RELEASE_1))
    assert "StartingARelationship" in Lexicon.load(RELEASE_1.with_name("lexicon_release2.csv")).ontology
    published = Ontology.load(DATA / "globalise/lexicon/ontology.ttl")
    assert {t[:2] for t in published} == {t[:2] for t in Ontology.load()}
