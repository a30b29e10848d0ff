"""Inputs of unusual shapes, for sweep.py. Each function makes files, as names and contents, out of a list of words."""

import re
from html import escape

WORDS = 100_000
"""At the smaller size."""


def in_lines(words, length=10):
    return [words[at : at + length] for at in range(0, len(words), length)]


def one_line(words):
    yield "a.txt", " ".join(words)


def many_pages(words):
    pages = (f"#+ scan_{number:06}.xml\n{' '.join(page)}\n" for number, page in enumerate(in_lines(words, 30)))
    yield "a.txt", "".join(pages)


def tiny_files(words):
    for number, line in enumerate(in_lines(words[: len(words) // 5 + 1])):
        yield f"{number:06}.txt", " ".join(line)


def short_rows(words):
    rows = (
        f"{number},{' '.join(line).translate({34: None, 44: None})}\n" for number, line in enumerate(in_lines(words))
    )
    yield "a.csv", "id,text\n" + "".join(rows)


def tei(paragraph):
    yield "a.xml", f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><p>{paragraph}</p></body></text></TEI>'


def one_paragraph(words):
    return tei(escape(" ".join(words)))


def tagged_words(words):
    return tei("".join(f"<w>{escape(word)}</w>" for word in words))


def many_notes(words):
    lines = (escape(" ".join(line)) for line in in_lines(words, 20))
    return tei("".join(f'{line}<note place="foot">{line}</note><pb n="1"/><lb/>' for line in lines))


def one_pagexml_region(words):
    line = '<TextLine id="l{}"><Coords points="0,0 9,9"/><TextEquiv><Unicode>{}</Unicode></TextEquiv></TextLine>'
    lines = "".join(line.format(number, escape(" ".join(own))) for number, own in enumerate(in_lines(words)))
    namespace = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
    yield "a.xml", f'<PcGts xmlns="{namespace}"><Page><TextRegion id="r">{lines}</TextRegion></Page></PcGts>'


def one_alto_line(words):
    strings = "".join(f'<String CONTENT="{escape(word)}" HPOS="1" VPOS="1" WIDTH="9" HEIGHT="9"/>' for word in words)
    yield "a.xml", f"<alto><Layout><Page><TextBlock><TextLine>{strings}</TextLine></TextBlock></Page></Layout></alto>"


def one_hocr_page(words):
    word = "<span class='ocrx_word' title='bbox 1 1 9 9'>{}</span> "
    lines = ("".join(word.format(escape(own)) for own in line) for line in in_lines(words))
    body = "".join(f"<span class='ocr_line'>{line}</span>" for line in lines)
    yield "a.hocr", f"<html><body><div class='ocr_page'>{body}</div></body></html>"


def one_sentence(words):
    words = filter(str.isalpha, words[: len(words) // 10])
    yield "a.conll", "".join(f"{word}\t{'B-Leaving' if word.startswith('ver') else 'O'}\n" for word in words)


def large_lexicon(words):
    """Words and pairs of words, some of them with conditions."""
    plain = [word.lower() for word in words if re.fullmatch("[A-Za-z]{4,}", word)]
    pairs = [" ".join(pair) for pair in in_lines(plain, 2)]
    forms = list(dict.fromkeys(plain[::20] + pairs[::5]))
    rows = [f"{form},{('Leaving', 'Arriving')[n % 2]},{'' if n % 9 else plain[n]}\n" for n, form in enumerate(forms)]
    yield "a.csv", "form,label,near\n" + "".join(rows)
    yield "b.csv", "form,label,near\n" + "".join(rows[::2])
    yield "text.txt", " ".join(words[:WORDS])


MARKUP = {
    one_paragraph: "tei",
    tagged_words: "tei",
    many_notes: "tei",
    one_pagexml_region: "pagexml",
    one_alto_line: None,
    one_hocr_page: None,
}
"""Each with the export that writes into it."""
