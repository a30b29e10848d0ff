"""Trains a network: on labels alone, or also on what larger networks make of unlabelled text.

Large networks are the better readers, and too slow. A small one that learns from several of them comes close.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from examples import Examples, Minibatch
from torch_maths import TorchMaths
from voorval.context.maths import Array
from voorval.context.networks import EventNetwork, ParticipantNetwork, Sizes
from voorval.workers.progress import Progress

Network = TypeVar("Network", EventNetwork, ParticipantNetwork)
Targets = TypeVar("Targets")


class Schedule(NamedTuple):
    """How a network is trained."""

    sizes: Sizes
    epochs: int
    """Passes over the labels."""
    dropout: float
    unlabelled: int = 0
    """Minibatches of unlabelled text for each one of labels."""
    rate: float = 0.004
    decay: float = 0.05
    tokens: int = 4000
    """In a minibatch."""


class Task(ABC, Generic[Network, Targets]):
    """What a network should say of a minibatch, and the cost of what it does say."""

    network_class: type[Network]
    labelled: Examples
    unlabelled: Examples | None

    @abstractmethod
    def from_labels(self, minibatch: Minibatch) -> Targets: ...

    @abstractmethod
    def from_teachers(self, minibatch: Minibatch, teachers: Sequence[Network]) -> Targets: ...

    @abstractmethod
    def loss(self, network: Network, minibatch: Minibatch, targets: Targets) -> Array: ...


def costs(scores: Array, probabilities: Array) -> Array:
    """The cross-entropy of each row."""
    return cross_entropy(scores, probabilities, reduction="none")


def agreed(scores: Sequence[Array]) -> Array:
    """The mean of several networks' probabilities."""
    return torch.stack(list(scores)).softmax(-1).mean(0)


def fit(task: Task[Network, Targets], schedule: Schedule, seed: int = 0, teachers: Sequence[Network] = ()) -> Network:
    """By AdamW, at a rate that first rises and then falls to nothing."""
    torch.manual_seed(seed)
    np.random.seed(seed)
    maths = TorchMaths(schedule.dropout)
    network = task.network_class(maths, schedule.sizes)
    lessons = _lessons(task, schedule, teachers, np.random.default_rng(seed))
    # A first pass makes the weights.
    task.loss(network, *next(lessons))
    weights = list(maths.weights.values())
    optimiser = torch.optim.AdamW(weights, schedule.rate, weight_decay=schedule.decay, fused=True)
    steps = schedule.epochs * task.labelled.count(schedule.tokens) * (1 + schedule.unlabelled)
    rates = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(10 * (step + 1) / steps, 1 - step / steps))
    with Progress("Training", lambda: steps, "step", sys.stderr.isatty()) as bar:
        for step, lesson in enumerate(islice(lessons, steps), 1):
            optimiser.zero_grad()
            task.loss(network, *lesson).backward()
            torch.nn.utils.clip_grad_norm_(weights, 2)
            optimiser.step()
            rates.step()
            bar.reach(step)
    maths.dropout = 0
    return network


def _lessons(
    task: Task[Network, Targets], schedule: Schedule, teachers: Sequence[Network], rng: np.random.Generator
) -> Iterator[tuple[Minibatch, Targets]]:
    def endless(examples: Examples | None) -> Iterator[Minibatch]:
        assert examples
        yield from chain.from_iterable(own.minibatches(schedule.tokens, rng) for own in repeat(examples))

    unlabelled = endless(task.unlabelled)
    for minibatch in endless(task.labelled):
        yield minibatch, task.from_labels(minibatch)
        for other in islice(unlabelled, schedule.unlabelled):
            with torch.no_grad():
                targets = task.from_teachers(other, teachers)
            yield other, targets
