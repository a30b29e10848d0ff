"""Rates with their intervals: for chance, and where there are verdicts, for the tagger's errors too."""

from typing import Any

import numpy as np
import polars as pl

from voorval.errors import counted

JUDGE_MORE = " Go on with `voorval judge`, with the same filters."
PER_WORDS = 10_000
CORRECTED = (
    *("judged", "corrected", "corrected_low", "corrected_high"),
    *("corrected_rate", "corrected_rate_low", "corrected_rate_high", "to_read"),
)
_EDGES = (0.025, 0.975)


def with_rates(table: pl.DataFrame) -> pl.DataFrame:
    """A 95% Poisson interval, widened by how much the hits bunch in a few documents."""
    from scipy.special import gammaincinv

    count, words, units, cc, cw, ww = (
        table[c].to_numpy().astype(float) for c in ("count", "words", "units", "cc", "cw", "ww")
    )
    rate = count / np.maximum(words, 1)
    spread = (cc - 2 * rate * cw + rate**2 * ww) * units / np.maximum(units - 1, 1)
    bunching = np.maximum(spread / np.maximum(count, 1), 1)
    scale = bunching * PER_WORDS / np.maximum(words, 1)
    low = np.nan_to_num(gammaincinv(count / bunching, _EDGES[0]))
    high = gammaincinv(count / bunching + 1, _EDGES[1])
    return table.with_columns(rate=rate * PER_WORDS, low=low * scale, high=high * scale, bunching=bunching)


def with_corrections(table: pl.DataFrame, hits: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """A table of rates, with the CORRECTED columns. The hits have its keys, `all`, a `lot` and an `outcome`.

    The groups of one type are a pool. A group is corrected if it, or its pool, has a large enough random sample.
    """
    from voorval.runs.corrections import FEWEST_VERDICTS, sampled

    groups = ["all", *keys]
    pools = ["all", "label"] if "label" in keys else ["all"]
    table = table.with_row_index("order").join(sampled(hits, groups), on=groups, how="left", nulls_equal=True)
    in_pool = sampled(hits, pools).select(*pools, in_pool="judged")
    table = table.join(in_pool, on=pools, how="left", nulls_equal=True).with_columns(
        pl.col("judged", "right").fill_null(0)
    )
    is_known = pl.max_horizontal("in_pool", "judged") >= FEWEST_VERDICTS
    is_known |= (pl.col("judged") == pl.col("count")) & (pl.sum("judged").over(pools) > 0)
    corrected = [_corrected(pool) for pool in table.filter(is_known).partition_by(pools)]
    empty = pl.DataFrame(schema={"order": pl.UInt32} | dict.fromkeys(CORRECTED[1:], pl.Float64))
    return table.join(pl.concat(corrected) if corrected else empty, on="order", how="left").sort("order")


def _corrected(pool: pl.DataFrame) -> pl.DataFrame:
    from voorval.runs.corrections import Sample, true_counts, verdicts_needed

    sample = Sample(*(pool[name].to_numpy() for name in ("count", "judged", "right")))
    draws, rows = true_counts(sample)
    means = draws.mean(1)[rows]
    low, high = np.quantile(draws, _EDGES, axis=1, method="inverted_cdf")[:, rows]
    per_word = PER_WORDS / np.maximum(pool["words"].to_numpy(), 1)
    rate_low, rate_high = _with_chance(draws, rows, pool["bunching"].to_numpy()) * per_word
    to_read = verdicts_needed(sample.hits, sample.judged, means / np.maximum(sample.hits, 1))
    columns = (means.round(1), low, high, means * per_word, rate_low, rate_high, to_read)
    return pl.DataFrame(dict(zip(CORRECTED[1:], columns, strict=True))).with_columns(pool["order"])


def _with_chance(draws: Any, rows: Any, bunching: Any) -> Any:
    """The limits of the expected count, as in `with_rates`, where the count itself is known only by its draws."""
    kinds, inverse = np.unique(np.column_stack([rows, bunching.round(1)]), axis=0, return_inverse=True)
    rng = np.random.default_rng(0)
    limits = np.empty((2, len(kinds)))
    for number, (row, factor) in enumerate(kinds):
        shapes = draws[int(row)] / factor
        limits[:, number] = [np.quantile(rng.gamma(shapes + side), _EDGES[side]) * factor for side in (0, 1)]
    return limits[:, inverse]


def as_corrected(table: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
    """For a picture: with the corrected rates in the place of the others, if every group with hits has one."""
    if "corrected" not in table.columns or table.filter(pl.col("count") > 0)["corrected"].has_nulls():
        return table, False
    names = {"rate": "corrected_rate", "low": "corrected_rate_low", "high": "corrected_rate_high"}
    return table.with_columns(pl.coalesce(own, name).alias(name) for name, own in names.items()), True


def correction_note(total: int, hits: pl.DataFrame | None, noun: str) -> str:
    """For so many hits in all, of which these have their `lot` and `outcome`."""
    advice = "The intervals allow for chance, but not for wrong hits."
    if hits is None:
        return f"{advice} `voorval judge` draws a sample to read, and the counts are then corrected."
    from voorval.runs.corrections import FEWEST_VERDICTS, MARGIN, Sample, sampled, true_counts, verdicts_needed

    _, judged, right = sampled(hits.with_columns(all=0), ["all"]).row(0)
    if judged < min(FEWEST_VERDICTS, total):
        verdicts = counted(int(hits["outcome"].is_not_null().sum()), "verdict")
        return (
            f"The random sample of all these {noun}s has {judged} of the {verdicts} here, and it takes "
            f"{FEWEST_VERDICTS} to correct their count.{JUDGE_MORE}"
        )
    (draws,), _ = true_counts(Sample([total], [judged], [right]))
    low, high = np.quantile(draws, _EDGES, method="inverted_cdf")
    more = int(verdicts_needed(total, judged, draws.mean() / total))
    advice = f" Read {more:,} more to be within {MARGIN:.0%}." if more else ""
    return (
        f"{right:,} of {judged:,} judged at random are right, so about {draws.mean():,.0f} of the "
        f"{counted(total, noun)} are ({low:,} to {high:,}).{advice} What was never found is in no count."
    )
