import io
import json
import pickle
import pickletools
import shutil
import string
import zipfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from invented import annotations
from support import DATA, RELEASE_1, contents, needs, needs_data, run, table, write
from voorval.annotations import read_annotated
from voorval.corpus import tag
from voorval.document import Document
from voorval.evaluate import evaluate
from voorval.learn.materials import Materials
from voorval.learn.pipeline import Pipeline
from voorval.learn.recipe import Recipe
from voorval.learn.training import fit
from voorval.lexicon import Lexicon
from voorval.spelling.variants import Rules
from voorval.tagger import LexiconTagger

TEXT = "de Gans verseeckert ons Siam . de Gans ver„\n„seeckert fort Siam . de Mees arriveert te Batavia ."
TASKS = ("triggers", "arguments", "entities")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    gold, lexicon = (
        write(folder / "gold.jsonl", annotations(160)),
        write(folder / "l.csv", "form,label\nvertrocken,Leaving"),
    )
    for task in TASKS:
        run("train", task, gold, "-l", lexicon, "--folds", 0, "-o", folder / task)
    return folder


def models(folder, tasks=TASKS):
    return [option for task in tasks for option in ("--model", folder / task)]


def test_context_decides_and_new_names_are_found(trained):
    tagger = Recipe(models=[trained / task for task in TASKS]).build()
    mentions = tagger.tag(TEXT)
    events = [(m.text, m.label, [(a.label, a.text) for a in m.arguments]) for m in mentions if m.layer == "event"]
    assert events == [
        ("ver„\n„seeckert", "Securing", [("Agent", "Gans"), ("Stronghold", "fort Siam")]),
        ("arriveert", "Arriving", [("Agent", "Mees"), ("Target", "Batavia")]),
    ]
    assert [(m.text, m.label) for m in mentions if m.layer == "entity"][-2:] == [("Mees", "SHIP"), ("Batavia", "PLACE")]
    assert all(m.source == "model" and 0 < m.score <= 1 for m in mentions)
    documents = [Document(str(n), text) for n, text in enumerate(["", TEXT * 9, ",", TEXT])]
    assert tagger.tag_all(documents) == [tagger.tag(document) for document in documents]


def test_models_work_in_every_command(trained, tmp_path):
    source = write(tmp_path / "in" / "a.txt", TEXT)
    run("tag", source, *models(trained), "--run", tmp_path / "run")
    stored = pl.read_parquet(tmp_path / "run" / "mentions")
    assert_frame_equal(stored, tag(source, Recipe(models=[trained / task for task in TASKS]).build()))
    assert stored.filter(label="Target")["trigger"].to_list() == [TEXT.index("arriveert")]
    found = table(run("search", tmp_path / "run", "-t", "Arriving", "--argument", "target=batavia"))
    assert found["arguments"].to_list() == ["Agent: Mees; Target: Batavia"]
    assert run("search", tmp_path / "run", "--argument", "Agent=Batavia", "--count").stdout == "0\n"
    assert (
        "another set of models"
        in run("tag", source, *models(trained, TASKS[:1]), "--run", tmp_path / "run", status=2).stderr
    )
    run("export", source, *models(trained), "--format", "xmi", "-o", tmp_path / "xmi")
    assert [argument.text for argument in read_annotated(tmp_path / "xmi")[0].layer("event")[-1].arguments] == [
        "Mees",
        "Batavia",
    ]
    unseen = write(tmp_path / "unseen.jsonl", annotations(30, seed=1))
    for task in TASKS:
        assert (
            json.loads(run("evaluate", unseen, "--model", trained / task, "--json").stdout)["typed_exact"]["micro"][
                "f1"
            ]
            > 0.95
        )


def test_the_lexicons_triggers_get_arguments_and_fill_a_models_gaps(trained, tmp_path):
    lexicon = write(tmp_path / "l.csv", "form,label\ngestrandt,Arriving\nons,Visit")
    (event,) = Recipe([lexicon], models=[trained / "arguments"]).build().tag("de Mees gestrandt te Siam .")
    assert (event.source, [argument.label for argument in event.arguments]) == ("lexicon", ["Agent", "Target"])
    both = Recipe([lexicon], models=[trained / "triggers"]).build().tag(TEXT)
    assert [mention.source for mention in both] == ["lexicon", "model", "model"]


def test_a_threshold_trades_recall_for_precision(trained):
    counts = [len(Recipe(models=[trained / "triggers"], threshold=t).build().tag(TEXT)) for t in (1e-9, None, 1 - 1e-9)]
    assert counts[0] > counts[1] > counts[2]


@pytest.mark.parametrize("threshold", [0.7, 0.95])
def test_a_threshold_holds_for_every_score(trained, threshold):
    text = "Gans Siam fort de vertrokken vertrockene Timor Mees ons te arriveert van Banda Raef de . " + TEXT
    for options in (models(trained), [*models(trained, TASKS[1:]), "--variants", "-l", trained / "l.csv"]):
        scores = [
            table(run("tag", "-", *options, *more, stdin=text))["score"].cast(float)
            for more in ([], ["--threshold", threshold])
        ]
        assert scores[0].min() < threshold <= scores[1].min()


@pytest.mark.parametrize("task", TASKS)
def test_a_model_that_lacks_a_setting_says_so(trained, tmp_path, task):
    shutil.copytree(trained / task, tmp_path / "m")
    about = json.loads((tmp_path / "m" / "model.json").read_bytes())
    for name in about["settings"].keys() - {"checksum"}:
        settings = {other: value for other, value in about["settings"].items() if other != name}
        write(tmp_path / "m" / "model.json", json.dumps(about | {"settings": settings}))
        assert f"it lacks '{name}'" in run("tag", "-", "--model", tmp_path / "m", stdin=TEXT, status=2).stderr


def test_retraining_shows_before_and_after(tmp_path):
    lexicon = write(tmp_path / "l.csv", "form,label\nvertrocken,Leaving")
    command = ["train", "triggers", tmp_path / "gold.jsonl", "-l", lexicon, "--folds", 2, "-o", tmp_path / "m"]
    write(tmp_path / "gold.jsonl", "".join(line for line in annotations(80).splitlines(True) if "Securing" not in line))
    assert "before" not in run(*command).stdout
    write(tmp_path / "gold.jsonl", annotations(80))
    (row,) = (line.split() for line in run(*command).stdout.partition("before")[2].splitlines() if "Securing" in line)
    assert len(row) == 2 and float(row[1]) > 0.5
    assert "holds other files" in run(*command[:-1], tmp_path, status=2).stderr


def test_entities_from_one_conll_file_in_any_language(tmp_path):
    lines = [
        f"он O\nживёт O\nв O\n{city} B-LOC\n. O\n\n{name} B-PER\nспит O\n. O\n"
        for city in ("Омске", "Туле", "Твери", "Уфе")
        for name in ("Иван", "Олег", "Анна")
    ]
    scores = json.loads(
        run(
            "train",
            "entities",
            write(tmp_path / "ru.conll", "\n".join(lines * 3)),
            "--folds",
            2,
            "-o",
            tmp_path / "m",
            "--json",
        ).stdout
    )
    assert scores["typed_exact"]["micro"]["f1"] > 0.9
    assert table(run("tag", "-", "--model", tmp_path / "m", stdin="он живёт в Пскове ."))["label"].to_list() == ["LOC"]


def is_pickle(content):
    try:
        return bool(list(pickletools.genops(content)))
    except ValueError:
        return False


def pickles_in(content):
    """Also in the members of an .npz, where an array of objects is a header with a pickle after it."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        archive = zipfile.ZipFile(io.BytesIO(content))
        return sum(pickles_in(archive.read(name)) for name in archive.namelist())
    return is_pickle(content) or (content.startswith(b"\x93NUMPY") and b"'|O'" in content.partition(b"\n")[0])


def test_the_search_for_pickles_finds_them(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", plain=np.ones(3), objects=np.array([{}], object))
    assert pickles_in((tmp_path / "a.npz").read_bytes()) == 1
    assert pickles_in(pickle.dumps([1]))


def test_a_model_holds_no_pickle(trained):
    files = [path for path in trained.rglob("*") if path.is_file()]
    assert any(path.suffix == ".npz" for path in files)
    assert [path for path in files if pickles_in(path.read_bytes())] == []


def test_a_model_says_when_it_is_damaged(trained, tmp_path):
    for name, content in contents(trained / "triggers").items():
        write(tmp_path / name, content[: 99 if name.endswith("participants.npz") else None])
    assert "is damaged" in run("tag", "-", "--model", tmp_path, stdin="", status=2).stderr
    write(tmp_path / "model.json", '{"format_version": 99}')
    assert "Upgrade voorval" in run("tag", "-", "--model", tmp_path, stdin="", status=2).stderr


@pytest.fixture(scope="module")
def tiny_encoder(tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder = tmp_path_factory.mktemp("encoder")
    words = {word for line in annotations(99).splitlines() for word in json.loads(line)["sentence"]}
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(words | set("[]:")),
        *(f"##{c}" for c in string.ascii_lowercase),
    ]
    write(folder / "vocab.txt", "\n".join(pieces))
    BertTokenizerFast.from_pretrained(folder, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    BertModel(
        BertConfig(
            vocab_size=len(pieces), hidden_size=64, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64
        )
    ).save_pretrained(folder)
    return folder


@needs("torch", "transformers")
@pytest.mark.parametrize("task", TASKS)
def test_an_encoder_is_fine_tuned_for_each_task(tiny_encoder, tmp_path, task):
    gold = write(tmp_path / "gold.jsonl", annotations(120))
    run("train", task, gold, "--encoder", tiny_encoder, "--epochs", 12, "-o", tmp_path / "m")
    unseen = write(tmp_path / "unseen.jsonl", annotations(30, seed=1))
    assert json.loads(run("evaluate", unseen, "--model", tmp_path / "m", "--json").stdout)["typed"]["micro"]["f1"] > 0.6
    # Far more than one window holds.
    found = Recipe(models=[tmp_path / "m"]).build().tag("de Mees arriveert te Siam . " * 200)
    assert found[-1].start > 5500


PASSAGES = [
    (f"{topic} {filler}", label)
    for topic, label in [
        ("the ship sank", "Sinking"),
        ("crew in mutiny", "Mutiny"),
        ("ship sank in mutiny", "Sinking\tMutiny"),
    ]
    for filler in string.ascii_lowercase
]


@needs("sklearn")
def test_passages_get_several_labels_fine_and_coarse(tmp_path):
    bare = write(tmp_path / "bare.tsv", "".join(f'"{text}\t{labels}\t\n' for text, labels in PASSAGES))
    sheet = write(
        tmp_path / "sheet.csv",
        "Text,Labels\n" + "".join(f"{text},{labels.replace(chr(9), '; ').lower()}\n" for text, labels in PASSAGES),
    )
    for gold in (bare, sheet):
        scores = json.loads(run("train", "passages", gold, "-o", tmp_path / "m", "--json").stdout)
        assert (scores["passages"], scores["macro"]["f1"]) == (78, 1)
    found = table(
        run(
            "classify",
            write(tmp_path / "t.csv", "id,text\na,a crew in mutiny\nb,the ship sank today"),
            "--model",
            tmp_path / "m",
            "--level",
            4,
        )
    )
    assert found.columns == ["document", "label", "score"]
    assert found.select("document", "label").rows() == [("a", "Mutiny"), ("a", "Uprising"), ("b", "Sinking")]
    assert table(run("classify", bare, "--model", tmp_path / "m")).height == 104
    assert json.loads(run("evaluate", bare, "--folds", 3, "--json").stdout)["micro"]["f1"] == 1


@needs("sklearn", "torch", "transformers")
def test_passages_from_span_annotations_with_an_encoder(tiny_encoder, tmp_path):
    run(
        "train",
        "passages",
        gold := write(tmp_path / "gold.jsonl", annotations(80)),
        "--encoder",
        tiny_encoder,
        "--folds",
        0,
        "-o",
        tmp_path / "m",
    )
    assert json.loads(run("evaluate", gold, "--model", tmp_path / "m", "--json").stdout)["micro"]["f1"] > 0.9


@needs_data
def test_a_model_beats_its_lexicon_on_real_documents():
    gold, lexicon = read_annotated(DATA / "globalise/events/train"), Lexicon.load(RELEASE_1)
    model = fit("triggers", gold[4:], Materials(lexicon, Rules.load()))
    plain = LexiconTagger(lexicon)
    assert evaluate(gold[:4], Pipeline(plain, [model])).score()["f1"] > evaluate(gold[:4], plain).score()["f1"]


@needs("torch", "transformers", "sklearn")
def test_epochs_fine_tune_the_encoder_of_passages(tiny_encoder, tmp_path):
    from voorval.learn.neural import Encoder

    lines = [
        f"{ship} {verb} hier\t{label}\n"
        for ship in string.ascii_lowercase
        for verb, label in (("zinkt", "Sinking"), ("komt", "Arriving"))
    ]
    gold = write(tmp_path / "gold.tsv", "".join(lines))
    options = ["--encoder", tiny_encoder, "--epochs", 2, "--folds", 2, "--json", "-o", tmp_path / "model"]
    assert json.loads(run("train", "passages", gold, *options).stdout)["macro"]["f1"] == 1
    assert not np.allclose(*(Encoder(name).embed(["a zinkt"]) for name in (tiny_encoder, tmp_path / "model/encoder")))
    assert evaluate(gold, model=tmp_path / "model")["macro"]["f1"] == 1
    assert (
        "only with an --encoder" in run("train", "passages", gold, "--epochs", 2, "-o", tmp_path / "x", status=2).stderr
    )
