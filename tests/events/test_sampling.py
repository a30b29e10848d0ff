import random

import polars as pl

from support import run, table, write
from voorval.annotations import read_annotated


def test_a_sample_is_balanced_repeatable_and_exportable(tmp_path):
    rng = random.Random(0)

    def filler():
        return " ".join("".join(rng.choices("bdgklmnprst", k=6)) for _ in range(8))

    texts = {
        f"{year}/{n}": f"{word} {filler()}"
        for year in (1650, 1680)
        for n, word in enumerate(["vertrocken"] * 20 + ["opstant"] * 2 + ["stil"] * 9)
    }
    texts |= {f"{name}copy": text for name, text in texts.items()}
    pl.DataFrame({"id": list(texts), "text": list(texts.values())}).write_csv(tmp_path / "t.csv")
    dates = write(tmp_path / "m.csv", "folder,date\n1650,1650\n1680,1680")
    command = [
        "sample",
        tmp_path / "t.csv",
        "-n",
        10,
        "-t",
        "Leaving",
        "-t",
        "Uprising",
        "--negatives",
        0.2,
        "--metadata",
        dates,
    ]
    picked = table(run(*command))
    assert (
        picked["text"].n_unique() == 10
        and picked.filter(reason="negative")["text"].str.starts_with("stil").to_list() == [True] * 2
    )
    assert (
        picked.filter(pl.col("reason") != "negative").group_by("reason", "date_start").len()["len"].to_list() == [2] * 4
    )
    assert picked.equals(table(run(*command))) and not picked.equals(table(run(*command, "--seed", 1)))
    run(*command, "-o", tmp_path / "next.csv")
    run("export", tmp_path / "next.csv", "--format", "xmi", "-o", tmp_path / "out")
    assert sorted(annotated.document.text for annotated in read_annotated(tmp_path / "out")) == sorted(picked["text"])
