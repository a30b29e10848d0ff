"""Measures `expand suggest` beside gensim's most_similar, `tag --variants`, and loading large vectors."""

import csv
import random
import time

import numpy as np

from harness import VOORVAL, built, journal_pages, main, race, run
from themes import peer
from voorval.expand import Wanted, read_suggestions, suggest
from voorval.lexicon import Lexicon
from voorval.spelling import normalise
from voorval.vectors import Vectors


def trained(options):
    path = options.work / "words.bin"
    if not path.exists():
        print(f"Training vectors: {run([*VOORVAL, 'expand', 'train', options.data / 'corpus', '-o', path]):.0f} s")
    return path


def neighbours_in_turn(seeds, model):
    labels = {normalise(entry.form): entry.label for entry in reversed(seeds)}
    lists = [(model.most_similar(form, topn=100), label) for form, label in labels.items() if form in model]
    found = {}
    for rank in range(100):
        for neighbours, label in lists:
            if neighbours[rank][0] not in labels:
                found.setdefault(neighbours[rank][0], label)
    return list(found.items())[:1000]


def recovery(options):
    """How many of a later lexicon's entries the first 1,000 suggestions hold, with the right type."""
    model = peer(options, 1)
    vectors = Vectors.load(trained(options))
    first, second = (Lexicon.load(options.release1.with_name(f"lexicon_{name}.csv")) for name in ("v1", "release2"))
    tasks = {"v1, for release 1": (first.entries, Lexicon.load(options.release1))}
    forms = sorted({form for form, _ in second.distinct})
    # Other thirds than those that the weights were fitted to.
    for seed in (10, 11, 12):
        third = set(random.Random(seed).sample(forms, len(forms) // 3))
        tasks[f"a third of release 2 ({seed})"] = ([e for e in second.entries if normalise(e.form) in third], second)
    for name, (seeds, target) in tasks.items():
        rows = suggest(Lexicon(seeds), options.data / "corpus", vectors, wanted=Wanted(top=1000))
        found = {(form, row.label) for row in read_suggestions(rows) for form in row.words}
        ours = len(target.distinct.keys() & found)
        heads = len(target.distinct.keys() & set(rows.select("form", "label").rows()))
        theirs = len(target.distinct.keys() & set(neighbours_in_turn(seeds, model)))
        counts = f"{ours} among {len(found):,} spellings, {heads} as a row's form"
        print(f"Seeded with {name}: {counts}; most_similar {theirs}; {ours / theirs:.1f}x")


def suggesting(options):
    (output := options.work / "suggestions.csv").unlink(missing_ok=True)
    command = [*VOORVAL, "expand", "suggest", "-l", options.release1, "--vectors", trained(options), "--top", "1000"]
    seconds = race({"": [*command, "--corpus", options.data / "corpus", "-o", output]}, options.repeats)[""]
    with output.open(encoding="utf-8") as file:
        print(f"Suggesting {len(list(csv.DictReader(file)))} rows for 610 seeds: {seconds:.1f} s")


def variants(options):
    """On text that is not repeated, since each distinct word is judged once."""
    text = b"\n".join(content for _, content in journal_pages(options.data))
    folder = built(options.work / "journals", lambda: [("journals.txt", text)])
    tag = [*VOORVAL, "tag", folder, "-l", options.release1, "-o", options.work / "variants.parquet"]
    plain, varied = race({"plain": tag, "variants": [*tag, "--variants"]}, options.repeats).values()
    print(f"42 MB: plain {plain:.2f} s, with variants {varied:.2f} s; {plain / varied:.2f} of the speed")


def loading(options):
    rows = [" ".join(f"{x:.7f}" for x in row) for row in np.random.default_rng(0).normal(size=(1000, 100))]
    path = options.work / "large.vec"
    with path.open("w") as file:
        file.writelines(["610000 100\n", *(f"w{n} {rows[n % 1000]}\n" for n in range(610_000))])
    for attempt in ("first", "second"):
        started = time.perf_counter()
        Vectors.load(path)
        print(f"Loading {path.stat().st_size / 1e6:.0f} MB, {attempt} time: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main(__doc__, [recovery, suggesting, variants, loading])
