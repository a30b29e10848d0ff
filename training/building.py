"""The recipe of the bundled model: what each part learns from, and with which settings."""

import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from drawing import is_set_aside, pages_of
from event_task import EventTask
from examples import Examples
from fitting import Network, Schedule, Targets, Task, fit
from misleading_names import with_misleading_names
from notation import ENTITIES, ROLES
from participant_task import ParticipantTask
from passages import read_passages, read_sources
from torch_maths import TorchMaths, quantised
from voorval.context import DESCRIPTION
from voorval.context.model import ContextModel, Meanings, text_checksum
from voorval.context.networks import Sizes
from voorval.context.perusal import Perusal
from voorval.document import STATUSES, Annotated, Document
from voorval.gold import read_annotated
from voorval.spelling.variants import Rules
from voorval.tagger.batch import Batch, in_batches
from voorval.tagger.found import mentions_by_document
from word_table import word_table

LANGUAGE = "dutch"
_TEACHERS = 3
_SCHEDULES = {
    "events": (
        Schedule(Sizes(word=160, near=48, memory=96, hidden=192), epochs=8, dropout=0.25),
        Schedule(Sizes(word=96, near=32, memory=32, hidden=128), epochs=6, dropout=0.05, unlabelled=4),
    ),
    "participants": (
        Schedule(Sizes(word=192, near=48, memory=64, hidden=128, pair=96), epochs=20, dropout=0.25, tokens=2000),
        Schedule(Sizes(word=128, near=24, memory=32, hidden=64, pair=48), 10, dropout=0.05, unlabelled=3, tokens=2000),
    ),
}
"""Of the teachers, and of the network that is shipped."""
# Chosen on GLOBALISE's training documents, and on a part of our own labels.
_DECISIONS: dict[str, Any] = {
    "thresholds": {"event": 0.25, "entity": 0.45, "argument": 0.25},
    "least_scores": {"entity": 0.45, "argument": 0.35},
    "least_odds": -3.5,
    "status_bias": [0, 0, 0.4],
}
_LEAST_OF_TYPE = dict.fromkeys(["Sinking", "Uprising", "Unrest", "FallingIll", "Selling"], 0.55) | {
    "Communication": 0.5
}
"""These need a higher score: historians count the first five, and annotate the last sparingly."""
_HANDWRITING_WEIGHT = 3
_PAGES_WITH_EVENTS = 10_000


def entity_documents(data: Path) -> list[Annotated]:
    """GLOBALISE's, which are MIT-licensed, without their events."""
    return [
        replace(annotated, mentions=tuple(entity for entity in annotated.layer("entity") if entity.label))
        for annotated in read_annotated(data / "globalise/entities")
    ]


class Builder:
    """Writes a model's folder, a part at a time. Each part needs those before it."""

    def __init__(self, data: Path, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._rules = Rules.load(LANGUAGE)
        self._sources = read_sources(data)
        self._passages = [passage for passage in read_passages() if not passage.set_aside]
        self._labels = {
            "event": sorted({event.label for passage in self._passages for event in passage.events}),
            "status": list(STATUSES),
            "entity": sorted(ENTITIES.values()),
            "argument": sorted(ROLES.values()),
        }

    @cached_property
    def _pages(self) -> list[Document]:
        """All that are not set aside, in a random order. Handwriting is repeated, since there is little of it."""
        pages = [
            Document(page.page, page.text)
            for document in self._sources.values()
            for page in pages_of(document)
            if not is_set_aside(page.page) and not page.is_annotated
            for _ in range(_HANDWRITING_WEIGHT if page.genre == "handwriting" else 1)
        ]
        random.Random(0).shuffle(pages)
        return pages

    def learn_meanings(self) -> None:
        self._save("meanings", quantised("meanings", word_table(self._pages, self._rules)))

    def learn_events(self) -> None:
        documents = [passage.annotated(self._sources) for passage in self._passages]
        labelled = self._examples([*documents, *with_misleading_names(documents)])
        unlabelled = self._examples([Annotated(page) for page in self._pages])
        self._teach("events", EventTask(labelled, unlabelled, self._labels["event"]))

    def learn_participants(self, entities: Sequence[Annotated]) -> None:
        """People's entities count twice, so that their conventions prevail."""
        own = [passage.annotated(self._sources) for passage in self._passages if passage.all_layers]
        self.describe(entities)
        model = ContextModel(self._folder)
        with_events = []
        for pages in in_batches(self._pages[:_PAGES_WITH_EVENTS]):
            batch = Batch(pages)
            found = mentions_by_document(batch, Perusal(model, batch).events())
            with_events += [Annotated(page, tuple(events)) for page, events in zip(pages, found, strict=True)]
        labelled = self._examples([*own, *entities, *entities])
        self._teach("participants", ParticipantTask(labelled, self._examples(with_events), self._labels))

    def describe(self, seen: Sequence[Annotated]) -> None:
        about = {
            "language": LANGUAGE,
            "labels": self._labels,
            "quantities": ["CMTY_QUANT"],
            "sizes": {name: shipped.sizes for name, (_, shipped) in _SCHEDULES.items()},
            **_DECISIONS,
            "least_of_type": [_LEAST_OF_TYPE.get(label, 0) for label in self._labels["event"]],
            "seen": sorted(text_checksum(annotated.document.text) for annotated in seen),
            "rules": {name: self._rules.table[name] for name in ("alternations", "short_vowels")},
        }
        checksum = hashlib.sha256(json.dumps(about).encode())
        for path in sorted(self._folder.glob("*.npz")):
            checksum.update(path.read_bytes())
        fields = {"checksum": checksum.hexdigest()} | about
        lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
        (self._folder / DESCRIPTION).write_text(f"{{\n{lines}\n}}\n", "ascii")

    def _teach(self, name: str, task: Task[Network, Targets]) -> None:
        large, small = _SCHEDULES[name]
        teachers = [fit(task, large, seed) for seed in range(_TEACHERS)]
        maths = fit(task, small, teachers=teachers).maths
        assert isinstance(maths, TorchMaths)
        self._save(name, maths.stored())

    def _examples(self, documents: Sequence[Annotated]) -> Examples:
        with np.load(self._folder / "meanings.npz") as arrays:
            return Examples(documents, Meanings(dict(arrays), self._rules))

    def _save(self, name: str, arrays: dict[str, Any]) -> None:
        np.savez(self._folder / f"{name}.npz", **arrays)
