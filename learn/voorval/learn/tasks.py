"""Triggers, entities and arguments, each cast as the tagging of tokens."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, permutations
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from scipy.special import expit, logit

from voorval.document import Annotated, Document, Mention
from voorval.document.segments import without_overlaps
from voorval.learn.folds import across_documents, in_folds
from voorval.learn.labellers import Labeller, Materials
from voorval.learn.network import IGNORED, Head, Schedule
from voorval.learn.tokens import Focus, Tokens, View
from voorval.lexicon import Ontology
from voorval.spelling.fold import Offsets, ranges
from voorval.tagger.base import FOUND
from voorval.tagger.batch import Batch
from voorval.vectors import Matrix

_INNER_FOLDS = 3
_REACH = 30
_LEXICON_EXAMPLES = 3000
# Chosen by cross-validation on GLOBALISE's training documents.
TRIGGERS = Schedule(rate=0.02, rarity=15, miss=0, epochs=5)
ENTITIES = Schedule()
ARGUMENTS = Schedule(rate=0.04, rarity=50, context=1, epochs=5)


@dataclass
class SpanModel(ABC):
    labeller: Labeller
    ontology: Ontology
    settings: dict[str, Any]
    """Saved as JSON."""
    needed_settings: ClassVar[tuple[str, ...]] = ()

    def _threshold(self, asked: float | None) -> float:
        return self.settings["threshold"] if asked is None else asked

    @classmethod
    @abstractmethod
    def fit(cls, gold: Sequence[Annotated], materials: Materials) -> Self: ...


def _tokens_of(gold: Sequence[Annotated]) -> Tokens:
    return Tokens(Batch([annotated.document for annotated in gold]))


def _placed(tokens: Tokens, document: int, mentions: Iterable[Mention]) -> Iterator[tuple[int, int, Mention]]:
    """Each mention's first token, and the one after its last."""
    mentions = list(mentions)
    offset = tokens.batch.starts[document]
    spans = np.array([(mention.start, mention.end) for mention in mentions], np.intp).reshape(-1, 2) + offset
    firsts, stops = tokens.covering(spans[:, 0], spans[:, 1])
    return ((a, b, m) for a, b, m in zip(firsts.tolist(), stops.tolist(), mentions, strict=True) if a < b)


def _layer(tokens: Tokens, gold: Sequence[Annotated], layer: str) -> Iterator[tuple[int, int, Mention]]:
    return (
        span
        for n, annotated in enumerate(gold)
        for span in _placed(tokens, n, without_overlaps(annotated.layer(layer)))
    )


def _mark(tags: Offsets, first: int, stop: int, label: int) -> None:
    """Tag 0 is O; a label's B is odd, and its I follows."""
    tags[first:stop] = 2 * label + 2
    tags[first] -= 1


def _decoded(probabilities: Matrix, view: View, threshold: float) -> tuple[Offsets, Offsets, Offsets, Matrix]:
    """Spans of items: firsts, stops, labels and mean probabilities. An item is in one if O is unlikely enough."""
    begins = probabilities[:, 1::2]
    continues = probabilities[:, 2::2]
    labels = (begins + continues).argmax(1)
    rows = np.arange(len(probabilities))
    sure = (begins + continues)[rows, labels]
    inside = sure >= threshold * (1 if begins.shape[1] == 1 else probabilities[:, 0] / (1 - threshold))
    opens = np.ones(len(rows), bool)
    opens[1:] = ~inside[:-1] | (labels[1:] != labels[:-1]) | (begins[rows, labels] > continues[rows, labels])[1:]
    opens[view.item_starts[view.lengths > 0]] = True
    firsts = np.flatnonzero(inside & opens)
    edges = np.append(np.flatnonzero(opens | ~inside), len(rows))
    stops = edges[edges.searchsorted(firsts, "right")]
    total = np.append(0, np.cumsum(sure, dtype=np.float64))
    return firsts, stops, labels[firsts], (total[stops] - total[firsts]) / (stops - firsts)


def _frame(
    tokens: Tokens, firsts: Offsets, stops: Offsets, labels: Sequence[str], scores: Matrix, layer: str
) -> pl.DataFrame:
    columns = {
        "start": tokens.starts[firsts],
        "end": tokens.ends[stops - 1],
        "label": pl.Series(labels, dtype=pl.String),
    }
    constants = {"form": pl.lit(None), "relation": pl.lit(None), "layer": pl.lit(layer), "source": pl.lit("model")}
    found = pl.DataFrame(columns | {"score": scores.astype(np.float64).round(3)}).with_columns(**constants)
    return found.select(FOUND.names()).cast(FOUND)


def _at_least(found: pl.DataFrame, threshold: float | None) -> pl.DataFrame:
    """Decoding weighs a label against no label, so a span may pass with a score under the threshold."""
    return found if threshold is None else found.filter(pl.col("score") >= threshold)


class Triggers(SpanModel):
    """Finds the spans first, and then gives each a type: most types have too few examples to learn edges from."""

    needed_settings = ("labels", "threshold", "slope", "shift")

    @classmethod
    def fit(cls, gold: Sequence[Annotated], materials: Materials) -> Self:
        ontology = materials.lexicon.ontology
        listed = [] if materials.encoder else _as_examples(materials)
        labels = sorted(
            {ontology[e.label].name for annotated in (*gold, *listed) for e in annotated.mentions if e.label}
        )

        def prepared(documents: Sequence[Annotated]) -> tuple[View, list[Offsets]]:
            tokens = _tokens_of(documents)
            edges, types, relations = np.zeros(len(tokens), np.intp), *np.full((2, len(tokens)), IGNORED)
            for first, stop, event in _layer(tokens, documents, "event"):
                _mark(edges, first, stop, 0)
                if event.label:
                    types[first:stop] = labels.index(ontology[event.label].name)
                    relations[first:stop] = event.relation == "evokes"
            return View.of_documents(tokens), [edges, types, relations]

        def fitted(documents: Sequence[Annotated], heads: int) -> Labeller:
            view, targets = prepared([*documents, *listed] if heads > 1 else documents)
            targets[0][view.tokens.bounds[len(documents)] :] = IGNORED
            return materials.fit(
                view, [Head(3, True), Head(len(labels), False), Head(2, False)][:heads], targets[:heads], TRIGGERS
            )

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
        view = View.of_documents(tokens)
        settings = self.settings
        probabilities = self.labeller.read(view)
        edges = probabilities(0, None)
        raw = np.clip(1 - edges[:, :1], 1e-6, 1 - 1e-6)
        chance = expit(settings["slope"] * logit(raw) + settings["shift"])
        edges = np.hstack([1 - chance, edges[:, 1:] / np.maximum(edges[:, 1:].sum(1, keepdims=True), 1e-30) * chance])
        firsts, stops, _, scores = _decoded(edges, view, self._threshold(threshold))
        if not len(firsts):
            return pl.DataFrame(schema=FOUND)
        items = ranges(firsts, stops - firsts)
        within = np.cumsum(stops - firsts) - (stops - firsts)
        types, relations = (
            np.add.reduceat(probabilities(head, items) * chance[items], within).argmax(1) for head in (1, 2)
        )
        found = _frame(tokens, firsts, stops, [settings["labels"][n] for n in types], scores, "event")
        return _at_least(found.with_columns(relation=pl.Series(["isOfType", "evokes"])[relations]), threshold)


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


class Entities(SpanModel):
    needed_settings = ("labels", "threshold")

    @classmethod
    def fit(cls, gold: Sequence[Annotated], materials: Materials) -> Self:
        tokens = _tokens_of(gold)
        spans = [span for span in _layer(tokens, gold, "entity") if span[2].label]
        labels = sorted({entity.label for _, _, entity in spans})
        tags = np.zeros(len(tokens), np.intp)
        for first, stop, entity in spans:
            _mark(tags, first, stop, labels.index(entity.label))
        labeller = materials.fit(View.of_documents(tokens), [Head(2 * len(labels) + 1, True)], [tags], ENTITIES)
        return cls(labeller, materials.lexicon.ontology, {"labels": labels, "threshold": 0.5})

    def find(self, tokens: Tokens, threshold: float | None = None) -> pl.DataFrame:
        view = View.of_documents(tokens)
        firsts, stops, labels, scores = _decoded(self.labeller.read(view)(0, None), view, self._threshold(threshold))
        found = _frame(tokens, firsts, stops, [self.settings["labels"][n] for n in labels], scores, "entity")
        return _at_least(found, threshold)


class Arguments(SpanModel):
    """Tags the tokens around each trigger. Roles that nest in each other are tagged apart."""

    needed_settings = ("groups", "seen", "threshold", "reach")

    @classmethod
    def fit(cls, gold: Sequence[Annotated], materials: Materials) -> Self:
        tokens = _tokens_of(gold)
        ontology = materials.lexicon.ontology
        events = [
            (n, *span) for n, annotated in enumerate(gold) for span in _placed(tokens, n, annotated.layer("event"))
        ]
        _, firsts, stops, triggers = zip(*events, strict=True)
        focus = Focus(np.array(firsts), np.array(stops), [ontology[event.label].name for event in triggers])
        view = View.around(tokens, focus, _REACH)
        groups = _role_groups(triggers)
        targets = [np.zeros(view.lengths.sum(), np.intp) for _ in groups]
        seen: dict[str, set[str]] = defaultdict(set)
        for (document, _, _, event), label, start, first, length in zip(
            events, focus.labels, view.item_starts, view.firsts, view.lengths, strict=True
        ):
            seen[label].update(argument.label for argument in event.arguments)
            for roles, tags in zip(groups, targets, strict=True):
                own = without_overlaps(argument for argument in event.arguments if argument.label in roles)
                for a, b, argument in _placed(tokens, document, own):
                    if a < first + length and b > first:
                        _mark(
                            tags, start + max(a - first, 0), start + min(b - first, length), roles.index(argument.label)
                        )
        labeller = materials.fit(view, [Head(2 * len(roles) + 1, True) for roles in groups], targets, ARGUMENTS)
        settings = {"groups": groups, "seen": {label: sorted(roles) for label, roles in seen.items()}, "threshold": 0.4}
        # Of what lies further than anything in the training documents, such as the next sentence, it knows nothing.
        settings["reach"] = int(np.maximum(focus.firsts - view.firsts, view.firsts + view.lengths - focus.stops).max())
        return cls(labeller, ontology.including(filter(None, seen)), settings)

    def allowed(self, label: str) -> set[str]:
        """The roles of the type and its ancestors. Those that the ontology does not know go where they were seen."""
        listed = {role for name in self.ontology.lineage(label) for role in self.ontology[name].roles}
        known = {role for event_type in self.ontology for role in event_type.roles} if listed else set()
        return listed | (set(self.settings["seen"].get(label, ())) - known)

    def find(self, tokens: Tokens, events: pl.DataFrame, threshold: float | None = None) -> pl.DataFrame:
        firsts, stops = tokens.covering(events["start"].to_numpy(), events["end"].to_numpy())
        events, firsts, stops = events.filter(firsts < stops), firsts[firsts < stops], stops[firsts < stops]
        if events.is_empty():
            return pl.DataFrame(schema=FOUND).with_columns(trigger=pl.lit(None, pl.Int64))
        labels, types = np.unique([self.ontology[label].name for label in events["label"]], return_inverse=True)
        view = View.around(tokens, Focus(firsts, stops, labels[types].tolist()), self.settings["reach"])
        read = self.labeller.read(view)
        positions = view.positions
        sequences = view.sequences
        found = []
        for head, roles in enumerate(self.settings["groups"]):
            allowed = np.array([np.isin(roles, list(self.allowed(label))) for label in labels.tolist()])
            probabilities = read(head, None)
            probabilities[:, 1:] *= allowed.repeat(2, axis=1)[types[sequences]]
            a, b, numbers, scores = _decoded(probabilities, view, self._threshold(threshold))
            frame = _frame(tokens, positions[a], positions[b - 1] + 1, [roles[n] for n in numbers], scores, "argument")
            found.append(frame.with_columns(trigger=events["start"][sequences[a]]).filter(pl.col("score") > 0))
        return _at_least(pl.concat(found), threshold)


def _role_groups(events: Sequence[Mention]) -> list[list[str]]:
    counts = Counter(argument.label for event in events for argument in event.arguments if argument.label)
    overlaps = Counter(
        (a.label, b.label)
        for event in events
        for a, b in permutations(event.arguments, 2)
        if a.start < b.end and b.start < a.end
    )
    groups: list[list[str]] = []
    for role, count in counts.most_common():
        fitting = (group for group in groups if sum(overlaps[role, other] for other in group) <= 0.2 * count)
        if (group := next(fitting, None)) is None:
            groups.append(group := [])
        group.append(role)
    return groups
