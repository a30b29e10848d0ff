"""What an export gives to a format's writer, and what it needs of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from voorval.document import Annotated, Mention
from voorval.document.segments import without_overlaps
from voorval.formats.options import Reading
from voorval.formats.typesystem import TypeSystem
from voorval.formats.xmi import Cas
from voorval.lexicon import Ontology

FileContent = str | bytes | Iterator[bytes]
Files = Iterable[tuple[str, FileContent]]
"""Endings or names, with their content."""


@dataclass
class Project:
    """What the documents of one export have in common."""

    reading: Reading
    ontology: Ontology
    link: str | None = None
    type_system: TypeSystem = field(default_factory=TypeSystem)
    labels: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By layer; `status` counts as one."""
    dropped: int = 0

    def declare(self, labels: Mapping[str, Iterable[str]]) -> None:
        """Add labels that the companions must list, by layer."""
        for layer, names in labels.items():
            self.labels[layer].update(name for name in names if layer != "event" or name not in self.ontology)

    @property
    def has_status(self) -> bool:
        """Whether any of the documents says if an event happened."""
        return bool(self.labels["status"])

    def event_labels(self) -> list[str]:
        """The ontology's types, and any others that the documents have."""
        return sorted({event_type.name for event_type in self.ontology} | self.labels["event"] - {""})

    def roles(self) -> list[str]:
        """The ontology's roles, and any others that the documents have."""
        return sorted(
            {role for event_type in self.ontology for role in event_type.roles} | self.labels["argument"] - {""}
        )

    def in_project_terms(self, mentions: Iterable[Mention]) -> tuple[Mention, ...]:
        """With our own mentions under the names that annotation projects use."""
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


class Writer(NamedTuple):
    """How documents are exported to one format."""

    name: str
    """As `--format` has it."""
    render: Callable[[Annotated, Original | None, Project], Files]
    """One document's files, by their endings."""
    companions: Callable[[Project], Files] = lambda project: ()
    """The files that describe all the documents, by their names."""
    tokens: bool = False
    """Whether spans must cover whole tokens."""
    inception: bool = False
    edits: bool = False
    """Whether a source in this format is copied with the mentions in it, and not written anew."""
    collected: Collected | None = None
    recall: Callable[[Path, Project], None] = lambda folder, project: None
    """Takes in what the companions of an earlier export to the folder declare, since its documents still need it."""
