"""The one rule for every write, through every command that writes."""

import ast
import shutil

import openpyxl
import polars as pl
import pytest

from invented import WRECKS, annotations
from support import ROOT, SAMPLE, contents, needs, run, table, write

GOLD = "vertrocken B-Leaving\nen O\nopstant B-Uprising\n"
COMMANDS = {
    "tag": "tag in -o {}",
    "search": "search run -o {}",
    "stats": "stats run -o {}",
    "classify": "classify in -o {}",
    "sample": "sample in -n 2 -o {}",
    "cluster": "cluster in -o {}",
    "events": "cluster run --events {}",
    "show": "lexicon show -t Uprising -o {}",
    "agree": "agree a.conll b.conll -o {}",
}


@pytest.fixture
def project(here):
    shutil.copytree(SAMPLE, here / "in")
    write(here / "a.conll", GOLD)
    write(here / "b.conll", GOLD.replace("B-Uprising", "O"))
    run("tag", "in", "--run", "run")
    return here


def refused(command, path):
    before = path.read_bytes()
    message = run(*command.split(), status=2).stderr
    assert path.read_bytes() == before and path.name in message
    return message


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_result_is_replaced_until_someone_works_in_it(project, command):
    for name in ("out.csv", "out.xlsx", "out.parquet", "out.jsonl"):
        run(*command.format(name).split())
        run(*command.format(name).split())
    pl.read_csv("out.csv").with_columns(checked=pl.lit("yes")).write_csv("out.csv")
    assert "was changed" in refused(command.format("out.csv"), project / "out.csv")
    book = openpyxl.load_workbook("out.xlsx")
    book.active["A2"].font = openpyxl.styles.Font(strike=True)
    book.save("out.xlsx")
    assert "was changed" in refused(command.format("out.xlsx"), project / "out.xlsx")
    # As when a colleague runs the command, who has no receipt.
    shutil.copy("out.csv", "copy.csv")
    refused(command.format("copy.csv"), project / "copy.csv")


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
@pytest.mark.parametrize(
    "content", ["form,label\nweg,Leaving\n", "document,date\na,1650\n", "Dear colleague,\nsee below\n"]
)
def test_another_file_is_never_replaced(project, command, content):
    refused(command.format("mine.csv"), write(project / "mine.csv", content))


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet", "out.jsonl"])
def test_an_untouched_result_without_a_receipt_is_replaced(project, name):
    run("tag", "in", "-t", "Leaving", "-o", f"first-{name}")
    shutil.copy(f"first-{name}", name)
    run("tag", "in", "--context", 9, "-o", name)
    assert (project / name).stat().st_size > (project / f"first-{name}").stat().st_size


def test_what_people_fill_in_is_work_also_without_a_receipt(project):
    run(*COMMANDS["agree"].format("first.csv").split())
    pl.read_csv("first.csv").with_columns(decision=pl.lit("Uprising")).write_csv("decided.csv")
    refused(COMMANDS["agree"].format("decided.csv"), project / "decided.csv")
    refused(COMMANDS["show"].format("l.csv"), write(project / "l.csv", "form,relation,label,except\nweg,,Leaving,\n"))


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("stats run -o {}", "scan.png"),
        ("graph run -o {}", "types.ttl"),
        pytest.param("expand train in --min-count 1 -o {}", "a.txt", marks=needs("gensim")),
    ],
)
def test_charts_graphs_and_vectors_replace_only_their_kind(project, command, name):
    refused(command.format(name), write(project / name, "something else"))
    run(*command.format(f"own-{name}").split())
    shutil.copy(f"own-{name}", f"copy-{name}")
    run(*command.format(f"copy-{name}").split())


def test_no_command_writes_into_a_run(project):
    part = next((project / "run" / "mentions").iterdir())
    assert "would change the run" in run("tag", "in", "-o", part, status=2).stderr


@pytest.mark.parametrize(("format", "ending"), [("brat", "ann"), ("xmi", "xmi"), ("tsv3", "tsv"), ("conll", "conll")])
def test_a_second_export_keeps_corrections_and_renews_the_rest(project, format, ending):
    command = ["export", "in", "--format", format, "-o", "out"]
    run(*command, "-t", "Leaving")
    corrected = project / "out" / f"letter.{ending}"
    write(corrected, corrected.read_bytes().replace(b"Leaving", b"Voyage"))
    before = contents(project / "out")
    write(project / "in" / "letter.txt", "nu anders: opstant")
    assert f"Kept 1 file that someone has changed (letter.{ending})" in run(*command).stderr
    after = contents(project / "out")
    assert all(after[name] == before[name] for name in before if name.startswith("letter"))
    assert after[f"journal.{ending}"] != before[f"journal.{ending}"]


def test_an_export_replaces_no_transcription_and_no_other_export(here):
    for name, text in {
        "d/a.txt": "vertrocken",
        "d/b/a.txt": "opstant",
        "e/a.txt": "gesoncken",
        "e/z.txt": "weg",
    }.items():
        write(here / name, text)
    run("export", "d/b", "--format", "brat", "-o", "out")
    run("export", "d/b", "--format", "doccano", "-o", "out")
    before = contents(here)
    assert "among the inputs" in run("export", "d", "--format", "brat", "-o", "d/b", status=2).stderr
    assert "a.txt is not a file that" in run("export", "e", "--format", "brat", "-o", "d/b", status=2).stderr
    assert "was made from" in run("export", "e", "--format", "brat", "-o", "out", status=2).stderr
    assert "was made from" in run("export", "e", "--format", "doccano", "-o", "out", status=2).stderr
    assert contents(here) == before


def test_a_second_batch_in_a_folder_keeps_the_firsts_types_declared(here):
    run("export", write(here / "a.jsonl", annotations(9)), "--format", "brat", "-o", "out")
    run("export", write(here / "b.txt", "opstant"), "--format", "brat", "-o", "out")
    assert all(name in (here / "out/annotation.conf").read_text() for name in ("SHIP", "Securing", "Stronghold"))


def test_folders_of_results_keep_other_files(project):
    for name, text in WRECKS.items():
        write(project / "wrecks" / f"{name}.txt", text)
    write(project / "gold.jsonl", annotations(20))
    commands = {
        "state": ("cluster wrecks --state state", "events.json"),
        "errors": ("evaluate a.conll -o errors", "missed.csv"),
        "model": ("train entities gold.jsonl --folds 0 -o model", "ontology.csv"),
    }
    for folder, (command, own) in commands.items():
        run(*command.split())
        notes = write(project / folder / "notes.txt", "mine")
        run(*command.split())
        assert notes.read_text() == "mine"
        refused(command, write(project / folder / own, (project / folder / own).read_text() + "\n"))


def test_a_run_deletes_no_file_of_the_users(project):
    mine = [write(project / "run" / name, "mine") for name in ("mentions/mine.parquet", "index/a.tmp", "notes.txt")]
    run("tag", "in", "--run", "run")
    run("tag", "in", "--run", "run", "--restart", "-t", "Leaving")
    assert [path.read_text() for path in mine] == ["mine"] * 3


@needs("gensim")
def test_our_own_output_is_not_tagged(project):
    expected = table(run("tag", "in"))
    run("tag", "in", "--run", "in/run")
    run("cluster", "in/run", "--state", "in/events", "-o", "in/clusters.csv")
    run("export", "in", "--format", "brat", "-o", "in/brat")
    run("export", "in", "--format", "brat", "-o", "in/brat")
    run("sample", "in", "-n", 2, "-o", "in/next.csv")
    run("expand", "train", "in", "--min-count", 1, "-o", "in/words.txt")
    result = run("tag", "in")
    assert table(result).equals(expected) and "of voorval's own" in result.stderr
    by_glob = [path for path in sorted((project / "in").iterdir()) if path.is_dir() or (SAMPLE / path.name).exists()]
    assert table(run("tag", *by_glob)).equals(expected)
    assert table(run("tag", "in/brat")).height == expected.height


def test_only_the_modules_that_apply_the_rule_replace_files():
    allowed = {"atomic", "outputs", "receipts", "editing", "folder", "vectors"}
    for path in ROOT.glob("*/voorval/**/*.py"):
        imports = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom)]
        names = {alias.name for node in imports if node.module == "voorval.files.atomic" for alias in node.names}
        module = path.parent.name if path.stem == "__init__" else path.stem
        assert module in allowed or not names & {"replacing", "write_file"}, path


def test_a_result_that_was_corrected_and_moved_is_not_lost(here):
    run("tag", write(here / "a.txt", "vertrocken"), "-o", "m.csv")
    corrected = (here / "m.csv").read_text().replace("Leaving", "Voyage")
    write(here / "renamed.csv", corrected)
    assert "kept as renamed.earlier.csv" in run("tag", "a.txt", "-o", "renamed.csv").stderr
    assert (here / "renamed.earlier.csv").read_text() == corrected
