"""Counts the new word families that `expand suggest` finds from five seeds, beside gensim's most_similar.

themes.csv has the seeds. theme_words.csv says for each suggested word whether it belongs to its theme, and to which
family; it is model-labelled. A word that it lacks counts as wrong, and is listed in unlabelled.csv for labelling.
"""

import re
import statistics
import warnings
from functools import partial
from pathlib import Path

import polars as pl
from gensim.models import Word2Vec

import voorval
from harness import VOORVAL, journal_pages, main, race, run
from voorval.expand import decide, read_suggestions
from voorval.lexicon import Entry, Lexicon

HERE = Path(__file__).parent
THEMES = pl.read_csv(HERE / "themes.csv").to_dicts()
FAMILIES = {(theme, word): family for theme, word, family in pl.read_csv(HERE / "theme_words.csv").rows()}
SEEDS_OWN = "(seed)"
UNLABELLED = set()


def families(theme, words, with_seeds=False):
    UNLABELLED.update((theme["theme"], word) for word in words if (theme["theme"], word) not in FAMILIES)
    return {FAMILIES.get((theme["theme"], word)) for word in words} - {None, None if with_seeds else SEEDS_OWN}


def journals(options):
    return options.data / "corpus/daghregisters.tar.gz"


def our_vectors(options):
    path = options.work / "journals.bin"
    if not path.exists():
        run([*VOORVAL, "expand", "train", journals(options), "--workers", "1", "-o", path])
    return path


def peer(options, seed):
    """gensim's defaults, on the words in lower case with their line breaks mended. One worker gives the same again."""
    path = options.work / f"peer{seed}.model"
    if not path.exists():
        texts = (re.sub(r"[-„¬=]\s*\n\s*„?", "", page.decode()).lower() for _, page in journal_pages(options.data))
        model = Word2Vec([re.findall(r"\w+", text) for text in texts], seed=seed, workers=1)
        model.wv.save_word2vec_format(str(path.with_suffix(".bin")), binary=True)
        model.save(str(path))
    return Word2Vec.load(str(path)).wv


def seeded(theme):
    return Lexicon([Entry(word, "Theme") for word in theme["seeds"].split()])


def first_hundred(options):
    peers = [peer(options, seed) for seed in (1, 2, 3)]
    ours = {"our vectors": our_vectors(options), "gensim's vectors": options.work / "peer1.bin", "no vectors": None}
    rows = []
    for theme in THEMES:
        seeds = theme["seeds"].split()
        lists = [model.most_similar([word for word in seeds if word in model], topn=100) for model in peers]
        row = {"most_similar": statistics.mean(len(families(theme, dict(found))) for found in lists)}
        for name, vectors in ours.items():
            found = voorval.suggest(seeded(theme), journals(options), vectors, top=100, progress=False)
            row[name] = len(families(theme, found["form"]))
        rows.append({"use": theme["use"], "theme": theme["theme"], **row})
    table = pl.DataFrame(rows)
    totals = table.drop("theme").group_by("use", maintain_order=True).sum()
    with pl.Config(tbl_rows=-1, float_precision=2):
        print(table, totals, totals.with_columns(pl.col(list(ours)) / pl.col("most_similar")))
    list_unlabelled(options)


def rounds(options):
    """Three rounds of 40 new words, each decided by the labels; beside one list of 120, which learns nothing."""
    rows = [row for theme in THEMES for row in three_rounds(options, theme)]
    print(pl.DataFrame(rows).group_by("use", "round", maintain_order=True).sum())
    list_unlabelled(options)


def three_rounds(options, theme):
    for path in options.work.glob("theme[.-]*"):
        path.unlink()
    seeded(theme).save(lexicon := options.work / "theme.csv")
    sheet = options.work / "theme-suggestions.csv"
    suggest = partial(voorval.suggest, lexicon, journals(options), our_vectors(options), kind="synonym", progress=False)
    whole = suggest(top=120)["form"]
    seen = []
    for number in range(3):
        suggest(sheet, top=40)
        rows = read_suggestions(sheet)
        verdicts = ["accept" if families(theme, [row.form], with_seeds=True) else "reject" for row in rows]
        decide(sheet, [row._replace(decision=verdict) for row, verdict in zip(rows, verdicts, strict=True)])
        voorval.apply(sheet, lexicon)
        learning = families(theme, [row.form for row in rows]) - families(theme, seen)
        plain = families(theme, whole[: 40 * number + 40]) - families(theme, whole[: 40 * number])
        seen += [row.form for row in rows]
        yield {"use": theme["use"], "round": number + 1, "in rounds": len(learning), "in one list": len(plain)}


def later_round(options):
    """The whole command, with the bundled lexicon's seeds and with five."""
    seeded(THEMES[0]).save(few := options.work / "five.csv")
    command = [*VOORVAL, "expand", "suggest", "--corpus", journals(options), "--vectors", our_vectors(options)]
    commands = {"bundled": [*command, "-o", options.work / "later.csv"]}
    commands["five seeds"] = [*command, "-l", few, "-o", options.work / "later-five.csv"]
    run(commands["bundled"])
    print({name: f"{seconds:.1f} s" for name, seconds in race(commands, options.repeats).items()})


def list_unlabelled(options):
    pl.DataFrame(sorted(UNLABELLED), ["theme", "word"], orient="row").write_csv(options.work / "unlabelled.csv")
    print(f"{len(UNLABELLED)} words have no label.")


if __name__ == "__main__":
    warnings.simplefilter("ignore", voorval.VoorvalWarning)
    main(__doc__, [first_hundred, rounds, later_round])
