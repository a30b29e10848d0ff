"""Which types share pages."""

import numpy as np
import polars as pl

from voorval.runs.caveats import warn_of_caveats
from voorval.runs.query import Query
from voorval.runs.selection import Selection
from voorval.runs.stored import StoredRun


def cooccurrence(run: StoredRun, query: Query) -> pl.DataFrame:
    """For each pair of types, the pages that hold both, and how many times chance would have it."""
    from scipy.sparse import csr_array

    selection = Selection(run, query, ["label"])
    warn_of_caveats(run, query, selection.notes())
    page = run.column("page_at")[selection.rows["stretch"]]
    found = selection.rows.select("label", unit=page).drop_nulls().unique()
    pages = run.column("page_at").filter(selection.scope.is_kept & (run.column("words") > 0)).n_unique()
    labels = found["label"].unique().sort()
    units = found["unit"].rank("dense").to_numpy()
    columns = found["label"].cast(pl.Enum(labels)).to_physical().to_numpy()
    present = csr_array(
        (np.ones(found.height, np.int64), (units, columns)), shape=(int(units.max(initial=0)) + 1, len(labels))
    )
    both = (present.T @ present).toarray()
    first, second = np.nonzero(np.triu(both, 1))
    expected = both[first, first] * both[second, second] / max(pages, 1)
    pairs = {"label": labels[first], "other": labels[second], "count": both[first, second], "expected": expected}
    return (
        pl.DataFrame(pairs)
        .with_columns(lift=pl.col("count") / pl.col("expected"))
        .sort("count", "label", "other", descending=[True, False, False])
    )
