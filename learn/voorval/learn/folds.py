"""Splits annotated documents for cross-validation."""

import random
from collections.abc import Sequence
from itertools import pairwise

from voorval.document import Annotated
from voorval.document.segments import cut, segmented

Split = tuple[list[Annotated], list[Annotated]]
"""To train on, and to score."""


def in_folds(gold: Sequence[Annotated], folds: int, seed: int = 0) -> list[Split]:
    """Whole documents, in folds of like size. Too few documents are first cut between sentences."""
    documents = (
        list(gold) if len(gold) >= folds else [piece for annotated in gold for piece in _pieces(annotated, folds)]
    )
    random.Random(seed).shuffle(documents)
    held: list[list[Annotated]] = [[] for _ in range(min(folds, len(documents)))]
    sizes = [0] * len(held)
    for annotated in sorted(documents, key=lambda annotated: -len(annotated.mentions).bit_length()):
        smallest = sizes.index(min(sizes))
        held[smallest].append(annotated)
        sizes[smallest] += len(annotated.mentions) + 1
    splits = [([a for other in held if other is not fold for a in other], fold) for fold in held]
    return [(rest, fold) for rest, fold in splits if any(annotated.mentions for annotated in rest)]


def across_documents(gold: Sequence[Annotated], parts: int) -> list[Split]:
    """One split, which holds out a part of each document: annotators differ too much for one to stand for all."""
    rest: list[Annotated] = []
    held: list[Annotated] = []
    for number, annotated in enumerate(gold):
        for at, piece in enumerate(_pieces(annotated, parts)):
            (held if at == number % parts else rest).append(piece)
    return [(rest, held)] if held and any(annotated.mentions for annotated in rest) else []


def _pieces(annotated: Annotated, count: int) -> list[Annotated]:
    if annotated.judged:
        return [annotated]
    sentences = segmented(annotated).sentences
    name = annotated.document.id
    starts = sorted({0, *(sentences[len(sentences) * n // count][0] for n in range(1, count) if sentences)})
    spans = pairwise([*starts, len(annotated.document.text)])
    return [cut(annotated, start, end, f"{name} ({number})") for number, (start, end) in enumerate(spans, 1)]
