"""Times runs of a million pages and more, made by repeating the journals, and searches in the result."""

import io
import shutil
import subprocess
import time
import urllib.request
import zipfile

import polars as pl

from harness import VOORVAL, built, journal_pages, main, peak_memory, race

SEARCHES = {
    "a rare type": ["search", "-t", "Sinking", "-n", "50"],
    "a type with its subtypes": ["search", "-t", "Translocation", "-n", "50"],
    "a form, by date": ["search", "--form", "vertrock*", "--from", "1660", "--to", "1669", "-n", "50"],
    "near a word": ["search", "-t", "Sinking", "--near", "storm", "-n", "50"],
    "a common type near a word": ["search", "-t", "Arriving", "--near", "Ambon", "-n", "50"],
    "a name, in any spelling": ["search", "--text", "Mataram", "-n", "50"],
    "a phrase": ["search", "--text", "de Caep de Goede Hoop", "-n", "50"],
    "a common word, by year": ["stats", "--text", "peper", "--by", "year"],
    "near a list, on the page": [
        "search",
        "-t",
        "Uprising",
        "--near",
        "Japara|Bantam|Cheribon|Mataram",
        "--within",
        "page",
        "-n",
        "50",
    ],
    "near a type": ["search", "-t", "Sinking", "--near-type", "Voyage", "-n", "50"],
    "a sample": ["search", "-t", "Leaving", "--sample", "50"],
    "a count of all": ["search", "--count"],
    "a timeline": ["stats", "-t", "Uprising", "--by", "year"],
    "counts of all types": ["stats"],
}
PAGES = [
    "/explore",
    "/explore?type=Sinking",
    "/explore?type=Translocation",
    "/explore?type=Arriving&near=Ambon",
    "/explore?text=Mataram",
    "/explore/timeline?type=Uprising",
    "/explore/timeline?type=Translocation",
    "/read",
]


def zips(options, copies):
    def files():
        with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in journal_pages(options.data):
                archive.writestr(name, content)
        return ((f"{copy:02}.zip", data.getvalue()) for copy in range(copies))

    return built(options.work / f"zips{copies}", files)


def runs(options):
    for copies in (9, 90):
        shutil.rmtree(run := options.work / f"run{copies}", ignore_errors=True)
        dates = options.data / "corpus/daghregisters-dates.csv"
        command = [*VOORVAL, "tag", zips(options, copies), "-l", options.release1, "--run", run, "--metadata", dates]
        seconds, memory = peak_memory(command)
        pages, mentions = (
            pl.scan_parquet(run / name).select(pl.len()).collect().item() for name in ("documents", "mentions")
        )
        size = sum(path.stat().st_size for path in run.rglob("*.*")) / 1e6
        print(f"{pages:,} pages, {mentions:,} mentions: {seconds:.0f} s, {pages / seconds:,.0f} pages/s", end=", ")
        print(f"{memory:.0f} MB of memory, {size:,.0f} MB on disk; nothing to do: {peak_memory(command)[0]:.0f} s")


def both_runs(options):
    """That of the journals once, and the largest that `runs` made."""
    corpus, journals = options.data / "corpus", options.work / "run1"
    tag = [*VOORVAL, "tag", corpus / "daghregisters.tar.gz", "--metadata", corpus / "daghregisters-dates.csv"]
    subprocess.run([*tag, "--run", journals, "--restart"], check=True, capture_output=True)
    return journals, options.work / "run90"


def searches(options):
    for run in both_runs(options):
        commands = {name: [*VOORVAL, verb, run, *rest] for name, (verb, *rest) in SEARCHES.items()}
        for name, seconds in race(commands, options.repeats).items():
            print(f"{run.name} {name}: {seconds:.2f} s")


def pages(options):
    """Each address is asked for once, so no cache can answer."""
    for run in both_runs(options):
        with subprocess.Popen([*VOORVAL, "serve", run, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
            address = server.stdout.readline().split()[-1].rstrip("/")
            time.sleep(5)
            for page in PAGES:
                started = time.perf_counter()
                urllib.request.urlopen(address + page).read()
                print(f"{run.name} {page}: {time.perf_counter() - started:.2f} s")
            server.terminate()


if __name__ == "__main__":
    main(__doc__, [runs, searches, pages])
