"""The model of persons, ships, places and the like."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl

from voorval.document import Annotated
from voorval.learn.fitting import Schedule
from voorval.learn.labellers import Head
from voorval.learn.materials import Materials
from voorval.learn.spans import SpanModel, at_least, found_frame, layer_spans, mark_span, spans_in, tokens_of
from voorval.learn.tokens import Tokens, View

ENTITIES = Schedule()


class Entities(SpanModel):
    """Tags each token with B or I of an entity's label, or with O."""

    task = "entities"
    needed_settings = ("labels", "threshold")

    @classmethod
    def fit(cls, gold: Sequence[Annotated], materials: Materials) -> Self:
        tokens = tokens_of(gold)
        spans = [span for span in layer_spans(tokens, gold, "entity") if span[2].label]
        labels = sorted({entity.label for _, _, entity in spans})
        tags = np.zeros(len(tokens), np.intp)
        for first, stop, entity in spans:
            mark_span(tags, first, stop, labels.index(entity.label))
        labeller = materials.fit(View.of_documents(tokens), [Head(2 * len(labels) + 1, True, labels)], [tags], ENTITIES)
        return cls(labeller, materials.lexicon.ontology, {"labels": labels, "threshold": 0.5})

    def find(self, tokens: Tokens, threshold: float | None = None) -> pl.DataFrame:
        """The entities among these tokens."""
        view = View.of_documents(tokens)
        firsts, stops, labels, scores = spans_in(view, self.labeller.read(view)(0, None), self._threshold(threshold))
        found = found_frame(tokens, firsts, stops, [self.settings["labels"][n] for n in labels], scores, "entity")
        return at_least(found, threshold)
