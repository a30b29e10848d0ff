"""What the network of events learns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from examples import Examples, Minibatch
from fitting import Task, agreed, costs
from voorval.context.maths import Array
from voorval.context.networks import TAGS, EventNetwork
from voorval.document import STATUSES
from voorval.learn.spans import mark_span
from voorval.spelling.fold import Offsets

_SMOOTHING = 0.05
_LEAST_ODDS = -4.5


class EventTargets(NamedTuple):
    """Probabilities: of every token's tag, and of the type and status of those `inside` an event."""

    tags: Array
    inside: Offsets
    types: Array
    statuses: Array


class EventTask(Task[EventNetwork, EventTargets]):
    network_class = EventNetwork

    def __init__(self, labelled: Examples, unlabelled: Examples | None, types: Sequence[str]) -> None:
        self.labelled = labelled
        self.unlabelled = unlabelled
        self._type_count = len(types)
        self._tags, self._types, self._statuses = np.zeros((3, len(labelled.stream)), np.intp)
        for _, (first, stop, event) in labelled.layer("event"):
            mark_span(self._tags, first, stop, 0)
            self._types[first:stop] = types.index(event.label)
            self._statuses[first:stop] = STATUSES.index(event.status or "")

    def from_labels(self, minibatch: Minibatch) -> EventTargets:
        tags = self._tags[minibatch.tokens]
        own = minibatch.tokens[tags > 0]
        types = torch.eye(self._type_count)[self._types[own]] * (1 - _SMOOTHING) + _SMOOTHING / self._type_count
        statuses = torch.eye(len(STATUSES))[self._statuses[own]]
        return EventTargets(torch.eye(TAGS)[tags], np.flatnonzero(tags), types, statuses)

    def from_teachers(self, minibatch: Minibatch, teachers: Sequence[EventNetwork]) -> EventTargets:
        kinds = minibatch.kinds
        at = None
        said = []
        for teacher in teachers:
            words = teacher.words(minibatch.vocabulary)
            memories = teacher.memories(words, kinds)
            if at is None:
                at = np.flatnonzero(teacher.odds(teacher.glances(words), kinds, memories).numpy() > _LEAST_ODDS)
            looks = teacher.close_look(words, kinds, memories, at)
            types = teacher.types(looks, words.hidden[kinds[at]], self._type_count)
            said.append((teacher.tags(looks), types, teacher.statuses(looks, len(STATUSES))))
        assert at is not None
        own_tags, types, statuses = map(agreed, zip(*said, strict=True))
        tags = torch.eye(TAGS)[np.zeros(len(kinds), np.intp)]
        tags[at] = own_tags
        is_inside = own_tags[:, 0] < 0.85
        return EventTargets(tags, at[is_inside.numpy()], types[is_inside], statuses[is_inside])

    def loss(self, network: EventNetwork, minibatch: Minibatch, targets: EventTargets) -> Array:
        maths = network.maths
        kinds = minibatch.kinds
        chances = 1 - targets.tags[:, 0]
        words = network.words(minibatch.vocabulary)
        memories = network.memories(words, kinds)
        odds = network.odds(network.glances(words), kinds, memories)
        total = 0.3 * binary_cross_entropy_with_logits(odds, chances, reduction="sum")
        # Of the tokens that a glance dismisses, a few stand for all.
        shares = (odds.detach().sigmoid().numpy() * 50).clip(0.05, 1)
        shares[targets.inside] = 1
        at = np.flatnonzero(np.random.random(len(kinds)) < shares)
        looks = network.close_look(words, kinds, memories, at)
        total += (costs(network.tags(looks), targets.tags[at]) / maths.constant(shares[at])).sum()
        looks = maths.rows(looks, at.searchsorted(targets.inside))
        types = network.types(looks, maths.rows(words.hidden, kinds[targets.inside]), self._type_count)
        of_events = 0.6 * costs(types, targets.types) + costs(network.statuses(looks, len(STATUSES)), targets.statuses)
        return (total + of_events @ chances[targets.inside]) / (chances.sum() + 1)
