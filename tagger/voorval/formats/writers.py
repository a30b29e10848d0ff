"""The files that make up an export, in each format."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from voorval.document import Annotated
from voorval.errors import ContentError
from voorval.files.text import decode
from voorval.formats import brat, conll, inline, json_spans, web_annotation, webanno
from voorval.formats.project import Collected, Files, Original, Project, Writer
from voorval.formats.typesystem import defined_labels, layer_definition
from voorval.formats.xmi import Cas


def _xmi(annotated: Annotated, original: Original | None, project: Project) -> Files:
    layers = project.reading.layers
    cas = original and original.cas
    mentions = [mention for mention in annotated.mentions if mention.source or not cas]
    project.type_system.declare_layers(layers, any(mention.status for mention in mentions))
    cas = cas or Cas.new(annotated.document, layers)
    project.type_system.declare_seen(cas.used_types())
    cas.add_segments(annotated.tokens, annotated.sentences)
    cas.add(project.in_project_terms(mentions), layers)
    return [(".xmi", cas.in_pieces())]


def _tsv3(annotated: Annotated, _: Original | None, project: Project) -> Files:
    renamed = replace(annotated, mentions=project.in_project_terms(annotated.mentions))
    return [(".tsv", webanno.write(renamed, project.reading.layers))]


def _layer(project: Project) -> Files:
    labels = {
        project.ontology.project_name(label): project.ontology[label].definition for label in project.event_labels()
    }
    entities = sorted(project.labels["entity"])
    definition = layer_definition(project.reading.layers, labels, project.roles(), entities, project.has_status)
    return [("layer.json", definition)]


def _recall_inception(folder: Path, project: Project) -> None:
    # A file that cannot be read is not one of ours as we wrote it, so it will be kept.
    with suppress(OSError, ContentError):
        project.type_system.merge((folder / "TypeSystem.xml").read_bytes())
    with suppress(OSError, ContentError):
        project.declare(defined_labels((folder / "layer.json").read_bytes(), project.reading.layers))


def _brat_configuration(project: Project) -> Files:
    # An annotation without a type gets one too.
    events = [*project.event_labels(), ""]
    roles = sorted({*project.roles(), *project.labels["argument"]})
    return [("annotation.conf", brat.configuration(events, sorted(project.labels["entity"]), roles))]


def _recall_brat(folder: Path, project: Project) -> None:
    with suppress(OSError, ContentError):
        project.declare(brat.declared(decode((folder / "annotation.conf").read_bytes()).text))


def _pagexml(annotated: Annotated, original: Original | None, project: Project) -> Files:
    assert original is not None
    return [(".xml", inline.into_pagexml(original.data, project.reading, annotated.mentions))]


def _tei(annotated: Annotated, original: Original | None, project: Project) -> Files:
    assert original is not None
    content, left_out = inline.into_tei(original.data, project.reading, annotated.mentions)
    project.dropped += left_out
    return [(".xml", content)]


def _web_annotation(annotated: Annotated, _: Original | None, project: Project) -> Files:
    pages = list(web_annotation.write(annotated, project.link))
    return [(f"_{page}.jsonld" if len(pages) > 1 else ".jsonld", content) for page, content in pages]


def _xmi_companions(project: Project) -> Files:
    return [("TypeSystem.xml", project.type_system.to_xml()), *_layer(project)]


def _conll(annotated: Annotated, _: Original | None, project: Project) -> Files:
    return [(".conll", conll.write(annotated, project.flattened(annotated)))]


def _brat(annotated: Annotated, _: Original | None, project: Project) -> Files:
    return [(".txt", annotated.document.text), (".ann", brat.write(annotated))]


def _label_studio(annotated: Annotated, _: Original | None, project: Project) -> Files:
    return [("", json_spans.label_studio_task(annotated))]


def _label_studio_configuration(project: Project) -> Files:
    entities = sorted(project.labels["entity"])
    return [("config.xml", json_spans.label_studio_configuration(project.event_labels(), entities, project.has_status))]


def _doccano(annotated: Annotated, _: Original | None, project: Project) -> Files:
    return [("", json_spans.doccano_line(annotated.document, project.flattened(annotated)))]


XMI = Writer("xmi", _xmi, _xmi_companions, tokens=True, inception=True, edits=True, recall=_recall_inception)
TSV3 = Writer("tsv3", _tsv3, _layer, tokens=True, inception=True, recall=_recall_inception)
CONLL = Writer("conll", _conll, tokens=True)
BRAT = Writer("brat", _brat, _brat_configuration, recall=_recall_brat)
LABEL_STUDIO = Writer(
    "label-studio", _label_studio, _label_studio_configuration, collected=Collected("tasks.json", "[", ",\n", "]\n")
)
DOCCANO = Writer("doccano", _doccano, collected=Collected("doccano.jsonl", "", "\n", "\n"))
WEB_ANNOTATION = Writer("web-annotation", _web_annotation)
PAGEXML = Writer("pagexml", _pagexml, edits=True)
TEI = Writer("tei", _tei, edits=True)
