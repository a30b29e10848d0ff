"""The conditions of a query that a mention meets by itself."""

from collections.abc import Sequence

import polars as pl

from voorval.runs.caveats import check_layer, check_status, type_caveats
from voorval.runs.query import Query
from voorval.runs.scope import glob_pattern
from voorval.runs.stored import StoredRun


def of_types(run: StoredRun, types: Sequence[str]) -> pl.Expr:
    """Whether a mention's label is one of these or of their subtypes."""
    type_caveats(run, types)
    return pl.col("label").is_in(sorted(run.ontology.select(types)))


def matching(run: StoredRun, query: Query) -> pl.LazyFrame:
    """The rows of the run's index that fit, wherever they stand."""
    found = run.index()
    if "layers" in run.manifest["settings"]:
        check_layer(run, query.layer)
    if query.layer != "event":
        labels = check_layer(run, query.layer, query.types)
        found = found.filter(pl.col("label").is_in(labels)) if labels else found
    elif query.types:
        found = found.filter(of_types(run, query.types))
    if run.has_models:
        found = found.filter(layer=query.layer)
    if query.status:
        check_status(run, query.status)
        found = found.filter(pl.col("status").is_in(query.status))
    if query.relation:
        found = found.filter(relation=query.relation)
    if query.forms:
        pattern = "|".join(map(glob_pattern, query.forms))
        # Matching the few distinct forms costs far less than matching every row.
        forms = run.scan("index").select("form").unique().collect()["form"]
        fits = pl.col("form").is_in(forms.filter(forms.str.contains(pattern)).implode())
        found = found.filter(fits | pl.col("text").str.contains(pattern) if forms.has_nulls() else fits)
    for role, words in query.arguments:
        check_layer(run, "argument", [role] if role else [])
        named = pl.escape_regex(role) or "[^:;]*"
        phrases = (r"\w*".join(map(pl.escape_regex, " ".join(own.split()).split("*"))) for own in words.split("|"))
        pattern = rf"(?i)(?:^|; ){named}: (?:[^;]*[^\w;])?(?:{'|'.join(phrases)})(?:\W|$)"
        found = found.filter(pl.col("arguments").str.contains(pattern))
    return found
