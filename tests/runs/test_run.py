from datetime import date

import pytest

from support import run, table, write
from voorval.runs import Query, Run, search, stats


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    texts = {
        "v1/a.txt": "op de reijse door een zware sto-\nrm gesoncken",
        "v1/b.txt": "gesoncken " + "stil " * 48 + "reijse",
        "NL-HaNA_1.04.02_0077.txt": "#+ NL-HaNA_1.04.02_77_0001.xml\nmuijterij en opstant",
        "v2/c.txt": "niets te melden",
        "loose.txt": "=opstant",
    }
    for name, text in texts.items():
        write(folder / "in" / name, text)
    lexicon = write(
        folder / "l.csv",
        "form,label,relation\nreijse,Voyage\ngesoncken,Sinking\nmuijterij,Mutiny\nopstant,Uprising,evokes",
    )
    dates = write(folder / "m.csv", "folder,date,Place\nv1,1650,Ambon\nv1/b,1662,Banda\n77,1660-1664,Ambon\nv2,1671,")
    result = run("tag", folder / "in", "-l", lexicon, "--run", folder / "run", "--metadata", dates)
    assert "1 document found no row" in result.stderr
    plain = table(run("tag", folder / "in", "-l", lexicon, "--metadata", dates))
    assert plain["place"].to_list() == ["Ambon", "Ambon", None, "Ambon", "Ambon", "Banda", "Banda"]
    return folder / "run"


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ("-t uprising", "muijterij opstant opstant"),
        ("-t Uprising --relation isOfType", "muijterij"),
        ("--form GES* --form muijterij --from 1661", "gesoncken"),
        ("--form GES* --form muijterij --from 1661 --overlap", "muijterij gesoncken"),
        ("--to 1660-01-01 --overlap --where place=amb*", "muijterij opstant reijse gesoncken"),
        ("--document v1 --sort form", "gesoncken gesoncken reijse reijse"),
        ("--near storm", "reijse gesoncken"),
        ("--near stor", ""),
        ("-t Sinking --near-type Translocation", "gesoncken"),
        ("-t Sinking --near-type Voyage --within 300", "gesoncken gesoncken"),
        ("-t Uprising --near-type Uprising", "muijterij opstant"),
        ("--sort date -n 3", "reijse gesoncken muijterij"),
    ],
)
def test_search(small, options, found):
    assert table(run("search", small, *options.split()))["text"].to_list() == found.split()
    if "-n" not in options.split():
        assert run("search", small, *options.split(), "--count").stdout == f"{len(found.split())}\n"


def test_search_links_samples_and_refuses_to_write_into_the_run(small):
    row = search(Run(small), Query(types=["Mutiny"])).row(0, named=True)
    assert (row["right"], row["date_end"], row["place"]) == (" en opstant", date(1664, 12, 31), "Ambon")
    assert row["link"].endswith("urn:globalise:NL-HaNA_1.04.02_77_0001")
    first, again, other = (run("search", small, "--sample", 3, "--seed", seed).stdout for seed in (1, 1, 2))
    assert first == again != other and first.count("\tevent\t") == 3
    run("search", small, "-o", small / "mentions" / "x.parquet", status=2)


def test_stats(small, tmp_path):
    opened = Run(small)
    timeline = stats(opened, Query(types=["Sinking"]), ["decade"])
    assert timeline.select("period", "count", "words", "forms").rows() == [
        (1650, 1, 8, "gesoncken 1"),
        (1660, 1, 53, "gesoncken 1"),
        (1670, 0, 3, None),
        (None, 0, 1, None),
    ]
    # The exact Poisson interval of a count of 1 is 0.0253 to 5.572.
    assert timeline.select("rate", "low", "high").row(0) == pytest.approx(
        (1250, 0.0253 * 1250, 5.572 * 1250), rel=0.001
    )
    assert stats(opened, by=["place", "type"]).filter(place="Banda").select("label", "count", "words").rows() == [
        ("Sinking", 1, 50),
        ("Voyage", 1, 50),
    ]
    assert opened.stats(cooccurrence=True).select("label", "other", "count", "lift").rows() == [
        ("Sinking", "Voyage", 2, 2.5),
        ("Mutiny", "Uprising", 1, 2.5),
    ]
    for name, options, start in [
        ("a.png", ["--by", "month,type"], b"\x89PNG"),
        ("b.svg", [], b"<?xml"),
        ("c.svg", ["--cooccurrence"], b"<?xml"),
    ]:
        run("stats", small, *options, "-o", tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert "Did you mean 'place'" in run("stats", small, "--by", "plase", status=2).stderr
