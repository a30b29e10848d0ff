"""Clusters passages into events, and keeps them so that more can be added."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from voorval.errors import VoorvalError, warn
from voorval.events.defaults import default_likeness
from voorval.events.languages import across_languages, languages
from voorval.events.linking import UNPLACED, Linker, means
from voorval.events.passages import Collection
from voorval.events.records import records, with_text_dates
from voorval.events.store import Events, events_folder, has_events, output_for_events, save_events
from voorval.events.terms import Terms, neighbours, originals, without_boilerplate
from voorval.files import StrPath
from voorval.learn.passages import load_encoder
from voorval.runs import Run
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules
from voorval.vectors import Matrix

# Set on the development split of ECB+.
NAME_WEIGHT = 2.5
_KEY = ["document", "start", "end", "text"]
_SIMILAR = 5


@dataclass(frozen=True)
class Clustering:
    reports: pl.DataFrame
    """The passages, each with its `cluster` and the document that it is a `duplicate_of`."""
    events: pl.DataFrame
    added: int


def cluster(
    collection: Collection,
    state: StrPath | None = None,
    *,
    threshold: float | None = None,
    encoder: str | None = None,
    rules: Rules | None = None,
) -> Clustering:
    """With a `state` folder, reports from earlier calls keep their clusters, and only new ones are placed."""
    rules = rules or Rules.load()
    threshold = threshold or default_likeness(collection.unit)
    run = collection.run()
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
    links = _by_first_member(np.where(first, reports["cluster"].fill_null(UNPLACED).to_numpy(), UNPLACED))
    days = reports.select(
        pl.coalesce("day", name).alias(name).cast(pl.Float64) + 1e6 for name in ("date_start", "date_end")
    ).to_numpy()
    linker = Linker(vectors, days, threshold)
    unplaced = np.flatnonzero(first & (links == UNPLACED))
    if loaded := load_encoder(encoder):
        fresh = loaded.embed(reports["text"].filter(new).to_list(), collection.progress)
        embeddings = fresh if embeddings is None else np.vstack([embeddings, fresh])
    if embeddings is not None and (spoken := languages(terms)).any():
        # Across languages first: reports that are each other's nearest there show how alike one event's are.
        links[unplaced] = unplaced
        links[first] = across_languages(links[original], spoken, embeddings)[first]
        linker.merge(links, np.unique(links[unplaced]))
    else:
        links = linker.add(links, unplaced)
    numbers = _numbered(links[original], reports["cluster"])
    copied = pl.when(pl.Series(~first)).then(reports["document"][original])
    reports = reports.with_columns(cluster=pl.Series(numbers), duplicate_of=copied)
    events = records(reports.with_columns(text=content), terms, vectors, rules, _similar(vectors, numbers))
    if output:
        about = {"settings": settings, "language": rules.language, "made_from": run and run.state}
        save_events(output, reports, events, embeddings, about)
    return Clustering(reports, events, int(new.sum()))


def _earlier_events(state: StrPath | None, settings: dict[str, Any], run: Run | None) -> Events | None:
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
