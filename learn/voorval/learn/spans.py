"""What the models of triggers, entities and arguments share: each casts its task as the tagging of tokens."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from voorval.context.decoding import Spans, decoded_spans
from voorval.document import Annotated, Mention
from voorval.document.segments import without_overlaps
from voorval.learn.base import Model
from voorval.learn.labellers import Labeller
from voorval.learn.materials import Materials
from voorval.learn.tokens import Tokens, View
from voorval.lexicon import Ontology
from voorval.spelling.fold import Offsets
from voorval.tagger.batch import Batch
from voorval.tagger.found import model_rows
from voorval.vectors import Matrix


class SpanModel(Model):
    """A model that finds spans, with a labeller that gives each token its probabilities."""

    def __init__(self, labeller: Labeller, ontology: Ontology, settings: dict[str, Any]) -> None:
        super().__init__(ontology, settings)
        self.labeller = labeller

    def save_weights(self, folder: Path) -> dict[str, Any]:
        return self.labeller.save(folder)

    def _threshold(self, asked: float | None) -> float:
        return self.settings["threshold"] if asked is None else asked

    @classmethod
    @abstractmethod
    def fit(cls, gold: Sequence[Annotated], materials: Materials) -> Self:
        """Learn from these documents."""


def tokens_of(gold: Sequence[Annotated]) -> Tokens:
    """The tokens of all the documents together."""
    return Tokens(Batch([annotated.document for annotated in gold]))


def placed_spans(tokens: Tokens, document: int, mentions: Iterable[Mention]) -> Iterator[tuple[int, int, Mention]]:
    """Each mention's first token, and the one after its last."""
    mentions = list(mentions)
    offset = tokens.batch.starts[document]
    spans = np.array([(mention.start, mention.end) for mention in mentions], np.intp).reshape(-1, 2) + offset
    firsts, stops = tokens.covering(spans[:, 0], spans[:, 1])
    return ((a, b, m) for a, b, m in zip(firsts.tolist(), stops.tolist(), mentions, strict=True) if a < b)


def layer_spans(tokens: Tokens, gold: Sequence[Annotated], layer: str) -> Iterator[tuple[int, int, Mention]]:
    """As `placed_spans`, for one layer of all the documents, without overlaps."""
    return (
        span
        for n, annotated in enumerate(gold)
        for span in placed_spans(tokens, n, without_overlaps(annotated.layer(layer)))
    )


def mark_span(tags: Offsets, first: int, stop: int, label: int) -> None:
    """Tag 0 is O; a label's B is odd, and its I follows."""
    tags[first:stop] = 2 * label + 2
    tags[first] -= 1


def spans_in(view: View, probabilities: Matrix, threshold: float) -> Spans:
    """The spans among the view's items. None runs from one sequence into the next."""
    return decoded_spans(probabilities, view.item_starts[view.lengths > 0], threshold)


def found_frame(
    tokens: Tokens, firsts: Offsets, stops: Offsets, labels: Sequence[str], scores: Matrix, layer: str
) -> pl.DataFrame:
    """Spans of tokens as a tagger's rows."""
    return model_rows(tokens.starts[firsts], tokens.ends[stops - 1], pl.Series(labels, dtype=pl.String), scores, layer)


def at_least(found: pl.DataFrame, threshold: float | None) -> pl.DataFrame:
    """Decoding weighs a label against no label, so a span may pass with a score under the threshold."""
    return found if threshold is None else found.filter(pl.col("score") >= threshold)
