import pytest
from lxml import etree

from support import SAMPLE, lxml_lines, text_of, write
from voorval.errors import VoorvalError

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"


@pytest.fixture(autouse=True, params=["pugixml", "lxml"])
def pagexml_engine(request, monkeypatch):
    if request.param == "lxml":
        monkeypatch.setattr("voorval.formats.markup.HAS_FAST_ENGINE", False)


def equiv(text, index=""):
    return f"<TextEquiv {index}><Unicode>{text}</Unicode></TextEquiv>"


def page(body, prolog=""):
    return f'{prolog}<PcGts xmlns="{NAMESPACE}"><Page imageFilename="a.jpg">{body}</Page></PcGts>'


def one_line(text, prolog=""):
    return page(f'<TextRegion id="r"><TextLine id="l">{equiv(text)}</TextLine></TextRegion>', prolog)


def prefixed(xml):
    return xml.replace("<", "<p:").replace("<p:/", "</p:").replace("xmlns=", "xmlns:p=")


@pytest.mark.parametrize(
    "data",
    [
        one_line("een &amp; twee &#235; &#x1F600;").encode(),
        prefixed(one_line("één")).encode(),
        one_line("een <![CDATA[<twee> &amp;]]> drie").encode(),
        one_line("<![CDATA[een]]> <![CDATA[twee]]>").encode(),
        one_line("ver<!-- sic -->trocken<?pi?> is").encode(),
        one_line("<!-- a --> <!-- b -->een").encode(),
        one_line("een\r\ntwee").encode(),
        one_line("de &c;", '<!DOCTYPE PcGts [<!ENTITY c "Compagnie">]>').encode(),
        one_line("één „", '<?xml version="1.0" encoding="windows-1252"?>').encode("cp1252"),
        one_line("Ã©", "<?xml version='1.0' encoding='ISO-8859-1'?>").encode("latin-1"),
        one_line("één „", '<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"),
        one_line("één").encode("utf-8-sig"),
        one_line("een")
        .replace("<TextRegion", f'<q:TextRegion xmlns:q="{NAMESPACE}"')
        .replace("</TextR", "</q:TextR")
        .encode(),
        (one_line("een") + "<!-- end -->").encode(),
        one_line("een", '<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?><!-- a -->').encode(),
        one_line("de &c;", '<!-- a --><!DOCTYPE PcGts [<!ENTITY c "Compagnie">]><!-- b -->').encode(),
    ],
)
def test_pagexml_reads_as_lxml_does(tmp_path, data):
    assert text_of(tmp_path, data).split("\n") == lxml_lines(data)


@pytest.mark.parametrize(
    "data",
    [
        one_line("een")[:-9].encode(),
        one_line("a <b").encode(),
        one_line("a &nbsp; b").encode(),
        one_line("a & b").encode(),
        one_line("één").encode("latin-1"),
        (one_line("een") * 2).encode(),
    ],
)
def test_pagexml_is_broken_where_lxml_says_so(tmp_path, data):
    with pytest.raises(etree.XMLSyntaxError):
        etree.fromstring(data)
    with pytest.raises(VoorvalError, match=r"input: broken XML: .*line 1"):
        text_of(tmp_path, data)


def test_external_entities_are_not_read(tmp_path):
    secret = write(tmp_path / "secret.txt", "geheim")
    assert text_of(tmp_path, one_line("a &x;", f'<!DOCTYPE PcGts [<!ENTITY x SYSTEM "{secret.as_uri()}">]>')) == "a ˍ"
    dtd = write(tmp_path / "a.dtd", '<!ENTITY x "geheim">')
    assert text_of(tmp_path, one_line("a &x;", f'<!DOCTYPE PcGts SYSTEM "{dtd.as_uri()}">')) == "a ˍ"


def test_pagexml_reads_one_level_and_the_preferred_reading(tmp_path):
    words = f"<Word>{equiv('alleen')}</Word><Word>{equiv('woorden')}</Word>"
    readings = equiv("tweede", 'index="2"') + equiv("eerste", 'index="1"')
    body = (
        f"<TextRegion><TextLine>{words}{readings}</TextLine><TextLine>{words}</TextLine>{equiv('alles')}</TextRegion>"
        f"<TextRegion><TextLine/>{equiv('regio&#10;zelf')}</TextRegion>"
        f"<TableRegion><TableCell><TextLine>{equiv('cel')}</TextLine></TableCell></TableRegion>"
    )
    assert text_of(tmp_path, page(body)) == "eerste\nalleen woorden\nregio\nzelf\ncel"


def test_regions_follow_the_reading_order_and_can_be_chosen(tmp_path):
    content = (SAMPLE / "page.xml").read_bytes()
    lines = text_of(tmp_path, content).split("\n")
    assert (lines[0], len(lines)) == ("Muijterij", 4)
    assert text_of(tmp_path, content, regions=("Catch Word", "page-number")) == "3\nvervoert"
    assert len(text_of(tmp_path, content, regions=("all",)).split("\n")) == 6


def region(name, text, more="", box="0,0 0,0"):
    return f'<TextRegion id="{name}" {more}><Coords points="{box}"/><TextLine>{equiv(text)}</TextLine></TextRegion>'


@pytest.mark.parametrize(
    ("capital", "line", "expected"),
    [("G", "esoncken is hij", "G¬\nesoncken is hij"), ("D", "E boot", "D¬\nE boot"), ("U", "heeft", "U\nheeft")],
)
def test_a_drop_capital_opens_its_word(tmp_path, capital, line, expected):
    assert text_of(tmp_path, page(region("c", capital, 'type="drop-capital"') + region("p", line))) == expected


def test_a_drop_capital_is_found_by_its_place(tmp_path):
    body = region("h", "Kop", box="0,0 900,50") + region("p", "esoncken", box="100,100 900,500")
    body += region("c", "G", 'custom="structure {type:DropCapitalZone;}"', "10,100 95,190")
    assert text_of(tmp_path, page(body)) == "Kop\nG¬\nesoncken"


def test_a_table_goes_where_transkribus_says(tmp_path):
    def at(index):
        return f'custom="readingOrder {{index:{index};}}"'

    def table(text, index):
        return f"<TableRegion {at(index)}><TableCell><TextLine>{equiv(text)}</TextLine></TableCell></TableRegion>"

    order = "".join(f'<RegionRefIndexed index="{n}" regionRef="{name}"/>' for n, name in enumerate("ab"))
    regions = region("b", "vier", at(3)) + table("drie", 2) + region("a", "twee", at(1)) + table("een", 0)
    for body in (f"<ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>{regions}", regions):
        assert text_of(tmp_path, page(body)).split() == ["een", "twee", "drie", "vier"]
