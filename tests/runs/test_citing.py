import polars as pl
import pytest

import voorval
from support import run, sheet, table, write
from voorval.errors import VoorvalError


@pytest.fixture
def shelves(here):
    for number in (1, 2, 10):
        write(here / "in" / "brieven" / f"page{number}.txt", f"{number} Meij een opstant.\nmeer")
    write(here / "in" / "inv.txt", "".join(f"#+ inv_{n:04}.xml\nopstant {n}\n" for n in range(1, 600)))
    facts = write(here / "m.csv", "file,year,Call number,url\nbrieven,1661,A 1/2,https://example.org/b?x=1\ninv,1650,,")
    return voorval.tag("in", write(here / "l.csv", "form,label\nopstant,Uprising"), metadata=facts, run="r")


def test_a_link_can_use_any_column(shelves):
    def links(template):
        return shelves.search(link=template)["link"].gather([0, -1]).to_list()

    assert links("https://x.org/{page}") == ["https://x.org/page1", "https://x.org/inv_0599"]
    assert links("https://x.org/{Call number}/{number}") == ["https://x.org/A%201%2F2/1", None]
    assert links("{url}&v={volume}")[0] == "https://example.org/b?x=1&v=brieven"
    assert "Did you mean 'volume'" in run("search", "r", "--link", "https://x.org/{volme}", status=2).stderr


def test_a_file_records_its_query_and_its_lexicon(shelves, here):
    import openpyxl

    asked = ["-t", "Uprising", "--near", "meer|minder", "--from", 1661]
    command = "voorval search r --type Uprising --from 1661 --near 'meer|minder'"
    for name in ("o.csv", "o.xlsx", "o.parquet"):
        run("search", "r", *asked, "-o", name)
    in_book = dict(openpyxl.load_workbook("o.xlsx")["About"].values)
    for about in (sheet("o.csv").row(0, named=True), in_book, pl.read_parquet_metadata("o.parquet")):
        assert about["query"] == command and about["lexicon"].startswith("lexicon l.csv (")
    assert table(run(*command.replace("'", "").split()[1:])).height == 3
    run("stats", "r", *asked, "--by", "month", "-o", "c.svg")
    chart = (here / "c.svg").read_text()
    assert "Uprising, from 1661, near meer or minder" in chart and "lexicon l.csv" in chart


def test_finding_the_way(shelves):
    assert shelves.volumes().select("volume", pl.col("date_start").dt.year(), "pages").rows() == [
        ("inv", 1650, 599),
        ("brieven", 1661, 3),
    ]
    assert shelves.read(volume="inv", page=500).page == "inv_0500"
    assert shelves.read(day="2 May 1661").document == "brieven/page2.txt"
    assert shelves.read(day="1661-05-03").document == "brieven/page10.txt"
    page = shelves.read("brieven/page2.txt")
    assert (page.earlier[0], page.later[0]) == ("brieven/page1.txt", "brieven/page10.txt")
    assert shelves.read("inv.txt").earlier[0] == "brieven/page10.txt"
    assert shelves.stats(by="volume", where={"volume": "brie*"})["count"].to_list() == [3]
    with pytest.raises(VoorvalError, match="no page '700'"):
        shelves.read(volume="inv", page=700)
