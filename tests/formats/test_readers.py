import pytest

from support import DATA, lxml_lines, needs_data, tagger_of, text_of, write
from voorval.corpus import Reading, read_documents, tag


def test_alto_joins_what_the_source_says_is_one_word(tmp_path):
    def string(text, x, more=""):
        return f'<String CONTENT="{text}" HPOS="{x}" VPOS="10" WIDTH="40" HEIGHT="20" {more}/>'

    first, second = (f'SUBS_TYPE="HypPart{n}" SUBS_CONTENT="Zucker"' for n in (1, 2))
    alto = f"""<alto xmlns="http://www.loc.gov/standards/alto/ns-v3#"><Layout><Page ID="p"><PrintSpace><TextBlock>
      <TextLine ID="a">{string("viel", 0)}{string("Zuk", 50, first)}<HYP CONTENT="-"/></TextLine>
      <TextLine ID="b">{string("ker,", 0, second)}<SP/>{string("Handel", 50)}<HYP CONTENT="-"/></TextLine>
      <TextLine ID="c">{string("sleute", 0)}</TextLine></TextBlock></PrintSpace></Page></Layout></alto>"""
    found = tag(
        write(tmp_path / "s.xml", alto),
        tagger_of(("zucker", "X"), ("handel", "X")),
        reading=Reading(boxes=True),
    )
    assert found.select("page", "line", "text", "box").rows() == [("s", "a", "Zuc¬\nker", "50,10,40,20")]


def test_hocr_need_not_be_well_formed(tmp_path):
    hocr = """<html><body><div class=ocr_page title='image "x/scan.png"; bbox 0 0 9 9'><p>
      <span class=ocr_line title="bbox 1 2 30 8">is&nbsp;één <b>schip</b><br></span>
      <span class=ocr_line><span class=ocrx_word>a</span><span class=ocrx_word>b</span></span></div></body></html>"""
    (document,) = read_documents(write(tmp_path / "p.html", hocr))
    assert (document.text, document.pages[0].id) == ("is één schip\na b", "scan")


def test_tei_gives_the_writers_text(tmp_path):
    tei = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader>kop</teiHeader><text><body><pb n="7"/>
      <p>Het <choice><abbr>sch.</abbr> <expan>schip</expan></choice> is <del>niet</del><add>wel</add> ver
      <fw type="catch">trocken</fw><pb n="8" break="no"/>tro<note resp="#ed">sic</note>cken
      <note place="margin">kant</note> heden</p></body></text></TEI>"""
    assert text_of(tmp_path, tei) == "Het schip is wel ver¬\ntrocken heden\nkant"
    assert text_of(tmp_path, tei, regions=("note",)) == "sic"
    found = tag(tmp_path / "input", tagger_of(("vertrocken", "X"), ("heden", "X")))
    assert found.select("page", "line").rows() == [("7", "1"), ("8", "1")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_plain_text_is_unchanged_but_for_its_mark(tmp_path, encoding):
    text = "één ver„\r\n„trocken \r\n"
    assert text_of(tmp_path, text.encode(encoding)) == text


def test_another_encoding_can_be_named(tmp_path):
    assert text_of(tmp_path, "война".encode("cp1251"), encoding="cp1251") == "война"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_inventory_lines_are_numbered_on_their_page(tmp_path, line_end):
    text = (
        "#+ weg\n#+ ---\n#+ NL_1.04_10119A_0001.xml\n#+ ---\nx\nweg\n\n#+ ---\n#+ NL_1.04_10119A_0002.xml\n#+ ---\nweg"
    )
    found = tag(write(tmp_path / "i.txt", text.replace("\n", line_end)), tagger_of(("weg", "X")), context=30)
    assert found.select("page", "line", "left").rows() == [
        ("NL_1.04_10119A_0001", "2", "x "),
        ("NL_1.04_10119A_0002", "1", ""),
    ]


@needs_data
def test_every_file_from_other_tools():
    notices = []
    documents = {d.id: d for d in read_documents(DATA / "formats", Reading(("all",), boxes=True), notices.append)}
    assert notices == []
    assert [name for name, document in documents.items() if not document.text] == ["pagexml/kraken/cPAS-2000.xml"]
    for name, document in documents.items():
        assert len(document.line_ids) in (0, document.text.count("\n") + 1), name
        if name.startswith("pagexml") and "OCR-D-GT" not in name:
            assert sorted(document.text.split("\n")) == sorted(
                lxml_lines((DATA / "formats" / name).read_bytes()) or [""]
            )
    assert documents["pagexml/ocrd-dinglehopper/table-region.xml"].text.split() == list("123456789")
    assert documents["pagexml/ocrd-dinglehopper/table-order-0002.xml"].text.split() == list("147258369")
