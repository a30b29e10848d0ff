"""Accuracy and speed of the learned taggers and classifiers."""

import json
import os
import subprocess
import time

from expanding import trained
from harness import VOORVAL, journal_pages, main

BERT = "google-bert/bert-base-multilingual-cased"
SENTENCES = "sentence-transformers/all-MiniLM-L12-v2"


def scores(*arguments):
    started = time.perf_counter()
    printed = subprocess.run([*VOORVAL, *map(str, arguments), "--json"], stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed), f"{time.perf_counter() - started:.0f} s"


def show(title, score, *more):
    print(f"{title}: P {score['precision']:.3f}, R {score['recall']:.3f}, F1 {score['f1']:.3f}", *more, flush=True)


def by_protocol(options, task, gold, protocol, *more):
    shared = ["-l", options.release1, "--vectors", trained(options), "-o", options.work / f"{task}-folds", *more]
    found, seconds = scores("train", task, options.data / "globalise" / gold, *shared, "--protocol", protocol)
    show(
        f"{task}, {protocol}",
        found["protocol"],
        f"(without B/I, pooled: F1 {found['typed']['micro']['f1']:.3f})",
        seconds,
    )


def triggers(options):
    by_protocol(options, "triggers", "events/train", "globalise-folds")


def arguments(options):
    by_protocol(options, "arguments", "events/train", "globalise-arguments")


def without_base(options):
    by_protocol(options, "triggers", "events/train", "globalise-folds", "--base", "none")
    by_protocol(options, "arguments", "events/train", "globalise-arguments", "--base", "none")


def entities(options):
    by_protocol(options, "entities", "entities", "globalise-entities")


def test_set(options):
    events, model = options.data / "globalise/events", options.work / "triggers"
    print(
        "Training on 20 documents:",
        scores("train", "triggers", events / "train", "--vectors", trained(options), "-o", model)[1],
    )
    found, _ = scores("evaluate", events / "test", "--model", model)
    for measure in ("detection", "typed_bio"):
        show(f"test set, {measure}", found[measure]["micro"])


def phee(options):
    """Exact spans, on the test part of each of TextEE's splits."""
    folder = options.data / "other/phee"
    lines = [
        line for name in ("train", "dev", "test") for line in (folder / f"{name}.json").read_text("utf-8").splitlines()
    ]
    for task in ("triggers", "arguments"):
        results = []
        for split in sorted(folder.glob("textee-splits/split*")):
            for part in ("train", "test"):
                ids = set((split / f"{part}.txt").read_text().split())
                chosen = (line for line in lines if json.loads(line)["id"] in ids)
                (options.work / f"phee-{part}.jsonl").write_text("\n".join(chosen), "utf-8")
            model = options.work / f"phee-{task}"
            scores("train", task, options.work / "phee-train.jsonl", "--language", "english", "--folds", 0, "-o", model)
            results.append(
                scores("evaluate", options.work / "phee-test.jsonl", "--model", model)[0]["typed_exact"]["micro"]
            )
        show(
            f"PHEE {task}",
            {name: sum(result[name] for result in results) / len(results) for name in results[0] if name != "interval"},
        )


def fine_tuning(options):
    """One split: four training documents are scored, the other sixteen trained on."""
    paths = sorted((options.data / "globalise/events/train").iterdir())
    held = [path for path in paths if path.name.split("_")[2] in ("1066", "1430", "3476", "8596")]
    rest = [path for path in paths if path not in held]
    for name, more in (
        ("features", ["--vectors", trained(options), "--folds", 0, "--base", "none"]),
        ("bert", ["--encoder", BERT, "--epochs", 2]),
    ):
        _, seconds = scores("train", "triggers", *rest, "-l", options.release1, *more, "-o", options.work / name)
        found, _ = scores("evaluate", *held, "--model", options.work / name)
        show(
            f"{name}, detection",
            found["detection"]["macro"],
            f"typed F1 {found['typed_bio']['micro']['f1']:.3f}",
            seconds,
        )


def speed(options):
    """Needs the models of test_set and fine_tuning."""
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = os.environ["POLARS_MAX_THREADS"] = "1"
    script = (
        "import sys, time; from voorval.corpus import tag; from voorval.learn.recipe import Recipe; "
        "tagger = Recipe(models=[sys.argv[1]]).build(); started = time.perf_counter(); "
        "tag(sys.argv[2], tagger, workers=1); print(time.perf_counter() - started)"
    )
    pages = [content for _, content in journal_pages(options.data)]
    for model, count in (("triggers", 3000), ("bert", 15)):
        (path := options.work / "speed.txt").write_bytes(text := b"\n".join(pages[100 : 100 + count]))
        seconds = float(
            subprocess.run(
                [VOORVAL[0], "-c", script, options.work / model, path], capture_output=True, check=True
            ).stdout
        )
        print(f"{model}: {len(text.split()) / seconds:,.0f} words a second on one core")


def passages(options, *more):
    for name in ("fine", "coarse"):
        found, seconds = scores(
            "train", "passages", options.data / f"other/disease-events/{name}.tsv", *more, "-o", options.work / name
        )
        show(f"disease events, {name}, macro", found["macro"], seconds)


def passages_with_encoder(options):
    passages(options, "--encoder", SENTENCES)


def passages_tuned(options):
    """One split, since each takes long without a GPU: every fifth text is scored."""
    for name in ("fine", "coarse"):
        lines = (options.data / f"other/disease-events/{name}.tsv").read_bytes().splitlines(keepends=True)
        (held := options.work / "held.tsv").write_bytes(b"".join(lines[::5]))
        (rest := options.work / "rest.tsv").write_bytes(b"".join(line for n, line in enumerate(lines) if n % 5))
        for kind, more in (("frozen", []), ("tuned", ["--epochs", 3])):
            model = options.work / f"{name}-{kind}"
            _, seconds = scores("train", "passages", rest, "--encoder", SENTENCES, "--folds", 0, *more, "-o", model)
            show(f"disease events, {name}, {kind}", scores("evaluate", held, "--model", model)[0]["macro"], seconds)


if __name__ == "__main__":
    of_spans = [triggers, arguments, without_base, entities, test_set, phee, fine_tuning, speed]
    main(__doc__, [*of_spans, passages, passages_with_encoder, passages_tuned])
