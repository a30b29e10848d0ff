import pytest

from support import DATA, lxml_lines, needs_data, run, tagger_of, text_of, write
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


def alto_of(*lines):
    def string(word):
        text, _, half = word.partition("/")
        subs = f'SUBS_TYPE="HypPart{half}" SUBS_CONTENT="gesoncken"' if half else ""
        return f'<String CONTENT="{text}" {subs}/>'

    body = "".join(f"<TextLine>{'<SP/>'.join(map(string, line.split()))}</TextLine>" for line in lines)
    return f"<alto><Layout><Page><PrintSpace>{body}</PrintSpace></Page></Layout></alto>"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["is ge-/1", "soncken/2 bij"], "is ge¬\nsoncken bij"),
        (["is ge-/1", "1) Een noot.", "soncken,/2 bij"], "is gesoncken\n1) Een noot.\n, bij"),
        (["is ge-/1"], "is gesoncken"),
        (["soncken/2 bij"], "ˍsoncken bij"),
    ],
)
def test_alto_finds_a_words_other_half(tmp_path, lines, expected):
    assert text_of(tmp_path, alto_of(*lines)) == expected


@pytest.mark.parametrize("written", ["ge\ueba6loo\ueed9en", "gesſloot\u200dten", "GE\u1e9eLOOTTEN"])
def test_ligatures_are_their_letters(written):
    assert [mention.text for mention in tagger_of(("gesslootten", "X")).tag(f"is {written}.")] == [written]


def test_a_private_letter_is_part_of_its_word_and_a_lexicon_may_have_ligatures():
    tagger = tagger_of(("komen", "X"), ("vrĳ", "Y"), ("caesar", "Z"))
    assert [mention.text for mention in tagger.tag("\ue42fkomen vrij Cæsar")] == ["vrij", "Cæsar"]


@pytest.mark.parametrize("command", ["tag", "tag --run run", "text", "export --format xmi -o out"])
def test_each_command_says_what_was_not_read(here, command):
    write(here / "t.xml", "<TEI><text><p>is gesoncken<del>weg</del><note>Zie de inleiding</note></p></text></TEI>")
    said = run(*command.split(), "t.xml").stderr
    assert "Not read: 4 words (3 in editors' notes, 1 in deletions). --region" in said
