"""Wrecks, as the bundled model reads them and as people correct them."""

import polars as pl
import pytest

import voorval
from support import run, table, write

ENTRIES = [
    "10 Junij becomen tijdinge, dat het schip de Valck den 4 Junij omtrent Lucipara is verongeluckt.",
    "11 d° Ontfangen een brieff van Banda, gedateert 17 Meij, meldende dat het jacht de Mees is verongeluckt.",
    "12 d° Gevisiteert de volgende verongeluckte personen, die in de gracht sijn verdroncken.",
    "13 d° Men vreest dat de fluijt Snip sal verongelucken.",
    "14 d° Vertreckt een sloep om de peper uijt het verongeluckte schip de Valk te bergen.",
]


@pytest.fixture
def journal(here):
    for number, entry in enumerate(ENTRIES, 1):
        write(here / "j" / f"{number:04}.txt", entry)
    run("tag", "j", "--model", "dutch", "--metadata", write(here / "m.csv", "folder,year\nj,1671"), "--run", "r")
    return run("cluster", "r", "-t", "Sinking").stderr


def records(*columns):
    return table(run("search", "r", "--events", "--sort", "date")).select(columns or ("participants", "reports")).rows()


def test_one_ship_is_one_event_and_doubtful_fields_stay_empty(journal):
    assert records("participants", "place", "date_start", "date_end", "date_from", "reports") == [
        ("Valck", "Lucipara", "1671-06-04", "1671-06-04", "text", "2"),
        ("Mees", None, None, "1671-06-11", "report", "1"),
    ]
    assert records("citation", "sources")[0] == ("j, 0001, 1671-06-10", "j, 0001, 1671-06-10; j, 0005, 1671-06-14")
    assert run("search", "r", "--events", "--from", "1671-06-11", "--count").stdout == "1\n"


def test_corrections_outlast_tagging_and_clustering_again(journal, here):
    assert "report 2: j, 0005" in run("correct", "r", 1).stdout
    run("correct", "r", 1, "--split", 2)
    assert records() == [("Valck", "1"), ("Mees", "1"), ("Valk", "1")]
    run("correct", "r", 2, 3, "--merge", "--set", "place==Banda", "--set", "date=Meij 1671", "--curator", "ada")
    expected = [("=Banda", "1671-05-31", "person", "2", "ada")]
    assert (
        voorval.Run("r")
        .search(events=True, place="banda")
        .select("place", "date_end", "date_from", "reports", "corrected_by")
        .cast(pl.String)
        .rows()
        == expected
    )
    write(here / "j" / "0006.txt", "15 d° Het schip de Raef is op de klippen verongeluckt.")
    run("tag", "j", "--model", "dutch", "--run", "r", "--restart")
    run("cluster", "r", "-t", "Sinking", "--around", 200)
    assert records("place", "reports") == [("'=Banda", "2"), ("Lucipara", "1"), (None, "1")]


def test_dropping_and_undoing(journal):
    run("correct", "r", 2, "--drop")
    assert records() == [("Valck", "2")]
    run("correct", "r", 1, "--set", "participants=")
    run("correct", "r", "--undo")
    run("correct", "r", "--undo")
    assert records() == [("Valck", "2"), ("Mees", "1")]
    for slip, message in [
        ("--undo", "no correction"),
        ("9 --drop", "no event 9"),
        ("1 --merge", "two or more"),
        ("1 --split 3", "has 2 reports"),
        ("1 --set plaats=x", "unknown field"),
        ("1 --set date=x", "not a date"),
    ]:
        assert message in run("correct", "r", *slip.split(), status=2).stderr


def test_verdicts_decide_what_is_a_report(journal):
    opened = voorval.Run("r")
    opened.judge(opened.search(types="Sinking", near="Mees").with_columns(verdict=pl.lit("wrong")))
    opened.judge(opened.search(types="Sinking", near="Snip").with_columns(verdict=pl.lit("happened")))
    run("cluster", "r", "-t", "Sinking")
    assert records() == [("Valck", "2"), ("Snip", "1")]


def test_the_larger_part_keeps_the_number(journal):
    assert table(run("correct", "r", 1, 2, "--merge"))["cluster"].to_list() == ["1"]
    parted = table(run("correct", "r", 1, "--split", 1))
    assert parted.select("cluster", "reports").rows() == [("1", "2"), ("2", "1")]


def test_names_are_found_in_any_spelling_and_a_late_date_is_doubted(journal):
    assert run("search", "r", "--events", "--participant", "Valk", "--count").stdout == "1\n"
    assert run("search", "r", "--events", "--place", "Lucijpara", "--count").stdout == "1\n"
    assert "later than its last report" in run("correct", "r", 1, "--set", "date=4 Junij 1761").stderr


def test_a_run_names_the_options_that_it_was_made_with(journal):
    assert "add `--model dutch`" in run("tag", "j", "--run", "r", status=2).stderr


def test_a_period_without_text_is_named(journal):
    assert "dated to it: 1669, 1670." in run("stats", "r", "--by", "year", "--from", 1669).stderr
    assert "no text of this period" in run("search", "r", "--from", 1680).stderr
