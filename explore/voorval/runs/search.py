"""Finds mentions in a run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from voorval.corpus.metadata import Metadata
from voorval.corpus.unpack import printable
from voorval.errors import VoorvalError, counted, did_you_mean, warn
from voorval.lexicon.links import page_link
from voorval.runs.caveats import UNFINISHED, check_layer, type_caveats
from voorval.runs.folder import CONTEXT
from voorval.runs.nearness import has_words_nearby, words_pattern
from voorval.runs.periods import dated_between
from voorval.runs.run import Run

ORDERS = ("input", "date", "document", "form", "label", "left", "right", "score")
_ROWS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Query:
    """All that is given must hold; within `types`, `forms` and `documents`, any one. `*` stands for any text."""

    types: Sequence[str] = ()
    forms: Sequence[str] = ()
    relation: str | None = None
    layer: str = "event"
    start: str | None = None
    end: str | None = None
    documents: Sequence[str] = ()
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    near_words: Sequence[str] = ()
    near_types: Sequence[str] = ()
    within: int = CONTEXT
    """Characters."""
    arguments: Sequence[tuple[str, str]] = ()
    """A role (empty for any) and words in its text."""
    overlap: bool = False
    """Whether a document that is dated only partly between `start` and `end` counts too."""

    @property
    def title(self) -> str:
        return ", ".join([*self.types, *self.forms]) or "All events"


def conditions(texts: Sequence[str]) -> dict[str, list[str]]:
    """`Query.where`, from texts such as place=Ambon."""
    where: dict[str, list[str]] = {}
    for text in texts:
        column, equals, value = text.partition("=")
        if not equals:
            raise VoorvalError(f"'{text}' is not a condition. Write column=value.")
        where.setdefault(column.strip(), []).append(value)
    return where


def roles(texts: Sequence[str]) -> list[tuple[str, str]]:
    """`Query.arguments`, from texts such as Target=Batavia."""
    return [(role.strip(), words) for role, _, words in (text.rpartition("=") for text in texts)]


def _glob(pattern: str) -> str:
    return "(?is)^" + ".*".join(pl.escape_regex(piece) for piece in pattern.strip().split("*")) + "$"


def needed_metadata(run: Run) -> Metadata:
    if not run.metadata:
        raise VoorvalError(f"{run.folder.path} has no dates or other metadata. Give a table with --metadata.")
    return run.metadata


def require_dates(run: Run) -> None:
    if not needed_metadata(run).has_dates:
        raise VoorvalError(
            "the metadata has no date column. Head one 'date' or 'year', or two 'date_start' and 'date_end'."
        )


def metadata_column(run: Run, name: str) -> str:
    columns = needed_metadata(run).columns
    name = "_".join(name.lower().split())
    if found := next((column for column in (name, f"meta_{name}") if column in columns), None):
        return found
    raise VoorvalError(f"no metadata column '{name}'.{did_you_mean(name, columns)} There are {', '.join(columns)}.")


def documents_matching(run: Run, query: Query) -> pl.LazyFrame | None:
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
    return run.documents().filter(conditions) if conditions else None


def _is_of_an_input(run: Run, names: Sequence[str]) -> pl.Expr:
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


def _of_types(run: Run, types: Sequence[str]) -> pl.Expr:
    type_caveats(run, types)
    return pl.col("label").is_in(sorted(run.ontology.select(types)))


def matching(run: Run, query: Query, documents: pl.LazyFrame | None = None) -> pl.LazyFrame:
    """The rows of the run's index that fit. `documents` takes the place of those that the query asks for."""
    found = run.index()
    if query.layer != "event":
        labels = check_layer(run, query.layer, query.types)
        found = found.filter(pl.col("label").is_in(labels)) if labels else found
    elif query.types:
        found = found.filter(_of_types(run, query.types))
    if run.manifest["settings"].get("models"):
        found = found.filter(layer=query.layer)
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
    if query.near_words and query.within > CONTEXT:
        raise VoorvalError(
            f"a run keeps {CONTEXT} characters on each side, so words are found no further. Lower --within."
        )
    for words in query.near_words:
        found = found.filter(has_words_nearby(words, query.within))
    documents = documents_matching(run, query) if documents is None else documents
    if documents is not None:
        # A join, since `is_in` would hash the whole list again for each row group.
        found = found.join(documents.select("doc"), on="doc", how="semi")
    for name in query.near_types:
        found = _near(found, run.index().filter(_of_types(run, [name]), layer="event"), query.within)
    return found


def caveats(run: Run, query: Query) -> list[str]:
    """What a reader of this query's results should be told with them."""
    types = [*query.types, *query.near_types] if query.layer == "event" else query.near_types
    found = type_caveats(run, types)
    if not run.manifest["complete"]:
        found.append(f"{run.folder.path} {UNFINISHED}")
    if query.documents or query.where:
        named = documents_matching(run, Query(documents=query.documents, where=query.where))
        if named is not None and named.limit(1).collect().is_empty():
            found.append("No document has that name or metadata. * stands for any text.")
    return found + _unplaced(run, query) if query.start or query.end else found


def _unplaced(run: Run, query: Query) -> list[str]:
    """The mentions that may belong to the period that was asked for, but cannot be shown to."""
    require_dates(run)
    candidates = documents_matching(run, replace(query, start=None, end=None))
    candidates = run.documents() if candidates is None else candidates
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


def warn_of_caveats(run: Run, query: Query) -> None:
    for caveat in caveats(run, query):
        warn(caveat)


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


def count(run: Run, query: Query) -> int:
    warn_of_caveats(run, query)
    return int(matching(run, query).select(pl.len()).collect().item())


class Hits:
    """The mentions that fit a query, in order. Only the rows that are asked for are read whole."""

    def __init__(self, run: Run, query: Query, order: str = "input", sample: int | None = None, seed: int = 0) -> None:
        if order not in ORDERS:
            raise VoorvalError(f"cannot sort by '{order}'. Choose from {', '.join(ORDERS)}.")
        self._run = run
        found = matching(run, query)
        if order == "date":
            require_dates(run)
            found = found.join(run.documents().select("doc", "date_start"), on="doc", how="left")
        keys = {
            "input": pl.lit(0),
            "date": pl.col("date_start"),
            "score": -pl.col("score"),
            "left": pl.col("left").str.tail(24).str.strip_chars().str.to_lowercase().str.reverse(),
            "right": pl.col("right").str.head(24).str.strip_chars().str.to_lowercase(),
        }
        position = pl.col("part").cast(pl.Enum(run.parts)).to_physical().cast(pl.Int64) * (1 << 32) + pl.col("row")
        self._keys = found.select(key=keys.get(order, pl.col(order)), position=position).collect()
        self._by = ["position"] if order == "input" else ["key", "position"]
        self.total = self._keys.height
        if sample is not None and sample < self.total:
            self._keys = self._keys.sort("position").sample(sample, seed=seed)

    def rows(self, offset: int = 0, limit: int | None = None, link: str | None = None) -> Iterator[pl.DataFrame]:
        """At least one frame: the mention table with context, links and metadata."""
        keys = self._keys.lazy().sort(self._by, nulls_last=True)
        positions = (keys if limit is None else keys.head(offset + limit)).collect()["position"][offset:]
        for start in range(0, max(len(positions), 1), _ROWS_AT_ONCE):
            yield self._fetch(positions[start : start + _ROWS_AT_ONCE], link)

    def _fetch(self, positions: pl.Series, link: str | None) -> pl.DataFrame:
        run = self._run
        wanted = pl.DataFrame(
            {"part": pl.Series(run.parts)[positions // (1 << 32)], "row": (positions % (1 << 32)).cast(pl.UInt32)}
        )
        index = run.index(wanted["part"].unique().to_list() or run.parts[:1]).filter(
            pl.col("row").is_in(wanted["row"].implode())
        )
        rows = wanted.join(index.collect(), on=["part", "row"], maintain_order="left")
        links = {page: page_link(page, link) for page in rows["page"].drop_nulls().unique()}
        rows = rows.with_columns(link=pl.col("page").replace_strict(links, default=None, return_dtype=pl.String))
        if run.metadata:
            documents = run.documents().filter(pl.col("doc").is_in(rows["doc"].implode()))
            facts = documents.select("doc", *run.metadata.columns).unique("doc").collect()
            rows = rows.join(facts, on="doc", how="left", maintain_order="left")
        return rows.drop("part", "row", "doc", *["arguments"] * (not run.manifest["settings"].get("models")))


def search(run: Run, query: Query | None = None, *, order: str = "input", limit: int | None = None) -> pl.DataFrame:
    query = query or Query()
    warn_of_caveats(run, query)
    return pl.concat(Hits(run, query, order).rows(limit=limit))
