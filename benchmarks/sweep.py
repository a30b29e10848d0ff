"""Times every command, Python call and page at one size and at ten times that, on inputs of unusual shapes.

Work that grows faster than its input is marked. Each line has the seconds and the megabytes at both sizes.
"""

import shutil
import subprocess
import sys
import time
import urllib.request
from contextlib import chdir

import psutil

import shapes
from harness import VOORVAL, journal_pages, main, peak_memory

TIMES = (1, 10)
TOO_LONG = 150
"""Seconds."""
FORMATS = ("xmi", "tsv3", "conll", "brat", "label-studio", "doccano", "web-annotation")
ON_TEXTS = [
    "tag in -o out.parquet",
    "tag in --variants --context 100 -o out.csv",
    "tag in --model dutch -o out.jsonl",
    "text in",
    "classify in --unit mention -o classes.csv",
    "sample in --unit mention -n 50 -o sample.csv",
    "cluster in -t Sinking -o clusters.csv",
    *(f"export in --format {name} -o {name}" for name in FORMATS),
    *(f"evaluate {name}" for name in FORMATS[:4]),
    "expand suggest -l seeds.csv --corpus in -o suggested.csv",
    "expand mine xmi -l seeds.csv -o mined.csv",
    "tag in --run run --metadata dates.csv",
    "retag run -l seeds.csv",
    "search run --text de --near schip -o hits.csv",
    "search run -o mentions.csv",
    "stats run --by form",
    "judge run -n 50 -o verdicts.csv",
    "cluster run -t Sinking",
    "graph run -o graph.ttl",
]
PAGES = ["/explore", "/explore?text=de&near=schip", "/explore/timeline", "/read", "/judge", "/events", "/curate"]
ON_LEXICONS = [
    "lexicon check in/a.csv",
    "lexicon show in/a.csv",
    "lexicon diff in/a.csv in/b.csv",
    "lexicon query -l in/a.csv Leaving",
    "tag in/text.txt -l in/a.csv -o out.parquet",
    "tag in/text.txt -l in/a.csv --variants -o out.parquet",
    "expand suggest -l in/a.csv --corpus in/text.txt -o suggested.csv",
]
CALLS = [
    "voorval.tag(text=text)",
    "voorval.tag(text=text, model='dutch')",
    "voorval.tag(pl.DataFrame({'text': text.split('.')}))",
    "voorval.tag(pl.DataFrame({'text': text.split('.')}).with_row_index('id'), run='run')",
    "LexiconTagger().tag(text)",
]
SEEDS = "form,label\ngesoncken,Sinking\nverongeluckt,Sinking\nvertrocken,Leaving\narriveert,Arriving\n"


def prepared(options, shape):
    """A folder for each size, with the input in `in`."""
    words = b" ".join(content for _, content in journal_pages(options.data)[2000:9000]).decode().split()
    folders = [options.work / "sweep" / str(times) for times in TIMES]
    for times, folder in zip(TIMES, folders, strict=True):
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "in").mkdir(parents=True)
        (folder / "seeds.csv").write_text(SEEDS)
        (folder / "dates.csv").write_text("folder,year\nin,1661\n")
        for name, content in shape(words[: times * shapes.WORDS]):
            (folder / "in" / name).write_text(content, "utf-8")
    print(f"\n{shape.__name__}", flush=True)
    return folders


def report(name, seconds, memory=()):
    is_steep = seconds[1] > max(12 * seconds[0], 1)
    figures = [f"{own:7.2f}" for own in seconds] + [f"{own:6.0f}" for own in memory]
    print(*figures, "STEEP" if is_steep else "     ", name, flush=True)


def measure(name, command, folders):
    results = []
    for folder in folders:
        with chdir(folder):
            results.append(peak_memory(command, TOO_LONG))
    report(name, *zip(*results, strict=True))


def commands(options, shape, lines):
    folders = prepared(options, shape)
    for line in lines:
        measure(line, [*VOORVAL, *line.split()], folders)
    return folders


def page_times(folder, pages, *arguments):
    command = [*VOORVAL, "serve", *arguments, "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as server:
        address = server.stdout.readline().split()[-1].rstrip("/")
        time.sleep(3)
        seconds = []
        try:
            for page in pages:
                started = time.perf_counter()
                urllib.request.urlopen(address + page, timeout=TOO_LONG).read()
                seconds.append(time.perf_counter() - started)
        finally:
            server.terminate()
    return seconds


def texts(options, shape):
    folders = commands(options, shape, ON_TEXTS)
    pages = [*PAGES, f"/read?document={next(iter(shape(['een'])))[0]}"]
    for page, *seconds in zip(
        pages, *(page_times(own, pages, "run", "-l", "seeds.csv") for own in folders), strict=True
    ):
        report(page, seconds)


def one_line(options):
    texts(options, shapes.one_line)


def many_pages(options):
    texts(options, shapes.many_pages)


def tiny_files(options):
    texts(options, shapes.tiny_files)


def short_rows(options):
    commands(options, shapes.short_rows, [line for line in ON_TEXTS if line.startswith(("tag", "text", "search"))])


def markup(options):
    for shape, name in shapes.MARKUP.items():
        into_itself = [f"export in --format {name} -o out", "tag out -o again.csv"] if name else []
        commands(options, shape, ["tag in -o out.csv", "tag in --boxes -o out.csv", *into_itself])
    commands(options, shapes.one_sentence, ["evaluate in", "export in --format xmi -o out", "train triggers in -o m"])


def lexicons(options):
    folders = commands(options, shapes.large_lexicon, ON_LEXICONS)
    report("/curate", [page_times(folder, ["/curate"], "-l", "in/a.csv")[0] for folder in folders])


def python(options):
    folders = prepared(options, shapes.one_line)
    start = "import polars as pl, voorval; from voorval.tagger import LexiconTagger; text = open('in/a.txt').read()"
    for call in CALLS:
        measure(call, [sys.executable, "-c", f"{start}; {call}"], folders)


if __name__ == "__main__":
    main(__doc__, [one_line, many_pages, tiny_files, short_rows, markup, lexicons, python])
