import json

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import voorval
from support import SAMPLE_LEXICON, write
from voorval.corpus import read_documents
from voorval.errors import VoorvalError
from voorval.tagger import LexiconTagger

TAGGER = LexiconTagger(SAMPLE_LEXICON)
TEXTS = ["is vertrocken", "", 'ver-\ntrocken, ≠ "ja"', "'=vertrocken", "ver-", "trocken"]


def saved(rows, path):
    frame = pl.DataFrame(rows, ["id", "text"], orient="row")
    {".csv": frame.write_csv, ".jsonl": frame.write_ndjson, ".parquet": frame.write_parquet}[path.suffix](path)
    return path


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.parquet"])
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(use_true_random=True), st.sampled_from([3, 700]), st.sampled_from([1, 500, 10**9]))
def test_many_rows_are_tagged_as_each_would_be_alone(tmp_path, name, random, count, id_count):
    ids = ["" if random.random() < 0.002 else f"r{random.randrange(id_count)}" for _ in range(count)]
    paths = [saved([(own, random.choice(TEXTS)) for own in ids], tmp_path / f"{n}{name}") for n in "ab"]
    expected = [(d.id, m.start, m.text) for d in read_documents(paths) for m in TAGGER.tag(d.text)]
    assert voorval.tag(paths, TAGGER).select("document", "start", "text").rows() == expected


def test_many_rows_find_their_metadata(tmp_path):
    path = saved([(f"r{n}", "is vertrocken") for n in range(300)], tmp_path / "t.csv")
    dates = write(tmp_path / "dates.csv", "id,date\n" + "".join(f"r{n},{1600 + n}\n" for n in range(300)))
    assert voorval.tag(path, TAGGER, metadata=dates)["date_start"].dt.year().to_list() == list(range(1600, 1900))


@pytest.mark.parametrize(
    ("name", "header", "good", "bad", "place"),
    [
        ("t.csv", "id,text\n", "a,vertrocken\n", "a,b,c\n", "row 402"),
        ("t.csv", "id,text\n", "a,vertrocken\n", 'a,"b"c\n', "row 402"),
        ("t.jsonl", "\n", '{"text": "vertrocken"}\n', '{"text"}\n', "line 402"),
    ],
)
def test_a_broken_row_is_named_and_those_before_it_count(tmp_path, name, header, good, bad, place):
    path = write(tmp_path / name, header + good * 400 + bad + good * 50)
    notices = []
    assert voorval.tag(path, TAGGER, on_notice=notices.append).height == 400
    assert place in str(notices[0]) and "The rest of the table was not read" in str(notices[0])
    with pytest.raises(VoorvalError, match=place):
        voorval.tag(path, TAGGER)


def test_half_a_surrogate_pair_is_replaced(tmp_path):
    lines = (json.dumps({"id": f"{n}\ud800", "text": "\udc00 vertrocken"}) for n in range(300))
    found = voorval.tag(write(tmp_path / "t.jsonl", "\n".join(lines)), TAGGER, context=5)
    assert found.select("document", "left").row(-1) == ("299?", "? ")


def test_tesseracts_table_of_words_is_no_table_of_documents(tmp_path):
    write(tmp_path / "a.tsv", "level\tpage_num\tline_num\tword_num\tconf\ttext\n5\t1\t1\t1\t93\tvertrocken\n")
    write(tmp_path / "a.txt", "vertrocken")
    assert voorval.tag(tmp_path, TAGGER)["document"].to_list() == ["a.txt"]
