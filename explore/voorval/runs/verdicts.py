"""People's verdicts, laid over a run's hits as those now stand."""

import os
from pathlib import Path

import numpy as np
import polars as pl

from voorval.document import STATUSES
from voorval.gold.verdict_log import LOG_NAME, RIGHT, UNSURE, WRONG, Verdict, read_verdicts, standing_verdicts
from voorval.runs.contexts import with_contexts
from voorval.runs.folder import number_of
from voorval.runs.query import Query
from voorval.runs.stored import StoredRun

_LOG = pl.Schema(dict.fromkeys(Verdict._fields, pl.String) | {"start": pl.Int64})
_HIT = ["doc", "start", "label"]
KEPT_CONTEXT = 300
_SAME_CONTEXT = 30
"""Both in characters."""
_MIX = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))


def verdicts_path(run: StoredRun) -> Path:
    """Where a run keeps them."""
    return run.path / LOG_NAME


def has_verdicts(run: StoredRun) -> bool:
    """Whether anyone has judged a hit of it."""
    return verdicts_path(run).exists()


def verdicts_version(run: StoredRun) -> tuple[int, int] | None:
    """Changes with each verdict."""
    status = os.stat(verdicts_path(run)) if has_verdicts(run) else None
    return status and (status.st_mtime_ns, status.st_size)


def lots(hits: pl.DataFrame, seed: int = 0) -> pl.Series:
    """A random number for each row, which depends only on its `doc` and `start`.

    Hits are judged in the order of their lots. So the first ones of any query are a random sample of it.
    """
    numbers = hits["doc"].to_numpy().view(np.uint64) + np.uint64(seed * int(_MIX[1]) % (1 << 64))
    numbers = numbers ^ hits["start"].to_numpy().view(np.uint64) * _MIX[0]
    for factor in _MIX:
        numbers = (numbers ^ numbers >> np.uint64(30)) * factor
    return pl.Series("lot", numbers ^ numbers >> np.uint64(31))


def with_verdicts(run: StoredRun, hits: pl.DataFrame, query: Query) -> pl.DataFrame:
    """Rows with `doc`, `start` and `label` get their `verdict` and `note`.

    Their `outcome` is right, wrong or unsure for this query: a Mutiny that is a Riot is still an Uprising.
    """
    judged = run.recent.get(("verdicts", verdicts_version(run)), lambda: _placed(run))
    verdict = pl.col("verdict")
    fitting = [RIGHT, *(query.status or STATUSES)]
    if query.layer == "event":
        fitting += run.ontology.select(query.types)
    outcome = pl.when(verdict.is_in(fitting)).then(pl.lit(RIGHT)).when(verdict == UNSURE).then(verdict)
    judged = judged.with_columns(outcome=outcome.otherwise(pl.lit(WRONG)))
    return hits.join(judged, on=_HIT, how="left", nulls_equal=True, maintain_order="left")


def _placed(run: StoredRun) -> pl.DataFrame:
    """The verdicts that hold, by `doc`, `start` and `label`."""
    log = pl.DataFrame(standing_verdicts(read_verdicts(verdicts_path(run))), _LOG, orient="row").with_row_index("order")
    log = log.with_columns(pl.col("label", "note").replace("", None))
    log = log.with_columns(doc=pl.Series(map(number_of, log["document"]), dtype=pl.Int64))
    of_mentions = _followed(run, log.drop_nulls("label"))
    # Once the lexicon has learned the type that a verdict gave, the new mention is right.
    retyped = of_mentions.filter(~pl.col("verdict").is_in([RIGHT, WRONG, UNSURE, *STATUSES]))
    implied = retyped.with_columns(label="verdict", verdict=pl.lit(RIGHT))
    together = pl.concat([implied, of_mentions, log.filter(pl.col("label").is_null())]).sort(
        "order", maintain_order=True
    )
    return together.unique(_HIT, keep="last").select(*_HIT, "verdict", "note")


def _followed(run: StoredRun, log: pl.DataFrame) -> pl.DataFrame:
    """Where a document was corrected or renamed, its verdicts go to the same words between the same neighbours."""
    if log.is_empty():
        return log
    words = pl.col("text").str.replace_all(r"\s+", " ").alias("words")
    file = pl.col("document").str.split("/").list.last().alias("file")
    log = log.with_columns(words, file)
    present = run.index().filter(pl.col("doc").is_in(log["doc"].unique().implode())).select("doc", "start", words)
    present_now = present.collect()
    in_place = log.join(present_now, on=["doc", "start", "words"], how="semi")
    lost = log.join(present_now, on=["doc", "start", "words"], how="anti")
    if lost.height:
        namesakes = run.catalogue().filter(file.is_in(lost["file"].implode())).select("doc").collect()["doc"]
        index = run.index().filter(pl.col("doc").is_in(namesakes.implode()), words.is_in(lost["words"].implode()))
        others = with_contexts(
            run, index.select("doc", "start", "end", "at", "stretch", words, file).unique().collect(), KEPT_CONTEXT
        )
        keys = ["file", "words", "before", "after"]
        left, right = pl.col("left").str.strip_chars(), pl.col("right").str.strip_chars()
        sides = {"before": left.str.tail(_SAME_CONTEXT), "after": right.str.head(_SAME_CONTEXT)}
        others = others.with_columns(**sides).unique(keys, keep="none").select(*keys, "doc", "start")
        moved = lost.with_columns(**sides).drop("doc", "start").join(others, on=keys)
        in_place = pl.concat([in_place, moved.select(in_place.columns)])
    return in_place.drop("words", "file")
