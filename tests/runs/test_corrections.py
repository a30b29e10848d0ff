"""By simulation: the corrected intervals cover the truth."""

import numpy as np
import polars as pl
import pytest

from voorval.runs.rates import with_corrections
from voorval.runs.verdicts import lots

SIZES = np.array([400, 150, 60, 30, 15, 8, 200, 90])
WORDS = 10_000


def simulated(rng, shares, judged):
    """Each group's row, with its true count and its true rate."""
    sizes = np.maximum(rng.poisson(SIZES), 1)
    groups = np.arange(len(sizes)).repeat(sizes)
    is_right = rng.random(len(groups)) < shares[groups]
    hits = pl.DataFrame({"group": groups, "doc": rng.integers(1 << 60) + groups, "start": np.arange(len(groups)) * 9})
    outcome = pl.when(pl.col("lot").rank() <= judged).then(pl.Series(np.where(is_right, "right", "wrong")))
    hits = hits.with_columns(lots(hits), all=0).with_columns(outcome=outcome)
    counts = pl.DataFrame({"all": 0, "group": np.arange(len(sizes)), "count": sizes, "words": WORDS, "bunching": 1.0})
    corrected = with_corrections(counts.cast({"all": pl.Int32}), hits, ["group"])
    return corrected.with_columns(truth=np.bincount(groups, is_right), true_rate=SIZES * shares)


@pytest.mark.parametrize("judged", [30, 200])
@pytest.mark.parametrize(
    "shares",
    [[0.55] * 8, [0.97] * 8, [0.9, 0.3, 0.6, 0.8, 0.2, 0.7, 0.5, 0.95], [0.85] * 7 + [0.35]],
    ids=["alike", "nearly all right", "unlike", "one bad year"],
)
def test_coverage(shares, judged):
    rng = np.random.default_rng(0)
    rows = pl.concat(simulated(rng, np.array(shares), judged) for _ in range(60))
    assert rows["truth"].is_between(rows["corrected_low"], rows["corrected_high"]).mean() >= 0.92
    assert rows["true_rate"].is_between(rows["corrected_rate_low"], rows["corrected_rate_high"]).mean() >= 0.92
    if judged == 200:
        largest = rows.filter(group=0)
        assert ((largest["corrected_high"] - largest["corrected_low"]) / largest["count"]).mean() < 0.22
