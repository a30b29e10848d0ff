"""Sums up each event's arguments in a few columns, for people who work in a spreadsheet."""

from collections.abc import Sequence

import polars as pl

from voorval.lexicon import Ontology
from voorval.tagger.batch import Batch
from voorval.tagger.found import SUMMARIES
from voorval.tagger.table import as_an_item

_NUMBER = r"^(?:\w+ )?(\d(?:[\d.,]*\d)?) \pL"
# What is longer is a clause, such as what someone said.
_LONGEST_NAME = 80
# An empty cell is better than a wrong one.
_LEAST_SCORE = 0.5


def with_summaries(rows: pl.DataFrame, batch: Batch, ontology: Ontology, quantities: Sequence[str]) -> pl.DataFrame:
    """With the SUMMARIES on each event. `quantities` are the labels of the entities that are amounts."""
    likely = rows.filter(pl.col("score") >= _LEAST_SCORE, layer="argument")
    arguments = _with_text(likely.select("start", "end", "label", "trigger"), batch)
    kinds = {role: ontology.role_kind(role) for role in arguments["label"].unique()}
    kind = pl.col("label").replace_strict(kinds, return_dtype=pl.String, default=None)
    participants = arguments.filter(kind == "participant", pl.col("end") - pl.col("start") <= _LONGEST_NAME)
    # With its role, since where a ship came from is not where it arrived.
    places = arguments.filter(kind == "place").with_columns(text=pl.format("{} ({})", "text", "label"))
    amounts = _with_text(rows.filter(pl.col("label").is_in(quantities), layer="entity").select("start", "end"), batch)
    triggers = rows.select(trigger=pl.when(pl.col("layer") == "event").then("start"))
    for name, own in zip(SUMMARIES, (participants, places, _amounts_in(participants, amounts)), strict=True):
        joined = own.group_by("trigger").agg(pl.col("text").str.join("; ").alias(name))
        triggers = triggers.join(joined, on="trigger", how="left", maintain_order="left")
    return rows.hstack(triggers.drop("trigger"))


def _with_text(spans: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    text = batch.slices(spans["start"].to_numpy(), spans["end"].to_numpy())
    return spans.with_columns(text=text).with_columns(as_an_item(pl.col("text")))


def _amounts_in(arguments: pl.DataFrame, amounts: pl.DataFrame) -> pl.DataFrame:
    """Of each argument, the first amount in it; or else the number that it begins with, as in `30 slaven`."""
    by_last_character = amounts.select(start=pl.col("end") - 1, amount_start="start", amount="text")
    joined = arguments.join_asof(by_last_character, on="start", strategy="forward")
    amount = pl.when(pl.col("amount_start") < pl.col("end")).then("amount")
    return joined.select("trigger", text=amount.fill_null(pl.col("text").str.extract(_NUMBER))).drop_nulls()
