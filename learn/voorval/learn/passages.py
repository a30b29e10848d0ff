"""Gives a passage any number of labels, from its words, its letters and optionally an encoder's embedding."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import expit

from voorval.errors import VoorvalError, require
from voorval.learn.base import Model
from voorval.lexicon import Ontology
from voorval.vectors import Matrix

if TYPE_CHECKING:
    from voorval.learn.neural import Encoder

_COLUMNS = 1 << 18
_RIDGE = 1.5
# Ridge regression is solved over all pairs of examples; more than these are learned in groups.
_LARGEST_GROUP = 8000


class PassageFeatures(NamedTuple):
    """For each passage, its counts of words and letter groups, and its embedding."""

    counts: Any
    embeddings: Matrix

    @classmethod
    def of(cls, texts: Sequence[str], encoder: "Encoder | None", progress: bool = False) -> "PassageFeatures":
        """Without an encoder, the embeddings have no columns."""
        text = require("sklearn.feature_extraction.text", "learn")
        shared = {"n_features": _COLUMNS, "alternate_sign": False, "norm": None, "dtype": np.float32}
        words = text.HashingVectorizer(ngram_range=(1, 2), **shared)
        letters = text.HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), **shared)
        # Each distinct word is cut into letter groups once.
        by_word = text.CountVectorizer(token_pattern=r"\S+", dtype=np.float32)
        occurrences = by_word.fit_transform([*texts, "_"])[:-1]
        counts = hstack(
            [words.transform(texts), occurrences @ letters.transform(by_word.get_feature_names_out())], format="csr"
        )
        embeddings = encoder.embed(texts, progress) if encoder else np.zeros((len(texts), 0), np.float32)
        return cls(csr_array(counts), embeddings)

    def take(self, rows: Any) -> "PassageFeatures":
        """Those of some of the passages."""
        return PassageFeatures(self.counts[rows], self.embeddings[rows])

    def weighted(self, idf: Matrix) -> Any:
        """Tf-idf, with words and letter groups each of length 1."""
        counts = self.counts.copy()
        counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
        halves = counts[:, :_COLUMNS], counts[:, _COLUMNS:]
        return hstack([diags_array(1 / np.maximum(np.sqrt((h * h).sum(1)), 1e-6)) @ h for h in halves], format="csr")


class PassageModel(Model):
    """Labels whole passages."""

    task = "passages"
    needed_settings = ("labels", "always")

    def __init__(
        self, arrays: dict[str, Matrix], ontology: Ontology, settings: dict[str, Any], encoder: "Encoder | None" = None
    ) -> None:
        super().__init__(ontology, settings)
        self.arrays = arrays
        self.encoder = encoder

    @classmethod
    def fit(
        cls,
        inputs: PassageFeatures,
        labels: Sequence[Iterable[str]],
        ontology: Ontology,
        encoder: "Encoder | None" = None,
    ) -> Self:
        """Ridge regression gives each example's left-out score for free; those set the calibration and thresholds."""
        names = sorted({label for own in labels for label in own})
        if not names or len(labels) < 2:
            raise VoorvalError(
                "there are too few labelled passages. Give a line each: the text, a tab, and its labels."
            )
        truth = np.array([[name in own for name in names] for own in map(set, labels)])
        frequency = np.bincount(inputs.counts.indices, minlength=2 * _COLUMNS)
        idf = np.where(frequency > 0, np.log((1 + len(truth)) / (1 + frequency)) + 1, 0).astype(np.float32)
        sparse = inputs.weighted(idf)
        dense = inputs.embeddings
        targets = (truth - truth.mean(0)).astype(np.float32)
        duals = np.zeros_like(targets)
        left_out = np.zeros_like(targets)
        groups = -(-len(truth) // _LARGEST_GROUP)
        for rows in (np.arange(group, len(truth), groups) for group in range(groups)):
            kernel = _gram(sparse[rows]) + dense[rows] @ dense[rows].T + _RIDGE * np.eye(len(rows), dtype=np.float32)
            inverse = inv(kernel, overwrite_a=True, check_finite=False)
            duals[rows] = inverse @ targets[rows]
            left_out[rows] = targets[rows] - duals[rows] / inverse.diagonal()[:, None]
        arrays = {"idf": idf, "sparse": sparse.T @ duals / groups, "dense": dense.T @ duals / groups} | _second_stage(
            left_out, truth
        )
        return cls(arrays, ontology.including(names), {"labels": names, "always": bool(truth.any(1).all())}, encoder)

    def probabilities(self, inputs: PassageFeatures) -> Matrix:
        """For each passage and label."""
        arrays = self.arrays
        scores = inputs.weighted(arrays["idf"]) @ arrays["sparse"] + inputs.embeddings @ arrays["dense"]
        chances = expit(scores @ arrays["mixing"] + arrays["bias"])
        if "head" in arrays:
            chances = (chances + expit(inputs.embeddings @ arrays["head"] + arrays["head bias"])) / 2
        return np.asarray(chances)

    def label(self, inputs: PassageFeatures, threshold: float | None = None) -> list[dict[str, float]]:
        """Each passage's labels and scores. If every example had a label, so has every passage."""
        chances = self.probabilities(inputs)
        chosen = chances >= (self.arrays["thresholds"] if threshold is None else threshold)
        if self.settings["always"] and threshold is None:
            chosen[np.arange(len(chances)), chances.argmax(1)] |= ~chosen.any(1)
        names = self.settings["labels"]
        return [
            {names[n]: round(float(row[n]), 3) for n in np.flatnonzero(own)}
            for row, own in zip(chances, chosen, strict=True)
        ]

    def save_weights(self, folder: Path) -> dict[str, Any]:
        arrays: dict[str, Any] = self.arrays
        np.savez_compressed(folder / "weights.npz", **arrays)
        if self.encoder:
            self.encoder.save(folder)
        return {"encoder": bool(self.encoder)}

    @classmethod
    def load(cls, folder: Path, about: dict[str, Any], ontology: Ontology, settings: dict[str, Any]) -> Self:
        """The reverse of `save_weights`."""
        with np.load(folder / "weights.npz", allow_pickle=False) as arrays:
            return cls(
                dict(arrays),
                ontology,
                settings,
                load_encoder(folder.resolve() / "encoder" if about["encoder"] else None),
            )


def load_encoder(name: str | Path | None) -> "Encoder | None":
    """The encoder of this name or folder, if one is given. Only then is torch imported."""
    if not name:
        return None
    from voorval.learn.neural import Encoder

    return Encoder(name)


def _gram(rows: Any) -> Any:
    """Common columns go through a dense product, which is many times faster for them."""
    common = np.bincount(rows.indices, minlength=rows.shape[1]) > max(rows.shape[0] // 40, 20)
    dense = rows[:, common].toarray()
    rest = rows[:, ~common]
    return dense @ dense.T + (rest @ rest.T).toarray()


def _second_stage(scores: Matrix, truth: Any) -> dict[str, Matrix]:
    """For each label, a logistic regression on its own score and, more lightly, on the others'."""
    regression = require("sklearn.linear_model", "learn").LogisticRegression
    labels = truth.shape[1]
    mixing = np.zeros((labels, labels), np.float32)
    bias = np.full(labels, 0.5, np.float32)
    thresholds = np.full(labels, 0.5, np.float32)
    for label, own in enumerate(truth.T):
        if own.all():
            bias[label] = 5
            continue
        scale = np.where(np.arange(labels) == label, 1, 0.08) / np.maximum(scores.std(0), 1e-6)
        fitted = regression().fit(scores * scale, own)
        mixing[:, label] = fitted.coef_[0] * scale
        bias[label] = fitted.intercept_[0]
        ranked = own[np.argsort(-fitted.decision_function(scores * scale))]
        # With calibrated scores, F1 is highest at a threshold of half that F1.
        thresholds[label] = (np.cumsum(ranked) / (np.arange(1, len(own) + 1) + own.sum())).max()
    return {"mixing": mixing, "bias": bias, "thresholds": np.maximum(thresholds, 0.15)}
