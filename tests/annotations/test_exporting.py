import base64
import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from lxml import etree

from invented import annotated_texts
from support import DATA, SAMPLE, needs, needs_data, run, spans, tagger_of, write
from voorval.annotations import export, read_annotated
from voorval.corpus import read_documents
from voorval.document.segments import all_spans
from voorval.formats import brat, webanno
from voorval.formats.options import Layers, Reading
from voorval.formats.xmi import Cas

UIMA = "/usr/share/java/uimaj-core.jar"
EVENT = Layers().event
TEXT = "𐆖 20\x0c [a|b_c] \\t is ver„\r\n„trocken; de\x00 leverantie 𐐀.\n\n#Text=Nu gaat het schip onder\n zeijl\t*"
TAGGER = tagger_of(
    ("vertrocken", "Leaving"),
    ("onder zeijl", "Leaving"),
    ("leverantie", "Trade", "evokes"),
    ("leverantie", "Transportation"),
)
EXPECTED = TAGGER.tag(TEXT)


@pytest.fixture
def exported(tmp_path):
    def to(format, source=None, **options):
        report = export(
            source or write(tmp_path / "in" / "-a#b.txt", TEXT), format, tmp_path / format, TAGGER, **options
        )
        return tmp_path / format, report

    return to


def essence(mentions):
    return sorted((m.start, m.end, m.layer, m.label, m.relation or "", sorted(spans(m.arguments))) for m in mentions)


@pytest.mark.parametrize("format", ["xmi", "tsv3", "brat"])
def test_an_export_reads_back_the_same(exported, format):
    folder, report = exported(format)
    (annotated,) = read_annotated(folder)
    assert (essence(annotated.mentions), report.mentions, report.dropped) == (essence(EXPECTED), 4, 0)
    assert [m.text.split() for m in annotated.mentions] == [m.text.split() for m in EXPECTED]
    assert annotated.document.id.startswith("_a_b.")


@pytest.mark.parametrize(("format", "dropped"), [("conll", 1), ("doccano", 1)])
def test_formats_without_relations_read_back(exported, format, dropped):
    folder, report = exported(format)
    (annotated,) = read_annotated(folder)
    kept = [m for m in EXPECTED if not (dropped and m.relation == "evokes")]
    assert [(m.label, "".join(m.text.split())) for m in annotated.mentions] == [
        (m.label, "".join(m.text.split())) for m in kept
    ]
    assert report.dropped == dropped


@given(annotated_texts())
def test_stacked_spans_and_arguments_survive(annotated):
    layers = Layers()
    cas = Cas.new(annotated.document, layers)
    cas.add_segments(annotated.tokens, annotated.sentences)
    cas.add(annotated.mentions, layers)
    (from_tsv,) = webanno.read(webanno.write(annotated, layers).encode(), "d", Reading())
    for back in (Cas(cas.to_xml()).annotated("d", layers), from_tsv):
        assert essence(back.mentions) == essence(annotated.mentions)
        assert (back.tokens, back.sentences) == (annotated.tokens, annotated.sentences)
    assert essence(brat.read(annotated.document, brat.write(annotated), "", "event").mentions) == essence(
        annotated.mentions
    )
    # What INCEpTION demands.
    assert all(a[1] <= b[0] for units in (annotated.tokens, annotated.sentences) for a, b in zip(units, units[1:]))  # noqa: B905, RUF007
    assert all(any(a <= m.start and m.end <= b for a, b in annotated.sentences) for m in all_spans(annotated.mentions))


def with_cassis(folder):
    import cassis

    types = cassis.load_typesystem(folder / "TypeSystem.xml")
    return [cassis.load_cas_from_xmi(path, types) for path in sorted(folder.glob("*.xmi"))]


def with_java(folder):
    command = [
        "java",
        "-cp",
        UIMA,
        Path(__file__).with_name("ReadXmi.java"),
        folder / "TypeSystem.xml",
        *sorted(folder.glob("*.xmi")),
    ]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return sorted((label, base64.b64decode(text).decode()) for label, text in map(str.split, lines))


@needs("cassis", "javac", UIMA)
def test_other_readers_see_the_same_xmi(exported):
    folder, _ = exported("xmi")
    expected = sorted((mention.label, mention.text) for mention in EXPECTED)
    (cas,) = with_cassis(folder)
    assert sorted((event.category, event.get_covered_text()) for event in cas.select(EVENT)) == expected
    assert with_java(folder) == expected
    layer, _ = json.loads((folder / "layer.json").read_text("utf-8"))
    assert [layer["name"], *(feature["name"] for feature in layer["features"])] == [
        EVENT,
        "category",
        "relationtype",
        "arguments",
    ]


@needs_data
@needs("cassis", "javac", UIMA)
@pytest.mark.parametrize("with_type_system", [False, True])
def test_an_xmi_gains_events_and_loses_nothing(tmp_path, with_type_system):
    source = tmp_path / "in"
    source.mkdir()
    globalise = DATA / "globalise"
    for path in [
        *globalise.glob("unannotated/*1540*"),
        *globalise.glob("events/train/*_1066_*"),
        *globalise.glob("entities/*_2693_*"),
    ]:
        shutil.copyfile(path, source / path.name)
    if with_type_system:
        shutil.copyfile(globalise / "TypeSystem.xml", source / "TypeSystem.xml")
    first = export(source, "xmi", tmp_path / "1")
    assert first.mentions > 2
    assert export(tmp_path / "1", "xmi", tmp_path / "2").mentions == 0
    for path in source.glob("*.xmi"):
        before, after = (
            [(e.tag, dict(e.attrib)) for e in etree.parse(p).getroot()] for p in (path, tmp_path / "1" / path.name)
        )
        assert after[: len(before) - 1] == before[:-1]
        assert after[-1][1]["members"].startswith(before[-1][1]["members"])
        assert (tmp_path / "1" / path.name).read_bytes() == (tmp_path / "2" / path.name).read_bytes()
    events = [mention for annotated in read_annotated(tmp_path / "1") for mention in annotated.layer("event")]
    assert (
        len(with_java(tmp_path / "1"))
        == sum(len(cas.select(EVENT)) for cas in with_cassis(tmp_path / "1"))
        == len(events)
    )
    assert (b"dependency.Dependency<" in (tmp_path / "1" / "TypeSystem.xml").read_bytes()) == with_type_system


def test_layer_names_can_be_set(tmp_path):
    names = ["--event-layer", "Happening", "--label-feature", "kind"]
    run("export", SAMPLE, "--format", "xmi", "-o", tmp_path / "out", *names)
    assert b'<custom:Happening xmi:id="' in (tmp_path / "out" / "letter.xmi").read_bytes()
    assert "--event-layer" in run("evaluate", tmp_path / "out", status=2).stderr
    assert json.loads(run("evaluate", tmp_path / "out", "--json", *names).stdout)["typed"]["micro"]["f1"] == 1


@needs("label_studio_sdk")
def test_label_studio_accepts_the_tasks(exported):
    from label_studio_sdk.label_interface import LabelInterface

    folder, _ = exported("label-studio")
    interface = LabelInterface((folder / "config.xml").read_text("utf-8"))
    interface.validate()
    (task,) = json.loads((folder / "tasks.json").read_text("utf-8"))
    assert interface.validate_prediction(task["predictions"][0])
    task["predictions"][0]["result"][0]["value"]["labels"] = ["Unlisted"]
    assert not interface.validate_prediction(task["predictions"][0])


@needs("pybrat")
def test_pybrat_reads_the_brat_files(tmp_path):
    from pybrat.parser import BratParser

    export(SAMPLE / "letter.txt", "brat", tmp_path, TAGGER)
    (example,) = BratParser(error="raise").parse(tmp_path)
    assert [(event.type, event.trigger.mention) for event in example.events] == [
        ("Leaving", "ver¬ trocken"),
        ("Leaving", "onder zeijl"),
    ]


def test_web_annotations_are_anchored_in_their_page(tmp_path):
    export(
        SAMPLE / "journal.txt",
        "web-annotation",
        tmp_path / "w",
        link="https://example.org/{page}",
    )
    export(SAMPLE / "journal.txt", "brat", tmp_path / "b", group="page")
    page = json.loads((tmp_path / "w" / "journal_sample_0002.jsonld").read_text("utf-8"))
    text = (tmp_path / "b" / "sample_0002.txt").read_text("utf-8")
    assert page["type"] == "AnnotationPage" and page["items"]
    for item in page["items"]:
        quote, position = item["target"]["selector"]
        assert text[position["start"] : position["end"]] == quote["exact"]
        assert quote["prefix"] + quote["exact"] + quote["suffix"] in text
        assert (item["target"]["source"], item["motivation"]) == ("https://example.org/sample_0002", "classifying")


def without_mentions(path):
    tree = etree.parse(path)
    for element in tree.iter("{*}seg"):
        if element.get("type") == "event":
            element.tag = "added"
    etree.strip_tags(tree, "added")
    return re.sub(rb" ?event \{[^}]*\}", b"", etree.tostring(tree, method="c14n")).replace(b' custom=""', b"")


def test_pagexml_gets_a_tag_on_each_line_of_a_mention(tmp_path):
    tagger = tagger_of(("aengecomen", "Arriving"))
    export(SAMPLE / "page.xml", "pagexml", tmp_path, tagger)
    customs = [
        line.get("custom") for line in etree.parse(tmp_path / "page.xml").iter("{*}TextLine") if line.get("custom")
    ]
    assert customs == [
        f"event {{offset:{a}; length:6; type:Arriving; relation:isOfType; continued:true;}}" for a in (59, 0)
    ]
    assert "not PageXML" in run("export", SAMPLE, "--format", "pagexml", "-o", tmp_path / "o", status=1).stderr


def test_tei_gets_segs_around_other_markup(tmp_path, exported):
    tei = '<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><p>de leverantie is <hi>ver</hi><lb break="no"/>trocken.</p></text></TEI>'
    folder, _ = exported("tei", write(tmp_path / "t.xml", tei))
    assert re.sub(r' type="event" subtype="(\w+)"', r" \1", (folder / "t.xml").read_text("utf-8")).partition("<p>")[
        2
    ] == (
        'de <seg Trade><seg Transportation>leverantie</seg></seg> is <hi><seg Leaving part="I">ver</seg></hi>'
        '<lb break="no"/><seg Leaving part="F">trocken</seg>.</p></text></TEI>'
    )


@needs_data
@pytest.mark.parametrize("format", ["pagexml", "tei"])
def test_writing_into_real_files_changes_nothing_else(tmp_path, format):
    tagger = tagger_of(*((word, "X") for word in ("de", "van de", "die", "der", "und", "Seminars")))
    sources = [path for path in sorted((DATA / "formats" / format).glob("*/*")) if path.stat().st_size < 100_000]
    assert export(sources, format, tmp_path / "1", tagger).mentions > 100
    export(tmp_path / "1", format, tmp_path / "2", tagger)
    for source in sources:
        copy = tmp_path / "1" / source.name
        assert without_mentions(copy) == without_mentions(source)
        assert [d.text for d in read_documents(copy)] == [d.text for d in read_documents(source)]
        assert copy.read_bytes() == (tmp_path / "2" / source.name).read_bytes()


def test_pages_are_grouped_and_long_documents_split(tmp_path):
    def documents(name, *options):
        run("export", SAMPLE / "journal.txt", SAMPLE / "page.xml", "--format", "xmi", "-o", tmp_path / name, *options)
        return {annotated.document.id: annotated for annotated in read_annotated(tmp_path / name)}

    (whole,) = documents("a", "--group", "inventory").values()
    assert whole.document.id == "sample.xmi" and "#+" not in whole.document.text
    assert list(documents("b", "--scans", "sample_0002-0003")) == ["sample_0002-0003.xmi"]
    lost = run("export", SAMPLE, "--format", "xmi", "-o", tmp_path / "d", "--scans", "2-3", "--scans", "8-9")
    assert "No page was exported for the scans 8-9" in lost.stderr
    parts = documents("c", "--group", "inventory", "--max-sentences", "3").values()
    assert len(parts) > 1 and all(len(part.sentences) <= 3 for part in parts)
    assert "".join(part.document.text for part in parts) == whole.document.text
    assert [m.text for part in parts for m in part.mentions] == [m.text for m in whole.mentions]


def test_an_export_does_not_overwrite_its_input(tmp_path):
    source = write(tmp_path / "a.txt", "vertrocken")
    for given_as in (source, tmp_path):
        assert "also an input" in run("export", given_as, "--format", "brat", "-o", tmp_path, status=2).stderr


@needs_data
def test_all_of_globalise_loads_and_reads_back(tmp_path):
    everything = read_annotated(DATA / "globalise")
    assert len(everything) == 53
    by_name = {annotated.document.id: annotated for annotated in everything}
    xmi, tsv = (by_name[f"events/annotators/3604_foelie.{ending}"] for ending in ("xmi", "webanno.tsv"))
    assert (essence(tsv.layer("event")), tsv.tokens) == (essence(xmi.layer("event")), xmi.tokens)
    source = next((DATA / "globalise/events/train").glob("*_1430_*"))
    for format in ("tsv3", "brat"):
        export(source, format, tmp_path / format, tagger_of())
        (back,), (original,) = read_annotated(tmp_path / format), read_annotated(source)
        signless = [replace(m, label=m.label.replace("+", "Plus")) for m in original.mentions]
        assert essence(back.mentions) == essence(signless if format == "brat" else original.mentions)
