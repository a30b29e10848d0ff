import gzip
import os

import polars as pl
import pytest

from support import (
    DATA,
    RELEASE_1,
    SAMPLE,
    needs_data,
    run,
    table,
    tagger_of,
    tarred,
    write,
    zipped,
)
from voorval.corpus import Reading, read_documents, tag
from voorval.errors import VoorvalError
from voorval.lexicon import Lexicon
from voorval.tagger import LexiconTagger

WEG = tagger_of(("weg", "Leaving"))


@pytest.mark.parametrize(
    "pack",
    [zipped, tarred, lambda m: tarred(m, "w"), lambda m: tarred(m, "w:xz"), lambda m: tarred(m, "w:bz2")],
)
def test_an_archive_gives_the_rows_of_its_folder(tmp_path, pack):
    data = pack({path.name: path.read_bytes() for path in sorted(SAMPLE.iterdir())})
    expected = run("tag", SAMPLE).stdout
    assert expected.count("\n") > 20
    assert run("tag", write(tmp_path / "no-suffix", data)).stdout == expected
    assert run("tag", "-", stdin=data).stdout == expected


def test_names_in_nested_archives(tmp_path):
    write(
        tmp_path / "a" / "x.zip",
        zipped({"in.tar.gz": tarred({"./d/1.txt": b"weg"}), "__MACOSX/._1.txt": b"weg"}),
    )
    write(tmp_path / "b.txt.gz", gzip.compress(b"weg"))
    write(tmp_path / "really-a-zip.txt", zipped({"2.txt": "weg"}))
    assert tag(tmp_path, WEG)["document"].to_list() == [
        "a/x.zip/in.tar.gz/d/1.txt",
        "b.txt.gz",
        "really-a-zip.txt/2.txt",
    ]


def test_two_inputs_never_share_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a/1.txt", "b/1.txt", "c/1.txt"):
        write(tmp_path / name, "weg")
    write(tmp_path / "t.csv", "id,text\nx,weg\nx,weg\n,weg\n")
    names = tag(["a", "b", "c/1.txt", "./a"], WEG)["document"].to_list()
    assert names == ["1.txt", "b/1.txt", "c/1.txt"]
    assert tag("t.csv", WEG)["document"].to_list() == ["x", "x#2", "t.csv#4"]


def test_tables_hold_one_document_a_row(tmp_path):
    frame = pl.DataFrame({"Nr": [7, 8, 9], "Body": ['"hij" is\nweg', None, "weg; weg"]})
    frame.write_csv(tmp_path / "t.csv", separator=";")
    frame.write_csv(tmp_path / "t.tsv", separator="\t")
    frame.write_ndjson(tmp_path / "t.jsonl")
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_excel(tmp_path / "t.xlsx")
    for path in tmp_path.iterdir():
        found = tag(path, WEG, reading=Reading(id_column="nr", text_column="body"))
        assert found.select("document", "start").rows() == [("7", 9), ("9", 0), ("9", 5)], path
        assert "--text-column" in run("tag", path, status=2).stderr
    assert table(run("tag", "-", stdin="id,text\na,vertrocken\n"))["document"].to_list() == ["a"]


def test_broken_files_are_named_and_strays_counted(tmp_path):
    write(tmp_path / "good.txt", "is vertrocken")
    write(tmp_path / "cut.xml", (SAMPLE / "page.xml").read_bytes()[:900])
    write(tmp_path / "cut.zip", zipped({"a.txt": "x" * 99})[:-30])
    write(tmp_path / "cut.tar", tarred({"a.txt": b"x", "b.txt": b"x"}, "w")[:1100])
    write(tmp_path / "empty.xml", "")
    for name, content in {
        "scan.jpg": b"\xff\xd8",
        ".DS_Store": b"\0",
        "mets.xml": "<mets/>",
        "dates.csv": "a,b",
    }.items():
        write(tmp_path / name, content)
    result = run("tag", tmp_path, tmp_path / "absent.txt", status=1)
    assert table(result)["document"].to_list() == ["good.txt"]
    failed = [os.path.basename(line.split(": ")[1]) for line in result.stderr.splitlines() if line.startswith("Failed")]
    assert sorted(failed) == ["absent.txt", "cut.tar", "cut.xml", "cut.zip", "empty.xml"]
    assert "Skipped 4 stray files" in result.stderr
    with pytest.raises(VoorvalError, match=r"cut\.tar: the archive is damaged"):
        tag(tmp_path)


def test_standard_input_is_called_a_plain_dash():
    assert table(run("tag", "-", stdin="is vertrocken"))["document"].to_list() == ["-"]


@needs_data
def test_the_real_corpus():
    found = tag(DATA / "corpus", LexiconTagger(Lexicon.load(RELEASE_1)), workers=1)
    assert found.height > 120_000
    for document in read_documents([DATA / "corpus/inventories", DATA / "corpus/pagexml"]):
        rows = found.filter(pl.col("document").str.ends_with("/" + document.id))
        assert rows.height and rows["page"].str.starts_with("NL-HaNA_1.04.02_").all()
        assert [document.text[a:b] for a, b in rows.select("start", "end").rows()] == rows["text"].to_list()
