"""What curators did in a sheet or a lexicon is kept."""

import zipfile

import openpyxl
import polars as pl
import pytest
import xlsxwriter

from support import run, workbook, write
from voorval.lexicon import Lexicon

SUGGEST = ["expand", "suggest", "-l", "l.csv", "--corpus", "c.txt", "-o"]


def entries(path):
    return [entry[:3] for entry in Lexicon.load(path).entries]


def apply(lexicon, rows, status=0):
    with open("s.csv", "w") as sheet:
        sheet.write("form,label,action,relation,decision\n" + "".join(f"{row},accept\n" for row in rows))
    return run("expand", "apply", "s.csv", "-l", lexicon, status=status)


@pytest.fixture
def suggested(here):
    write(here / "l.csv", "form,label\nvertrocken; weggeloopen; afgevaren; gevlucht; ontkomen,Leaving")
    write(here / "c.txt", "vertrokken wechgelopen affgevaeren gevlugt ontcomen " * 3)


@pytest.mark.parametrize("as_released", [False, True])
def test_suggesting_again_keeps_notes_doubts_and_corrections(suggested, as_released):
    run(*SUGGEST, "s.csv")
    rows = (
        pl.read_csv("s.csv", infer_schema=False)
        .drop(["suggested"] if as_released else [])
        .with_columns(remark=None)
        .to_dicts()
    )
    rows[0]["remark"], rows[1]["decision"], rows[2]["label"] = "=ask", "maybe", "Voyage"
    rows[3] |= {"decision": "reject", "remark": "a name"}
    pl.DataFrame(rows, dict.fromkeys(rows[0], pl.String)).write_csv("s.csv")
    for _ in range(2):
        run(*SUGGEST, "s.csv")
        again = pl.read_csv("s.csv", infer_schema=False)
        assert again["form"].to_list() == [row["form"] for row in rows]
        assert again.select("label", "decision", "remark").rows()[:4] == [
            ("Leaving", None, "'=ask"),
            ("Leaving", "maybe", None),
            ("Voyage", None, None),
            ("Leaving", "reject", "a name"),
        ]


def test_a_workbook_that_someone_saved_is_kept_beside_the_new_sheet(suggested, here):
    run(*SUGGEST, "s.xlsx")
    book = openpyxl.load_workbook("s.xlsx")
    book.create_sheet("Notes")["A1"] = "mine"
    book.properties.created = book.properties.created.replace(year=2000)
    book.save("s.xlsx")
    before = (here / "s.xlsx").read_bytes()
    for _ in range(2):
        run(*SUGGEST, "s.xlsx")
    assert [path.read_bytes() for path in here.glob("s.*.xlsx")] == [before]
    run(*SUGGEST, "l.decisions.csv", status=2)


def test_a_workbook_keeps_its_formulas_links_and_text_boxes(here):
    with xlsxwriter.Workbook("l.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(
            [["tokens", "label", "note"], ["fout", "Leaving"], ["", "", "HEEN"], ["koop", "Buying"]]
        ):
            sheet.write_row(number, 0, row)
        sheet.write_formula("A3", "=LOWER(C3)", None, "heen")
        sheet.write_formula("B3", "=B2", None, "Leaving")
        sheet.write_url("C4", "https://example.org/koop")
        sheet.insert_textbox("E1", "Ask first")
    before = zipfile.ZipFile("l.xlsx")
    untouched = {name: before.read(name) for name in before.namelist() if not name.endswith("sheet1.xml")}
    apply("l.xlsx", ["fout,Leaving,remove,", "weg,Leaving,add,", "dief,Getting,add,evokes"])
    assert entries("l.xlsx") == [
        ("heen", "Leaving", "isOfType"),
        ("koop", "Buying", "isOfType"),
        ("weg", "Leaving", "isOfType"),
        ("dief", "Getting", "evokes"),
    ]
    assert {name: zipfile.ZipFile("l.xlsx").read(name) for name in untouched} == untouched
    sheet = openpyxl.load_workbook("l.xlsx").active
    assert [sheet[name].value for name in ("A3", "B3", "B2")] == ["=LOWER(C3)", "=B2", "Leaving"]
    assert sheet["C4"].hyperlink.target == "https://example.org/koop"
    saved = (here / "l.xlsx").read_bytes()
    assert "l.changes.csv" in apply("l.xlsx", ["heen,Leaving,remove,"], status=2).stderr
    assert (here / "l.xlsx").read_bytes() == saved
    assert pl.read_csv("l.changes.csv").row(0)[:3] == ("removed", "heen", "Leaving")


def test_changes_reach_every_sheet(here):
    workbook("l.xlsx", {"A": [["form", "label"], ["weg", "Leaving"]], "B": [["label", "form"], ["Buying", "koop"]]})
    apply("l.xlsx", ["koop,Buying,remove,", "weg,Leaving,add,", "gekocht,Buying,add,"])
    assert [entry.form for entry in Lexicon.load("l.xlsx").entries] == ["weg", "gekocht"]


def test_a_removal_keeps_a_types_parent_and_a_rows_notes(here):
    rows = [
        "form,label,parent,note",
        "strant,Stranding,Translocation,",
        "gestrant,Stranding,,",
        "fout,Leaving,,see p. 3",
    ]
    write(here / "l.csv", "\n".join([*rows, "weg,Leaving,Translocation,", ""]))
    apply("l.csv", ["strant,Stranding,remove,", "fout,Leaving,remove,", "weg,Leaving,remove,"])
    assert (here / "l.csv").read_text().splitlines()[1:] == [",Stranding,Translocation,", rows[2], ",Leaving,,see p. 3"]
    assert Lexicon.load("l.csv").ontology["Stranding"].parent == "Translocation"


def test_a_shown_lexicon_loads_as_the_same_lexicon(here):
    rows = [
        "rif,Reef,,,",
        "klip,Reef,Stranding,Translocation,",
        "last,Request,,,last rijs",
        "last,Request,,,last peper",
    ]
    write(here / "l.csv", "\n".join(["form,label,upperclass_1,upperclass_2,except", *rows]))
    run("lexicon", "show", "l.csv", "-o", "copy.xlsx")
    copy = Lexicon.load("copy.xlsx")
    assert copy.ontology.lineage("Reef")[-3:] == ["Translocation", "Stranding", "Reef"]
    assert copy.entries[-1].exclusions == ("last rijs", "last peper")


@pytest.mark.parametrize("column", ["warning", "example_2", "relation"])
def test_what_is_typed_in_one_of_our_own_columns_stays(suggested, column):
    run(*SUGGEST, "s.csv")
    rows = pl.read_csv("s.csv", infer_schema=False).to_dicts()
    rows[2][column] = "evokes"
    pl.DataFrame(rows, dict.fromkeys(rows[0], pl.String)).write_csv("s.csv")
    run(*SUGGEST, "s.csv")
    again = pl.read_csv("s.csv", infer_schema=False)
    assert again.select("form", column).row(0) == (rows[2]["form"], "evokes")
    assert again["form"][1] == rows[0]["form"]
