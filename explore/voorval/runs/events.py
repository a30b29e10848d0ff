"""Events that were clustered and kept. A run's events are given out only while they are current."""

import json
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.corpus.metadata import DATES
from voorval.errors import VoorvalError, counted, warn
from voorval.files import StrPath
from voorval.files.outputs import OutputFolder
from voorval.files.receipts import Ledger
from voorval.files.tables import parquet_bytes
from voorval.files.versions import read_description, require_fields
from voorval.lexicon import Ontology
from voorval.runs.caveats import warn_of_caveats
from voorval.runs.citing import cited
from voorval.runs.contexts import run_places
from voorval.runs.periods import dated_between
from voorval.runs.query import Query
from voorval.runs.stored import StoredRun
from voorval.spelling.variants import DEFAULT_LANGUAGE, Rules

FORMAT_VERSION = 2
AROUND = 300
"""Characters on each side of a mention, unless the user says otherwise."""
_DESCRIPTION = "events.json"
_REPORTS = "reports.parquet"
_RECORDS = "events.parquet"
_EMBEDDINGS = "embeddings.npy"
_IN_TIME = ["date_start", "document", "start"]
_MOST_SOURCES = 50
_AFRESH = "Delete that folder, and cluster again."


def default_likeness(unit: str) -> float:
    """How alike the reports of one event must be."""
    # Set on the development split of ECB+. Among short passages of one archive, that much likeness is common.
    return 0.25 if unit == "mention" else 0.14


class OutdatedEventsError(VoorvalError):
    """A run's events are older than the run. `command` renews them."""

    def __init__(self, command: str) -> None:
        super().__init__(f"the run has changed since its events were made, so they are withheld. Run: {command}")
        self.command = command


class EventQuery(NamedTuple):
    """Which events to keep."""

    types: Sequence[str] = ()
    start: str | None = None
    end: str | None = None
    place: str | None = None
    participant: str | None = None
    overlap: bool = False
    dropped: bool = False
    """Whether to give those that people found to be no event, in the place of the others."""


def events_folder(run: StoredRun) -> Path:
    """Where a run keeps its events."""
    return run.path / "events"


def has_events(folder: StrPath) -> bool:
    """Whether events were saved in this folder."""
    return Path(folder, _DESCRIPTION).exists()


def output_for_events(folder: StrPath) -> OutputFolder:
    """Refuses at once if the events there were changed by hand."""
    output = OutputFolder(folder)
    if has_events(folder):
        # Format version 1 kept no receipts.
        output.adopt([_DESCRIPTION, _REPORTS, _RECORDS, _EMBEDDINGS])
    output.check()
    return output


def save_events(
    output: OutputFolder,
    reports: pl.DataFrame,
    records: pl.DataFrame,
    embeddings: NDArray[np.float32] | None,
    about: Mapping[str, Any],
) -> None:
    """Replace the earlier events, all files or none."""
    with output.writing(replace_all=True) as folder:
        (folder / _REPORTS).write_bytes(parquet_bytes(reports, row_group_size=4096))
        (folder / _RECORDS).write_bytes(parquet_bytes(records))
        if embeddings is not None:
            np.save(folder / _EMBEDDINGS, embeddings)
        (folder / _DESCRIPTION).write_text(json.dumps({"format_version": FORMAT_VERSION, **about}), "ascii")


class Events:
    """The events in a folder: a run's, or one that `--state` named."""

    def __init__(self, folder: StrPath) -> None:
        self._folder = Path(folder)
        path = self._folder / _DESCRIPTION
        missing = f"{folder} holds no events. `voorval cluster` makes them."
        self.about = read_description(path, FORMAT_VERSION, missing, _AFRESH)
        require_fields(path, self.about, ["settings"], _AFRESH)
        self.settings: dict[str, Any] = self.about["settings"]
        require_fields(path, self.settings, ["unit", "around", "types", "threshold"], _AFRESH)
        try:
            self.reports().collect_schema()
            self.records().collect_schema()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise VoorvalError(f"{folder} has a missing or damaged file. {_AFRESH}") from error

    @classmethod
    def of_run(cls, run: StoredRun) -> "Events":
        """The run's events, if they were made from the run as it is now."""
        events = cls(events_folder(run))
        if not (Ledger.of(events_folder(run)).whole and events._is_made_from(run)):
            raise OutdatedEventsError(events.command(run))
        return events

    def reports(self) -> pl.LazyFrame:
        """The passages, each with its `cluster`."""
        return pl.scan_parquet(self._folder / _REPORTS, glob=False, hive_partitioning=False)

    def reports_of(self, number: int) -> pl.DataFrame:
        """One event's, in the order of their own dates."""
        reports = self.reports().filter(cluster=min(number, 1 << 62)).collect()
        if reports.is_empty():
            raise VoorvalError(
                f"there is no event {number}, or it was merged into another. "
                "`voorval search --events` gives each one's number as `cluster`."
            )
        return reports.sort(_IN_TIME, nulls_last=True)

    def records(self) -> pl.LazyFrame:
        """A row for each event."""
        records = pl.scan_parquet(self._folder / _RECORDS, glob=False, hive_partitioning=False)
        nothing = pl.lit(None, pl.String)
        return (
            records
            if self.about["format_version"] > 1
            else records.with_columns(note=nothing, corrected_by=nothing, dropped=False)
        )

    def embeddings(self) -> NDArray[np.float32]:
        """A row for each report, where an encoder was used."""
        try:
            return np.asarray(np.load(self._folder / _EMBEDDINGS, allow_pickle=False))
        except (OSError, ValueError, EOFError) as error:
            raise VoorvalError(f"{self._folder} has a missing or damaged file. {_AFRESH}") from error

    def search(self, run: StoredRun, query: EventQuery, order: str = "reports") -> pl.DataFrame:
        """The best-attested first, or by "date"."""
        ontology = run.ontology
        conditions = [_between(query, query.overlap), pl.col("dropped") == query.dropped]
        if query.types:
            self._check_types(ontology, query.types)
            is_wanted = pl.col("label").is_in(sorted(ontology.select(query.types)))
            mentions = self.reports().select("cluster", "mentions").explode("mentions").unnest("mentions")
            with_one = mentions.filter(is_wanted, layer="event").select("cluster").collect()["cluster"]
            # Another type may name an event that has such a mention too, unless a person has seen to it.
            conditions.append(
                is_wanted | (pl.col("cluster").is_in(with_one.implode()) & pl.col("corrected_by").is_null())
            )
        for column, text in (("place", query.place), ("participants", query.participant)):
            if text:
                values = self.records().select(pl.col(column).drop_nulls().unique()).collect()[column]
                conditions.append(pl.col(column).is_in(_with_the_name(values.to_list(), text, run.rules)))
        key = pl.coalesce(DATES) if order == "date" else -pl.col("reports")
        return self.records().filter(conditions).sort(key, "cluster", nulls_last=True).collect()

    def unplaced_note(self, run: StoredRun, query: EventQuery) -> str | None:
        """Tells of the events that may belong to the period that was asked for, but cannot be shown to."""
        at_any_time = self.search(run, query._replace(start=None, end=None))
        may_fit = _between(query, overlap=True).fill_null(True)
        fits = _between(query, query.overlap).fill_null(False)
        doubtful = at_any_time.filter(may_fit & ~fits).height
        return (
            f"Left out: {counted(doubtful, 'event')} without a date, or dated beyond this period." if doubtful else None
        )

    def _check_types(self, ontology: Ontology, types: Sequence[str]) -> None:
        clustered = ontology.select(self.settings["types"])
        for name in types:
            if clustered and clustered.isdisjoint(ontology.select([name])):
                made_for = ", ".join(self.settings["types"])
                raise VoorvalError(f"the events were clustered for {made_for} only. Cluster again, with -t {name} too.")

    def _is_made_from(self, run: StoredRun) -> bool:
        if self.about["format_version"] > 1:
            return bool(self.about.get("made_from") == run.state)
        # These do not say what they were made from, but their reports can be held against the run.
        upgraded = run.manifest["contents_when_upgraded"]
        is_as_released = run.is_first_format or (upgraded and upgraded == run.manifest["contents"])
        return bool(is_as_released) and self._has_the_mentions_of(run) and self._has_the_dates_of(run)

    def _has_the_mentions_of(self, run: StoredRun) -> bool:
        columns = ["document", "start", "label"]
        own = self.reports().select("document", "mentions").explode("mentions").unnest("mentions")
        current = run.index()
        if labels := sorted(run.ontology.select(self.settings["types"])):
            current = current.filter(pl.col("label").is_in(labels))
        sides = [side.filter(layer="event").select(columns).unique().sort(columns).collect() for side in (own, current)]
        return sides[0].equals(sides[1])

    def _has_the_dates_of(self, run: StoredRun) -> bool:
        columns = ["document", *DATES] if run.has_own_metadata else ["document"]
        return self.reports().join(run.catalogue(), on=columns, how="anti", nulls_equal=True).collect().is_empty()

    def command(self, run: StoredRun) -> str:
        """The one that makes them again."""
        words = ["voorval", "cluster", str(run.path)]
        for name in self.settings["types"]:
            words += ["-t", name]
        unit = self.settings["unit"]
        options = {
            "--unit": (unit, "mention" if self.settings["types"] else "document"),
            "--around": (self.settings["around"], AROUND),
            "--likeness": (self.settings["threshold"], default_likeness(unit)),
            "--encoder": (self.settings.get("encoder"), None),
            "--language": (self.about.get("language", DEFAULT_LANGUAGE), DEFAULT_LANGUAGE),
        }
        for option, (value, default) in options.items():
            if value != default:
                words += [option, str(value)]
        return shlex.join(words)


def search_events(
    run: StoredRun, query: Query, place: str | None, participant: str | None, sort: str, link: str | None
) -> pl.DataFrame:
    """The run's events that fit, with a warning of those that may but cannot be shown to."""
    if query != Query(query.types, start=query.start, end=query.end, overlap=query.overlap):
        raise VoorvalError("events are found by --type, --from, --to, --place and --participant only.")
    warn_of_caveats(run, Query(query.types))
    events = Events.of_run(run)
    asked = EventQuery(query.types, query.start, query.end, place, participant, query.overlap)
    if note := events.unplaced_note(run, asked):
        warn(note)
    return shown_records(events.search(run, asked, sort), events.reports(), run, link)


def _with_the_name(values: list[str], name: str, rules: Rules) -> list[str]:
    """Those that hold these letters, or these whole words in another spelling."""
    asked = rules.phrase_key(name)
    return [
        value
        for value in values
        if name.strip().lower() in value.lower() or (asked and f" {asked} " in f" {rules.phrase_key(value)} ")
    ]


def _between(query: EventQuery, overlap: bool) -> pl.Expr:
    """An event that is dated only by its report goes by that."""
    return dated_between(query.start, query.end, overlap, pl.coalesce(DATES))


def cited_reports(reports: pl.DataFrame, run: StoredRun, link: str | None = None) -> pl.DataFrame:
    """With `at`, the start of each one's first event; and its `volume`, `citation` and `link` there."""
    mention = pl.element().struct
    starts = pl.col("mentions").list.eval(mention.field("start").filter(mention.field("layer") == "event"))
    reports = reports.with_columns(at=pl.coalesce(starts.list.min(), "start"))
    places = reports.select("document", "page").hstack(
        run_places(run, reports["document"], reports["at"]).select("stretch")
    )
    return reports.hstack(cited(run, places, link).select("volume", "citation", "link"))


def shown_records(
    records: pl.DataFrame, reports: pl.LazyFrame, run: StoredRun | None, link: str | None = None
) -> pl.DataFrame:
    """As users get them. Those of a run cite their first report, and list the others as `sources`."""
    records = records.drop("similar", "dropped")
    if not run:
        return records.drop("note", "corrected_by")
    own = reports.filter(pl.col("cluster").is_in(records["cluster"].implode())).select(
        "cluster", "page", "mentions", *_IN_TIME
    )
    first = (
        cited_reports(own.collect().sort(_IN_TIME, nulls_last=True), run, link)
        .group_by("cluster")
        .agg(
            pl.first("volume", "citation", "link"),
            sources=pl.col("citation").unique(maintain_order=True).head(_MOST_SOURCES).str.join("; "),
        )
    )
    return records.join(first, on="cluster", how="left", maintain_order="left")
