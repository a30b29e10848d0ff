"""What the network of entities and arguments learns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from examples import Examples, Minibatch
from fitting import Task, agreed, costs
from voorval.context.maths import Array
from voorval.context.networks import EventSpans, ParticipantNetwork
from voorval.learn.spans import mark_span
from voorval.spelling.fold import Offsets


class ParticipantTargets(NamedTuple):
    """Probabilities: of every token's entity tag, and of the role of each token that is reached from the events."""

    entities: Array
    events: EventSpans
    roles: Array


class _Events:
    """Those of all the examples."""

    def __init__(self, examples: Examples, types: Sequence[str]) -> None:
        self.placed = list(examples.layer("event"))
        rows = [(first, stop - 1, types.index(event.label) + 1) for _, (first, stop, event) in self.placed]
        self.triggers = EventSpans(*np.array(rows).T)
        self._at = np.full(len(examples.stream), -1)
        self._at[self.triggers.firsts] = np.arange(len(rows))

    def within(self, minibatch: Minibatch) -> tuple[Offsets, EventSpans]:
        """Their numbers, and where they are in it."""
        firsts = np.flatnonzero(self._at[minibatch.tokens] >= 0)
        own = self._at[minibatch.tokens[firsts]]
        lasts = np.minimum(firsts + self.triggers.lasts[own] - self.triggers.firsts[own], len(minibatch.tokens) - 1)
        return own, EventSpans(firsts, lasts, self.triggers.types[own])


class ParticipantTask(Task[ParticipantNetwork, ParticipantTargets]):
    network_class = ParticipantNetwork

    def __init__(self, labelled: Examples, unlabelled: Examples | None, labels: dict[str, list[str]]) -> None:
        """The unlabelled examples have events too, which a model found."""
        self.labelled = labelled
        self.unlabelled = unlabelled
        self._entities = labels["entity"]
        self._roles = labels["argument"]
        self._events = _Events(labelled, labels["event"])
        self._found_events = unlabelled and _Events(unlabelled, labels["event"])
        self._entity_tags = np.zeros(len(labelled.stream), np.intp)
        for _, (first, stop, entity) in labelled.layer("entity"):
            mark_span(self._entity_tags, first, stop, self._entities.index(entity.label))
        reached, _ = ParticipantNetwork.reached(labelled.stream.kinds, self._events.triggers)
        self._role_tags = np.zeros_like(reached)
        for number, (document, event) in enumerate(self._events.placed):
            tokens = reached[:, :, number]
            for first, stop, argument in labelled.placed(document, event.mention.arguments):
                tags = 2 * self._roles.index(argument.label) + 2 - (tokens == first)
                np.copyto(self._role_tags[:, :, number], tags, where=(tokens >= first) & (tokens < stop))

    def from_labels(self, minibatch: Minibatch) -> ParticipantTargets:
        numbers, events = self._events.within(minibatch)
        entities = torch.eye(2 * len(self._entities) + 1)[self._entity_tags[minibatch.tokens]]
        roles = torch.eye(2 * len(self._roles) + 1)[self._role_tags[:, :, numbers].ravel()]
        return ParticipantTargets(entities, events, roles)

    def from_teachers(self, minibatch: Minibatch, teachers: Sequence[ParticipantNetwork]) -> ParticipantTargets:
        assert self._found_events
        _, events = self._found_events.within(minibatch)
        said = (self._scores(teacher, minibatch, events) for teacher in teachers)
        entities, roles = map(agreed, zip(*said, strict=True))
        return ParticipantTargets(entities, events, roles)

    def loss(self, network: ParticipantNetwork, minibatch: Minibatch, targets: ParticipantTargets) -> Array:
        # Some types are hidden, for the sake of those that a user's lexicon adds.
        types = targets.events.types * (np.random.random(len(targets.events.types)) > 0.1)
        entities, roles = self._scores(network, minibatch, targets.events._replace(types=types))
        _, is_reached = network.reached(minibatch.kinds, targets.events)
        of_roles = costs(roles, targets.roles) @ network.maths.constant(is_reached.ravel())
        return (4 * costs(entities, targets.entities).sum() + 2 * of_roles) / len(minibatch.kinds)

    def _scores(self, network: ParticipantNetwork, minibatch: Minibatch, events: EventSpans) -> tuple[Array, Array]:
        states = network.states(network.words(minibatch.vocabulary), minibatch.kinds)
        reached, _ = network.reached(minibatch.kinds, events)
        roles = torch.empty(0, 2 * len(self._roles) + 1)
        if reached.size:
            roles = network.arguments(states, events, reached, len(self._roles))
        return network.entities(states, len(self._entities)), roles
