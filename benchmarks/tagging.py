"""Times `voorval tag` beside the scripts in peers.py."""

import gc
import random
import re
import sys
import time
from collections import Counter
from html import escape
from itertools import cycle
from pathlib import Path

import polars as pl

from harness import PLAIN, VOORVAL, built, journal_pages, main, on_one_core, peak_memory, race

PEERS = Path(__file__).with_name("peers.py")
BUNDLED = Path(__file__).parent.parent / "lexicon/voorval/lexicon/data/dutch.csv"
TEXT_PEERS = ["ahocorasick_rs", "pyahocorasick", "regex", "flashtext", "spacy"]


def compare(title, folder, peers, options):
    """With each lexicon. `--plain` adds the times without the fast extra."""
    for name, lexicon in {"release 1": options.release1, "bundled": BUNDLED}.items():
        tag = ["tag", folder, "-l", lexicon]
        commands = {"one core": on_one_core([*VOORVAL, *tag]), "all cores": [*VOORVAL, *tag]}
        if options.plain:
            commands |= {"plain, one core": on_one_core([*PLAIN, *tag]), "plain, all cores": [*PLAIN, *tag]}
        commands = {label: [*command, "-o"] for label, command in commands.items()}
        commands |= {peer: [sys.executable, PEERS, peer, lexicon, folder] for peer in peers}
        outputs = {label: options.work / f"{number}.parquet" for number, label in enumerate(commands)}
        for path in outputs.values():
            path.unlink(missing_ok=True)
        seconds = race({label: [*command, outputs[label]] for label, command in commands.items()}, options.repeats)
        fastest = min(seconds[peer] for peer in peers)
        print(f"\n{title}, {name}")
        for label, taken in seconds.items():
            print(f"  {label}: {taken:.2f} s, {fastest / taken:.2f}x, {pl.read_parquet(outputs[label]).height:,} rows")


def volumes(options):
    def files():
        joined = {}
        for name, content in journal_pages(options.data):
            joined.setdefault(name.split("/")[1], []).append(content)
        return ((f"{copy}/{name}.txt", b"\n".join(pages)) for copy in range(6) for name, pages in joined.items())

    return built(options.work / "volumes", files)


def text(options):
    compare("253 MB of text in 186 files", volumes(options), TEXT_PEERS[:1], options)


def all_peers(options):
    """On a sixth of the text, since some take minutes."""
    compare("42 MB of text in 31 files", volumes(options) / "0", TEXT_PEERS, options)


def small_files(options):
    def files():
        pages = journal_pages(options.data)
        return ((f"{copy}/{name}", content) for copy in range(6) for name, content in pages)

    compare("253 MB of text in 93,072 files", built(options.work / "pages", files), TEXT_PEERS[:1], options)


def journals(options):
    folder = built(options.work / "journals", lambda: journal_pages(options.data))
    compare("42 MB of text in 15,512 files", folder, TEXT_PEERS[:1], options)


def repeated(options, name, pattern, count, changed=bytes):
    """A folder of so many files, which are those of the pattern over and over."""

    def files():
        contents = [(path.suffix, changed(path.read_bytes())) for path in sorted(options.data.glob(pattern))]
        return ((f"{number:04}{suffix}", data) for number, (suffix, data) in zip(range(count), cycle(contents)))

    return built(options.work / name, files)


def pagexml(options, peers=("lxml+ahocorasick_rs",)):
    compare("8,000 PageXML files", repeated(options, "pagexml", "corpus/pagexml/*", 8000), peers, options)


def pagexml_with_comments(options):
    def commented(data):
        return data.replace(b"<PcGts", b'<?xml-stylesheet href="a.xsl"?><!-- a --><PcGts', 1) + b"<!-- b -->"

    folder = repeated(options, "commented", "corpus/pagexml/*", 8000, commented)
    compare("The same, with lines outside the root", folder, ["lxml+ahocorasick_rs"], options)


def tei(options):
    folder = repeated(options, "tei", "formats/tei/*/*.xml", 3000)
    compare("3,000 TEI files", folder, ["TEI with lxml+ahocorasick_rs"], options)


def hocr(options):
    """The journals' pages, laid out as Tesseract writes them."""

    def element(kind, number, content):
        title = "bbox 1021 729 1143 758; x_wconf 93"
        return f"\n     <span class='{kind}' id='{kind}_{number}' title='{title}'>{content}</span>"

    def files():
        for number, (_, content) in enumerate(journal_pages(options.data)[:4000]):
            lines = (escape(line).split() for line in content.decode().splitlines())
            words = ("".join(element("ocrx_word", *word) for word in enumerate(line)) for line in lines if line)
            body = "".join(element("ocr_line", *line) for line in enumerate(words))
            page = f"<div class='ocr_page'><div class='ocr_carea'><p class='ocr_par'>{body}</p></div></div>"
            yield f"{number:04}.hocr", f"<html><head><meta charset='utf-8'/></head><body>{page}</body></html>".encode()

    compare("4,000 hOCR files", built(options.work / "tesseract", files), ["hOCR with lxml+ahocorasick_rs"], options)


def short_rows(options):
    """A row for each line of the journals, against the same text in one file."""
    lines = pl.Series("text", b"\n".join(content for _, content in journal_pages(options.data)).decode().split("\n"))
    rows = lines.filter(lines != "").to_frame().with_row_index("id")
    (options.work / "rows.txt").write_text("\n".join(rows["text"]), "utf-8")
    commands = {}
    for suffix, write in {
        "txt": id,
        "csv": rows.write_csv,
        "jsonl": rows.write_ndjson,
        "parquet": rows.write_parquet,
    }.items():
        write(path := options.work / f"rows.{suffix}")
        commands[suffix] = [
            *VOORVAL,
            "tag",
            path,
            "-l",
            options.release1,
            "--workers",
            "1",
            "-o",
            options.work / "r.parquet",
        ]
    seconds = race(commands, options.repeats)
    for suffix, taken in seconds.items():
        print(f"{rows.height:,} lines as {suffix}: {taken:.2f} s, {taken / seconds['txt']:.1f} times the text's")


def pagexml_all(options):
    pagexml(options, ("lxml+ahocorasick_rs", "pagexml-tools+ahocorasick_rs"))


def cold_start(options):
    page = min((options.data / "corpus/pagexml").iterdir())
    commands = {
        "release 1": [*VOORVAL, "tag", page, "-l", options.release1],
        "bundled": [*VOORVAL, "tag", page],
    }
    for name, seconds in race(commands, 3 * options.repeats).items():
        print(f"One page from a cold start, {name} lexicon: {seconds:.2f} s")


def compile_forms(options):
    from voorval.lexicon import Lexicon
    from voorval.tagger import LexiconTagger
    from voorval.workers.pool import collect_garbage_seldom

    corpus = b" ".join(content for _, content in journal_pages(options.data)).decode().lower()
    forms = random.Random(0).sample(sorted(Counter(re.findall(r"\w{3,}", corpus))), 200_000)
    path = options.work / "large.csv"
    path.write_text("form,label\n" + "".join(f"{form},Type{n % 50}\n" for n, form in enumerate(forms)))
    del corpus
    gc.collect()
    collect_garbage_seldom()
    for engine in ("daachorse", "pyahocorasick"):
        started = time.perf_counter()
        lexicon = Lexicon.load(path)
        read = time.perf_counter()
        LexiconTagger(lexicon, engine=engine)
        print(f"200,000 forms, {engine}: read {read - started:.2f} s, compile {time.perf_counter() - read:.2f} s")


def memory(options):
    path = options.work / "2gb.txt"
    if not path.exists():
        corpus = b"\n".join(content for _, content in journal_pages(options.data))
        with path.open("wb") as file:
            for _ in range(48):
                file.write(corpus)
    for suffix in ("parquet", "csv"):
        command = [*VOORVAL, "tag", path, "-l", options.release1, "-o", options.work / f"2gb-mentions.{suffix}"]
        print("One 2 GB file to {}: {:.1f} s, {:.0f} MB in the largest process".format(suffix, *peak_memory(command)))


if __name__ == "__main__":
    main(
        __doc__,
        [
            text,
            all_peers,
            small_files,
            journals,
            pagexml,
            pagexml_with_comments,
            pagexml_all,
            tei,
            hocr,
            short_rows,
            cold_start,
            compile_forms,
            memory,
        ],
    )
