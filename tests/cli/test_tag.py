import json
import os
import subprocess

import openpyxl
import polars as pl
from polars.testing import assert_frame_equal

from support import (
    COMMAND,
    SAMPLE,
    SAMPLE_LEXICON,
    run,
    run_process,
    write,
)
from voorval.corpus import tag
from voorval.lexicon import Lexicon
from voorval.tagger import LexiconTagger

COLUMNS = [
    "document",
    "page",
    "line",
    "start",
    "end",
    "text",
    "form",
    "label",
    "relation",
    "layer",
    "source",
    "score",
]


def test_when_nothing_can_be_done_the_old_output_stays(tmp_path):
    output = write(tmp_path / "out.parquet", "earlier")
    run("tag", tmp_path / "absent", "-o", output, status=2)
    assert (output.read_text(), os.listdir(tmp_path)) == ("earlier", ["out.parquet"])


def test_inputs_are_not_overwritten_and_outputs_not_read(tmp_path):
    texts, lexicon = (
        write(tmp_path / "in" / "t.csv", "id,text\na,weg"),
        write(tmp_path / "l.csv", "form,label\nweg,X"),
    )
    for source, output in [(texts, texts), (texts.parent, texts), (texts, lexicon)]:
        assert "also an input" in run("tag", source, "-l", lexicon, "-o", output, status=2).stderr
    for name in ("one.csv", "one.csv", "two.csv"):
        run("tag", texts.parent, "-l", lexicon, "-o", texts.parent / name)
        assert pl.read_csv(texts.parent / name).height == 1


def test_every_output_format_holds_the_same_rows(tmp_path):
    expected = tag(SAMPLE, LexiconTagger(Lexicon.load(SAMPLE_LEXICON)))
    assert expected.columns == COLUMNS
    readers = {
        "parquet": pl.read_parquet,
        "csv": lambda path: pl.read_csv(path, schema=expected.schema),
        "tsv": lambda path: pl.read_csv(path, schema=expected.schema, separator="\t"),
        "jsonl": lambda path: pl.read_ndjson(path, schema=expected.schema),
        "xlsx": lambda path: pl.DataFrame(
            list(openpyxl.load_workbook(path).active.values)[1:], expected.schema, orient="row"
        ),
    }
    for suffix, read in readers.items():
        run("tag", SAMPLE, "-l", SAMPLE_LEXICON, "-o", tmp_path / f"m.{suffix}")
        assert_frame_equal(read(tmp_path / f"m.{suffix}"), expected)
    for row in expected.iter_rows(named=True):
        text = run("text", SAMPLE / row["document"]).stdout_bytes.decode()
        assert text[row["start"] : row["end"]] == row["text"]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    source = write(tmp_path / "a.txt", "=1+1 vertrocken")
    for suffix in ("xlsx", "csv", "jsonl"):
        run("tag", source, "--context", "9", "-o", tmp_path / f"m.{suffix}")
    cell = openpyxl.load_workbook(tmp_path / "m.xlsx").active["M2"]
    assert (cell.value, cell.data_type) == ("=1+1 ", "s")
    assert pl.read_csv(tmp_path / "m.csv")["left"][0] == "'=1+1 "
    assert json.loads((tmp_path / "m.jsonl").read_text())["left"] == "=1+1 "


def test_workers_give_the_same_rows(tmp_path):
    for number in range(22):
        write(
            tmp_path / "in" / f"{number}.txt",
            f"{'stil ' * (400_000 + number * 2000)}vertrocken\n" * (1 + number % 2),
        )
    alone, together = (run_process("tag", tmp_path / "in", "--workers", workers) for workers in (1, 3))
    assert (together.returncode, together.stdout.count(b"\n")) == (0, 34)
    assert together.stdout == alone.stdout
    assert b"Warning" not in together.stderr


def test_a_closed_pipe_ends_quietly(tmp_path):
    source = write(tmp_path / "a.txt", "vertrocken " * 50_000)
    with subprocess.Popen([*COMMAND, "tag", source], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
