"""Clusters passages into events, and keeps them so that more can be added."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from voorval.corpus.destinations import check_output
from voorval.corpus.frames import Texts
from voorval.errors import VoorvalError, counted, warn
from voorval.events.corrections_log import Corrections
from voorval.events.languages import across_languages, language_numbers
from voorval.events.linking import UNPLACED, Linker
from voorval.events.passages import Collection
from voorval.events.reports import Reporter
from voorval.events.subjects import joined_by_subject, subject_numbers
from voorval.events.summing import summed_up, terms_and_vectors
from voorval.events.terms import Terms, originals
from voorval.files import StrPath
from voorval.files.results import save_table
from voorval.learn.passages import load_encoder
from voorval.options import Options, check_range
from voorval.runs.events import (
    Events,
    default_likeness,
    events_folder,
    has_events,
    output_for_events,
    save_events,
    shown_records,
)
from voorval.runs.provenance import provenance
from voorval.runs.query import Query
from voorval.runs.stored import StoredRun
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import DEFAULT_LANGUAGE, Rules
from voorval.tagger.recipe import TaggerSource
from voorval.vectors import Matrix

_WITHOUT_A_NAME = 1.5
_KEY = ["document", "start", "end", "text", "nth"]


@dataclass(frozen=True, repr=False)
class Clustering:
    """What `cluster` found."""

    reports: pl.DataFrame
    """The passages, each with its `cluster` and the document that it is a `duplicate_of`."""
    events: pl.DataFrame
    """A record of each cluster."""
    added: int
    """How many of the reports are new."""

    def __repr__(self) -> str:
        return f"<Clustering: {counted(self.events.height, 'event')} in {counted(self.reports.height, 'report')}>"

    def _repr_html_(self) -> str:
        return self.events._repr_html_()


def cluster(
    inputs: Texts,
    lexicon: TaggerSource = None,
    *,
    state: StrPath | None = None,
    likeness: float | None = None,
    encoder: str | None = None,
    output: StrPath | None = None,
    events: StrPath | None = None,
    **options: Any,
) -> Clustering:
    """Group the documents or passages that report one event.

        voorval.cluster("run", types="Sinking").events

    A run keeps its clusters, and so does a `state` folder: later calls place only the new reports. `output` gets the
    reports and `events` the records. The further options are `unit`, `around`, `metadata`, and those of `tag`.
    """
    with Options(options) as given:
        collection = Collection(inputs, lexicon, given)
    check_range("likeness", likeness, 0, 1)
    for table in (output, events):
        check_output(table, collection.inputs)
    if events and output and Path(events).resolve() == Path(output).resolve():
        raise VoorvalError("-o and --events name the same file.")
    collection.warn_of_idle_options()
    if collection.run and not state:
        state = events_folder(collection.run)
    found = _clustered(collection, state, likeness or default_likeness(collection.unit), encoder)
    if output:
        save_table([found.reports], output)
    if events:
        about = provenance(collection.run, "cluster", Query(collection.types)) if collection.run else None
        save_table([found.events], events, about=about)
    return found


def _clustered(collection: Collection, state: StrPath | None, threshold: float, encoder: str | None) -> Clustering:
    run = collection.run
    is_as_the_run = run and collection.recipe.language == DEFAULT_LANGUAGE
    rules = run.rules if run and is_as_the_run else Rules.load(collection.recipe.language)
    settings = {
        "unit": collection.unit,
        "around": collection.around,
        "types": list(collection.types),
        "threshold": threshold,
        "encoder": encoder,
    }
    output = output_for_events(state) if state else None
    earlier = _earlier_events(state, settings, run)
    reporter = Reporter(
        collection.ontology, rules, collection.types, collection.around if collection.unit == "mention" else None
    )
    frames = [frame for frame in collection.frames(source_only=True) if frame.height]
    reports = reporter.reports(pl.concat(frames)) if frames else pl.DataFrame()
    for note in reporter.notes():
        warn(note)
    if reports.is_empty():
        raise VoorvalError("there is nothing to cluster. Check the input, and the types that were asked for.")
    reports, embeddings = _with_earlier(reports, earlier, reporter, run is not None)
    new = reports["linked"].is_null().to_numpy()
    terms, vectors = terms_and_vectors(reports, rules)
    if loaded := load_encoder(encoder):
        fresh = loaded.embed(reports["text"].filter(new).to_list(), collection.progress)
        embeddings = fresh if embeddings is None else np.vstack([embeddings, fresh])
    subjects = subject_numbers(reports, rules)
    traits = [subjects, reports["kind"].rank("dense").fill_null(0).to_numpy().astype(np.intp)]
    original = _originals(vectors, traits)
    # Wrecks are all told in the same words, so a report that names none must be more like the others.
    strictness = np.where(reports["needs_a_subject"], _WITHOUT_A_NAME, 1)
    linker = Linker(vectors, _days(reports), threshold * strictness, traits)
    links = _links(reports, original, linker, terms, embeddings)
    copied = pl.when(pl.Series(original != np.arange(len(original)))).then(reports["document"][original])
    reports = reports.with_columns(linked=joined_by_subject(links[original], subjects), duplicate_of=copied)
    corrections = Corrections.of(run if state and _is_the_runs_own(state, run) else None)
    reports, events = summed_up(reports, terms, vectors, rules, corrections)
    if unplaced := corrections.unplaced(reports):
        warn(f"Kept for later: {counted(unplaced, 'correction')} of reports that are not among these.")
    if output:
        about = {"settings": settings, "language": str(collection.recipe.language), "made_from": run and run.state}
        save_events(output, reports, events, embeddings, about)
    shown = reports.select("document", "cluster", *collection.place_columns, "duplicate_of")
    records = shown_records(events.filter(~pl.col("dropped")), reports.lazy(), run)
    return Clustering(shown, records, int(new.sum()))


def _originals(vectors: Any, traits: list[Offsets]) -> Offsets:
    """One sentence may tell of two wrecks."""
    original = originals(vectors)
    differs = np.any([(trait != trait[original]) & (trait > 0) for trait in traits], axis=0)
    return np.where(differs, np.arange(len(original)), original)


def _is_the_runs_own(state: StrPath, run: StoredRun | None) -> bool:
    return run is not None and Path(state).resolve() == events_folder(run).resolve()


def _days(reports: pl.DataFrame) -> Any:
    """Each report's first and last possible day, as positive numbers. A day that it tells of widens that."""
    told = pl.when(pl.col("from_text").is_null()).then("day")
    edges = (pl.coalesce("day", "date_start"), pl.coalesce(told, "date_end", "day").alias("last"))
    return reports.select(edge.cast(pl.Float64) + 1e6 for edge in edges).to_numpy()


def _links(
    reports: pl.DataFrame, original: Offsets, linker: Linker, terms: Terms, embeddings: Matrix | None
) -> Offsets:
    """For each report that is no duplicate, the number of a report that stands for its cluster."""
    first = original == np.arange(len(original))
    links = _by_first_member(np.where(first, reports["linked"].fill_null(UNPLACED).to_numpy(), UNPLACED))
    unplaced = np.flatnonzero(first & (links == UNPLACED))
    if embeddings is None or not (spoken := language_numbers(terms)).any():
        return linker.add(links, unplaced)
    # Across languages first: reports that are each other's nearest there show how alike one event's are.
    links[unplaced] = unplaced
    links[first] = across_languages(links[original], spoken, embeddings)[first]
    linker.merge(links, np.unique(links[unplaced]))
    return links


def _earlier_events(state: StrPath | None, settings: dict[str, Any], run: StoredRun | None) -> Events | None:
    if not state or not has_events(state):
        return None
    earlier = Events(state)
    if earlier.settings == settings:
        return earlier
    if _is_the_runs_own(state, run):
        return None
    raise VoorvalError(f"{state} was made with other settings ({earlier.settings}). Use those, or another folder.")


def _with_earlier(
    reports: pl.DataFrame, earlier: Events | None, reporter: Reporter, of_run: bool
) -> tuple[pl.DataFrame, Matrix | None]:
    """Earlier reports first, with their `cluster` and what they were `linked` to. A run's events follow the run."""
    unplaced = reports.with_columns(cluster=pl.lit(None, pl.Int64), linked=pl.lit(None, pl.Int64))
    if earlier is None:
        return unplaced, None
    old = earlier.reports().collect()
    if "linked" not in old.columns:
        # Format version 1 has no particulars.
        described = replace(reporter, around=None).reports(old)
        old = described.with_columns(old["cluster"], linked=old["cluster"])
    # Two reports may have the same text.
    nth = pl.int_range(pl.len()).over("document", "start", "end").alias("nth")
    old, reports = old.with_columns(nth).with_row_index("at"), reports.with_columns(nth)
    # The text is the same, but its dates and mentions may have changed.
    again = reports.join(old.select(*_KEY, "cluster", "linked", "at"), on=_KEY)
    others = old.clear() if of_run else old.join(reports, on=_KEY, how="anti")
    if namesakes := others.join(reports, on="document", how="semi")["document"].to_list():
        warn(f"{namesakes[0]} came before with another text, and both count. If it was corrected, use a new --state.")
    kept = pl.concat([again, others.select(again.columns)]).sort("at")
    embeddings = earlier.embeddings()[kept["at"]] if earlier.settings["encoder"] else None
    fresh = unplaced.with_columns(nth).join(old, on=_KEY, how="anti", maintain_order="left")
    return pl.concat([kept.select(unplaced.columns), fresh.drop("nth")]), embeddings


def _by_first_member(links: Offsets) -> Offsets:
    _, firsts, inverse = np.unique(links, return_index=True, return_inverse=True)
    return np.where(links == UNPLACED, UNPLACED, firsts[inverse])
