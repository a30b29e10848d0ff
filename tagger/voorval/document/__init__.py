"""The two types that carry everything: a text, and a labelled span of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from voorval.errors import ContentError, counted

STATUSES = ("happened", "unrealised", "negated")
"""What a text says of an event: that it took place, that it was only planned or feared, or that it did not."""


class Page(NamedTuple):
    """Where a page starts in its document's text, and its id."""

    start: int
    id: str


class Box(NamedTuple):
    """Where a stretch of the text is on the scan, in the source's own units."""

    start: int
    end: int
    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True, slots=True)
class Document:
    """A text, with where its pages and lines lie."""

    id: str
    text: str
    pages: tuple[Page, ...] = ()
    line_ids: tuple[str, ...] = ()
    """One for each line of the text. Without them, lines are numbered from 1 on each page."""
    boxes: tuple[Box, ...] = ()
    hidden: tuple[tuple[int, int], ...] = ()
    """Spans that are in the text but not part of the transcription, such as page markers."""
    left_out: tuple[tuple[str, int], ...] = ()
    """For each kind of text in its file that was not read, the number of words."""

    def __repr__(self) -> str:
        return f"<Document {self.id!r}: {counted(len(self.text), 'character')}>"


@dataclass(frozen=True, slots=True)
class Mention:
    """A labelled span of a document: an event, an entity, or an event's argument."""

    start: int
    end: int
    text: str
    label: str
    relation: str | None = None
    layer: str = "event"
    form: str | None = None
    source: str | None = None
    """None for a person's annotation."""
    score: float | None = None
    arguments: tuple["Mention", ...] = ()
    status: str | None = None
    """One of STATUSES, where a model or an annotator has said so."""

    def __repr__(self) -> str:
        status = f", {self.status}" if self.status else ""
        return f"<{self.label} {self.text!r} at {self.start}-{self.end}{status}>"


Span = tuple[int, int]
CURATOR = "CURATION_USER"
"""The annotator of a version that settles the others'."""


@dataclass(frozen=True, slots=True)
class Annotated:
    """A document with mentions on it, whoever made them, and the tokens and sentences of its source."""

    document: Document
    mentions: tuple[Mention, ...] = ()
    tokens: Sequence[Span] = ()
    sentences: tuple[Span, ...] = ()
    annotator: str | None = None
    finished: bool = True
    """False where the source says that the annotator is not done."""
    judged: tuple[Span, ...] = ()
    """If there are any, only the events in these spans were looked at."""

    def __repr__(self) -> str:
        return f"<Annotated {self.document.id!r}: {counted(len(self.mentions), 'mention')}>"

    def has_looked_at(self, mention: Mention) -> bool:
        """Whether the annotations say anything of a mention's words."""
        return not self.judged or any(mention.start < end and start < mention.end for start, end in self.judged)

    def layer(self, name: str) -> list[Mention]:
        """The mentions of `event` or `entity`."""
        return [mention for mention in self.mentions if mention.layer == name]


def mention_at(
    text: str,
    start: int,
    end: int,
    label: str,
    layer: str,
    relation: str | None = None,
    arguments: Iterable[Mention] = (),
    status: str | None = None,
) -> Mention:
    """A person's annotation, without the white space that a selection picks up at its edges."""
    if not 0 <= start <= end <= len(text):
        raise ContentError(f"the span {start}-{end} lies outside the text. Export the annotations again.")
    covered = text[start:end]
    if stripped := covered.strip():
        start += len(covered) - len(covered.lstrip())
    end = start + len(stripped)
    known = status if status in STATUSES else None
    return Mention(start, end, stripped, label, relation or None, layer, arguments=in_order(arguments), status=known)


def in_order(mentions: Iterable[Mention]) -> tuple[Mention, ...]:
    """The mentions by their place, and then by layer and label."""
    return tuple(sorted(mentions, key=lambda mention: (mention.start, mention.end, mention.layer, mention.label)))
