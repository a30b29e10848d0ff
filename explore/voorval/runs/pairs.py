"""Which types share pages."""

import numpy as np
import polars as pl

from voorval.runs.filters import documents_matching, matching, warn_of_caveats
from voorval.runs.query import Query
from voorval.runs.stored import StoredRun


def cooccurrence(run: StoredRun, query: Query) -> pl.DataFrame:
    """For each pair of types, the pages that hold both, and how many times chance would have it."""
    from scipy.sparse import csr_array

    warn_of_caveats(run, query)
    unit = pl.struct("doc", "page").hash()
    found = matching(run, query).select(unit=unit, label=pl.col("label")).unique().collect()
    labels = found["label"].unique().sort()
    units = found["unit"].rank("dense").to_numpy()
    columns = found["label"].cast(pl.Enum(labels)).to_physical().to_numpy()
    present = csr_array(
        (np.ones(found.height, np.int64), (units, columns)), shape=(int(units.max(initial=0)) + 1, len(labels))
    )
    both = (present.T @ present).toarray()
    first, second = np.nonzero(np.triu(both, 1))
    expected = both[first, first] * both[second, second] / max(_pages_with_text(run, query), 1)
    pairs = {"label": labels[first], "other": labels[second], "count": both[first, second], "expected": expected}
    return (
        pl.DataFrame(pairs)
        .with_columns(lift=pl.col("count") / pl.col("expected"))
        .sort("count", "label", "other", descending=[True, False, False])
    )


def _pages_with_text(run: StoredRun, query: Query) -> int:
    """In the documents that the query asks for. A document without pages is one."""
    asked = documents_matching(run, query)
    documents = run.folder.scan("documents", run.parts).filter(pl.col("words") > 0)
    if asked is not None:
        documents = documents.join(asked.select("doc"), on="doc", how="semi")
    is_one_page = pl.col("page").is_null() if run.is_first_format else pl.col("page").eq_missing(pl.col("last_page"))
    listed = documents.select("document", "part", is_simple=is_one_page & pl.col("seam").is_null()).collect()
    # Only the others' texts need be read.
    others = listed.filter(~pl.col("is_simple"))
    if others.is_empty():
        return listed.height
    texts = run.folder.scan("texts", others["part"].unique().to_list())
    texts = texts.filter(pl.col("document").is_in(others["document"].implode()), pl.col("text").str.contains(r"\w"))
    pages = texts.select("document", "page").unique().select(pl.len()).collect(engine="streaming").item()
    return int(listed["is_simple"].sum() + pages)
