"""What the bundled model makes of each token, as features for a model that builds on it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import logit

from voorval.context import bundled_name
from voorval.context.decoding import softmax
from voorval.context.model import ContextModel, bundled_model
from voorval.context.networks import TAGS
from voorval.context.perusal import Perusal
from voorval.document import Annotated
from voorval.errors import VoorvalError, counted, warn
from voorval.learn.labellers import Head
from voorval.learn.tokens import View
from voorval.lexicon import Ontology
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules
from voorval.vectors import Matrix

_LEAST_CHANCE = 0.02
_SHARED_LABELS = 0.5
# Under a half, so that what the annotations clearly teach wins.
_WEIGHT = 0.4


class Base(NamedTuple):
    """A bundled model, and the layer for which it is built on."""

    model: ContextModel
    layer: str

    def probabilities(self, view: View, ontology: Ontology) -> tuple[Matrix, Offsets]:
        """A table with the odds of a span and the probabilities of each tag or type, and each item's row in it.

        The last row is for the tokens that are surely outside every span.
        """
        perusal = Perusal(self.model, view.tokens.batch)
        stream = perusal.stream
        items = stream.covering(view.tokens.starts, view.tokens.ends)[0][view.positions]
        if view.focus:
            starts = view.tokens.starts[view.focus.firsts]
            ends = view.tokens.ends[view.focus.stops - 1]
            events = pl.DataFrame({"start": starts, "end": ends, "label": list(view.focus.labels)})
            owners, tokens, chances = perusal.role_chances(events, ontology, _LEAST_CHANCE)
            tokens = owners * len(stream) + tokens
            items = view.sequences * len(stream) + items
        elif self.layer == "entity":
            tokens, chances = perusal.entity_chances(_LEAST_CHANCE)
        else:
            tokens, chances = perusal.event_chances
            chances = np.hstack([chances, softmax(perusal.type_scores(tokens)) * (1 - chances[:, :1])])
        rows = tokens.searchsorted(items)
        return _table(chances), np.where(np.append(tokens, -1)[rows] == items, rows, -1)

    def blended(self, own: Matrix, table: Matrix, rows: Offsets, head: Head) -> Matrix:
        """A head's probabilities, drawn toward the base's. A few documents alone would teach it to read worse."""
        known = {label: number for number, label in enumerate(self.model.labels(self.layer))}
        pairs = [(number, known[label]) for number, label in enumerate(head.labels) if label in known]
        ours, theirs = np.array(pairs, np.intp).reshape(-1, 2).T
        base = np.zeros((len(table), head.size), np.float32)
        if not head.chained:
            base[:, ours] = table[:, TAGS + theirs]
            base /= np.maximum(base.sum(1, keepdims=True), _LEAST_CHANCE)
        elif head.labels:
            base[:, 2 * ours + 1] = table[:, 2 * theirs + 1]
            base[:, 2 * ours + 2] = table[:, 2 * theirs + 2]
        else:
            base[:, 1:] = table[:, 1:TAGS]
        if head.chained:
            base[:, 0] = 1 - base.sum(1)
        return np.asarray(own * (1 - _WEIGHT) + base[rows] * _WEIGHT)


def fitting_base(
    asked: str | None, layer: str, gold: Sequence[Annotated], rules: Rules, ontology: Ontology
) -> Base | None:
    """The bundled model that was asked for; or else that of the language, if it knows most of the labels."""
    if asked and asked.lower() == "none":
        return None
    name = bundled_name(asked or rules.language)
    if asked and not name:
        raise VoorvalError(f"there is no bundled model '{asked}'. Give dutch, or none.")
    if not name:
        return None
    model = bundled_model(name)
    if asked:
        return Base(model, layer)
    if layer == "entity" and (seen := model.has_seen(annotated.document.text for annotated in gold)):
        warn(f"Not built on the bundled model, which learned from {counted(seen, 'document')} of these.")
        return None
    mentions = [m for annotated in gold for m in annotated.layer("entity" if layer == "entity" else "event")]
    if layer == "argument":
        mentions = [argument for event in mentions for argument in event.arguments]
    known = set(model.labels(layer))
    shared = sum((ontology[m.label].name if layer == "event" else m.label) in known for m in mentions)
    return Base(model, layer) if shared > _SHARED_LABELS * len(mentions) else None


def _table(chances: Matrix) -> Matrix:
    inside = (1 - chances[:, :1]).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    odds = (logit(inside) - logit(_LEAST_CHANCE)) / (-2 * logit(_LEAST_CHANCE))
    return np.pad(np.hstack([odds, chances[:, 1:]]), ((0, 1), (0, 0))).astype(np.float32)
