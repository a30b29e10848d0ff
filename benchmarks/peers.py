"""What a competent user would write instead of voorval: python peers.py NAME LEXICON FOLDER OUTPUT.

Each script finds whole words whatever their case, and writes document, start, end and label to Parquet.
None joins broken words, tracks lines, or matches a phrase across a line end.
"""

import csv
import os
import sys
from collections import defaultdict
from itertools import dropwhile

import polars as pl


def whole(text, start, end):
    return not (start and text[start - 1].isalnum()) and not text[end : end + 1].isalnum()


def with_ahocorasick_rs(forms):
    from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

    automaton = AhoCorasick(forms, matchkind=MatchKind.LeftmostLongest, implementation=Implementation.DFA)
    return lambda text: [
        (start, end, forms[i]) for i, start, end in automaton.find_matches_as_indexes(text) if whole(text, start, end)
    ]


def with_pyahocorasick(forms):
    import ahocorasick

    automaton = ahocorasick.Automaton()
    for form in forms:
        automaton.add_word(form, (len(form), form))
    automaton.make_automaton()
    return lambda text: [
        (last + 1 - size, last + 1, form)
        for last, (size, form) in automaton.iter(text)
        if whole(text, last + 1 - size, last + 1)
    ]


def with_regex(forms):
    import re

    known, word = set(forms), re.compile(r"\w+")
    return lambda text: [(*found.span(), found[0]) for found in word.finditer(text) if found[0] in known]


def with_flashtext(forms):
    from flashtext import KeywordProcessor

    processor = KeywordProcessor(case_sensitive=True)
    processor.add_keywords_from_list(forms)
    return lambda text: [(start, end, form) for form, start, end in processor.extract_keywords(text, True)]


def with_spacy(forms):
    import spacy
    from spacy.matcher import PhraseMatcher

    nlp = spacy.blank("nl")
    nlp.max_length = 1 << 30
    matcher = PhraseMatcher(nlp.vocab)
    matcher.add("event", [nlp.make_doc(form) for form in forms])
    return lambda text: [(s.start_char, s.end_char, s.text) for s in matcher(nlp.make_doc(text), as_spans=True)]


def read_text(path):
    with open(path, "rb", buffering=0) as file:
        return file.read().decode()


def read_with_lxml(path):
    from lxml import etree

    lines = etree.parse(path).iter("{*}TextLine")
    return "\n".join(line.findtext("{*}TextEquiv/{*}Unicode") or "" for line in lines)


def read_with_pagexml_tools(path):
    from pagexml.parser import parse_pagexml_file

    return "\n".join(line.text or "" for line in parse_pagexml_file(path).get_lines())


def read_tei(path):
    from lxml import etree

    return "".join(etree.parse(path).find("{*}text").itertext())


def read_hocr(path):
    from lxml import etree

    lines = etree.parse(path, etree.HTMLParser()).iterfind(".//span[@class='ocr_line']")
    return "\n".join(" ".join("".join(line.itertext()).split()) for line in lines)


PEERS = {
    "TEI with lxml+ahocorasick_rs": (read_tei, with_ahocorasick_rs),
    "hOCR with lxml+ahocorasick_rs": (read_hocr, with_ahocorasick_rs),
    "ahocorasick_rs": (read_text, with_ahocorasick_rs),
    "pyahocorasick": (read_text, with_pyahocorasick),
    "regex": (read_text, with_regex),
    "flashtext": (read_text, with_flashtext),
    "spacy": (read_text, with_spacy),
    "lxml+ahocorasick_rs": (read_with_lxml, with_ahocorasick_rs),
    "pagexml-tools+ahocorasick_rs": (read_with_pagexml_tools, with_ahocorasick_rs),
}


def main(name, lexicon, folder, output):
    labels = defaultdict(set)
    with open(lexicon, encoding="utf-8") as file:
        for row in csv.DictReader(dropwhile(lambda line: not line.startswith("tokens"), file)):
            for form in filter(None, map(str.strip, row["tokens"].lower().split(";"))):
                labels[form].add(row["label"])
    read, build = PEERS[name]
    find = build(list(labels))
    rows = []
    for parent, _, names in os.walk(folder):
        for path in sorted(os.path.join(parent, name) for name in names):
            rows += [(path, a, b, label) for a, b, form in find(read(path).lower()) for label in labels[form]]
    columns = dict(zip(["document", "start", "end", "label"], zip(*rows, strict=True), strict=True))
    pl.DataFrame(columns).write_parquet(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
