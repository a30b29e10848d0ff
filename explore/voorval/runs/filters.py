"""The mentions and documents of a run that fit a query, and what their reader should be told."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from voorval.corpus.metadata import Metadata
from voorval.corpus.unpack import printable
from voorval.errors import VoorvalError, counted, did_you_mean, warn
from voorval.runs.caveats import UNFINISHED, check_layer, check_status, is_behind_its_lexicon, type_caveats
from voorval.runs.folder import CONTEXT
from voorval.runs.nearness import has_words_nearby, words_pattern
from voorval.runs.periods import dated_between
from voorval.runs.query import Query
from voorval.runs.stored import StoredRun


def _glob(pattern: str) -> str:
    return "(?is)^" + ".*".join(pl.escape_regex(piece) for piece in pattern.strip().split("*")) + "$"


def needed_metadata(run: StoredRun) -> Metadata:
    """The run's metadata, for a question that cannot do without."""
    if not run.metadata:
        raise VoorvalError(f"{run.folder.path} has no dates or other metadata. Give a table with --metadata.")
    return run.metadata


def require_dates(run: StoredRun) -> None:
    """Refuse a run that has no dates."""
    if not needed_metadata(run).has_dates:
        raise VoorvalError(
            "the metadata has no date column. Head one 'date' or 'year', or two 'date_start' and 'date_end'."
        )


def metadata_column(run: StoredRun, name: str) -> str:
    """The column that a user means by this name."""
    columns = needed_metadata(run).columns
    name = "_".join(name.lower().split())
    if found := next(
        (column for column in (name, f"meta_{name}", name.removeprefix("meta_")) if column in columns), None
    ):
        return found
    raise VoorvalError(f"no metadata column '{name}'.{did_you_mean(name, columns)} There are {', '.join(columns)}.")


def documents_matching(run: StoredRun, query: Query) -> pl.LazyFrame | None:
    """None when the query asks nothing of the documents."""
    conditions = []
    for name, values in query.where.items():
        column = pl.col(metadata_column(run, name)).cast(pl.String)
        conditions.append(column.str.contains("|".join(map(_glob, values))))
    if query.start or query.end:
        require_dates(run)
        conditions.append(dated_between(query.start, query.end, query.overlap))
    if query.documents:
        # A folder's name selects what is in it.
        patterns = [
            _glob(form)
            for name in query.documents
            for form in (name, f"{name.rstrip('/')}/*", f"*/{name.rstrip('/')}/*", f"*/{name}")
        ]
        pattern = "|".join(patterns)
        conditions.append(pl.col("document").str.contains(pattern) | _is_of_an_input(run, query.documents))
    return run.catalogue().filter(conditions) if conditions else None


def _is_of_an_input(run: StoredRun, names: Sequence[str]) -> pl.Expr:
    """A document's name starts below the input that it came with, so the input's own name is tried too."""
    pattern = "|".join(_glob(form) for name in names for form in (name.rstrip("/"), f"*/{name.rstrip('/')}"))
    inputs = pl.DataFrame(
        [(own["id"], printable(own["given"])) for own in run.manifest["inputs"]], ["id", "given"], orient="row"
    )
    given = pl.col("given").str.replace_all("\\", "/", literal=True).str.strip_chars_end("/")
    named = inputs.filter(given.str.contains(pattern))["id"]
    if run.is_first_format or named.is_empty():
        return pl.lit(False)
    documents = run.folder.scan("documents", run.parts).filter(pl.col("input").is_in(named.implode()))
    return pl.col("doc").is_in(documents.select("doc").collect()["doc"].implode())


def _of_types(run: StoredRun, types: Sequence[str]) -> pl.Expr:
    type_caveats(run, types)
    return pl.col("label").is_in(sorted(run.ontology.select(types)))


def matching(run: StoredRun, query: Query, documents: pl.LazyFrame | None = None) -> pl.LazyFrame:
    """The rows of the run's index that fit. `documents` takes the place of those that the query asks for."""
    found = run.index()
    if "layers" in run.manifest["settings"]:
        check_layer(run, query.layer)
    if query.layer != "event":
        labels = check_layer(run, query.layer, query.types)
        found = found.filter(pl.col("label").is_in(labels)) if labels else found
    elif query.types:
        found = found.filter(_of_types(run, query.types))
    if run.has_models:
        found = found.filter(layer=query.layer)
    if query.status:
        check_status(run, query.status)
        found = found.filter(pl.col("status").is_in(query.status))
    if query.relation:
        found = found.filter(relation=query.relation)
    if query.forms:
        pattern = "|".join(map(_glob, query.forms))
        # Matching the few distinct forms costs far less than matching every row.
        forms = run.index().select("form").unique().collect()["form"]
        fits = pl.col("form").is_in(forms.filter(forms.str.contains(pattern)).implode())
        found = found.filter(fits | pl.col("text").str.contains(pattern) if forms.has_nulls() else fits)
    for role, words in query.arguments:
        check_layer(run, "argument", [role] if role else [])
        named = pl.escape_regex(role) or "[^:;]*"
        pattern = rf"(?i)(?:^|; ){named}: (?:[^;]*[^\w;])?{words_pattern(words)}(?:\W|$)"
        found = found.filter(pl.col("arguments").str.contains(pattern))
    if query.near and query.within > CONTEXT:
        raise VoorvalError(
            f"a run keeps {CONTEXT} characters on each side, so words are found no further. Lower --within."
        )
    for words in query.near:
        found = found.filter(has_words_nearby(words, query.within))
    documents = documents_matching(run, query) if documents is None else documents
    if documents is not None:
        # A join, since `is_in` would hash the whole list again for each row group.
        found = found.join(documents.select("doc"), on="doc", how="semi")
    for name in query.near_types:
        found = _near(found, run.index().filter(_of_types(run, [name]), layer="event"), query.within)
    return found


def caveats(run: StoredRun, query: Query) -> list[str]:
    """What a reader of this query's results should be told with them."""
    types = [*query.types, *query.near_types] if query.layer == "event" else query.near_types
    found = type_caveats(run, types)
    if (kept := run.manifest["settings"].get("statuses")) and not query.status:
        found.append(f"The run was made with --status {', '.join(kept)}, and has no other events.")
    if not run.manifest["complete"]:
        found.append(f"{run.folder.path} {UNFINISHED}")
    if query.documents or query.where:
        named = documents_matching(run, Query(documents=query.documents, where=query.where))
        if named is not None and named.limit(1).collect().is_empty():
            found.append("No document has that name or metadata. * stands for any text.")
    return found + _unplaced(run, query) if query.start or query.end else found


def _unplaced(run: StoredRun, query: Query) -> list[str]:
    """The mentions that may belong to the period that was asked for, but cannot be shown to."""
    require_dates(run)
    candidates = documents_matching(run, replace(query, start=None, end=None))
    candidates = run.catalogue() if candidates is None else candidates
    is_wider = dated_between(query.start, query.end, True) & ~dated_between(query.start, query.end, query.overlap)
    doubtful = candidates.select("doc", is_wider=is_wider).filter(pl.col("is_wider").fill_null(True)).collect().lazy()
    if doubtful.limit(1).collect().is_empty():
        return []
    mentions = matching(run, query, doubtful).select("doc").join(doubtful, on="doc")
    counts = dict(mentions.group_by("is_wider").len().collect().iter_rows())
    reasons = {
        True: "in documents whose dates reach beyond this period. --overlap takes them in",
        None: "in documents without a date",
    }
    return [
        f"Left out: {counted(counts[kind], 'mention')} {reason}." for kind, reason in reasons.items() if kind in counts
    ]


def warn_of_caveats(run: StoredRun, query: Query) -> None:
    """Give each of the `caveats` as a warning."""
    for caveat in caveats(run, query):
        warn(caveat)
    if is_behind_its_lexicon(run):
        warn(f"The lexicon has changed since {run.folder.path} was made. `voorval retag` brings the run up to date.")


def _near(found: pl.LazyFrame, others: pl.LazyFrame, within: int) -> pl.LazyFrame:
    """Two mentions within reach lie in the same stretch of a document, or in neighbouring ones."""
    stretch = within + 1000
    others = others.select("doc", other_start="start", other_end="end")
    pairs = found.select("part", "row", "doc", "start", "end").join(
        others.unique()
        .with_columns(stretch=pl.int_ranges(pl.col("other_start") // stretch - 1, pl.col("other_start") // stretch + 2))
        .explode("stretch"),
        left_on=["doc", pl.col("start") // stretch],
        right_on=["doc", "stretch"],
    )
    gap = pl.max_horizontal(pl.col("other_start") - pl.col("end"), pl.col("start") - pl.col("other_end"))
    near = pairs.filter(gap.is_between(0, within)).select("doc", "start").unique().collect()
    return found.filter(pl.col("doc").is_in(near["doc"].implode())).join(near.lazy(), on=["doc", "start"], how="semi")
