"""Corrects counts for the tagger's errors, from verdicts on a random sample of the hits.

Each group has its own share of right hits. Those shares come from one beta distribution, whose mean and spread are
learned from the sample too. So a group with few verdicts leans on the others only as far as they agree.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import betaln, expit, softmax

FEWEST_VERDICTS = 10
MARGIN = 0.1
"""`verdicts_needed` aims for so large a share of the count, on each side."""
_DRAWS = 2000
_Z = 1.96
# Even steps in the logit; with its weights, the mean has Jeffreys' prior.
_MEANS = expit(np.linspace(-6, 6, 121))
_MEAN_WEIGHTS = np.sqrt(_MEANS * (1 - _MEANS))
_FIRMNESS = np.geomspace(1.5, 200, 16)
"""The sum of the beta's two parameters: from groups that differ wildly, to groups that hardly do."""


class Sample(NamedTuple):
    """For each group of a pool: its hits, those of them in the random sample, and the right ones among those."""

    hits: Any
    judged: Any
    right: Any


def sampled(hits: pl.DataFrame, groups: list[str]) -> pl.DataFrame:
    """For hits with a `lot` and an `outcome`: each group's `judged` and `right`, up to its first open hit."""
    outcome = pl.col("outcome")
    first_open = pl.col("lot").filter(outcome.is_null()).min()
    is_drawn = (pl.col("lot") < first_open).fill_null(True)
    judged = is_drawn & outcome.is_in(["right", "wrong"])
    return hits.group_by(groups).agg(
        judged=judged.sum().cast(pl.Int64), right=(judged & (outcome == "right")).sum().cast(pl.Int64)
    )


def true_counts(sample: Sample) -> tuple[Any, Any]:
    """Draws of how many hits are right: a row for each distinct kind of group, and the number of each group's row."""
    kinds, rows, repeats = np.unique(np.column_stack(sample), axis=0, return_inverse=True, return_counts=True)
    hits, judged, right = kinds.T[:, :, None]
    alphas = np.outer(_MEANS, _FIRMNESS).ravel()
    betas = np.outer(1 - _MEANS, _FIRMNESS).ravel()
    seen = judged[:, 0] > 0
    likelihood = betaln(alphas + right[seen], betas + (judged - right)[seen]) - betaln(alphas, betas)
    belief = softmax(repeats[seen] @ likelihood + np.log(_MEAN_WEIGHTS).repeat(len(_FIRMNESS)))
    rng = np.random.default_rng(0)
    drawn = rng.choice(len(belief), _DRAWS, p=belief)
    shares = rng.beta(alphas[drawn] + right, betas[drawn] + judged - right)
    return right + rng.binomial(hits - judged, shares), rows


def verdicts_needed(hits: Any, judged: Any, share: Any) -> Any:
    """How many more would bring a count within the MARGIN, if about this share is right."""
    share = np.clip(share, 0.05, 0.9)
    if_endless = _Z**2 * (1 - share) / (MARGIN**2 * share)
    needed = np.ceil(if_endless * hits / np.maximum(if_endless + hits - 1, 1))
    return np.maximum(np.minimum(needed, hits) - judged, 0).astype(np.int64)
