"""What gives each token its probabilities. The tasks do not know which kind they have."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voorval.learn.features import Features
from voorval.learn.network import Head, Network, Schedule
from voorval.learn.tokens import View
from voorval.lexicon import Entry, Lexicon, Ontology
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules
from voorval.tagger.variants import VariantTagger
from voorval.vectors import Matrix, Vectors

Probabilities = Callable[[int, Offsets | None], Matrix]
"""For a head's number, and optionally only some items."""
_MOST_VECTORS = 200_000


class Labeller(ABC):
    @abstractmethod
    def read(self, view: View) -> Probabilities: ...

    @abstractmethod
    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights, and return what else `load_labeller` needs."""


@dataclass(frozen=True)
class Materials:
    """What a model may learn from, besides annotations."""

    lexicon: Lexicon
    rules: Rules
    vectors: Vectors | None = None
    encoder: str | None = None
    epochs: int | None = None
    seed: int = 0
    progress: bool = False

    def fit(self, view: View, heads: Sequence[Head], targets: Sequence[Offsets], schedule: Schedule) -> Labeller:
        if self.encoder:
            from voorval.learn.neural import EncoderLabeller

            return EncoderLabeller.fit(self.encoder, view, heads, targets, self.epochs, self.seed, self.progress)
        vectors = self.vectors and Vectors(self.vectors.words[:_MOST_VECTORS], self.vectors.matrix[:_MOST_VECTORS])
        features = Features(VariantTagger(self.lexicon, self.rules), vectors, self.rules)
        blocks = features.blocks(view)
        schedule = schedule._replace(epochs=self.epochs or schedule.epochs)
        networks = [Network.fit(blocks, view, h, t, schedule, self.seed) for h, t in zip(heads, targets, strict=True)]
        return FeatureLabeller(features, heads, networks)


class FeatureLabeller(Labeller):
    def __init__(self, features: Features, heads: Sequence[Head], networks: Sequence[Network]) -> None:
        self._features = features
        self._heads = heads
        self._networks = networks

    def read(self, view: View) -> Probabilities:
        blocks = self._features.blocks(view)
        return lambda head, items: self._networks[head].predict(blocks, view, self._heads[head].chained, items)

    def save(self, folder: Path) -> dict[str, Any]:
        features = self._features
        arrays: dict[str, Any] = {
            f"{n} {name}": w for n, net in enumerate(self._networks) for name, w in net.weights.items()
        }
        np.savez(folder / "weights.npz", **{name: weights.astype(np.float16) for name, weights in arrays.items()})
        if features.vectors:
            features.vectors.save(folder / "vectors")
        content = {
            "names": {kind: list(names) for kind, names in features.names.items()},
            "lexicon": [entry[:4] for entry in features.lexicon.lexicon.entries],
            "rules": features.rules.table,
        }
        (folder / "features.json").write_text(json.dumps(content), "ascii")
        return {"kind": "features", "heads": self._heads, "vectors": bool(features.vectors)}


def load_labeller(folder: Path, about: dict[str, Any], ontology: Ontology) -> Labeller:
    heads = [Head(*head) for head in about["heads"]]
    if about["kind"] == "encoder":
        from voorval.learn.neural import EncoderLabeller

        return EncoderLabeller.load(folder, heads)
    content = json.loads((folder / "features.json").read_bytes())
    lexicon = Lexicon(
        [Entry(form, label, how, tuple(phrases)) for form, label, how, phrases in content["lexicon"]], ontology
    )
    rules = Rules.from_table(content["rules"])
    vectors = Vectors.open(folder / "vectors") if about["vectors"] else None
    names = {kind: {name: n for n, name in enumerate(listed)} for kind, listed in content["names"].items()}
    with np.load(folder / "weights.npz", allow_pickle=False) as arrays:
        networks = [
            Network(
                {key.partition(" ")[2]: arrays[key].astype(np.float32) for key in arrays if key.startswith(f"{n} ")}
            )
            for n in range(len(heads))
        ]
    return FeatureLabeller(Features(VariantTagger(lexicon, rules), vectors, rules, names), heads, networks)
