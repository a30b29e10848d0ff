import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from support import tagger_of, text_of, write
from voorval.corpus import Reading, read_documents, tag
from voorval.errors import VoorvalError
from voorval.formats import inline, tei


def tei_of(body, header="", prolog=""):
    return f'{prolog}<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader>{header}</teiHeader><text>{body}</text></TEI>'


def read(body, **options):
    return tei.read(tei_of(body).encode(), "t", Reading(**options))[0]


def test_the_writers_text(tmp_path):
    body = """<pb n="7"/><p>Het <choice><abbr>sch.</abbr> <expan>schip</expan></choice> is <del>niet</del><add>wel</add> ver
      <fw type="catch">trocken</fw><pb n="8" break="no"/>tro<note resp="#ed">sic</note>cken
      <note place="margin">kant</note> heden</p>"""
    assert text_of(tmp_path, tei_of(body, "kop")) == "Het schip is wel ver¬\ntrocken heden\nkant"
    assert text_of(tmp_path, tei_of(body), regions=("note",)) == "sic"
    found = tag(tmp_path / "input", tagger_of(("vertrocken", "X"), ("heden", "X")))
    assert found.select("page", "line").rows() == [("7", "1"), ("8", "1")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("gesonck<expan><am>~</am><ex>en</ex></expan>", "gesoncken"),
        ("gesonck<am>~</am><ex>en</ex>", "gesoncken"),
        ("<expan><abbr>gesonck<am>~</am></abbr><ex>en</ex></expan>", "gesoncken"),
        ("<abbr>Comp<am>e</am></abbr>", "Compe"),
        ("<sic>gesnoken</sic><corr>gesonken</corr>", "gesonken"),
        ("<choice><reg>gezonken</reg><orig>gesoncken</orig></choice>", "gesoncken"),
        ("ge<choice><sic>ge</sic><corr/></choice>daen <choice><abbr>d.</abbr><expan/></choice>", "gedaen d."),
        ("<choice><unclear>boot</unclear><unclear>boom</unclear></choice>", "boot"),
        ("<app><rdg>jacht</rdg><lem>schip</lem><wit>A</wit></app>", "schip"),
        ("<app> <rdgGrp><rdg>jacht</rdg></rdgGrp> <rdg>schip</rdg> </app>", "jacht"),
        ('<anchor xml:id="a"/>schip<app from="#a"><lem>schip</lem><rdg>jacht</rdg></app>', "schip"),
        ("een <restore><del>oud</del></restore> <surplus>oud</surplus> schip", "een oud schip"),
        ('een <delSpan spanTo="#z"/>heel <hi>oud</hi> <anchor xml:id="z"/>schip', "een schip"),
        ("ge<subst>\n <del>l</del>\n <add>d</add>\n</subst>aen", "gedaen"),
        ("<w>het</w><w>schip</w><pc>,</pc><name><w>d'</w><w>Eendracht</w></name>", "het schip, d'Eendracht"),
        ("<w>\n <m>ge</m>\n <m>daen</m>\n</w> <w>ter <hi>zee</hi></w>", "gedaen ter zee"),
        ('<w>ge<lb/>daen</w> <w join="right">t</w> <w>schip</w>', "ge¬\ndaen tschip"),
        ('<w part="I">ge</w> <pb/> <w part="F">daen</w><pb/><w>is</w>', "ge¬\ndaen\nis"),
        ('<w>is<fs><f name="pos">verb</f></fs></w><interp>passive</interp>', "is"),
        ('weg<ref target="#n">a</ref> Comp<hi rend="sup">e</hi>', "weg a Compe"),
        ("<stage>af</stage>Weg <stage>op</stage>.", "af Weg op."),
        ("<placeName>Batavia</placeName><date>3 Meij</date> <persName>Coen</persName>s", "Batavia 3 Meij Coens"),
        ('<app><rdg varSeq="1"><del>hier</del></rdg><rdg varSeq="2">weg</rdg></app>', "weg"),
        ('weg<note place="foot" type="app">B</note><note type="authorial" resp="#JPC">nu</note>', "weg\nnu"),
        ("<forename>Jan</forename><surname>Coen</surname>", "Jan Coen"),
        ('ge<gap unit="char"/>cken <gap/> en<gap extent="2 words"/>soo', "geˍcken […] en […] soo"),
        ('aen<lb break="no"/><gap/> <gap/><lb break="no"/>komen', "aen¬\nˍ ˍ¬\nkomen"),
        ('ge<g ref="char:EOLhyphen"/>daen ge<g ref="#unknown"/>aen', "gedaen geˍaen"),
        ('gedaen<ref target="#n">12</ref> 16<hi>6</hi>2', "gedaen 12 1662"),
        ("ge<figure><head>Kaart</head><figDesc>Een kaart</figDesc></figure>daen", "gedaen\nKaart"),
    ],
)
def test_markup_in_a_paragraph(content, expected):
    assert read(f"<p>{content}</p>").text == expected


@pytest.mark.parametrize(
    ("attributes", "is_read"),
    [
        ('place="bottom" n="*"', True),
        ('place="end"', True),
        ('type="footnote"', True),
        ('hand="#h2"', True),
        ('resp="#author" type="comment"', True),
        ("", False),
        ('place="foot" resp="#ed"', False),
        ('place="foot" type="editorial"', False),
        ('type="commentary"', False),
    ],
)
def test_whose_note_it_is(attributes, is_read):
    document = read(f"<p>het anker<note {attributes}><p>Van ijser.</p></note> gelicht</p>")
    assert document.text == "het anker gelicht" + "\nVan ijser." * is_read
    assert document.left_out == (() if is_read else (("note", 2),))


def test_what_editors_put_beside_the_text_is_counted_and_can_be_asked_for():
    body = """<body><div type="edition"><p>bron</p></div><div type="translation"><p>the</p><p>source</p></div></body>
      <back><listPerson><person><persName>Coen</persName><note place="foot">Gouverneur</note></person></listPerson>
      <listBibl><bibl xml:id="b">Een boek</bibl></listBibl><div type="commentary"><p>Naschrift</p></div></back>"""
    assert read(body).text == "bron\nNaschrift"
    assert dict(read(body).left_out) == {"translation": 2, "register": 4}
    assert read(body, regions=("all",)).left_out == ()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("is ge<pb/>soncken", "is ge¬\nsoncken"),
        ("het schip is<pb/>gesoncken", "het schip is\ngesoncken"),
        ("is aen<cb/>gecomen", "is aen¬\ngecomen"),
        ('is ge<pb break="yes"/>soncken', "is ge\nsoncken"),
        ("qua<pb/>zel, een quazel", "qua¬\nzel, een quazel"),
        ("qua<pb/>zel en <pb/>soo", "qua¬\nzel en\nsoo"),
        ("qua<pb/>zel.<pb/>Soo,<pb/>soo", "qua\nzel.\nSoo,\nsoo"),
    ],
)
def test_a_page_break_without_a_space(content, expected):
    assert read(f"<p>{content}</p>").text == expected


@pytest.mark.parametrize(
    ("breaks", "ids"),
    [
        (["", ""], ["1", "2"]),
        (["", "", 'n="2"'], ["[1]", "[2]", "2"]),
        (['facs="scans/a.jpg"', 'facs="scans/a.jpg"', 'n="1"', 'n="1"'], ["a", "a (2)", "1", "1 (2)"]),
        (['n="1" ed="A"', 'n="9" ed="B"', 'n="2" ed="A"'], ["1", "2"]),
    ],
)
def test_no_two_pages_have_one_id(breaks, ids):
    assert [page.id for page in read("".join(f"<pb {own}/><p>tekst</p>" for own in breaks)).pages] == ids


def test_a_page_turns_in_text_that_is_left_out_and_a_footnote_keeps_its_own(tmp_path):
    body = '<pb n="1"/><p>een<note place="foot">noot</note> <note>lang <pb n="2"/> betoog</note> twee</p><p>drie</p>'
    found = tag(write(tmp_path / "t.xml", tei_of(body)), tagger_of(*((w, "X") for w in ("noot", "twee", "drie"))))
    assert found.select("text", "page", "line").rows() == [("twee", "2", "1"), ("noot", "1", "2"), ("drie", "2", "2")]


def test_a_transcription_by_surfaces(tmp_path):
    surfaces = "".join(f'<surface n="{n}r"><zone><line>regel {n}</line></zone></surface>' for n in (1, 2))
    (document,) = read_documents(write(tmp_path / "t.xml", f"<TEI><sourceDoc>{surfaces}</sourceDoc><text/></TEI>"))
    assert (document.text, [page.id for page in document.pages]) == ("regel 1\nregel 2", ["1r", "2r"])


def test_a_glyph_is_looked_up(tmp_path):
    header = '<charDecl><char xml:id="c"><mapping type="PUA">U+F502</mapping><mapping>ch</mapping></char></charDecl>'
    assert text_of(tmp_path, tei_of('<p>s<g ref="#c"/>ip</p>', header)) == "schip"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_well_formed_file_is_not_refused(tmp_path, encoding):
    prolog = '<!DOCTYPE TEI [<!ENTITY % iso SYSTEM "iso.ent"> %iso; <!ENTITY c "<hi>Compagnie</hi>">]>'
    body = '<p xml:id="1"/>' * 200 + "<x:p>Indi&euml; &c; &amp; ge&yogh;aen <![CDATA[&euml;]]></x:p>"
    (document,) = read_documents(write(tmp_path / "t.xml", tei_of(body, prolog=prolog).encode(encoding)))
    assert document.text == "Indië Compagnie & geˍaen &euml;"
    assert [words for _, words in document.left_out] == [1]


@pytest.mark.parametrize(
    ("body", "cause"), [("<x:p/>" * 300 + "<p>", "broken XML"), ("<hi>" * 1500 + "x" + "</hi>" * 1500, "nested")]
)
def test_a_broken_file_is(tmp_path, body, cause):
    with pytest.raises(VoorvalError, match=cause):
        text_of(tmp_path, tei_of(body))


PIECES = [
    *(
        "de",
        "boot",
        " ",
        "\n",
        "-",
        "…",
        "<lb/>",
        '<lb break="no"/>',
        "<pb/>",
        "<gap/>",
        "<hi>de</hi>",
        "<del>de</del>",
    ),
    *('<note place="foot">de boot</note>', "<w>de<lb/>\nboot</w>", "</p><p>", "<am>x</am><ex>de</ex>", "[", "<cb/>"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_mentions_are_written_around_their_own_letters(pieces):
    data = tei_of(f"<p>{''.join(pieces)}</p>").encode()
    document = tei.read(data, "t", Reading())[0]
    mentions = tagger_of(("de", "X"), ("deboot", "X"), ("boot de", "X")).tag(document)
    written, _ = inline.into_tei(data, Reading(), mentions)
    marked = "".join("".join(seg.itertext()) for seg in etree.fromstring(written).iter("{*}seg"))
    assert sorted(filter(str.isalpha, marked)) == sorted(filter(str.isalpha, "".join(m.text for m in mentions)))
    assert tei.read(written, "t", Reading())[0].text == document.text


def test_what_an_editor_is_responsible_for_is_not_the_sources():
    body = '<div resp="#editor"><p>inleiding</p></div><p resp="#ed1">noot</p><p resp="#edith">brief</p>'
    assert (read(body).text, read(body).left_out) == ("brief", (("note", 2),))


def test_a_member_of_a_corpus_may_have_only_a_source_doc():
    first = "<TEI><text><p>een</p></text><sourceDoc><line>een</line></sourceDoc></TEI>"
    second = '<TEI><sourceDoc><surface n="1r"><line>twee</line></surface></sourceDoc></TEI>'
    (document,) = tei.read(f"<teiCorpus>{first}{second}</teiCorpus>".encode(), "t", Reading())
    assert (document.text, [page.id for page in document.pages]) == ("een\ntwee", ["1r"])


def test_an_included_file_is_counted_and_not_fetched():
    document = read('<p>weg</p><xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="deel.xml"/>')
    assert (document.text, [count for _, count in document.left_out]) == ("weg", [1])
