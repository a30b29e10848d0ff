"""Invented editions, in which the word *opstant* marks the places whose date is asked."""

import json
import random
import tarfile
from pathlib import Path

import polars as pl
import pytest

import voorval
from support import DATA, needs_data, run, table, write
from voorval.spelling.dates import period_text

PROSE = "ende soo is het volck van de logie weder aen boort gevaren, alwaer sij den\nschipper hebben gesproocken van de ladinge.\n"
MARK = "hoorden wij van den opstant in het geberchte,\n"
STAMP = "\nDigitized by Google\n"


def dates_of(pages, metadata=None, layout="files", **options):
    """Of each mark, as they would be cited."""
    if layout == "files":
        source = "book"
        for number, page in enumerate(pages, 1):
            write(Path(f"book/page{number}.txt"), page)
    else:
        between = {"feeds": "\f", "markers": "#+ scan_{:04}.xml\n"}[layout]
        source = write(Path("book.txt"), "".join(between.format(n) + page for n, page in enumerate(pages, 1)))
    facts = pl.DataFrame({"volume": ["book"], "date": [metadata]}) if metadata else None
    rows = voorval.tag(source, {"opstant": "Uprising"}, metadata=facts, run="run", **options).search()
    rows = rows.sort(pl.col("document").str.len_chars(), "document", "start")
    return [period_text(*period) for period in rows.select("date_start", "date_end").iter_rows()]


JOURNAL = [
    f"204          19-21 AUGUSTUS.\n{PROSE}20 d° {MARK}{PROSE}21 d°. {MARK}{PROSE}{STAMP}",
    f"21-25 AUGUSTUS.          205\n{MARK}{PROSE}22 d° {PROSE}95 ditto {MARK}{PROSE}{STAMP}",
    f"206          25 AUGUSTUS.\n{PROSE}Den 3 Meij was {MARK}{PROSE}{STAMP}",
    f"25 AUGUSTUS - 2 SEPTEMBER.          207\n{PROSE}Primo September {MARK}{PROSE}2 d° {MARK}{PROSE}{STAMP}",
]
JOURNAL_DAYS = [f"1661-{day}" for day in ("08-20", "08-21", "08-21", "08-25", "08-25", "09-01", "09-02")]


@pytest.mark.parametrize("layout", ["files", "feeds", "markers"])
def test_a_journal_with_a_misread_day_and_one_that_is_only_told_of(here, layout):
    assert dates_of(JOURNAL, "1661", layout) == JOURNAL_DAYS


def test_rows_say_where_their_date_is_from_and_can_be_cited(here):
    dates_of([MARK + PROSE, *JOURNAL], "1661")
    rows = table(run("search", "run"))
    assert rows.select("date_start", "date_end", "date_from").rows()[:2] == [
        ("1661-01-01", "1661-12-31", "metadata"),
        ("1661-08-20", "1661-08-20", "text"),
    ]
    assert rows["citation"][3] == "book, p. 205 (page3), 1661-08-21"
    assert run("search", "run", "--from", "1661-09", "--count").stdout == "2\n"
    assert table(run("stats", "run", "--by", "month")).select("period", "count").rows() == [
        ("1661-08", "5"),
        ("1661-09", "2"),
        (None, "1"),
    ]


def test_a_year_is_not_guessed(here):
    assert set(dates_of(JOURNAL, "1660-1665")) == {"1660 to 1665"}


def test_the_year_turns(here):
    pages = [f"30 December {MARK}{PROSE}31 d° {PROSE}", f"{PROSE}Primo Januarij {MARK}{PROSE}2 d° {MARK}"]
    assert dates_of(pages, "1661-1662") == ["1661-12-30", "1662-01-01", "1662-01-02"]


def test_weekdays_tell_the_year(here):
    days = ["2 Januarij Dinsdach", "3 d° Woensdach", "4 d° Donderdach", "6 d° Saterdach"]
    assert dates_of(["".join(f"{day} {MARK}{PROSE}" for day in days)], "1622-1627")[-1] == "1624-01-06"


def test_ditto_in_a_list_is_no_day(here):
    ships = "".join(f"{count} d° van Japara met rijs ende suijcker.\n" for count in (28, 7, 15, 3, 12, 2))
    pages = [*JOURNAL[:2], f"206          25 AUGUSTUS.\n{PROSE}{ships}{MARK}{STAMP}", JOURNAL[3]]
    assert dates_of(pages, "1661")[4] == "1661-08-25"


def test_a_heading_over_several_lines_holds_for_ninety_pages(here):
    def page(number, body):
        return f"{number}          Van Diemen XII\n{body}{PROSE}{STAMP}"

    first = "XII. ANTONIO VAN DIEMEN, PHILIPS LUCASZ,\nARTUS GIJSELS EN JAN VAN DER BURCH,\nBATAVIA 28 december 1636.\n"
    second = "XIII. VAN DIEMEN EN LUCASZ, IN HET SCHIP\nFREDERIK HENDRIK 9 december 1637.\n"
    told = "Den 14 Maert 1635 was het dat wij quamen, ende\n"
    pages = [PROSE + first + MARK, *[PROSE] * 45, PROSE + told + MARK, *[PROSE] * 44, MARK + PROSE + second + MARK]
    found = dates_of([page(number, body) for number, body in enumerate(pages, 1)])
    assert found == ["1636-12-28"] * 3 + ["1637-12-09"]


def test_an_unreadable_heading_lies_between_its_neighbours(here):
    dates = ["3 Maart 1650.", "1x Mxx 16x0.", "20 Juli 1650."]
    pages = [
        f"{number}. AMBON EN BANDA.\n{day}\n{MARK}{PROSE}"
        for number, day in zip(["XXI", "XXII", "XXIII"], dates, strict=True)
    ]
    assert dates_of(pages) == ["1650-03-03", "1650-03-03 to 1650-07-20", "1650-07-20"]


def test_letters_take_their_own_datelines_and_not_each_others(here):
    letters = {"1": f"Ambon, 3 Meij 1662.\n{MARK}", "2": PROSE + MARK, "3": f"Banda den 9 Januarij 1661\n{MARK}"}
    frame = pl.DataFrame({"id": letters.keys(), "text": letters.values()})
    rows = voorval.tag(frame, {"opstant": "Uprising"}, run="run").search()
    assert [str(day) for day in rows["date_start"]] == ["1662-05-03", "None", "1661-01-09"]


def test_a_date_stays_inside_the_metadata(here):
    assert dates_of([f"Ambon, 3 Meij 1690.\n{MARK}{PROSE}"], "1661") == ["1661"]


def test_dates_are_language_data(here):
    months = ["janv", "févr", "mars$", "avril", "mai$", "juin", "juil", "août", "sept", "oct", "nov", "déc"]
    editions = '[editions]\nditto = ["dudit"]\nbefore_day = ["le"]\nfirst_day = ["premier"]'
    write(here / "french.toml", f"months = {json.dumps([[name] for name in months])}\n{editions}")
    page = f"Le 30 août {MARK}{PROSE}Le 31 dudit {MARK}{PROSE}Le premier septembre {MARK}"
    assert dates_of([page], "1700", language="french.toml") == ["1700-08-30", "1700-08-31", "1700-09-01"]
    write(here / "french.toml", "[editions]\ndito = []")
    assert (
        "unknown field 'editions.dito'"
        in run("tag", "book", "--run", "other", "--language", "french.toml", status=2).stderr
    )


def test_misread_digits_seldom_give_a_wrong_day(here):
    rng = random.Random(0)
    days = [day for day in pl.date_range(pl.date(1661, 1, 1), pl.date(1661, 6, 30), eager=True) if rng.random() < 0.8]
    names = ["Januarij", "Februarij", "Maert", "April", "Meij", "Junij"]

    def entry(at, day):
        written = str(day.day)
        if rng.random() < 0.15:
            written = written.translate(str.maketrans("321", "597"))
        is_first = at == 0 or days[at - 1].month != day.month
        return f"{written} {names[day.month - 1] if is_first else 'd°'} {MARK}{PROSE}"

    entries = [entry(at, day) for at, day in enumerate(days)]
    found = dates_of(["".join(entries[at : at + 3]) for at in range(0, len(entries), 3)], "1661")
    assert sum(own == str(day) for own, day in zip(found, days, strict=True)) > 0.9 * len(days)
    assert sum(own[:7] != str(day)[:7] for own, day in zip(found, days, strict=True)) <= 2


@pytest.mark.parametrize(
    "text", ["", "\n\f\n", "٣ Meij ١٦٦١\n³ d° x", "9" * 5000 + " Meij", "XII. AMBON\n31 Februari 0001", "1 d°\n" * 3000]
)
def test_odd_pages_do_no_harm(here, text):
    assert len(dates_of([text, MARK], "1661")) == 1


@needs_data
def test_the_schermer_is_lost_in_june_1671(here):
    with tarfile.open(DATA / "corpus/daghregisters.tar.gz") as archive:
        for member in archive:
            if member.isfile() and "wu.89105697130" in member.name:
                write(here / member.name, archive.extractfile(member).read())
    run("tag", "daghregisters", "--run", "run", "--metadata", DATA / "corpus/daghregisters-dates.csv")
    rows = table(run("search", "run", "-t", "Sinking", "--near", "Schermer"))
    assert (rows["date_start"][0], rows["date_from"][0]) == ("1671-06-15", "text")


def test_a_journal_with_few_entries(here):
    page = "".join(f"{day} {MARK}{PROSE}" for day in ("3 Meij", "17 Julij", "2 October"))
    assert dates_of([page], "1661") == ["1661-05-03", "1661-07-17", "1661-10-02"]


@pytest.mark.parametrize("written", ["1630/1", "1630-31", "1630[1]", "1630/1631", "1630"])
def test_a_year_begins_in_january(here, written):
    days = ["NOVEMBER 2, 1630", "DECEMBER 31, 1630", f"FEBRUARY 14, {written}", "APRIL 3, 1631", "JUNE 9, 1631"]
    pages = [f"{n}. THOMAS RASTELL AT SURAT, {day}.\n{PROSE}{MARK}{PROSE}" for n, day in enumerate(days, 1)]
    found = dates_of(pages, language="english", layout="feeds")
    assert found == ["1630-11-02", "1630-12-31", "1631-02-14", "1631-04-03", "1631-06-09"]
