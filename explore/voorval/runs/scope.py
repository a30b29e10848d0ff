"""The text of a run that a query is about: which documents, which period, and only the source."""

from collections.abc import Sequence

import polars as pl

from voorval.corpus.metadata import DATES
from voorval.corpus.unpack import printable
from voorval.editions.kinds import TextKind
from voorval.errors import VoorvalError, did_you_mean
from voorval.runs.periods import dated_between
from voorval.runs.query import Query
from voorval.runs.stored import StoredRun


def glob_pattern(pattern: str) -> str:
    """A regular expression for a whole text, in which `*` stands for anything."""
    return "(?is)^" + ".*".join(pl.escape_regex(piece) for piece in pattern.strip().split("*")) + "$"


def require_dates(run: StoredRun) -> None:
    """Refuse a run that has no dates."""
    if run.has_dates:
        return
    if run.metadata:
        raise VoorvalError(
            "the metadata has no date column. Head one 'date' or 'year', or two 'date_start' and 'date_end'."
        )
    raise VoorvalError(f"{run.path} has no dates, and its text gave none. Give a table with --metadata.")


def metadata_column(run: StoredRun, name: str) -> str:
    """The column that a user means by this name."""
    columns = [*DATES, *run.facts] if run.metadata else run.facts
    name = "_".join(name.lower().split())
    for column in (name, f"meta_{name}", name.removeprefix("meta_")):
        if column in columns:
            return column
    remedy = "" if run.metadata else " Give a table with --metadata."
    raise VoorvalError(
        f"no metadata column '{name}'.{did_you_mean(name, columns)} There are {', '.join(columns)}.{remedy}"
    )


class Scope:
    """Each of these has a value for each of the run's stretches."""

    def __init__(self, run: StoredRun, query: Query) -> None:
        is_source = run.column("kind") == TextKind.SOURCE
        everything = pl.repeat(True, len(is_source), eager=True)
        self.counts = everything if query.apparatus else is_source
        named = _documents(run, query)
        self.names_nothing = named is not None and not named.any()
        self.is_named = everything if named is None else named[run.column("listed")]
        self.is_in_period = self.may_be_in_period = everything
        """Both are null for text without a date."""
        if query.start or query.end:
            require_dates(run)
            dates = pl.DataFrame([run.column(name) for name in DATES])
            self.is_in_period = dates.select(dated_between(query.start, query.end, query.overlap)).to_series()
            self.may_be_in_period = dates.select(dated_between(query.start, query.end, True)).to_series()
        self.is_kept = self.counts & self.is_named & self.is_in_period.fill_null(False)


def _documents(run: StoredRun, query: Query) -> pl.Series | None:
    """Whether each row of the catalogue fits. None when the query asks nothing of the documents."""
    conditions = []
    for name, values in query.where.items():
        column = pl.col(metadata_column(run, name)).cast(pl.String)
        conditions.append(column.str.contains("|".join(map(glob_pattern, values))))
    if query.documents:
        # A folder's name selects what is in it.
        patterns = [
            glob_pattern(form)
            for name in query.documents
            for form in (name, f"{name.rstrip('/')}/*", f"*/{name.rstrip('/')}/*", f"*/{name}")
        ]
        conditions.append(pl.col("document").str.contains("|".join(patterns)) | _is_of_an_input(run, query.documents))
    if not conditions:
        return None
    return run.catalogue().select(pl.all_horizontal(conditions).fill_null(False)).collect().to_series()


def _is_of_an_input(run: StoredRun, names: Sequence[str]) -> pl.Expr:
    """A document's name starts below the input that it came with, so the input's own name is tried too."""
    pattern = "|".join(glob_pattern(form) for name in names for form in (name.rstrip("/"), f"*/{name.rstrip('/')}"))
    inputs = pl.DataFrame(
        [(own["id"], printable(own["given"])) for own in run.manifest["inputs"]], ["id", "given"], orient="row"
    )
    given = pl.col("given").str.replace_all("\\", "/", literal=True).str.strip_chars_end("/")
    named = inputs.filter(given.str.contains(pattern))["id"]
    if named.is_empty():
        return pl.lit(False)
    documents = run.scan("documents", run.parts).filter(pl.col("input").is_in(named.implode()))
    return pl.col("doc").is_in(documents.select("doc").collect()["doc"].implode())
