"""A lexicon and models, as one tagger."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import polars as pl

from voorval.context.model import ContextModel
from voorval.context.perusal import Perusal
from voorval.document import STATUSES, Annotated, Mention, in_order
from voorval.errors import VoorvalError
from voorval.learn.base import Model
from voorval.learn.overlaps import filling_gaps, under_the_lexicon
from voorval.learn.summaries import with_summaries
from voorval.learn.tokens import Tokens
from voorval.lexicon import Ontology
from voorval.options import one_of
from voorval.tagger import Tagger
from voorval.tagger.batch import Batch
from voorval.tagger.found import FOUND, argument_mentions

if TYPE_CHECKING:
    from voorval.learn.arguments import Arguments
    from voorval.learn.entities import Entities
    from voorval.learn.triggers import Triggers

_TRIGGERS_AT_ONCE = 2000
_LAYERS = ("event", "entity", "argument")


class _Text:
    """A batch as the models see it. What none of them asks for is not worked out."""

    def __init__(self, batch: Batch, bundled: ContextModel | None) -> None:
        self.batch = batch
        self._bundled = bundled
        self.wanted = np.empty(0, np.intp)
        """The starts of the events that the bundled model did not find itself."""

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.batch)

    @cached_property
    def perusal(self) -> Perusal:
        assert self._bundled
        return Perusal(self._bundled, self.batch, self.wanted)


class Pipeline(Tagger):
    """A tagger that puts models beside a lexicon, or in its place. The bundled model does what no other does."""

    def __init__(
        self,
        base: Tagger,
        models: Sequence[Model | ContextModel],
        keep_base: bool = False,
        types: Iterable[str] = (),
        threshold: float | None = None,
        layers: Iterable[str] = (),
        statuses: Iterable[str] = (),
    ) -> None:
        """Beside a model that finds events, `base` only counts with `keep_base`."""
        by_task = {model.task if isinstance(model, Model) else "all": model for model in models}
        if len(by_task) < len(models):
            raise VoorvalError("two models do the same task. Give one each for triggers, arguments and entities.")
        if "passages" in by_task:
            raise VoorvalError("a model of passages finds no mentions. Use it with `voorval classify`.")
        self._base = base
        self._models = models
        self._threshold = threshold
        self._bundled = cast("ContextModel | None", by_task.get("all"))
        self._triggers = cast("Triggers | None", by_task.get("triggers"))
        self._entities = cast("Entities | None", by_task.get("entities"))
        self._arguments = cast("Arguments | None", by_task.get("arguments"))
        self._uses_base = keep_base or not (self._triggers or self._bundled)
        others = (event_type for model in models for event_type in model.ontology)
        self.ontology = Ontology([*base.ontology, *(other for other in others if other.name not in base.ontology)])
        self.types = sorted(self.ontology.select(types))
        self._statuses = sorted({one_of(STATUSES, status, "status") for status in statuses})
        if self._statuses and not self._bundled:
            raise VoorvalError("only a bundled model tells an event's status. Add --model dutch.")
        self._layers = sorted({one_of(_LAYERS, layer, "layer") for layer in layers})
        if lacking := set(self._layers) - set(self._all_labels()):
            raise VoorvalError(f"none of the models finds the {min(lacking)} layer. Add --model dutch, or train one.")

    def settings(self) -> dict[str, Any]:
        own = {"models": sorted(model.checksum for model in self._models), "threshold": self._threshold}
        chosen = {name: value for name, value in (("layers", self._layers), ("statuses", self._statuses)) if value}
        return (self._base.settings() if self._uses_base else {}) | own | chosen | {"types": self.types}

    def labels(self) -> dict[str, list[str]]:
        wanted = {*(self._layers or _LAYERS), "status"}
        # An argument is that of an event.
        if "argument" in wanted:
            wanted.add("event")
        return {layer: labels for layer, labels in self._all_labels().items() if layer in wanted}

    def _all_labels(self) -> dict[str, list[str]]:
        found = {layer: self._bundled.labels(layer) for layer in (*_LAYERS, "status")} if self._bundled else {}
        events = self._triggers.settings["labels"] if self._triggers else found.get("event", [])
        found["event"] = sorted({*events, *(self._base.labels()["event"] if self._uses_base else ())})
        if self._entities:
            found["entity"] = self._entities.settings["labels"]
        if self._arguments:
            found["argument"] = [role for group in self._arguments.settings["groups"] for role in group]
        return found

    def find(self, batch: Batch) -> pl.DataFrame:
        text = _Text(batch, self._bundled)
        layers = self.labels()
        found = [self._events(text) if "event" in layers else FOUND.to_frame()]
        has_summaries = self._bundled is not None and "argument" in layers
        if "entity" in layers or has_summaries:
            found.append(self._entities_in(text))
        if "argument" in layers:
            found.append(self._arguments_of(text, found[0].unique("start", keep="first", maintain_order=True)))
        rows = pl.concat(found, how="diagonal").sort("start", maintain_order=True)
        if self._bundled and has_summaries:
            rows = with_summaries(rows, batch, self.ontology, self._bundled.about["quantities"])
        return rows if "entity" in layers else rows.filter(pl.col("layer") != "entity")

    def _events(self, text: _Text) -> pl.DataFrame:
        events = FOUND.to_frame()
        if self._uses_base:
            events = self._base.find(text.batch).filter(layer="event").select(FOUND.names())
        if self._triggers:
            events = filling_gaps(self._triggers.find(text.tokens, self._threshold), events)
        text.wanted = events["start"].to_numpy()
        if self._bundled and not self._triggers:
            own = text.perusal.events(self._threshold)
            events = under_the_lexicon(own, events, self._base.refusals(text.batch)) if self._uses_base else own
        if self.types:
            events = events.filter(pl.col("label").is_in(self.types))
        if self._bundled:
            events = events.with_columns(text.perusal.statuses(events))
        return events.filter(pl.col("status").is_in(self._statuses)) if self._statuses else events

    def _entities_in(self, text: _Text) -> pl.DataFrame:
        if self._entities:
            return self._entities.find(text.tokens, self._threshold)
        return text.perusal.entities(self._threshold)

    def _arguments_of(self, text: _Text, events: pl.DataFrame) -> pl.DataFrame:
        if self._arguments:
            starts = range(0, max(events.height, 1), _TRIGGERS_AT_ONCE)
            shares = (events.slice(at, _TRIGGERS_AT_ONCE) for at in starts)
            return pl.concat(self._arguments.find(text.tokens, share, self._threshold) for share in shares)
        return text.perusal.arguments(events, self.ontology, self._threshold)

    def fill_arguments(self, documents: Sequence[Annotated]) -> list[list[Mention]]:
        if "argument" not in self.labels():
            return super().fill_arguments(documents)
        batch = Batch([annotated.document for annotated in documents])
        text = _Text(batch, self._bundled)
        events = [(n, event) for n, annotated in enumerate(documents) for event in annotated.layer("event")]
        offsets = batch.starts.tolist()
        filled: list[list[Mention]] = [[] for _ in documents]
        # Events that share a first word are done in turns, because rows name their trigger by its start.
        while events:
            turn = {offsets[n] + event.start: (n, event) for n, event in events}
            events = [(n, event) for n, event in events if turn[offsets[n] + event.start][1] is not event]
            rows = [(start, offsets[n] + event.end, event.label) for start, (n, event) in turn.items()]
            found = self._arguments_of(text, pl.DataFrame(rows, ["start", "end", "label"], orient="row"))
            arguments = argument_mentions(batch, found)
            for start, (n, event) in turn.items():
                filled[n].append(replace(event, arguments=in_order(arguments.get(start, ()))))
        return filled
