from datetime import date

import polars as pl
import pytest

from support import run, table, write
from voorval.events.dates import date_in
from voorval.spelling.variants import Rules

YEAR = (date(1650, 1, 1), date(1650, 12, 31))


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("met 12 Mardijckers", None),
        ("voor 20 marck silver", None),
        ("en 3 Jan Pietersz", None),
        ("met 4 junken en 6 decken", None),
        ("den 3 7ber", date(1650, 9, 3)),
        ("12 Mardijckers, den 5en Maert", date(1650, 3, 5)),
        ("op 9 Jan. 1649", date(1649, 1, 9)),
        ("on March 3, 1650", date(1650, 3, 3)),
    ],
)
def test_dates_in_text(text, day):
    assert date_in(text, *YEAR, Rules.load().months) == (day and (day, day))


def test_a_language_files_months_are_used(here):
    months = ["janv", "févr", "mars$", "avril", "mai$", "juin", "juil", "août", "sept", "oct", "nov", "déc"]
    write(here / "french.toml", f"months = {[[name] for name in months]}")
    write(here / "a.txt", "le 3 Août 1650, hier is Jan Pietersz gesoncken in Augustus")
    write(here / "m.csv", "id,date\na,4 février 1651")
    run("cluster", "a.txt", "--language", "french.toml", "--metadata", "m.csv", "--events", "e.csv")
    assert pl.read_csv("e.csv").select("date_start", "participants").row(0) == ("1650-08-03", "Jan Pietersz")


def test_an_event_may_lie_long_before_its_report(here):
    write(here / "c" / "a.txt", "het jacht is gesoncken")
    run("tag", "c", "--run", "r", "--metadata", write(here / "m.csv", "id,year\na,1650"))
    for _ in range(2):
        run("cluster", "r", "--events", "events.xlsx")
    run("graph", "r", "-o", "g.nt")
    about_event = [line for line in (here / "g.nt").read_text().splitlines() if line.startswith("<urn:voorval:event/")]
    assert [line.split()[1].rpartition("/")[2] for line in about_event if "TimeStamp" in line] == [
        "hasLatestEndTimeStamp>"
    ]
    result = run("search", "r", "--events", "--from", "1650-03")
    assert table(result).is_empty() and "Left out: 1 event" in result.stderr
