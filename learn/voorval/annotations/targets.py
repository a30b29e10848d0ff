"""The formats that documents are exported to."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from voorval.document import Annotated, Mention
from voorval.document.segments import without_overlaps
from voorval.errors import ContentError
from voorval.files.text import decode
from voorval.formats import brat, conll, inline, json_spans, table, web_annotation, webanno
from voorval.formats.options import Reading
from voorval.formats.typesystem import TypeSystem, defined_labels, layer_definition
from voorval.formats.xmi import Cas
from voorval.lexicon import Ontology

Files = Iterable[tuple[str, str | bytes]]
"""Endings or names, with their content."""


@dataclass
class Project:
    """What the documents of one export have in common."""

    reading: Reading
    ontology: Ontology
    link: str | None = None
    type_system: TypeSystem = field(default_factory=TypeSystem)
    labels: dict[str, set[str]] = field(default_factory=lambda: {"event": set(), "entity": set(), "argument": set()})
    dropped: int = 0

    def declare(self, labels: Mapping[str, Iterable[str]]) -> None:
        for layer, names in labels.items():
            self.labels[layer].update(name for name in names if layer != "event" or name not in self.ontology)

    def event_labels(self) -> list[str]:
        return sorted({event_type.name for event_type in self.ontology} | self.labels["event"] - {""})

    def roles(self) -> list[str]:
        return sorted(
            {role for event_type in self.ontology for role in event_type.roles} | self.labels["argument"] - {""}
        )

    def in_project_terms(self, mentions: Iterable[Mention]) -> tuple[Mention, ...]:
        return tuple(replace(m, label=self.ontology.project_name(m.label)) if m.source else m for m in mentions)

    def flattened(self, annotated: Annotated) -> list[Mention]:
        """For a format with one layer and no stacking."""
        kept = without_overlaps(annotated.layer(self.reading.layers.unnamed))
        self.dropped += len(annotated.mentions) - len(kept)
        return kept


class Original(NamedTuple):
    """The file that a document came from, where the target is its own format."""

    data: bytes
    cas: Cas | None


class Collected(NamedTuple):
    """One file of all the documents."""

    name: str
    opening: str
    separator: str
    close: str


class Target(NamedTuple):
    render: Callable[[Annotated, Original | None, Project], Files]
    companions: Callable[[Project], Files] = lambda project: ()
    tokens: bool = False
    inception: bool = False
    edits: table.Format | None = None
    collected: Collected | None = None
    recall: Callable[[Path, Project], None] = lambda folder, project: None
    """Takes in what the companions of an earlier export to the folder declare, since its documents still need it."""


def _xmi(annotated: Annotated, original: Original | None, project: Project) -> Files:
    layers = project.reading.layers
    cas = original and original.cas
    mentions = [mention for mention in annotated.mentions if mention.source or not cas]
    project.type_system.declare_layers(layers)
    cas = cas or Cas.new(annotated.document, layers)
    project.type_system.declare_seen(cas.used_types())
    cas.add_segments(annotated.tokens, annotated.sentences)
    cas.add(project.in_project_terms(mentions), layers)
    return [(".xmi", cas.to_xml())]


def _tsv3(annotated: Annotated, _: Original | None, project: Project) -> Files:
    renamed = replace(annotated, mentions=project.in_project_terms(annotated.mentions))
    return [(".tsv", webanno.write(renamed, project.reading.layers))]


def _layer(project: Project) -> Files:
    labels = {
        project.ontology.project_name(label): project.ontology[label].definition for label in project.event_labels()
    }
    entities = sorted(project.labels["entity"])
    return [("layer.json", layer_definition(project.reading.layers, labels, project.roles(), entities))]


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


TARGETS = {
    "xmi": Target(
        _xmi,
        lambda project: [("TypeSystem.xml", project.type_system.to_xml()), *_layer(project)],
        tokens=True,
        inception=True,
        edits=table.XMI,
        recall=_recall_inception,
    ),
    "tsv3": Target(_tsv3, _layer, tokens=True, inception=True, recall=_recall_inception),
    "conll": Target(lambda found, _, project: [(".conll", conll.write(found, project.flattened(found)))], tokens=True),
    "brat": Target(
        lambda found, _, project: [(".txt", found.document.text), (".ann", brat.write(found))],
        _brat_configuration,
        recall=_recall_brat,
    ),
    "label-studio": Target(
        lambda found, _, project: [("", json_spans.label_studio_task(found))],
        lambda p: [("config.xml", json_spans.label_studio_configuration(p.event_labels(), sorted(p.labels["entity"])))],
        collected=Collected("tasks.json", "[", ",\n", "]\n"),
    ),
    "doccano": Target(
        lambda found, _, project: [("", json_spans.doccano_line(found.document, project.flattened(found)))],
        collected=Collected("doccano.jsonl", "", "\n", "\n"),
    ),
    "web-annotation": Target(_web_annotation),
    "pagexml": Target(_pagexml, edits=table.PAGEXML),
    "tei": Target(_tei, edits=table.TEI),
}
