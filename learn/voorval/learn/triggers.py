"""The model of events and their types."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import expit, logit

from voorval.document import Annotated, Document, Mention
from voorval.learn.fitting import Schedule
from voorval.learn.folds import across_documents, in_folds
from voorval.learn.labellers import Head, Labeller
from voorval.learn.materials import Materials
from voorval.learn.network import IGNORED
from voorval.learn.spans import SpanModel, at_least, found_frame, layer_spans, mark_span, spans_in, tokens_of
from voorval.learn.tokens import Tokens, View
from voorval.spelling.fold import Offsets, ranges
from voorval.tagger.found import FOUND
from voorval.vectors import Matrix

_INNER_FOLDS = 3
_LEXICON_EXAMPLES = 3000
# Chosen by cross-validation on GLOBALISE's training documents.
TRIGGERS = Schedule(rate=0.02, rarity=15, miss=0, epochs=5)


class Triggers(SpanModel):
    """Finds the spans first, and then gives each a type: most types have too few examples to learn edges from."""

    task = "triggers"
    needed_settings = ("labels", "threshold", "slope", "shift")

    @classmethod
    def fit(cls, gold: Sequence[Annotated], materials: Materials) -> Self:
        ontology = materials.lexicon.ontology
        listed = [] if materials.encoder else _as_examples(materials)
        named = [event.label for annotated in (*gold, *listed) for event in annotated.mentions if event.label]
        if materials.base:
            named += [label for label in materials.base.model.labels("event") if label in ontology]
        labels = sorted({ontology[label].name for label in named})

        def prepared(documents: Sequence[Annotated]) -> tuple[View, list[Offsets]]:
            tokens = tokens_of(documents)
            edges = np.zeros(len(tokens), np.intp)
            types = np.full(len(tokens), IGNORED)
            relations = np.full(len(tokens), IGNORED)
            for first, stop, event in layer_spans(tokens, documents, "event"):
                mark_span(edges, first, stop, 0)
                if event.label:
                    types[first:stop] = labels.index(ontology[event.label].name)
                    relations[first:stop] = event.relation == "evokes"
            return View.of_documents(tokens), [edges, types, relations]

        def fitted(documents: Sequence[Annotated], heads: int) -> Labeller:
            view, targets = prepared([*documents, *listed] if heads > 1 else documents)
            targets[0][view.tokens.bounds[len(documents)] :] = IGNORED
            edges_types_relations = [Head(3, True), Head(len(labels), False, labels), Head(2, False)]
            return materials.fit(view, edges_types_relations[:heads], targets[:heads], TRIGGERS)

        # Scores and the threshold are set on text that the labeller has not seen.
        chances = []
        truths = []
        labeller = None
        splits = across_documents(gold, 8) if materials.encoder else in_folds(gold, _INNER_FOLDS, materials.seed)
        for rest, held in splits:
            labeller = fitted(rest, 3 if materials.encoder else 1)
            view, (edges, *_) = prepared(held)
            chances.append(1 - labeller.read(view)(0, None)[:, 0])
            truths.append(edges > 0)
        calibration = (
            _calibration(np.concatenate(chances), np.concatenate(truths))
            if chances
            else {"slope": 1, "shift": 0, "threshold": 0.5}
        )
        labeller = labeller if materials.encoder and labeller else fitted(gold, 3)
        return cls(labeller, ontology.including(labels), {"labels": labels, **calibration})

    def find(self, tokens: Tokens, threshold: float | None = None) -> pl.DataFrame:
        """The events among these tokens."""
        view = View.of_documents(tokens)
        settings = self.settings
        probabilities = self.labeller.read(view)
        edges = probabilities(0, None)
        raw = np.clip(1 - edges[:, :1], 1e-6, 1 - 1e-6)
        chance = expit(settings["slope"] * logit(raw) + settings["shift"])
        edges = np.hstack([1 - chance, edges[:, 1:] / np.maximum(edges[:, 1:].sum(1, keepdims=True), 1e-30) * chance])
        firsts, stops, _, scores = spans_in(view, edges, self._threshold(threshold))
        if not len(firsts):
            return pl.DataFrame(schema=FOUND)
        items = ranges(firsts, stops - firsts)
        within = np.cumsum(stops - firsts) - (stops - firsts)
        types, relations = (
            np.add.reduceat(probabilities(head, items) * chance[items], within).argmax(1) for head in (1, 2)
        )
        found = found_frame(tokens, firsts, stops, [settings["labels"][n] for n in types], scores, "event")
        return at_least(found.with_columns(relation=pl.Series(["isOfType", "evokes"])[relations]), threshold)


def _as_examples(materials: Materials) -> list[Annotated]:
    """A lexicon teaches the types of words, also those types that the annotations lack; but not their edges."""
    entries = materials.lexicon.entries
    entries = entries[:: len(entries) // _LEXICON_EXAMPLES + 1]
    starts = accumulate((len(entry.form) + 1 for entry in entries), initial=0)
    mentions = (
        Mention(at, at + len(e.form), e.form, e.label, e.relation) for e, at in zip(entries, starts, strict=False)
    )
    return [Annotated(Document("", "\0".join(entry.form for entry in entries)), tuple(mentions))]


def _calibration(chances: Matrix, truths: Any) -> dict[str, float]:
    """Platt scaling, and the calibrated threshold with the best F1."""
    from scipy.optimize import minimize

    x = logit(np.clip(chances.astype(np.float64), 1e-6, 1 - 1e-6))

    def loss(line: Any) -> float:
        z = line[0] * x + line[1]
        return float((np.logaddexp(0, z) - truths * z).sum() + 2 * (line[0] - 1) ** 2 + 2 * line[1] ** 2)

    slope, shift = minimize(loss, [1.0, 0.0], bounds=[(0.1, 5), (-5, 5)]).x
    calibrated = expit(slope * x + shift)
    candidates = np.arange(0.15, 0.6, 0.025)
    f1 = [2 * (truths & (calibrated >= t)).sum() / max(truths.sum() + (calibrated >= t).sum(), 1) for t in candidates]
    return {"slope": float(slope), "shift": float(shift), "threshold": round(float(candidates[np.argmax(f1)]), 3)}
