import unicodedata

import pytest

from support import DATA, needs_data, run, table, write

PAGES = ["c/1/0001.txt", "c/1/0002.txt", "c/2/0001.txt", "c/2/0002.txt"]


@pytest.fixture(params=["plain", "run"])
def dated(here, request):
    """Each mention's period in years, both without a run and from one."""

    def dated(files, *metadata, inputs=("c",), status=0):
        for name in files:
            write(here / name, files[name] if isinstance(files, dict) else "opstant")
        options = [
            option for n, text in enumerate(metadata) for option in ("--metadata", write(here / f"{n}.csv", text))
        ]
        result = run("tag", *inputs, *options, *(["--run", "run"] if request.param == "run" else []), status=status)
        if status:
            return result.stderr
        found = table(run("search", "run") if request.param == "run" else result)
        return [start and f"{start[:4]}-{end[2:4]}" for start, end in found.select("date_start", "date_end").rows()]

    return dated


@pytest.mark.parametrize(
    "metadata",
    [
        "volume,year\n1,1650\n2,1700",
        "id,inventory,year\n2,1,1650\n1,2,1700",
        "folder,year\n1.0,1650.0\n2.0,1700.0",
        "Folder;Start year;End year\n01;1650;1650\n02;1700;1700",
        "volume,file,year\n1,0001.txt,1650\n1,0002.txt,1650\n2,0001.txt,1700\n2,0002.txt,1700",
        "path,year\nc\\1,1650\n./c/2/,1700",
    ],
)
@pytest.mark.parametrize("inputs", [["c"], ["c/1", "c/2"], PAGES])
def test_a_page_number_does_not_beat_its_volume(dated, metadata, inputs):
    assert dated(PAGES, metadata, inputs=inputs) == ["1650-50"] * 2 + ["1700-00"] * 2


def test_a_page_of_an_undescribed_volume_gets_no_date(dated):
    files = {
        "c/3/0002.txt": "opstant",
        "c/loose/0001.txt": "opstant",
        "c/t.xml": '<TEI><text><pb n="2"/>opstant</text></TEI>',
    }
    assert dated(files, "volume,year\n1,1650\n2,1700") == [None] * 3


@pytest.mark.parametrize(
    ("files", "metadata", "cause"),
    [
        (PAGES, ["id,year\n1,1650\n2,1700"], "ambiguous for 1/0002.txt: '2' (0.csv, row 3) fits its file"),
        (PAGES, ["document,year\n0001.txt,1650"], "also fits"),
        (["c/1/2/a.txt"], ["volume,year\n1,1650\n2,1700"], "its folder"),
        (["c/0002.txt"], ["volume,year\n1,1650\n2,1700"], "or a page with that number"),
        (["c/a.txt"], ["id,year\na,1650", "id,year\na,1651"], "differ in its date"),
        (["c/a.txt"], ["id,date\na,1710/11"], "may be two years or a month"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(dated, files, metadata, cause):
    assert cause in dated(files, *metadata, status=2)


def test_names_as_systems_spell_them(dated):
    files = ["c/1053/a.txt", unicodedata.normalize("NFD", "c/Curaçao.txt")]
    assert dated(files, "id,year\n1053.0,1650\nCURAÇAO,1660") == ["1650-50", "1660-60"]


def test_two_inputs_with_one_file_name(dated):
    assert dated(
        ["a/x.txt", "b/x.txt"], "document,year\na/x.txt,1650\nb/x.txt,1660", inputs=["a/x.txt", "b/x.txt"]
    ) == [
        "1650-50",
        "1660-60",
    ]


@pytest.mark.parametrize(
    ("metadata", "period"),
    [
        ("id,year\na,1701-02", "1701-02"),
        ("id,year\na,1710/11", "1710-11"),
        ("id,years\na,1699-00", "1699-00"),
        ("id,date\na,1701-02", "1701-01"),
        ("document,date,from,to\na,1650-03-28,Batavia,Amsterdam", "1650-50"),
        ("document,from,to\na,1650,1655", "1650-55"),
        ("document,start_year,end_year\na,1650,1655", "1650-55"),
        ("document,date,year\na,,1650", "1650-50"),
        ("document,date\na,3 7ber 1650", "1650-50"),
    ],
)
def test_date_columns(dated, metadata, period):
    assert dated(["c/a.txt"], metadata) == [period]


def test_a_date_in_three_columns(here):
    write(here / "m.csv", "id,year,month,day\na,1650,3,4\nb,1650,mei,")
    found = table(run("tag", write(here / "a.txt", "opstant"), write(here / "b.txt", "opstant"), "--metadata", "m.csv"))
    assert found.select("date_start", "date_end").rows() == [("1650-03-04",) * 2, ("1650-05-01", "1650-05-31")]


def test_a_documents_own_row_adds_to_its_volumes(dated):
    own = "document,year,sender\n1/0001.txt,,Ambon\n1/0002.txt,1655,Banda"
    assert dated(PAGES[:2], "volume,year\n1,1650-1659", own) == ["1650-59", "1655-55"]


def test_the_date_of_a_first_page_is_not_its_volumes(dated):
    files = {"c/v.txt": "#+ scan_a.xml\nopstant\n#+ scan_b.xml\nopstant", "c/w.txt": "#+ scan_c.xml\nopstant"}
    assert dated(files, "id,year\nscan_a,1650\nscan_c,1660") == [None, None, "1660-60"]


def test_a_number_above_the_input_is_no_volume(dated):
    assert dated(["2024/c/a.txt"], "inventory,year\n2024,1650", inputs=["2024/c"]) == [None]


@needs_data
def test_the_published_date_tables_fit_their_corpora(dated):
    tables = [(DATA / name).read_text() for name in ("corpus/daghregisters-dates.csv", "globalise/inventory-dates.csv")]
    files = ["c/1066/notes.txt", "c/1105.txt", "c/other.txt", "c/uva.x001423374/uva.x001423374-seq_0001.txt"]
    found = dated([*files, "c/x/NL-HaNA_1.04.02_3598_0797-0809.txt"], *tables)
    years = {line.split(",")[0]: line.split(",")[1][:4] for text in tables for line in text.splitlines()}
    expected = [years["1066"], years["1105"], None, years["uva.x001423374"], years["3598"]]
    assert [period and period[:4] for period in found] == expected


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("from,to\n1,1650,1662\n2,1700,?", "row 3: '?' is not a date"),
        ("start,end\n1,1650,1662\n2,17O1,1702\n3,n.d.,1703", "row 3: '17O1' is not a date"),
        ("begin,eind\n1,1650,1662", "head it 'date_end'"),
    ],
)
def test_one_side_of_a_range_never_passes_for_the_whole(here, rows, cause):
    write(here / "c" / "1" / "a.txt", "opstant")
    assert cause in run("tag", "c", "--metadata", write(here / "m.csv", f"volume,{rows}"), status=2).stderr
