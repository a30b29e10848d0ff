"""A lexicon and models, as one tagger."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from voorval.document import Annotated, Mention, in_order
from voorval.errors import VoorvalError
from voorval.learn.arguments import Arguments
from voorval.learn.base import Model
from voorval.learn.entities import Entities
from voorval.learn.tokens import Tokens
from voorval.learn.triggers import Triggers
from voorval.lexicon import Ontology
from voorval.tagger import Tagger
from voorval.tagger.batch import Batch
from voorval.tagger.found import argument_mentions

_TRIGGERS_AT_ONCE = 2000


class Pipeline(Tagger):
    """A tagger that puts models beside a lexicon, or in its place."""

    def __init__(
        self,
        base: Tagger,
        models: Sequence[Model],
        keep_base: bool = False,
        types: Iterable[str] = (),
        threshold: float | None = None,
    ) -> None:
        """Beside a model of triggers, `base` only counts with `keep_base`, and then where the model found nothing."""
        kinds = [type(model) for model in models]
        if len(set(kinds)) < len(kinds):
            raise VoorvalError("two models do the same task. Give one each for triggers, arguments and entities.")
        if not all(isinstance(model, Triggers | Entities | Arguments) for model in models):
            raise VoorvalError("a model of passages finds no mentions. Use it with `voorval classify`.")
        self._base = base
        self._models = models
        self._threshold = threshold
        self._triggers = next((model for model in models if isinstance(model, Triggers)), None)
        self._entities = next((model for model in models if isinstance(model, Entities)), None)
        self._arguments = next((model for model in models if isinstance(model, Arguments)), None)
        self._uses_base = keep_base or not self._triggers
        self.ontology = Ontology(
            [*base.ontology, *(t for model in models for t in model.ontology if t.name not in base.ontology)]
        )
        self.types = sorted(self.ontology.select(types))

    def settings(self) -> dict[str, Any]:
        own = {
            "models": sorted(model.checksum for model in self._models),
            "threshold": self._threshold,
        }
        return (self._base.settings() if self._uses_base else {}) | own | {"types": self.types}

    def labels(self) -> dict[str, list[str]]:
        events = self._base.labels()["event"] if self._uses_base else []
        if self._triggers:
            events = sorted({*events, *self._triggers.settings["labels"]})
        found = {"event": events}
        if self._entities:
            found["entity"] = self._entities.settings["labels"]
        if self._arguments:
            found["argument"] = [role for group in self._arguments.settings["groups"] for role in group]
        return found

    def find(self, batch: Batch) -> pl.DataFrame:
        tokens = Tokens(batch)
        events = self._triggers.find(tokens, self._threshold) if self._triggers else self._base.find(batch)
        if self._triggers and self._uses_base:
            listed = self._base.find(batch).drop("trigger", strict=False)
            free = events["start"].search_sorted(listed["end"]) == events["end"].search_sorted(listed["start"], "right")
            events = pl.concat([events, listed.filter(free)]).sort("start", maintain_order=True)
        if self.types:
            events = events.filter(pl.col("label").is_in(self.types))
        found = [events]
        if self._entities:
            found.append(self._entities.find(tokens, self._threshold))
        triggers = events.filter(layer="event").unique("start", keep="first", maintain_order=True)
        found += self._arguments_of(tokens, triggers)
        return pl.concat(found, how="diagonal").sort("start", maintain_order=True)

    def _arguments_of(self, tokens: Tokens, events: pl.DataFrame) -> list[pl.DataFrame]:
        if not self._arguments:
            return []
        starts = range(0, max(events.height, 1), _TRIGGERS_AT_ONCE)
        return [self._arguments.find(tokens, events.slice(at, _TRIGGERS_AT_ONCE), self._threshold) for at in starts]

    def fill_arguments(self, documents: Sequence[Annotated]) -> list[list[Mention]]:
        if not self._arguments:
            return super().fill_arguments(documents)
        batch = Batch([annotated.document for annotated in documents])
        tokens = Tokens(batch)
        events = [(n, event) for n, annotated in enumerate(documents) for event in annotated.layer("event")]
        offsets = batch.starts.tolist()
        filled: list[list[Mention]] = [[] for _ in documents]
        # Events that share a first word are done in turns, because rows name their trigger by its start.
        while events:
            turn = {offsets[n] + event.start: (n, event) for n, event in events}
            events = [(n, event) for n, event in events if turn[offsets[n] + event.start][1] is not event]
            rows = [(start, offsets[n] + event.end, event.label) for start, (n, event) in turn.items()]
            found = pl.concat(self._arguments_of(tokens, pl.DataFrame(rows, ["start", "end", "label"], orient="row")))
            arguments = argument_mentions(batch, found)
            for start, (n, event) in turn.items():
                filled[n].append(replace(event, arguments=in_order(arguments.get(start, ()))))
        return filled
