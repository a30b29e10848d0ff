"""A run as RDF, in the Simple Event Model and the Web Annotation vocabulary."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl
from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from voorval.corpus.destinations import check_output
from voorval.corpus.metadata import MetadataSource
from voorval.errors import VoorvalError, warn
from voorval.files import StrPath
from voorval.files.outputs import output_file, unless_marked
from voorval.options import Options, listed, texts_of
from voorval.runs import Run
from voorval.runs.caveats import warn_of_caveats
from voorval.runs.citing import cited
from voorval.runs.events import Events, OutdatedEventsError, events_folder, has_events
from voorval.runs.query import Query
from voorval.runs.source import source_mentions
from voorval.runs.stored import StoredRun
from voorval.workers.progress import Progress

BASE = "urn:voorval:"
FORMATS = {".ttl": RdfFormat.TURTLE, ".nt": RdfFormat.N_TRIPLES, ".jsonld": RdfFormat.JSON_LD}
PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "dcterms": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "oa": "http://www.w3.org/ns/oa#",
    "sem": "http://semanticweb.cs.vu.nl/2009/11/sem/",
    "voorval": "urn:voorval:terms:",
}
_ROLE_LINKS = {"time": "sem:hasTime", "place": "sem:hasPlace", "participant": "sem:hasActor"}
Statement = tuple[str, Any]


class _Terms(dict[str, NamedNode]):
    def __missing__(self, name: str) -> NamedNode:
        prefix, _, local = name.partition(":")
        return self.setdefault(name, NamedNode(PREFIXES[prefix] + local))


T = _Terms()


def _about(subject: NamedNode, kind: str, *statements: Statement) -> list[Triple]:
    """Values that are None are left out."""
    triples = [Triple(subject, T["rdf:type"], T[kind])]
    for link, value in statements:
        if value is not None:
            triples.append(
                Triple(subject, T[link], value if isinstance(value, NamedNode | Literal) else Literal(value))
            )
    return triples


def _dates(row: dict[str, Any]) -> list[Statement]:
    links = {"sem:hasEarliestBeginTimeStamp": row.get("date_start"), "sem:hasLatestEndTimeStamp": row.get("date_end")}
    return [(link, day and Literal(day.isoformat(), datatype=T["xsd:date"])) for link, day in links.items()]


def _address(link: str | None) -> NamedNode | None:
    """A link that is made from metadata may be no IRI."""
    try:
        return NamedNode(link) if link else None
    except ValueError:
        return None


class _Graph:
    def __init__(self, run: StoredRun, base: str, link: str | None, types: list[str]) -> None:
        self._run = run
        self._base = base
        self._link = link
        self._types = types

    def node(self, kind: str, *parts: object) -> NamedNode:
        return NamedNode(self._base + "/".join([kind, *(quote(str(part), safe="") for part in parts)]))

    def types(self) -> Iterator[Triple]:
        ontology = self._run.ontology
        for event_type in ontology:
            broader = self.node("type", ontology[event_type.parent].name) if event_type.parent else None
            yield from _about(
                self.node("type", event_type.name),
                "sem:EventType",
                ("rdfs:label", event_type.name),
                ("skos:definition", event_type.definition or None),
                ("sem:subTypeOf", broader),
            )

    def sources(self) -> Iterator[Triple]:
        for frame in self._run.catalogue().collect_batches(chunk_size=20_000):
            for row in frame.iter_rows(named=True):
                yield from _about(
                    self.node("source", row["document"]),
                    "prov:Entity",
                    ("dcterms:identifier", row["document"]),
                    *_dates(row),
                )

    def mentions(self, part: str) -> Iterator[Triple]:
        rows = source_mentions(self._run, part)
        rows = rows.with_columns(cited(self._run, rows.select("document", "page", "stretch"), self._link)["link"])
        events = rows.filter(layer="event")
        events = events.filter(pl.col("label").is_in(self._types)) if self._types else events
        label_at = {
            (document, start): label
            for document, start, label in events.select("document", "start", "label").reverse().iter_rows()
        }
        for row in pl.concat([events, rows.filter(pl.col("layer") != "event")]).iter_rows(named=True):
            document = row["document"]
            start = row["start"]
            layer = row["layer"]
            if layer == "event":
                body = self.node("occurrence", document, start, row["label"])
                kind = ("sem:eventType", self.node("type", row["label"]))
                status = ("voorval:status", row.get("status"))
                yield from _about(body, "sem:Event", kind, ("rdfs:label", row["text"]), status)
            elif layer == "entity":
                body = self.node("entity", document, start)
                yield from _about(body, "sem:Core", ("dcterms:type", row["label"]), ("rdfs:label", row["text"]))
            elif label := label_at.get((document, row["trigger"])):
                body = self.node("role", document, row["trigger"], start, row["label"])
                event = self.node("occurrence", document, row["trigger"], label)
                yield Triple(event, T[_ROLE_LINKS[self._run.ontology.role_kind(row["label"])]], body)
                yield from _about(
                    body,
                    "sem:Role",
                    ("sem:roleType", self.node("role-type", row["label"])),
                    ("rdfs:label", row["text"]),
                )
            else:
                continue
            yield from self._annotation(body, row)

    def _annotation(self, body: NamedNode, row: dict[str, Any]) -> Iterator[Triple]:
        note, target, selector = (NamedNode(f"{body.value}/{name}") for name in ("mention", "target", "selector"))
        how = (
            ("voorval:source", row["source"]),
            ("voorval:form", row["form"]),
            ("voorval:relation", row["relation"]),
            ("voorval:score", row["score"]),
        )
        yield from _about(
            note,
            "oa:Annotation",
            ("oa:motivatedBy", T["oa:identifying"]),
            ("oa:hasBody", body),
            ("oa:hasTarget", target),
            *how,
        )
        scan = row["link"]
        place = (
            ("voorval:page", row["page"]),
            ("voorval:line", row["line"]),
            ("rdfs:seeAlso", _address(scan)),
        )
        yield from _about(
            target,
            "oa:SpecificResource",
            ("oa:hasSource", self.node("source", row["document"])),
            ("oa:hasSelector", selector),
            *place,
            *(_dates(row) if row["from_text"] else ()),
        )
        edges = (
            (f"oa:{edge}", Literal(str(row[edge]), datatype=T["xsd:nonNegativeInteger"])) for edge in ("start", "end")
        )
        yield from _about(selector, "oa:TextPositionSelector", *edges)

    def events(self, events: Events) -> Iterator[Triple]:
        labels = {}
        for row in events.records().filter(~pl.col("dropped")).collect().iter_rows(named=True):
            if self._types and row["label"] not in self._types:
                continue
            event = self.node("event", row["cluster"])
            labels[row["cluster"]] = row["label"]
            # An event comes before its report, by who knows how long.
            dates = row if row["date_from"] in ("text", "person") else {"date_end": row["date_end"]}
            kind = row["label"] and self.node("type", row["label"])
            yield from _about(event, "sem:Event", ("sem:eventType", kind), ("rdfs:label", row["terms"]), *_dates(dates))
            for role, names in (("Place", row["place"]), ("Actor", row["participants"])):
                for name in names.split("; ") if names else ():
                    node = self.node(role.lower(), name)
                    yield Triple(event, T[f"sem:has{role}"], node)
                    yield from _about(node, f"sem:{role}", ("rdfs:label", name))
        for frame in events.reports().select("cluster", "document", "mentions").collect_batches(chunk_size=5000):
            for number, document, mentions in (row for row in frame.iter_rows() if row[0] in labels):
                event = self.node("event", number)
                yield Triple(event, T["prov:wasDerivedFrom"], self.node("source", document))
                for mention in (m for m in mentions if (m["layer"], m["label"]) == ("event", labels[number])):
                    yield Triple(
                        self.node("occurrence", document, mention["start"], mention["label"]),
                        T["prov:specializationOf"],
                        event,
                    )


def _is_a_graph_of_ours(start: bytes) -> bool:
    """It begins with the event types, as /type/Leaving or the like."""
    return PREFIXES["sem"].encode() in start and b"EventType" in start and b"type/" in start


def graph(
    run: StrPath,
    output: StrPath,
    *,
    base: str = BASE,
    link: str | None = None,
    metadata: MetadataSource = None,
    progress: bool = True,
    **options: Any,
) -> None:
    """Write a run's mentions, arguments, events, sources and types as RDF, or only those of some `types`.

    The suffix chooses the format: .ttl, .nt or .jsonld. `base` starts the names of the run's own things.
    """
    with Options(options) as given:
        types = texts_of(given.many("types"))
    check_output(output, table=False)
    stored = Run(run, metadata).stored if listed(metadata) or not isinstance(run, Run) else run.stored
    _write(stored, output, base, link, types, progress)


def _write(run: StoredRun, path: StrPath, base: str, link: str | None, types: list[str], progress: bool) -> None:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise VoorvalError(f"{path}: the name does not tell the format. End it in {', '.join(FORMATS)}.")
    for address in filter(
        None, (base, link and re.sub(r"^\{[^{}]*\}", "https://x", link).replace("{", "").replace("}", ""))
    ):
        try:
            NamedNode(address)
        except ValueError as error:
            raise VoorvalError(
                f"'{address}' is not an IRI ({error}). Write one such as https://example.org/archive/."
            ) from error
    warn_of_caveats(run, Query(types))
    content = _Graph(run, base, link, sorted(run.ontology.select(types)))
    events = None
    try:
        events = Events.of_run(run) if has_events(events_folder(run)) else None
    except OutdatedEventsError as error:
        warn(f"The graph has no clusters: {error}")

    def triples() -> Iterator[Triple]:
        yield from content.types()
        yield from content.sources()
        for done, part in enumerate(run.parts, 1):
            yield from content.mentions(part)
            bar.reach(done)
        if events:
            yield from content.events(events)

    with (
        output_file(path, unless_marked(_is_a_graph_of_ours)) as temporary,
        Progress("Writing", lambda: len(run.parts), "part", progress) as bar,
    ):
        serialize(triples(), temporary, FORMATS[suffix], prefixes=PREFIXES)
