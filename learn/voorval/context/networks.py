"""The two networks: one for events and their status, and one for entities and arguments.

Both read a text in each direction with a memory that every token partly overwrites, by an amount that is learned. So
a *not* is remembered until a comma wipes it. That takes two multiplications a token, where an LSTM takes a matrix.
"""

from typing import NamedTuple

import numpy as np

from voorval.context.maths import Array, Maths
from voorval.context.stream import BLANKS
from voorval.spelling.fold import Offsets

MEMORY = 128
"""Tokens. Nothing is remembered for longer, so a text can be read in stretches that overlap by this much."""
_MOST_KEPT = 0.9
_NEIGHBOURS = np.arange(-BLANKS, BLANKS + 1)
_OWN_PIECES = (1 << 16, 32)
TAGS = 3
"""O, B and I."""


class Vocabulary(NamedTuple):
    """What is known of each kind of token before any network has seen it."""

    meanings: Array
    """From unlabelled text, with the case."""
    pieces: Offsets


class Sizes(NamedTuple):
    """The widths of a network's layers."""

    word: int
    near: int
    memory: int
    hidden: int
    pair: int = 0
    """Of a token together with an event."""


class WordLayers(NamedTuple):
    """What a network makes of each kind of token, whatever its context."""

    hidden: Array
    near: Array
    keep: Array
    new: Array


class _Network:
    def __init__(self, maths: Maths, sizes: Sizes) -> None:
        self.maths = maths
        self.sizes = sizes

    def words(self, vocabulary: Vocabulary) -> WordLayers:
        """Worked out once for each kind."""
        maths = self.maths
        own = maths.spelt("pieces", vocabulary.pieces, _OWN_PIECES)
        hidden = self._layer("word", maths.joined([maths.constant(vocabulary.meanings), own]), self.sizes.word)
        is_blank = np.arange(len(hidden)) == 0
        return WordLayers(
            hidden, maths.dense("near", hidden, self.sizes.near), *self._both_ways("memory", hidden, is_blank)
        )

    def _layer(self, name: str, inputs: Array, width: int) -> Array:
        return self.maths.dropped(self.maths.relu(self.maths.dense(name, inputs, width)))

    def _gates(self, name: str, inputs: Array, width: int) -> tuple[Array, Array]:
        """How much of a memory each row keeps, and what it adds."""
        maths = self.maths
        keep = maths.share(maths.dense(f"{name} keep", inputs, width), _MOST_KEPT)
        return keep, maths.dense(f"{name} new", inputs, width) * (1 - keep)

    def _both_ways(self, name: str, inputs: Array, is_blank: Array) -> tuple[Array, Array]:
        """The gates: row 2n for reading forwards, and 2n + 1 for reading backwards. A blank wipes the memory."""
        width = self.sizes.memory
        keep, new = (self.maths.zeroed(gate, is_blank) for gate in self._gates(name, inputs, 2 * width))
        return keep.reshape(-1, width), new.reshape(-1, width)

    def _remembered(self, keep: Array, new: Array, rows: Offsets) -> Array:
        """The memory after each of a run of rows, reading forwards and reading backwards, side by side."""
        maths = self.maths
        count = len(rows)
        # Lanes go side by side, a step at a time. The first pass finds the memory that each lane takes over.
        steps = min(2 * MEMORY, 2 * count)
        lanes = -(-2 * count // steps)
        order = np.zeros(lanes * steps, np.intp)
        order[:count] = 2 * rows
        order[count : 2 * count] = 2 * rows[::-1] + 1
        grid = order.reshape(lanes, steps).T
        keeps = maths.rows(keep, grid)
        news = maths.rows(new, grid)
        last = maths.scanned(keeps[-MEMORY:], maths.rows(new, grid[-MEMORY:]))[-1]
        news[0, 1:] += keeps[0, 1:] * last[:-1]
        states = maths.scanned(keeps, news).reshape(lanes * steps, -1)
        places = np.arange(lanes * steps).reshape(steps, lanes).T.ravel()
        both = np.stack([places[:count], places[count : 2 * count][::-1]], 1)
        return maths.rows(states, both).reshape(count, -1)

    def _in_context(self, words: WordLayers, kinds: Offsets, memories: Array, at: Offsets) -> Array:
        """Some tokens with their neighbours, and with the memories from before and after them."""
        maths = self.maths
        around = (at[:, None] + _NEIGHBOURS).clip(0, len(kinds) - 1)
        near = maths.rows(words.near, kinds[around]).reshape(len(at), len(_NEIGHBOURS) * self.sizes.near)
        halves = 2 * around[:, [BLANKS - 1, BLANKS + 1]] + np.arange(2)
        far = maths.rows(memories.reshape(-1, self.sizes.memory), halves).reshape(len(at), 2 * self.sizes.memory)
        hidden = maths.dense("context near", maths.dropped(near), self.sizes.hidden)
        hidden += maths.dense("context far", maths.dropped(far), self.sizes.hidden)
        return maths.dropped(maths.relu(hidden))


class EventNetwork(_Network):
    """A cheap glance at every token picks the few that get a close look."""

    def memories(self, words: WordLayers, kinds: Offsets) -> Array:
        """For each of a run of tokens, which starts and ends with a blank."""
        return self._remembered(words.keep, words.new, kinds)

    def glances(self, words: WordLayers) -> Array:
        """What each kind adds to the odds of the token before it, of itself, and of the one after it."""
        return self.maths.dense("glance", words.hidden, 3)

    def odds(self, glances: Array, kinds: Offsets, memories: Array) -> Array:
        """Roughly, the log odds that each token lies in an event."""
        own = self.maths.rows(glances, kinds)
        odds = self.maths.dense("glance far", memories, 1)[:, 0] + own[:, 1]
        odds[:-1] += own[1:, 0]
        odds[1:] += own[:-1, 2]
        return odds

    def close_look(self, words: WordLayers, kinds: Offsets, memories: Array, at: Offsets) -> Array:
        """What `tags`, `types` and `statuses` go by."""
        return self._in_context(words, kinds, memories, at)

    def tags(self, looks: Array) -> Array:
        """The scores of O, B and I."""
        return self.maths.dense("tags", looks, TAGS)

    def types(self, looks: Array, own_words: Array, count: int) -> Array:
        """The score of each type."""
        return self.maths.dense("types", self.maths.joined([looks, own_words]), count)

    def statuses(self, looks: Array, count: int) -> Array:
        """The score of each status."""
        return self.maths.dense("statuses", self._layer("status", looks, self.sizes.hidden // 2), count)


class EventSpans(NamedTuple):
    """Events whose arguments are sought."""

    firsts: Offsets
    lasts: Offsets
    types: Offsets
    """0 for a type that the model does not know."""


class ParticipantNetwork(_Network):
    """Reads the text twice, and then reads outwards from each event."""

    REACH = 20
    """Tokens on each side of an event."""
    _MOST_TYPES = 128

    def states(self, words: WordLayers, kinds: Offsets) -> Array:
        """For each of a run of tokens, which starts and ends with a blank."""
        maths = self.maths
        everything = np.arange(len(kinds))
        first = self._in_context(words, kinds, self._remembered(words.keep, words.new, kinds), everything)
        memories = self._remembered(*self._both_ways("again", first, kinds == 0), everything)
        return first + maths.dropped(maths.dense("state", memories, self.sizes.hidden))

    def entities(self, states: Array, labels: int) -> Array:
        """The scores of O, and of each label's B and I."""
        return self.maths.dense("entities", states, 2 * labels + 1)

    @classmethod
    def reached(cls, kinds: Offsets, triggers: EventSpans) -> tuple[Offsets, Array]:
        """By (distance, side, event): each token, and whether it is in the event's document.

        The side after an event begins with its last token, which may be part of an argument too.
        """
        distances = np.arange(cls.REACH)[:, None]
        tokens = np.stack([triggers.firsts - 1 - distances, triggers.lasts + distances], 1).clip(0, len(kinds) - 1)
        return tokens, np.logical_and.accumulate(kinds[tokens] > 0)

    def arguments(self, states: Array, triggers: EventSpans, tokens: Offsets, roles: int) -> Array:
        """For the tokens that were `reached`, the scores of O, and of each role's B and I."""
        maths = self.maths
        width = self.sizes.pair
        edges = maths.joined([maths.rows(states, triggers.firsts), maths.rows(states, triggers.lasts)])
        events = maths.dense("event", edges, 2 * width)
        events += maths.embedded("type", triggers.types, (self._MOST_TYPES, 2 * width))
        places = maths.embedded("place", np.arange(2 * self.REACH).reshape(-1, 2, 1), (2 * self.REACH, width))
        as_argument = maths.dense("argument", states, 2 * width).reshape(-1, width)
        pairs = maths.rows(as_argument, 2 * tokens + np.arange(2)[:, None])
        pairs += events.reshape(-1, 2, width).swapaxes(0, 1)
        pairs += places
        pairs = maths.dropped(maths.relu(pairs)).reshape(-1, width)
        keep, new = self._gates("outwards", pairs, width // 2)
        passed = maths.scanned(keep.reshape(self.REACH, -1), new.reshape(self.REACH, -1)).reshape(len(pairs), -1)
        hidden = maths.dense("passed", passed, width)
        hidden += maths.dense("pair", pairs, width)
        return maths.dense("roles", maths.dropped(maths.relu(hidden)), 2 * roles + 1)
