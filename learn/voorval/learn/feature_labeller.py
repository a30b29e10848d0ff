"""The labeller that needs no encoder: a network for each head, over hand-made features."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from voorval.context.model import ContextModel
from voorval.learn.features import Features
from voorval.learn.groundwork import Base
from voorval.learn.labellers import Head, Labeller, Probabilities
from voorval.learn.network import Network
from voorval.learn.tokens import View
from voorval.lexicon import Conditions, Entry, Lexicon, Ontology
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules
from voorval.tagger.variants import VariantTagger
from voorval.vectors import Matrix, Vectors


class FeatureLabeller(Labeller):
    """Features, and a network for each head."""

    def __init__(self, features: Features, heads: Sequence[Head], networks: Sequence[Network]) -> None:
        self._features = features
        self._heads = heads
        self._networks = networks

    def read(self, view: View) -> Probabilities:
        blocks = self._features.blocks(view)
        base = self._features.base

        def probabilities(head: int, items: Offsets | None) -> Matrix:
            own = self._networks[head].predict(blocks, view, self._heads[head].chained, items)
            if not base:
                return own
            _, table, rows = next(block for block in blocks if block.name == "base")
            return base.blended(own, table, rows if items is None else rows[items], self._heads[head])

        return probabilities

    def save(self, folder: Path) -> dict[str, Any]:
        features = self._features
        arrays: dict[str, Any] = {
            f"{n} {name}": w for n, net in enumerate(self._networks) for name, w in net.weights.items()
        }
        np.savez(folder / "weights.npz", **{name: weights.astype(np.float16) for name, weights in arrays.items()})
        if features.vectors:
            features.vectors.save(folder / "vectors")
        entries = features.lexicon.lexicon.entries
        content: dict[str, Any] = {
            "names": {kind: list(names) for kind, names in features.names.items()},
            "lexicon": [entry[:4] for entry in entries],
            "conditions": {n: entry.conditions.cells() for n, entry in enumerate(entries) if any(entry.conditions)},
            "rules": features.rules.table,
        }
        # A copy, since a later release may bundle another.
        if features.base:
            shutil.copytree(features.base.model.folder, folder / "base", copy_function=shutil.copyfile)
            content["base"] = features.base.layer
        (folder / "features.json").write_text(json.dumps(content), "ascii")
        return {"kind": "features", "heads": self._heads, "vectors": bool(features.vectors)}

    @classmethod
    def load(cls, folder: Path, heads: Sequence[Head], has_vectors: bool, ontology: Ontology) -> Self:
        """The reverse of `save`."""
        content = json.loads((folder / "features.json").read_bytes())
        entries = [Entry(form, label, how, tuple(phrases)) for form, label, how, phrases in content["lexicon"]]
        # Format version 1 has none.
        for number, cells in content.get("conditions", {}).items():
            entries[int(number)] = entries[int(number)]._replace(conditions=Conditions.parse(cells))
        rules = Rules.from_table(content["rules"])
        vectors = Vectors.open(folder / "vectors") if has_vectors else None
        names = {kind: {name: n for n, name in enumerate(listed)} for kind, listed in content["names"].items()}
        weights: list[dict[str, Matrix]] = [{} for _ in heads]
        with np.load(folder / "weights.npz", allow_pickle=False) as arrays:
            for key in arrays:
                head, _, name = key.partition(" ")
                weights[int(head)][name] = arrays[key].astype(np.float32)
        base = Base(ContextModel(folder / "base"), content["base"]) if "base" in content else None
        # Now, so that damage shows while the model is loaded.
        if base:
            _ = base.model.participants
        features = Features(VariantTagger(Lexicon(entries, ontology), rules), vectors, rules, names, base)
        return cls(features, heads, [Network(own) for own in weights])
