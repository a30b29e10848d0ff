"""From each token's probabilities of O, B and I to spans."""

from typing import Any, NamedTuple

import numpy as np

from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix

_LARGEST_EXPONENT = 60
_LEAST_BEGINNING = 0.15


class Spans(NamedTuple):
    """Runs of items, each with the number of its label and its mean probability."""

    firsts: Offsets
    stops: Offsets
    labels: Offsets
    scores: Matrix


def softmax(scores: Matrix) -> Matrix:
    """Of each row. Scores count from the first column's, since numpy is slow to find a short row's maximum."""
    odds = np.exp((scores - scores[:, :1]).clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
    odds /= odds @ np.ones((scores.shape[1], 1), np.float32)
    return np.asarray(odds)


def decoded_spans(probabilities: Matrix, openings: Any, threshold: float) -> Spans:
    """An item is in a span if O is unlikely enough. No span runs on into one of the `openings`.

    Tag 0 is O; a label's B is odd, and its I follows.
    """
    begins = probabilities[:, 1::2]
    continues = probabilities[:, 2::2]
    labels = (begins + continues).argmax(1)
    rows = np.arange(len(probabilities))
    sure = begins[rows, labels] + continues[rows, labels]
    # Several labels share their probability, so the best one is weighed against O alone.
    against = 1 if begins.shape[1] == 1 else probabilities[:, 0] / (1 - threshold)
    inside = sure >= threshold * against
    opens = np.ones(len(rows), bool)
    opens[1:] = ~inside[:-1] | (labels[1:] != labels[:-1]) | (begins[rows, labels] > continues[rows, labels])[1:]
    opens[openings] = True
    firsts = np.flatnonzero(inside & opens)
    edges = np.append(np.flatnonzero(opens | ~inside), len(rows))
    stops = edges[edges.searchsorted(firsts, "right")]
    total = np.append(0, np.cumsum(sure, dtype=np.float64))
    return Spans(firsts, stops, labels[firsts], (total[stops] - total[firsts]) / (stops - firsts))


def spans_among(items: Offsets, probabilities: Matrix, threshold: float) -> Spans:
    """As `decoded_spans`, given the probabilities of only some items. The others are O."""
    spans = decoded_spans(probabilities, np.diff(items, prepend=-2) != 1, threshold)
    return spans._replace(firsts=items[spans.firsts], stops=items[spans.stops - 1] + 1)


def whole_spans_among(items: Offsets, probabilities: Matrix, threshold: float, least_score: float) -> Spans:
    """As `spans_among`, without the doubtful ones, and without the tails of spans whose beginning was missed."""
    spans = spans_among(items, probabilities, threshold)
    first = probabilities[items.searchsorted(spans.firsts)]
    has_a_beginning = first[:, 1::2].sum(1) >= _LEAST_BEGINNING * (1 - first[:, 0])
    return Spans(*(column[has_a_beginning & (spans.scores >= least_score)] for column in spans))


def likely_rows(scores: Matrix, threshold: float) -> tuple[Offsets, Matrix]:
    """The rows that may be in a span, with their probabilities."""
    probabilities = softmax(scores)
    rows = np.flatnonzero(probabilities[:, 0] <= 1 - threshold)
    return rows, probabilities[rows]
