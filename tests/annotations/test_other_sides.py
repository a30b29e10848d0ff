"""Exports, judged by the rules of the tools that import them."""

import json
import re

import pytest
from hypothesis import given
from lxml import etree

import inception_tsv
from invented import annotated_texts, annotations
from support import DATA, needs_data, run, tagger_of, write
from voorval.annotations import export, read_annotated
from voorval.formats import webanno
from voorval.formats.options import Layers
from voorval.formats.typesystem import ARGUMENT
from voorval.formats.utf16 import Utf16


def assert_inception_reads_the_same(annotated, content):
    units = Utf16(annotated.document.text).units
    read = inception_tsv.read(content)[Layers().event]
    found = [(event["start"], event["end"], sorted(link[1:] for link in event["links"])) for event in read]
    expected = [
        (units(event.start), units(event.end), sorted((units(a.start), units(a.end)) for a in event.arguments))
        for event in annotated.layer("event")
    ]
    assert sorted(found) == sorted(expected)


@given(annotated_texts())
def test_inception_reads_our_tsv_as_we_meant_it(annotated):
    assert_inception_reads_the_same(annotated, webanno.write(annotated, Layers()))


@needs_data
def test_inception_reads_globalises_documents_as_we_meant_them(tmp_path):
    export(DATA / "globalise/events/train", "tsv3", tmp_path, tagger_of())
    paths = sorted(tmp_path.glob("*.tsv"))
    assert len(paths) == 20
    for path in paths:
        assert_inception_reads_the_same(read_annotated(path)[0], path.read_text("utf-8"))


@pytest.mark.parametrize("format", ["xmi", "tsv3"])
def test_the_layers_that_an_export_uses_are_defined(here, format):
    run("export", write(here / "a.jsonl", annotations(9)), "--format", format, "-o", "out")
    run("export", write(here / "b.txt", "opstant"), "--format", format, "-o", "out")
    layers = {layer["name"]: layer for layer in json.loads((here / "out/layer.json").read_bytes())}
    assert list(layers) == [Layers().event, ARGUMENT, Layers().entity]
    settings = [layers[ARGUMENT][name] for name in ("type", "built_in", "anchoring_mode", "overlap_mode", "features")]
    assert settings == ["span", True, "TOKENS", "ANY_OVERLAP", []]
    assert [tag["tag_name"] for tag in layers[Layers().entity]["features"][0]["tag_set"]["tags"]] == ["PLACE", "SHIP"]


def test_no_token_is_what_inception_takes_for_white_space(here):
    write(here / "in" / "a.txt", "\u200bis \u200e vertrocken\u2060 naer\u202f")
    write(here / "in" / "b.conll", "\u200b\tO\nis\u200e\tO\nvertrocken\tO\nnaer\tO\n")
    write(here / "in" / "c.txt", "\u200b")
    assert export("in", "xmi", "out").empty == 1
    for annotated in read_annotated("out"):
        assert [annotated.document.text[a:b] for a, b in annotated.tokens] == ["is", "vertrocken", "naer"]
        assert annotated.sentences == ((annotated.tokens[0][0], annotated.tokens[-1][1]),)


def test_brat_is_told_of_every_type_and_role(here):
    sentence = {
        "sentence": ["de", "Mees", "zonk"],
        "event": [[[2, 2, ""], [0, 0, ""], [1, 1, "Arg1"]]],
        "ner": [[1, 1, ""]],
    }
    export(write(here / "a.jsonl", json.dumps(sentence)), "brat", "out")
    entities, _, events, _ = (here / "out/annotation.conf").read_text().split("\n\n")
    (untyped,) = re.findall(r"(?m)^Untyped\t(.*)", events)
    assert "Untyped" in entities.split() and "Untyped*:" in untyped and not re.search(r"\d\*", untyped)
    assert [argument.label for argument in read_annotated("out")[0].layer("event")[0].arguments] == ["", "Arg1"]


def test_tei_gets_no_seg_where_its_schema_forbids_one(here):
    body = "<p>ver<ex>tr<g>o</g></ex>c<c>k</c>en <idno>vertrocken</idno> <postBox>vertrocken</postBox></p>"
    source = write(here / "t.xml", f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text>{body}</text></TEI>')
    assert export(source, "tei", "out").dropped == 1
    root = etree.parse("out/t.xml")
    segs = root.findall(".//{*}seg")
    assert {etree.QName(seg.getparent()).localname for seg in segs} == {"p"}
    assert ["".join(seg.itertext()) for seg in segs] == ["ver", "tro", "c", "k", "en", "vertrocken"]
    export("out/t.xml", "tei", "again")
    assert (here / "again/t.xml").read_bytes() == (here / "out/t.xml").read_bytes()
