"""The model of each event's participants, places and times."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import permutations
from typing import Self

import numpy as np
import polars as pl

from voorval.document import Annotated, Mention
from voorval.document.segments import without_overlaps
from voorval.learn.fitting import Schedule
from voorval.learn.labellers import Head
from voorval.learn.materials import Materials
from voorval.learn.spans import (
    SpanModel,
    at_least,
    found_frame,
    mark_span,
    placed_spans,
    spans_in,
    tokens_of,
)
from voorval.learn.tokens import Focus, Tokens, View
from voorval.tagger.found import FOUND

_REACH = 30
# Chosen by cross-validation on GLOBALISE's training documents.
ARGUMENTS = Schedule(rate=0.04, rarity=50, context=1, epochs=5)


class Arguments(SpanModel):
    """Tags the tokens around each trigger. Roles that nest in each other are tagged apart."""

    task = "arguments"
    needed_settings = ("groups", "seen", "threshold", "reach")

    @classmethod
    def fit(cls, gold: Sequence[Annotated], materials: Materials) -> Self:
        tokens = tokens_of(gold)
        ontology = materials.lexicon.ontology
        events = [
            (n, *span) for n, annotated in enumerate(gold) for span in placed_spans(tokens, n, annotated.layer("event"))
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
                for a, b, argument in placed_spans(tokens, document, own):
                    if a < first + length and b > first:
                        mark_span(
                            tags, start + max(a - first, 0), start + min(b - first, length), roles.index(argument.label)
                        )
        labeller = materials.fit(view, [Head(2 * len(roles) + 1, True, roles) for roles in groups], targets, ARGUMENTS)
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
        """The arguments of these events, each with its `trigger`."""
        firsts, stops = tokens.covering(events["start"].to_numpy(), events["end"].to_numpy())
        has_tokens = firsts < stops
        events = events.filter(has_tokens)
        firsts = firsts[has_tokens]
        stops = stops[has_tokens]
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
            a, b, numbers, scores = spans_in(view, probabilities, self._threshold(threshold))
            frame = found_frame(
                tokens, positions[a], positions[b - 1] + 1, [roles[n] for n in numbers], scores, "argument"
            )
            found.append(frame.with_columns(trigger=events["start"][sequences[a]]).filter(pl.col("score") > 0))
        return at_least(pl.concat(found), threshold)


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
        if group := next(fitting, None):
            group.append(role)
        else:
            groups.append([role])
    return groups
