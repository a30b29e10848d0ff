import csv
import io

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import run, table, workbook, write
from voorval.corpus import read_documents
from voorval.errors import VoorvalError
from voorval.files import separated
from voorval.lexicon import Lexicon


def texts(path):
    return [(document.id, document.text) for document in read_documents(path)]


def test_every_visible_sheet_that_fits_is_read(here):
    sheets = {
        "Old": [["form", "label"], ["fout", "Leaving"]],
        "Notes": [["Ask about these"]],
        "Ships": [["form", "label"], ["weg", "Leaving"]],
        "Trade": [["Selling words"], ["label", "word"], ["Selling", "vercocht"], ["", "gekocht"]],
    }
    with pytest.raises(VoorvalError, match="sheet 'Trade', row 4: 'gekocht' has no label"):
        Lexicon.load(workbook(here / "l.xlsx", sheets, hidden=["Old"]))
    sheets["Trade"].pop()
    assert [entry.form for entry in Lexicon.load(workbook(here / "l.xlsx", sheets, ["Old"])).entries] == [
        "weg",
        "vercocht",
    ]
    documents = {name: [["id", "text"], [name, "opstant"]] for name in "abc"}
    assert table(run("tag", workbook(here / "d.xlsx", documents, hidden=["a"])))["document"].to_list() == ["b", "c"]
    dates = workbook(here / "m.xlsx", {"1": [["id", "year"], ["b", 1650]], "2": [["year", "id"], [1660, "c"]]})
    assert table(run("tag", "d.xlsx", "--metadata", dates))["date_start"].to_list() == ["1650-01-01", "1660-01-01"]


def test_a_formula_without_a_value_is_not_read_as_empty(here):
    book = openpyxl.Workbook()
    for row in (["form", "label"], ["weg", "Leaving"], ["=LOWER(C3)", "Leaving", "HEEN"]):
        book.active.append(row)
    book.save("l.xlsx")
    with pytest.raises(VoorvalError, match="cell A3: the file holds a formula but not its value"):
        Lexicon.load("l.xlsx")


def test_a_title_is_not_taken_for_the_header_and_a_repeated_heading_is_refused(here):
    assert texts(write(here / "t.csv", "Text\n\nid,text\na,weg\n")) == [("a", "weg")]
    with pytest.raises(VoorvalError, match="two columns are headed 'form'"):
        Lexicon.load(write(here / "l.csv", "form,label,form\nweg,Leaving,heen\n"))


@pytest.mark.parametrize(
    "cells",
    [['"weg', "heen", "af"], ['"weg', "heen", 'af"'], ['"', '"', '"'], ['"hij" is weg', 'zei "ja', "af"]],
)
def test_a_stray_quote_in_a_tsv_is_text(here, cells):
    rows = [(str(number), cell) for number, cell in enumerate(cells)]
    assert texts(write(here / "a.tsv", "id\ttext\n" + "".join(f"{n}\t{cell}\n" for n, cell in rows))) == rows
    assert texts(write(here / "b.tsv", "text\tid\n" + "".join(f"{cell}\t{n}\n" for n, cell in rows))) == rows


@given(st.lists(st.lists(st.text('ab" \n', max_size=6), min_size=3, max_size=3), max_size=5))
def test_a_tsv_that_a_spreadsheet_quoted_reads_back(rows):
    rows = [["a", "b", "c"], *rows]
    csv.writer(text := io.StringIO(), delimiter="\t").writerows(rows)
    assert [cells for cells, _ in separated.split_records(io.StringIO(text.getvalue(), newline=""), "\t")] == rows


def test_a_cell_past_the_limit_is_refused(here, monkeypatch):
    monkeypatch.setattr(separated, "MAX_CELL", 1000)
    with pytest.raises(VoorvalError, match=r"t\.tsv, row 2: a row is over"):
        texts(write(here / "t.tsv", "id\ttext\na\t" + "weg " * 400))


def test_a_named_encoding_is_the_only_one(here):
    damaged = write(here / "a.txt", "geëijscht ".encode() + b"\xff vertrocken")
    assert "not in utf-8" in run("tag", damaged, "--encoding", "utf-8", status=2).stderr
    assert (
        run("text", write(here / "b.txt", "geëijscht".encode("mac-roman")), "--encoding", "mac-roman").stdout
        == "geëijscht"
    )


@pytest.mark.parametrize("content", ["geëijscht".encode("mac-roman"), "geëijscht".encode().decode("cp1252").encode()])
def test_a_garbled_form_is_shown(here, content):
    write(here / "l.csv", b"form,label\n" + content + b",Request\n")
    assert "Did you mean 'geëijscht'?" in run("lexicon", "check", "l.csv").stdout
    assert "looks garbled" in run("tag", "-", "-l", "l.csv", stdin="geëijscht").stderr


def test_a_heading_stays_text(here):
    write(here / "m.csv", "document,=cmd\na.txt,x\n")
    run("tag", write(here / "a.txt", "opstant"), "--metadata", "m.csv", "-o", "out.csv")
    assert pl.read_csv("out.csv").columns[-1] == "'=cmd"
