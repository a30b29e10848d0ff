import random
import re

import polars as pl
import pyoxigraph
import pytest

from invented import WRECKS, annotations
from support import DATA, ROOT, needs_data, run, table, write
from voorval.events.clustering import cluster


def documents(path, names):
    pl.DataFrame({"id": names, "text": [WRECKS[name] for name in names]}).write_csv(path)
    return path


def test_reports_are_grouped_and_summed_up(tmp_path):
    found = table(run("cluster", documents(tmp_path / "d.csv", list(WRECKS)), "--events", tmp_path / "e.csv"))
    assert found.columns[:2] == ["document", "cluster"]
    assert (found["cluster"].to_list(), found["duplicate_of"].to_list()) == (list("121231"), [None] * 5 + ["a1"])
    events = pl.read_csv(tmp_path / "e.csv")
    assert events.select("label", "date_start", "date_from", "place", "reports").rows()[:2] == [
        ("Sinking", "1650-03-03", "text", "Timor", 3),
        ("Sinking", "1671-07-09", "text", "Formosa", 2),
    ]
    assert {"Sperwer", "Quast"} <= set(events["participants"][0].split("; ")) and "Timor" in events["terms"][0]


def test_later_documents_join_without_starting_over(tmp_path):
    run("cluster", documents(tmp_path / "1.csv", ["c1", "a1", "b1"]), "--state", tmp_path / "s")
    result = run("cluster", documents(tmp_path / "2.csv", ["b2", "a1", "a2"]), "--state", tmp_path / "s")
    assert table(result).select("document", "cluster").rows() == [
        ("c1", "1"),
        ("a1", "2"),
        ("b1", "3"),
        ("b2", "3"),
        ("a2", "2"),
    ]
    assert "2 new" in result.stderr
    assert (
        "other settings"
        in run("cluster", tmp_path / "2.csv", "--state", tmp_path / "s", "--likeness", 0.5, status=2).stderr
    )


def test_years_apart_keep_like_reports_apart(tmp_path):
    dates = write(tmp_path / "m.csv", "id,date\na2,1680\nb2,1671")
    assert table(run("cluster", documents(tmp_path / "d.csv", ["a1", "a2", "b1", "b2"]), "--metadata", dates))[
        "cluster"
    ].to_list() == list("1233")


@needs_data
def test_ecb_plus(tmp_path):
    articles = pl.read_ndjson(DATA / "other/ecbplus/documents.jsonl", infer_schema_length=None).filter(split="dev")
    articles.select(text=pl.format("{} {}", "title", "text")).write_parquet(tmp_path / "d.parquet")
    found = articles.with_columns(cluster(tmp_path / "d.parquet").reports["cluster"])
    for side in ("event", "cluster"):
        assert found.select((pl.len().over("event", "cluster") / pl.len().over(side)).mean()).item() > 0.9


def test_a_stamp_on_every_page_joins_nothing(tmp_path):
    rng = random.Random(0)
    own = ["".join(rng.choices("bdgklmnprst", k=8)) for _ in range(30)]
    texts = [f"{word}\nScanned by the Library of Atlantis" for word in own]
    pl.DataFrame({"id": own, "text": texts}).write_csv(tmp_path / "t.csv")
    found = cluster(tmp_path / "t.csv")
    assert found.reports["cluster"].n_unique() == 30
    assert "Atlantis" not in str(found.events.rows())


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linked")
    run("train", "arguments", write(folder / "gold.jsonl", annotations(100)), "--folds", 0, "-o", folder / "m")
    for name, text in (WRECKS | {"d <1>": "de Mees arriveert te Batavia ."}).items():
        write(folder / "in" / f"{name.replace('<', '(').replace('>', ')')}.txt", text)
    dates = write(folder / "m.csv", "id,date\nd (1),1655\nc1,1636")
    run("tag", folder / "in", "--model", folder / "m", "--metadata", dates, "--run", folder / "run")
    run("cluster", folder / "run", "-t", "Sinking", "-t", "Uprising")
    return folder / "run"


def test_a_runs_events_can_be_searched_and_sampled(linked):
    def found(*options):
        return table(run("search", linked, "--events", *options)).select("label", "reports").rows()

    assert found() == [("Sinking", "3"), ("Sinking", "2"), ("Uprising", "1")]
    assert found("-t", "Sinking", "--from", 1660) == [("Sinking", "2")]
    assert table(run("sample", linked, "-n", 1, "--keyword", "nagelen"))["document"].to_list() == ["c1.txt"]
    assert (
        table(run("sample", linked, "-n", 2, "--uncertain", "--negatives", 0))["reason"].to_list() == ["uncertain"] * 2
    )


@pytest.mark.parametrize("suffix", ["ttl", "nt", "jsonld"])
def test_the_graph_answers_the_manuals_queries(linked, tmp_path, suffix):
    run("graph", linked, "-o", path := tmp_path / f"g.{suffix}")
    store = pyoxigraph.Store()
    store.load(path=path)
    queries = re.findall(r"```sparql\n(.*?)```", (ROOT / "docs" / "events.md").read_text("utf-8"), re.DOTALL)
    by_type, arrivals, reported = (
        [tuple(term.value for term in row) for row in store.query(query)] for query in queries
    )
    assert by_type == [("c1.txt", "opstant", "1636-01-01")]
    assert arrivals == [("Mees", "d (1).txt")]
    assert [count for _, count in reported] == ["3", "2"]
