import shutil

import polars as pl
import pytest

import voorval
from support import run, sheet, table, write

LEXICON = "form,label\nvergaen,Sinking\nmuijterij,Mutiny\n"


@pytest.fixture
def wrecks(here):
    """Of 200 hits, the 120 with an even number or one ending in 5 are right."""
    for n in range(200):
        subject = "het schip" if n % 2 == 0 or n % 10 == 5 else "het hout"
        write(
            here / "in" / f"{1660 + n // 100}" / f"b{n}.txt",
            f"wij schrijven u dat op dag {n} is {subject} vergaen, seijde de coopman",
        )
    write(here / "in" / "1660" / "m.txt", "een muijterij")
    dates = write(here / "m.csv", "folder,year\n1660,1660\n1661,1661")
    run("tag", "in", "-l", write(here / "l.csv", LEXICON), "--metadata", dates, "--run", "r")
    return voorval.Run("r")


def judge(opened, size, **filters):
    drawn = opened.to_judge(types="Sinking", size=size, **filters)
    verdict = pl.when(pl.col("left").str.contains("schip")).then(pl.lit("Yes")).otherwise(pl.lit("n"))
    return opened.judge(drawn.with_columns(verdict=verdict), "ada")


def test_a_sheet_goes_out_and_comes_back(wrecks, here):
    run("judge", "r", "-t", "Sinking", "-n", 3, "-o", "s.csv")
    filled = sheet("s.csv").with_columns(verdict=pl.Series(["right", "damaging", None]), note=pl.lit("=zie p. 3"))
    filled.write_csv("s.csv", separator=";")
    assert "was changed" in run("judge", "r", "-t", "Sinking", "-o", "s.csv", status=2).stderr
    assert "2 new verdicts" in run("judge", "r", "s.csv", "--curator", "ada").stderr
    log = sheet("r/verdicts.csv")
    assert log.select("verdict", "note", "judge").rows() == [
        ("right", "'=zie p. 3", "ada"),
        ("Damaging", "'=zie p. 3", "ada"),
    ]
    assert wrecks.search(verdict="wrong").select("verdict", "note").rows() == [("Damaging", "=zie p. 3")]
    assert wrecks.to_judge(types="Sinking")["document"][0] == filled["document"][2]
    wrecks.judge(filled[:1].with_columns(verdict=pl.lit("wrong")))
    assert "0 new verdicts" in run("judge", "r", "s.csv").stderr
    assert wrecks.count(verdict="wrong") == 2


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [("verdict", "rihgt", "Did you mean 'right'"), ("start", "1", "no such words"), ("document", "x", "no such words")],
)
def test_a_bad_row_records_nothing(wrecks, here, column, value, message):
    drawn = wrecks.to_judge(size=2).cast(pl.String).with_columns(verdict=pl.lit("right"))
    pl.concat([drawn[:1], drawn[1:].with_columns(pl.lit(value).alias(column))]).write_csv("s.csv")
    error = run("judge", "r", "s.csv", status=2).stderr
    assert "s.csv, row 3" in error and message in error and not (here / "r/verdicts.csv").exists()


def test_by_keyboard(wrecks):
    run("judge", "r", "-t", "Sinking", stdin="yn" + "u" + "cnot sure\n?" + "tDamaging\n" + "q")
    rows = wrecks.search(types="Sinking", sort="random", limit=4)
    assert rows.select("verdict", "note").rows() == [
        ("right", None),
        ("unsure", "not sure"),
        ("Damaging", None),
        (None, None),
    ]


def test_a_random_sample_corrects_the_counts(wrecks, here):
    assert "corrected" not in wrecks.stats().columns and "voorval judge" in run("stats", "r").stderr
    judge(wrecks, 50)
    row = wrecks.stats(types="Sinking").row(0, named=True)
    assert row["corrected_low"] < 120 < row["corrected_high"] < row["count"] == 200
    assert row["corrected_rate_low"] < row["corrected_low"] / row["words"] * 10_000 and row["judged"] == 50
    assert f"Read {row['to_read']} more" in run("stats", "r", "-t", "Sinking").stderr
    assert wrecks.stats(types="Sinking", by="year")["judged"].sum() == 50
    assert wrecks.stats().filter(label="Mutiny")["corrected"].to_list() == [None]
    run("stats", "r", "-t", "Sinking", "-o", "c.svg")
    assert "estimated from verdicts" in (here / "c.svg").read_text()
    judge(wrecks, 150)
    assert wrecks.stats(types="Sinking").select("corrected_low", "corrected_high", "to_read").row(0) == (120, 120, 0)


def test_hits_that_were_picked_by_hand_correct_nothing(wrecks):
    wrecks.judge(wrecks.search(near="hout").with_columns(verdict=pl.lit("wrong")))
    assert "corrected" not in wrecks.stats(types="Sinking").columns
    assert "of the 80 verdicts here" in run("stats", "r", "-t", "Sinking").stderr


def test_a_sample_of_one_year_says_nothing_of_the_other(wrecks):
    judge(wrecks, 30, end=1660)
    assert wrecks.stats(types="Sinking", by="year")["corrected"].is_null().to_list() == [False, True]


def test_a_subtype_is_still_its_type_and_words_can_be_judged_too(wrecks):
    wrecks.judge(wrecks.to_judge(types="Mutiny").with_columns(verdict=pl.lit("Riot")))
    assert [wrecks.count(types=name, verdict="right") for name in ("Uprising", "Mutiny")] == [1, 0]
    wrecks.judge(wrecks.to_judge(text="hout", size=20).with_columns(verdict=pl.lit("right")))
    assert wrecks.stats(text="hout")["corrected_high"].to_list() == [80]


def test_verdicts_survive_tagging_again_and_a_corrected_text(wrecks, here):
    judge(wrecks, 20)
    before = wrecks.search(verdict="wrong")["document"].to_list()
    run("retag", "r", "-l", write(here / "l.csv", LEXICON + "seijde,Communication\n"))
    for name in before:
        (here / "in" / name).write_text("Een vergeten regel.\n" + (here / "in" / name).read_text())
    shutil.move(here / "in", here / "archive" / "in")
    run("tag", "archive", "-l", "l.csv", "--run", "r", "--restart")
    assert wrecks.search(verdict="wrong")["document"].to_list() == [f"in/{name}" for name in before]


def test_they_feed_evaluate_mine_and_train(wrecks, here):
    judge(wrecks, 100)
    share = wrecks.count(verdict="right") / 100
    assert voorval.evaluate("r", "l.csv").score()["precision"] == pytest.approx(share)
    assert voorval.mine("r/verdicts.csv", {"seijde": "Communication"})["form"].to_list() == ["vergaen"]
    model = voorval.train("triggers", "r", lexicon="l.csv", base="none", folds=2)
    found = [
        len(voorval.tag(text=f"op dag 7 is het {word} vergaen, seijde de coopman", model=model))
        for word in ("schip", "hout")
    ]
    assert found == [1, 0] and model.scores.score()["f1"] > 0.9
    assert "verdicts on events only" in run("train", "entities", "r", "-o", "m", status=2).stderr


def test_the_log_is_no_output(wrecks):
    judge(wrecks, 1)
    assert "would change the run" in run("search", "r", "-o", "r/verdicts.csv", status=2).stderr
    assert table(run("search", "r", "--verdict", "none")).height == 200


def test_another_type_is_wrong_in_its_own_types_row(wrecks):
    wrecks.judge(wrecks.to_judge(types="Mutiny").with_columns(verdict=pl.lit("Riot")))
    assert [wrecks.stats(types="Uprising", by=by)["corrected"].max() for by in ("type", "year")] == [0, 1]
