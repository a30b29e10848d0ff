"""Clusters passages into events, and keeps them so that more can be added."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from voorval.corpus.destinations import check_output
from voorval.corpus.frames import Texts
from voorval.corpus.metadata import DATES
from voorval.errors import VoorvalError, counted, warn
from voorval.events.languages import across_languages, language_numbers
from voorval.events.linking import UNPLACED, Linker, means
from voorval.events.passages import Collection
from voorval.events.records import event_records, with_text_dates
from voorval.events.terms import Terms, neighbours, originals, without_boilerplate
from voorval.files import StrPath
from voorval.files.results import save_table
from voorval.learn.passages import load_encoder
from voorval.options import Options, check_range
from voorval.runs.events import Events, default_likeness, events_folder, has_events, output_for_events, save_events
from voorval.runs.stored import StoredRun
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules
from voorval.tagger.recipe import TaggerSource
from voorval.vectors import Matrix

# Set on the development split of ECB+.
NAME_WEIGHT = 2.5
_KEY = ["document", "start", "end", "text"]
_SIMILAR = 5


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
        save_table([found.events], events)
    return found


def _clustered(collection: Collection, state: StrPath | None, threshold: float, encoder: str | None) -> Clustering:
    rules = Rules.load(collection.recipe.language)
    run = collection.run
    settings = {
        "unit": collection.unit,
        "around": collection.around,
        "types": list(collection.types),
        "threshold": threshold,
        "encoder": encoder,
    }
    output = output_for_events(state) if state else None
    earlier = _earlier_events(state, settings, run)
    frames = list(collection.frames())
    if not sum(frame.height for frame in frames):
        raise VoorvalError("there is nothing to cluster. Check the input, and the types that were asked for.")
    reports, embeddings = _with_earlier(with_text_dates(pl.concat(frames), rules.months), earlier, run is not None)
    new = reports["cluster"].is_null().to_numpy()
    content = without_boilerplate(reports["text"])
    terms = Terms(content, rules)
    vectors = terms.vectors(NAME_WEIGHT)
    original = originals(vectors)
    first = original == np.arange(len(original))
    if loaded := load_encoder(encoder):
        fresh = loaded.embed(reports["text"].filter(new).to_list(), collection.progress)
        embeddings = fresh if embeddings is None else np.vstack([embeddings, fresh])
    links = _links(reports, original, Linker(vectors, _days(reports), threshold), terms, embeddings)
    numbers = _numbered(links[original], reports["cluster"])
    copied = pl.when(pl.Series(~first)).then(reports["document"][original])
    reports = reports.with_columns(cluster=pl.Series(numbers), duplicate_of=copied)
    similar = _similar(vectors, numbers)
    events = event_records(reports.with_columns(text=content), terms, vectors, rules, collection.ontology, similar)
    if output:
        about = {"settings": settings, "language": rules.language, "made_from": run and run.state}
        save_events(output, reports, events, embeddings, about)
    shown = reports.select("document", "cluster", *collection.place_columns, "duplicate_of")
    return Clustering(shown, events.drop("similar"), int(new.sum()))


def _days(reports: pl.DataFrame) -> Any:
    """Each report's first and last possible day, as positive numbers."""
    return reports.select(pl.coalesce("day", name).alias(name).cast(pl.Float64) + 1e6 for name in DATES).to_numpy()


def _links(
    reports: pl.DataFrame, original: Offsets, linker: Linker, terms: Terms, embeddings: Matrix | None
) -> Offsets:
    """For each report that is no duplicate, the number of a report that stands for its cluster."""
    first = original == np.arange(len(original))
    links = _by_first_member(np.where(first, reports["cluster"].fill_null(UNPLACED).to_numpy(), UNPLACED))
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
    if run and Path(state).resolve() == events_folder(run).resolve():
        return None
    raise VoorvalError(f"{state} was made with other settings ({earlier.settings}). Use those, or another folder.")


def _with_earlier(reports: pl.DataFrame, earlier: Events | None, of_run: bool) -> tuple[pl.DataFrame, Matrix | None]:
    """Earlier reports first. A run's events follow the run; other inputs add to what there is."""
    unplaced = reports.with_columns(cluster=pl.lit(None, pl.Int64))
    if earlier is None:
        return unplaced, None
    old = earlier.reports().select(unplaced.columns).with_row_index("at").collect()
    # The text is the same, but its dates and mentions may have changed.
    again = reports.join(old.select(*_KEY, "cluster", "at"), on=_KEY).select(old.columns)
    others = old.clear() if of_run else old.join(reports, on=_KEY, how="anti")
    if namesakes := others.join(reports, on="document", how="semi")["document"].to_list():
        warn(f"{namesakes[0]} came before with another text, and both count. If it was corrected, use a new --state.")
    kept = pl.concat([again, others])
    kept = kept.sort("at")
    embeddings = earlier.embeddings()[kept["at"]] if earlier.settings["encoder"] else None
    return pl.concat([kept.drop("at"), unplaced.join(old, on=_KEY, how="anti", maintain_order="left")]), embeddings


def _by_first_member(links: Offsets) -> Offsets:
    _, firsts, inverse = np.unique(links, return_index=True, return_inverse=True)
    return np.where(links == UNPLACED, UNPLACED, firsts[inverse])


def _numbered(links: Offsets, earlier: pl.Series) -> Offsets:
    """A cluster keeps its number while the oldest report that bore it is among its own."""
    numbers: dict[int, int] = {}
    taken: set[int] = set()
    for link, number in zip(links.tolist(), earlier, strict=True):
        if number and link not in numbers and number not in taken:
            taken.add(numbers.setdefault(link, number))
    fresh = [link for link in dict.fromkeys(links.tolist()) if link not in numbers]
    numbers |= {link: n for n, link in enumerate(fresh, int(earlier.fill_null(0).to_numpy().max()) + 1)}
    return np.array([numbers[link] for link in links.tolist()])


def _similar(vectors: Any, numbers: Offsets) -> dict[int, list[int]]:
    centres = csr_array(means(vectors, numbers, numbers.max() + 1))
    found: dict[int, list[int]] = {}
    for rows, others, products in neighbours(centres, centres):
        for at in np.argsort(-products, kind="stable").tolist():
            if rows[at] != others[at] and len(own := found.setdefault(int(rows[at]), [])) < _SIMILAR:
                own.append(int(others[at]))
    return found
