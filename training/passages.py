"""Labelled passages, kept as offsets into the public sources and without their text."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from voorval.corpus import read_documents
from voorval.document import Annotated, Document, Mention, in_order, mention_at
from voorval.errors import VoorvalError

LABELS = Path(__file__).parent / "labels"
_SOURCES = ("daghregisters.tar.gz", "corpus-diplomaticum.tar.gz", "inventories", "documents")


class Span(NamedTuple):
    """Offsets count from the start of the passage."""

    start: int
    end: int
    label: str


class Event(NamedTuple):
    start: int
    end: int
    label: str
    status: str
    arguments: list[Span]


@dataclass
class Passage:
    """A stretch of a source, and what was found in it."""

    document: str
    start: int
    end: int
    checksum: int
    """Of the text, so that another edition of the source is noticed."""
    drawn: str
    """How it was chosen: `random`, `rare` or `unsure`."""
    all_layers: bool = False
    """Whether arguments and entities were labelled too."""
    set_aside: bool = False
    events: list[Event] = field(default_factory=list)
    entities: list[Span] = field(default_factory=list)

    @classmethod
    def of(cls, document: Document, start: int, end: int, drawn: str) -> "Passage":
        return cls(document.id, start, end, zlib.crc32(document.text[start:end].encode()), drawn)

    def text(self, sources: dict[str, Document]) -> str:
        text = sources[self.document].text[self.start : self.end]
        if zlib.crc32(text.encode()) != self.checksum:
            raise VoorvalError(f"{self.document} is not the text that was labelled. Download the source again.")
        return text

    def annotated(self, sources: dict[str, Document]) -> Annotated:
        text = self.text(sources)

        def mention(span: Span | Event, layer: str) -> Mention:
            return mention_at(text, span.start, span.end, span.label, layer)

        mentions = [mention(entity, "entity") for entity in self.entities]
        for event in self.events:
            arguments = in_order(mention(argument, "argument") for argument in event.arguments)
            mentions.append(replace(mention(event, "event"), status=event.status, arguments=arguments))
        return Annotated(Document(f"{self.document}@{self.start}", text), in_order(mentions))


def read_sources(data: Path) -> dict[str, Document]:
    """The public-domain corpora, by document."""
    return {document.id: document for name in _SOURCES for document in read_documents(data / "corpus" / name)}


def read_passages(paths: Iterable[Path] | None = None) -> Iterator[Passage]:
    """Those in these files, or else all that the project has."""
    for path in sorted(LABELS.glob("*.jsonl")) if paths is None else paths:
        for line in path.read_text("utf-8").splitlines():
            row = json.loads(line)
            events = (Event(*event) for event in row["events"])
            row["events"] = [event._replace(arguments=[Span(*span) for span in event.arguments]) for event in events]
            row["entities"] = [Span(*span) for span in row["entities"]]
            yield Passage(**row)


def write_passages(passages: Iterable[Passage], path: Path) -> None:
    lines = (json.dumps(asdict(passage), separators=(",", ":")) + "\n" for passage in passages)
    path.write_text("".join(lines), "utf-8")
