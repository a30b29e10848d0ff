"""How well a run dates its text and knows its apparatus, and what that costs.

dated_pages.csv is model-labelled. For each page it gives ranges of its lines that are not blank, each with the date
under which it stands, or with its kind of apparatus.
"""

import csv
import re
import shutil
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import voorval
from harness import main
from voorval.runs.contexts import run_places
from voorval.runs.shelves import place_of_page
from voorval.spelling.dates import parse_period

# The treaties get no metadata: their dates must come from their headings alone.
INVENTORY_YEARS = "inventory,date\n1105,1632-1633\n3598,1781-1782\n"


def labelled_run(options):
    corpus = options.data / "corpus"
    (years := options.work / "inventories.csv").write_text(INVENTORY_YEARS)
    shutil.rmtree(folder := options.work / "editions", ignore_errors=True)
    inputs = [corpus / name for name in ("daghregisters.tar.gz", "corpus-diplomaticum.tar.gz", "inventories")]
    with warnings.catch_warnings(action="ignore"):
        return voorval.tag(inputs, options.release1, metadata=[corpus / "daghregisters-dates.csv", years], run=folder)


def labelled_lines(run, volumes, row):
    """Each line's label, its number of words, and its stretch."""
    volume = next(name for name in volumes if name.endswith(row["volume"]))
    document, start = place_of_page(run.stored, volume, f"scan {row['scan']}")
    lines = [line for line in re.finditer(r"[^\n]+", run.read(document, start).text) if line[0].strip()]
    stretches = run_places(run.stored, [document] * len(lines), [start + line.start() for line in lines])["stretch"]
    for first, last, label in re.findall(r"(\d+)(?:-(\d+))?=([^;\s]+)", row["lines"]):
        for number in range(int(first) - 1, min(int(last or first), len(lines))):
            yield label, len(lines[number][0].split()), stretches[number]


def outcomes(label, is_source, first, last):
    """Pairs of a measure that the line counts in, and whether it meets that."""
    yield ("apparatus left out", not is_source) if label.isalpha() else ("source kept", is_source)
    if label.isalpha() or label == "?":
        return
    earliest, latest = parse_period(label.split("/")[0])[0], parse_period(label.split("/")[-1])[1]
    months = [day and (day.year, day.month) for day in (first, last, earliest, latest)]
    yield "wrong month", bool(first) and (months[1] < months[2] or months[0] > months[3])
    if months[2] == months[3]:
        yield "right month", months[0] == months[1] == months[2]
    if earliest == latest:
        yield "right day", first == last == earliest


def accuracy(options):
    """By word."""
    run = labelled_run(options)
    volumes = run.volumes()["volume"]
    counted, met = defaultdict(Counter), defaultdict(Counter)
    with Path(__file__).with_name("dated_pages.csv").open() as file:
        for row in csv.DictReader(file):
            for label, words, stretch in labelled_lines(run, volumes, row):
                kind, first, last = (run.stored.column(name)[stretch] for name in ("kind", "date_start", "date_end"))
                for measure, is_met in outcomes(label, kind == 0, first, last):
                    counted[row["kind"], row["part"]][measure] += words
                    met[row["kind"], row["part"]][measure] += words * is_met
    for group, totals in counted.items():
        shares = (f"{measure} {met[group][measure] / totals[measure]:.1%}" for measure in sorted(totals))
        print(f"{', '.join(group)}: {', '.join(shares)}")


if __name__ == "__main__":
    main(__doc__, [accuracy])
