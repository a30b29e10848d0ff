import gzip
import os
import re
import resource
import signal
import subprocess
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from invented import annotations
from support import COMMAND, SAMPLE, SAMPLE_LEXICON, run, run_process, tarred, write, zipped
from voorval.annotations import export, read_annotated
from voorval.corpus import tag
from voorval.corpus.metadata import Metadata
from voorval.errors import VoorvalError
from voorval.expand import read_suggestions
from voorval.lexicon import Lexicon, Ontology
from voorval.tagger import LexiconTagger

TAGGER = LexiconTagger(Lexicon.load(SAMPLE_LEXICON))
LETTER = (SAMPLE / "letter.txt").read_bytes()
DOCUMENTS = {
    **{path.name: path.read_bytes() for path in sorted(SAMPLE.iterdir())},
    "alto.xml": b'<alto><Layout><Page ID="p"><TextBlock ID="b"><TextLine ID="l" HPOS="1" VPOS="2" WIDTH="3" HEIGHT="4"><String CONTENT="op" SUBS_TYPE="HypPart1" SUBS_CONTENT="opstant" HPOS="1" VPOS="2" WIDTH="3" HEIGHT="4"/><HYP CONTENT="-"/></TextLine><TextLine><String CONTENT="stant" SUBS_TYPE="HypPart2"/></TextLine></TextBlock></Page></Layout></alto>',
    "page.hocr": b'<html><body><div class="ocr_page" title="image a.png; bbox 0 0 9 9"><span class="ocr_line" id="l" title="bbox 1 2 3 4"><span class="ocrx_word" title="bbox 1 2 3 4">opstant</span></span></div></body></html>',
    "tei.xml": b'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><pb n="1"/><p>op<lb break="no" n="2"/>stant <choice><abbr>d.</abbr><expan>dito</expan></choice><note>x</note></p></body></text></TEI>',
    "rows.csv": b'id,text\n1,"is vertrocken"\n2,opstant\n',
    "rows.jsonl": b'{"id": 1, "text": "opstant"}\n{"id": "2", "text": "last"}\n',
    "a.zip": zipped({"a.txt": LETTER}),
    "a.tar": tarred({"a.txt": LETTER}, "w")[:1536],
    "a.txt.gz": gzip.compress(LETTER, mtime=0),
}
TABLES = {
    "lexicon.csv": (SAMPLE_LEXICON.read_bytes(), Lexicon.load),
    "types.csv": (b"type,parent,roles\nA,,Who; Where\nB,A,\n", Ontology.load),
    "types.ttl": (b"@prefix r: <http://www.w3.org/2000/01/rdf-schema#> .\n<B> r:subClassOf <A> .", Ontology.load),
    "dates.csv": (
        b"document,date_start,date_end\na,3 mei 1661,1661-05-12\nb,1662,14/2/1663\n",
        lambda path: Metadata.load([path]),
    ),
    "sheet.csv": (
        b"form,label,decision,score\nweg,Leaving,accept,0.5\n",
        lambda path: read_suggestions(path, Ontology.load()),
    ),
}
SPLINTERS = [
    b"",
    b"0",
    b"-1",
    b"9" * 20,
    b"1e999",
    b"null",
    b"[]",
    b"{}",
    b'"',
    b"\t",
    b"\n",
    b" ",
    b"<",
    b"\0",
    b"\xff",
    b"_",
    b"x",
]


@st.composite
def damaged(draw, data):
    """Cut short, or with some of its numbers, words and marks replaced."""
    pieces = re.findall(rb"\d+|[A-Za-z]+|.", data, re.DOTALL)
    rng = draw(st.randoms(use_true_random=True))
    numbers = [at for at, piece in enumerate(pieces) if piece.isdigit()] or [0]
    for _ in range(rng.randint(1, 3)):
        at = rng.choice(rng.choice([numbers, range(len(pieces))]))
        pieces[at] = rng.choice(rng.choice([SPLINTERS, pieces]))
    return b"".join(pieces[: rng.randrange(len(pieces))] if rng.random() < 0.15 else pieces)


def read_or_refused(path, read):
    try:
        return read(path)
    except VoorvalError as error:
        assert path.stem in str(error) or "in the input" in str(error)
        return None


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("faults")


@pytest.mark.parametrize("name", DOCUMENTS)
@given(data=st.data())
def test_a_damaged_document_is_read_or_named(folder, name, data):
    path = write(folder / name, data.draw(damaged(DOCUMENTS[name])))
    found = read_or_refused(path, lambda path: tag(path, TAGGER, workers=1))
    assert found is None or (found["end"] - found["start"] == found["text"].str.len_chars()).all()


@pytest.mark.parametrize("name", TABLES)
@given(data=st.data())
def test_a_damaged_table_is_read_or_named(folder, name, data):
    read_or_refused(write(folder / name, data.draw(damaged(TABLES[name][0]))), TABLES[name][1])


@pytest.mark.parametrize(
    ("format", "suffix"), [("xmi", "xmi"), ("tsv3", "tsv"), ("conll", "conll"), ("brat", "ann"), ("jsonl", "jsonl")]
)
@given(data=st.data())
def test_damaged_annotations_are_read_or_named(folder, format, suffix, data):
    source = write(folder / "source" / "s0.jsonl", annotations(1))
    if format != "jsonl" and not (folder / format).exists():
        export(source, format, folder / format, TAGGER)
    path = source if format == "jsonl" else next((folder / format).glob(f"*.{suffix}"))
    whole = path.read_bytes()
    try:
        write(path, data.draw(damaged(whole)))
        for annotated in read_or_refused(path, lambda path: list(read_annotated(path.parent))) or ():
            assert all(0 <= m.start <= m.end <= len(annotated.document.text) for m in annotated.mentions)
            TAGGER.annotate([annotated])
    finally:
        write(path, whole)


def test_a_json_array_is_told_from_json_lines(tmp_path):
    assert "one object on each line" in run("tag", write(tmp_path / "a.jsonl", '[{"id": 1}]'), status=2).stderr


LAUGHS = (
    "<!DOCTYPE x [<!ENTITY e0 'opstant '>" + "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(12)) + "]>"
)
BOMBS = {
    "page.xml": lambda: (
        LAUGHS
        + "<PcGts><Page><TextRegion><TextLine><TextEquiv><Unicode>&e12;</Unicode></TextEquiv></TextLine></TextRegion></Page></PcGts>"
    ),
    "tei.xml": lambda: LAUGHS + "<TEI><text><body><p>&e12;</p></body></text></TEI>",
    "deep.xml": lambda: "<TEI><text><body>" + "<p>" * 100_000 + "</p>" * 100_000 + "</body></text></TEI>",
    "deep.jsonl": lambda: '{"id": 1, "text": "a"}\n{"id": 2, "text": ' + "[" * 100_000,
    "zeros.gz": lambda: gzip.compress(gzip.compress(b"a " * (8 << 20)) * 1000),
}


@pytest.mark.parametrize("name", BOMBS)
def test_what_expands_without_bound_is_refused(tmp_path, name):
    write(tmp_path / name, BOMBS[name]())
    write(tmp_path / "good.txt", "opstant")
    result = run_process("tag", tmp_path, "--workers", 1)
    assert result.returncode == 1
    assert name in result.stderr.decode()
    assert b"Traceback" not in result.stderr
    assert b"good.txt" in result.stdout


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "jsonl"])
def test_a_full_disk_leaves_the_old_output(tmp_path, suffix):
    output = write(tmp_path / f"out.{suffix}", "old")
    result = run_process(
        "tag", SAMPLE, "-o", output, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
    )
    assert result.returncode == 2
    assert output.name in result.stderr.decode()
    assert b"Traceback" not in result.stderr
    assert (output.read_text(), os.listdir(tmp_path)) == ("old", [output.name])


@pytest.mark.parametrize("command", [["tag", "-o"], ["tag", "--run"], ["export", "--format", "xmi", "-o"]])
def test_a_place_that_cannot_be_written_is_named(tmp_path, command):
    place = write(tmp_path / "file", "") / "out.csv"
    assert str(place.parent) in run(command[0], SAMPLE, *command[1:], place, status=2).stderr


def test_ctrl_c_leaves_the_old_output(tmp_path):
    output = write(tmp_path / "out.csv", "old")
    with subprocess.Popen(
        [*COMMAND, "tag", "-", "-o", output],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(LETTER * 1000)
        process.stdin.flush()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read().strip()) == (130, b"Stopped.")
    assert (output.read_text(), os.listdir(tmp_path)) == ("old", ["out.csv"])
