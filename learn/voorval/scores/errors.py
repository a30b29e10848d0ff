"""Where a tagger goes wrong, in tables that a curator can act on."""

from collections.abc import Iterator, Sequence

import polars as pl

from voorval.scores.compare import Comparison, Mark, by_token, overlapping
from voorval.spelling import normalise

KINDS = ("right", "wrong type", "wrong boundary", "wrong type and boundary", "spurious", "missed")
_COLUMNS = ("kind", "document", "form", "predicted", "gold", "gold_text", "left", "text", "right", "words")
_EXAMPLE = pl.format("{} [{}] {}", "left", "text", "right")


def _kind(predicted: Mark, gold: Mark) -> int:
    """The number in KINDS."""
    if predicted.tokens == gold.tokens:
        return 0 if predicted.label == gold.label else 1
    return 2 if predicted.label == gold.label else 3


def _outcomes(comparison: Comparison) -> Iterator[tuple[str | None, ...]]:
    name = comparison.annotated.document.id
    gold_index = by_token(comparison.gold)
    predicted_index = by_token(comparison.predicted)
    for mark in comparison.predicted:
        # The nearest annotation: the right type counts for more than the right edges.
        gold = min(overlapping(mark, gold_index), key=lambda g: (g.label != mark.label, _kind(mark, g)), default=None)
        kind = KINDS[_kind(mark, gold)] if gold else "spurious"
        context = comparison.context(mark.tokens)
        about_gold = (gold.label, comparison.context(gold.tokens)[1]) if gold else (None, None)
        yield kind, name, mark.mention.form, mark.label, *about_gold, *context, normalise(context[1])
    for mark in comparison.gold:
        if not overlapping(mark, predicted_index):
            context = comparison.context(mark.tokens)
            yield "missed", name, None, None, mark.label, context[1], *context, normalise(context[1])


def outcomes(comparisons: Sequence[Comparison]) -> pl.DataFrame:
    """A row for each prediction, and for each annotation that none touches."""
    rows = [row for comparison in comparisons for row in _outcomes(comparison)]
    return pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row")


def error_tables(comparisons: Sequence[Comparison]) -> dict[str, pl.DataFrame]:
    """The entries by how often they are wrong, the missed words, the confused types, and every error."""
    rows = outcomes(comparisons)
    kind = pl.col("kind")
    typed_right = kind.is_in(["right", "wrong boundary"])
    entries = (
        rows.filter(pl.col("form").is_not_null())
        .group_by("form", label="predicted")
        .agg(
            matches=pl.len(),
            wrong=(~typed_right).sum(),
            precision=(kind != "spurious").mean(),
            typed_precision=typed_right.mean(),
            example=_EXAMPLE.sort_by(typed_right, maintain_order=True).first(),
        )
        .sort("wrong", "matches", "form", "label", descending=[True, True, False, False])
    )
    labels = pl.col("gold").value_counts(sort=True).struct.field("gold").str.join("; ")
    missed = (
        rows.filter(kind == "missed").group_by("words").agg(count=pl.len(), labels=labels, example=_EXAMPLE.first())
    )
    confused = rows.filter(kind.str.starts_with("wrong type")).group_by("gold", "predicted")
    confusions = confused.agg(count=pl.len(), example=_EXAMPLE.first())
    return {
        "entries": entries,
        "missed": missed.sort("count", "words", descending=[True, False]),
        "confusions": confusions.sort("count", "gold", "predicted", descending=[True, False, False]),
        "errors": rows.filter(kind != "right").drop("words").sort(kind.cast(pl.Enum(KINDS)), maintain_order=True),
    }


def changes(new: Sequence[Comparison], old: Sequence[Comparison]) -> pl.DataFrame:
    """The words whose matches differ between two taggers: how many more are right, and how many more wrong."""
    right = pl.col("kind").is_in(["right", "wrong boundary"]).cast(pl.Int64)
    both = pl.concat(outcomes(side).with_columns(sign=sign) for side, sign in ((new, 1), (old, -1)))
    return (
        both.filter(pl.col("kind") != "missed")
        .group_by("words", label="predicted")
        .agg(right=(right * pl.col("sign")).sum(), wrong=((1 - right) * pl.col("sign")).sum())
        .filter((pl.col("right") != 0) | (pl.col("wrong") != 0))
        .sort(-(pl.col("right").abs() + pl.col("wrong").abs()), "words", "label")
    )
