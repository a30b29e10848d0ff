import subprocess

import pytest
from matplotlib.figure import Figure

from support import needs, tagger_of, text_of, write
from voorval.corpus import Reading, read_documents, tag


@pytest.fixture(autouse=True, params=["pugixml", "lxml"])
def engine(request, monkeypatch):
    if request.param == "lxml":
        monkeypatch.setattr("voorval.formats.markup.HAS_FAST_ENGINE", False)


def span(kind, content, more=""):
    return f'<span class="{kind}" {more}>{content}</span>'


def hocr_of(*pages, title=""):
    body = "".join(f"<div class=\"ocr_page\" title='{title}'>{page}</div>" for page in pages)
    return f"<!DOCTYPE html><html><head><title>scan</title></head><body>{body}</body></html>"


def line(*words, between=" "):
    return span("ocr_line", between.join(span("ocrx_word", word) for word in words))


def test_it_need_not_be_well_formed(tmp_path):
    hocr = """<html><body><div class=ocr_page title='image "x/scan.png"; bbox 0 0 9 9'><p>
      <span class=ocr_line title="bbox 1 2 30 8">is&nbsp;één <b>schip</b><br></span>
      <span class=ocr_line><span class=ocrx_word>a</span><span class=ocrx_word>b</span></span></div></body></html>"""
    (document,) = read_documents(write(tmp_path / "p.html", hocr))
    assert (document.text, document.pages[0].id) == ("is één schip\na b", "scan")


BOTH = span("alternatives", '\n <ins class="alt">c</ins>\n <del class="alt">e</del>\n')


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (line("het", "<em><strong>schip</strong></em>", between=""), "het schip"),
        (line("het", f"s{BOTH}hip"), "het schip"),
        (
            span("ocr_line", span("alternatives", f"<ins>{line('het', 'schip')}</ins><del>{line('bet')}</del>")),
            "het schip",
        ),
        (span("ocr_line", "".join(f"\n  {span('ocrx_cinfo', letter)}" for letter in "het schip")), "het schip"),
        (line("ge&shy;daen", "ge&shy;") + line("daen"), "gedaen ge\u00ad\ndaen"),
        (
            f'<p class="ocr_par">los<br/>staand</p><p class="ocr_par">{line("regel")} rest</p>',
            "los\nstaand\nregel\nrest",
        ),
        (span("ocr_dropcap", "G") + line("edaen"), "Gedaen"),
        (span("ocr_header", "Kop " + span("ocr_pageno", "12")) + span("ocr_textfloat", "kant"), "Kop\nkant"),
    ],
)
def test_what_engines_write(tmp_path, content, expected):
    assert text_of(tmp_path, hocr_of(content)) == expected


def test_pages_of_one_image_file_and_what_is_left_out(tmp_path):
    pages = [line(f"s{BOTH}hip") + span("ocr_pageno", "1")] * 2
    (document,) = read_documents(write(tmp_path / "p.hocr", hocr_of(*pages, title='image "book.tif"')))
    assert document.pages == ((0, "book"), (6, "book (2)"))
    assert dict(document.left_out) == {"other readings": 2, "pagenumber": 2}


@needs("tesseract")
@pytest.mark.parametrize(("boxes", "choices"), [(0, 0), (1, 0), (0, 1), (0, 2), (1, 2)])
def test_tesseracts_own_output(tmp_path, boxes, choices):
    figure = Figure((5, 1))
    figure.text(0.05, 0.4, "The ship has sailed", size=28)
    figure.savefig(tmp_path / "scan.png")
    options = ["--psm", "6", "-c", f"hocr_char_boxes={boxes}", "-c", f"lstm_choice_mode={choices}", "hocr"]
    subprocess.run(["tesseract", "scan.png", "page", *options], cwd=tmp_path, check=True, capture_output=True)
    assert [document.text for document in read_documents(tmp_path / "page.hocr")] == ["The ship has sailed"]
    found = tag(tmp_path / "page.hocr", tagger_of(("sailed", "X")), reading=Reading(boxes=True))
    assert int(found["box"].item().split(",")[0]) > 250
