"""A model's reading of one batch. Each layer is worked out only when it is asked for."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from voorval.context.decoding import Spans, likely_rows, softmax, spans_among, whole_spans_among
from voorval.context.model import ContextModel
from voorval.context.networks import MEMORY, EventSpans, WordLayers
from voorval.context.stream import Stream
from voorval.lexicon import Ontology
from voorval.spelling.fold import Offsets, ranges
from voorval.tagger.batch import Batch
from voorval.tagger.found import model_rows
from voorval.vectors import Matrix

# More would fall out of the processor's cache.
_TOKENS_AT_ONCE = 8000


class Window(NamedTuple):
    """Tokens with margins: the number of the first, their kinds, and the part in the middle that they decide."""

    start: int
    kinds: Offsets
    own: slice


class Looked(NamedTuple):
    """Some tokens, in order, and what a close look at each gave."""

    tokens: Offsets
    looks: Matrix


class Perusal:
    """`wanted` has the starts of mentions from elsewhere, whose status will be asked for."""

    def __init__(self, model: ContextModel, batch: Batch, wanted: Offsets | None = None) -> None:
        self._model = model
        self.stream = Stream(batch)
        self._vocabulary = model.meanings.vocabulary(self.stream)
        self._is_wanted = np.zeros(len(self.stream) + 1, bool)
        if wanted is not None:
            self._is_wanted[self._first_tokens(wanted)] = True

    def events(self, threshold: float | None = None) -> pl.DataFrame:
        """The events, by start. A score is the chance that the words are an event, and of that type."""
        tokens, chances = self.event_chances
        spans = spans_among(tokens, chances, self._limits("event", threshold)[0])
        lengths = spans.stops - spans.firsts
        scores = self.type_scores(ranges(spans.firsts, lengths))
        # Most events are one token, and reduceat is slow on rows.
        firsts = np.cumsum(lengths) - lengths
        summed = scores[firsts]
        for step in range(1, lengths.max(initial=0)):
            summed[lengths > step] += scores[firsts[lengths > step] + step]
        types = softmax(summed / lengths[:, None].astype(np.float32))
        best = types.argmax(1)
        least = np.array(self._model.about["least_of_type"])[best] if threshold is None else threshold
        sureness = types[np.arange(len(best)), best] * spans.scores
        return self._rows(spans._replace(labels=best, scores=sureness), "event").filter(sureness >= least)

    def statuses(self, events: pl.DataFrame) -> pl.Series:
        """Of events that it found itself, or that were `wanted`."""
        names = self._model.labels("status")
        looked = self._looked
        looks = looked.looks[looked.tokens.searchsorted(self._first_tokens(events["start"].to_numpy()))]
        scores = self._model.events.statuses(looks, len(names)) + np.array(self._model.about["status_bias"])
        return pl.Series("status", names).gather(scores.argmax(1))

    def entities(self, threshold: float | None = None) -> pl.DataFrame:
        """The entities, by start."""
        limits = self._limits("entity", threshold)
        return self._rows(whole_spans_among(*self.entity_chances(limits[0]), *limits), "entity")

    def arguments(self, events: pl.DataFrame, ontology: Ontology, threshold: float | None = None) -> pl.DataFrame:
        """The arguments of any events, each with its `trigger`."""
        limits = self._limits("argument", threshold)
        places, tokens, chances = self.role_chances(events, ontology, limits[0])
        # Tokens count anew for each event, so that no span runs from one event's into the next one's.
        apart = len(self.stream) + 1
        spans = whole_spans_among(places * apart + tokens, chances, *limits)
        owners = spans.firsts // apart
        rows = self._rows(spans._replace(firsts=spans.firsts % apart, stops=spans.stops % apart), "argument")
        return rows.with_columns(trigger=events["start"][owners])

    @cached_property
    def event_chances(self) -> tuple[Offsets, Matrix]:
        """The tokens that may lie in an event, and their probabilities of O, B and I."""
        tokens, looks = self._looked
        return tokens, softmax(self._model.events.tags(looks))

    def type_scores(self, tokens: Offsets) -> Matrix:
        """For some of the tokens that `event_chances` has."""
        looks = self._looked.looks.take(self._looked.tokens.searchsorted(tokens), 0)
        own_words = self._event_words.hidden.take(self.stream.kinds[tokens], 0)
        return np.asarray(self._model.events.types(looks, own_words, len(self._model.labels("event"))))

    def entity_chances(self, least: float) -> tuple[Offsets, Matrix]:
        """The tokens that lie in an entity with at least this probability, and the probabilities of their tags."""
        count = len(self._model.labels("entity"))
        found = []
        for (start, kinds, own), states in self._states:
            rows, chances = likely_rows(self._model.participants.entities(states[own], count), least)
            is_token = kinds[own][rows] > 0
            found.append((start + own.start + rows[is_token], chances[is_token]))
        tokens, chances = map(np.concatenate, zip(*found, strict=True))
        return tokens, chances

    def role_chances(self, events: pl.DataFrame, ontology: Ontology, least: float) -> tuple[Offsets, Offsets, Matrix]:
        """As `entity_chances`, with the number of an event first. By event, and then by token."""
        triggers = self._triggers(events, ontology)
        network = self._model.participants
        count = len(self._model.labels("argument"))
        found = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty((0, 2 * count + 1), np.float32))]
        by_place = np.argsort(triggers.firsts, kind="stable")
        for (start, kinds, own), states in self._states:
            here = by_place[slice(*triggers.firsts[by_place].searchsorted([start + own.start, start + own.stop]))]
            if not len(here):
                continue
            lasts = np.minimum(triggers.lasts[here] - start, len(kinds) - 1)
            within = EventSpans(triggers.firsts[here] - start, lasts, triggers.types[here])
            tokens, is_reached = network.reached(kinds, within)
            rows, chances = likely_rows(network.arguments(states, within, tokens, count), least)
            is_kept = is_reached.ravel()[rows]
            rows = rows[is_kept]
            found.append((here[rows % len(here)], start + tokens.ravel()[rows], chances[is_kept]))
        owners, tokens, chances = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(owners * len(self.stream) + tokens)
        sentences = self.stream.sentences
        order = order[(sentences[tokens] == sentences[triggers.firsts[owners]])[order]]
        return owners[order], tokens[order], chances[order]

    @cached_property
    def _event_words(self) -> WordLayers:
        return self._model.events.words(self._vocabulary)

    @cached_property
    def _looked(self) -> Looked:
        network = self._model.events
        words = self._event_words
        glances = network.glances(words)
        found = []
        for start, kinds, own in self._windows():
            memories = network.memories(words, kinds)
            is_likely = (network.odds(glances, kinds, memories) > self._model.about["least_odds"]) & (kinds > 0)
            at = np.flatnonzero((is_likely | self._is_wanted[start : start + len(kinds)])[own]) + own.start
            found.append((at + start, network.close_look(words, kinds, memories, at)))
        return Looked(*map(np.concatenate, zip(*found, strict=True)))

    @cached_property
    def _states(self) -> list[tuple[Window, Matrix]]:
        network = self._model.participants
        words = network.words(self._vocabulary)
        return [(window, network.states(words, window.kinds)) for window in self._windows()]

    def _windows(self) -> Iterator[Window]:
        for first in range(0, len(self.stream), _TOKENS_AT_ONCE):
            start = max(first - MEMORY, 0)
            stop = min(first + _TOKENS_AT_ONCE, len(self.stream))
            yield Window(start, self.stream.kinds[start : stop + MEMORY], slice(first - start, stop - start))

    def _triggers(self, events: pl.DataFrame, ontology: Ontology) -> EventSpans:
        firsts, stops = self.stream.covering(events["start"].to_numpy(), events["end"].to_numpy())
        numbers = {label: self._model.type_number(ontology.lineage(label)) for label in events["label"].unique()}
        types = events["label"].replace_strict(numbers, default=0, return_dtype=pl.Int64)
        return EventSpans(firsts, np.maximum(stops - 1, firsts), types.to_numpy())

    def _first_tokens(self, starts: Offsets) -> Offsets:
        return np.minimum(self.stream.covering(starts, starts)[0], len(self.stream) - 1)

    def _limits(self, layer: str, asked: float | None) -> tuple[float, float]:
        """What a token needs to be in a span, and the least score of a span. Asking for more cuts no span short."""
        threshold = self._model.about["thresholds"][layer]
        if asked is None:
            return threshold, self._model.about["least_scores"].get(layer, 0)
        return min(threshold, asked), asked

    def _rows(self, spans: Spans, layer: str) -> pl.DataFrame:
        labels = pl.Series(self._model.labels(layer))[spans.labels]
        starts = self.stream.starts[spans.firsts]
        return model_rows(starts, self.stream.ends[spans.stops - 1], labels, spans.scores, layer)
