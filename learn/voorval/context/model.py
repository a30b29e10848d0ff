"""A bundled model's files."""

import json
import zlib
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from voorval.context import BUNDLED, DESCRIPTION
from voorval.context.maths import Maths, summed_rows
from voorval.context.networks import EventNetwork, ParticipantNetwork, Sizes, Vocabulary
from voorval.context.pieces import pieces_of
from voorval.context.stream import CASES, Stream
from voorval.lexicon import Ontology
from voorval.spelling.variants import Rules


def text_checksum(text: str) -> int:
    """Whatever its white space."""
    return zlib.crc32("".join(text.split()).encode())


class Meanings:
    """What unlabelled text says of any word, from the word's pieces."""

    def __init__(self, arrays: dict[str, Any], rules: Rules) -> None:
        self._table = arrays["meanings"]
        self._scale = arrays["meanings scale"]
        self._rules = rules

    def vocabulary(self, stream: Stream) -> Vocabulary:
        """Of the stream's kinds."""
        pieces = pieces_of(stream.spellings, self._rules)
        vectors = summed_rows(self._table, pieces) * self._scale
        return Vocabulary(np.hstack([vectors, 2 * np.eye(CASES, dtype=np.float32)[stream.cases]]), pieces)


class ContextModel:
    """The networks, with the labels and thresholds that go with them. A `Perusal` puts them to work."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about: dict[str, Any] = json.loads((folder / DESCRIPTION).read_bytes())
        self.checksum: str = self.about["checksum"]
        self.meanings = Meanings(_arrays(folder / "meanings.npz"), Rules.from_table(self.about["rules"]))
        self.ontology = Ontology.load()
        self.events = EventNetwork(*self._weights("events"))

    @cached_property
    def participants(self) -> ParticipantNetwork:
        """Read when it is first needed."""
        return ParticipantNetwork(*self._weights("participants"))

    def _weights(self, name: str) -> tuple[Maths, Sizes]:
        return Maths(_arrays(self.folder / f"{name}.npz")), Sizes(*self.about["sizes"][name])

    def __reduce__(self) -> tuple[Any, tuple[Any]]:
        """Each worker reads the files itself, and only once."""
        if self.folder.parent == BUNDLED:
            return bundled_model, (self.folder.name,)
        return ContextModel, (self.folder.absolute(),)

    def __repr__(self) -> str:
        return f"<Bundled model: {self.about['language']}>"

    def labels(self, layer: str) -> list[str]:
        """In the order of their numbers. `status` counts as a layer."""
        return list(self.about["labels"][layer])

    def type_number(self, lineage: Sequence[str]) -> int:
        """From 1, of the narrowest of these types that it knows; else 0."""
        known = self.about["labels"]["event"]
        return next((known.index(name) + 1 for name in reversed(lineage) if name in known), 0)

    def has_seen(self, texts: Iterable[str]) -> int:
        """How many of these are among the public documents whose entities it learned from."""
        return sum(text_checksum(text) in self.about["seen"] for text in texts)


@cache
def bundled_model(name: str) -> ContextModel:
    """By its `bundled_name`."""
    return ContextModel(BUNDLED / name)


def _arrays(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as arrays:
        return {name: array if array.dtype == np.int8 else array.astype(np.float32) for name, array in arrays.items()}
