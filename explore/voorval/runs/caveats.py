"""What a run cannot answer, and what an answer leaves out."""

import os
from collections.abc import Iterable

from voorval.errors import VoorvalError, did_you_mean, warn
from voorval.lexicon import Lexicon
from voorval.runs.query import Query
from voorval.runs.recipe import remembered
from voorval.runs.stored import StoredRun
from voorval.wordindex.terms import alternatives

UNFINISHED = "is not finished, so these results are partial. Run its `voorval tag` command again."


def type_caveats(run: StoredRun, types: Iterable[str]) -> list[str]:
    """A count of 0 must mean that nothing was found, and not that nothing was looked for."""
    chosen = set(run.manifest["settings"].get("types", ()))
    findable = run.manifest["labels"].get("event")
    caveats = []
    for name in types:
        wanted = run.ontology.select([name])
        tops = ", ".join(sorted(label for label in chosen if run.ontology[label].parent not in chosen))
        if chosen and chosen.isdisjoint(wanted):
            raise VoorvalError(
                f"the run lacks the type {name}: it was made with --type {tops}. Make a run without --type."
            )
        if findable is not None and wanted.isdisjoint(findable):
            caveats.append(
                f"The run lacks the type {name}: it was made with a lexicon or model that has no such words."
            )
        elif chosen and wanted.intersection(findable or wanted) - chosen:
            caveats.append(f"The run has only a part of {name}: it was made with --type {tops}.")
    return caveats


def query_caveats(run: StoredRun, query: Query) -> list[str]:
    """What a reader of this query's results should be told of the run."""
    types = [*(query.types if query.layer == "event" else ()), *alternatives(query.near_types)]
    found = type_caveats(run, types)
    if (kept := run.manifest["settings"].get("statuses")) and not query.status and not query.is_of_words:
        found.append(f"The run was made with --status {', '.join(kept)}, and has no other events.")
    if not run.manifest["complete"]:
        found.append(f"{run.path} {UNFINISHED}")
    return found


def warn_of_caveats(run: StoredRun, query: Query, more: Iterable[str] = ()) -> None:
    """Give each of the `query_caveats`, and these others, as a warning."""
    for caveat in (*query_caveats(run, query), *more):
        warn(caveat)
    if is_behind_its_lexicon(run):
        warn(f"The lexicon has changed since {run.path} was made. `voorval retag` brings the run up to date.")


def check_layer(run: StoredRun, layer: str, labels: Iterable[str] = ()) -> list[str]:
    """The labels of entities or roles, as the run spells them."""
    known = run.manifest["labels"]
    if layer not in known and (known or not run.has_models):
        task = "entities" if layer == "entity" else f"{layer}s"
        remedy = "without --layer" if "layers" in run.manifest["settings"] else "with a --model that finds them"
        raise VoorvalError(f"the run has no {task}. Make it {remedy}.")
    spelt = {label.casefold(): label for label in known.get(layer, labels)}
    for label in labels:
        if label.casefold() not in spelt:
            hint = did_you_mean(label, spelt.values())
            raise VoorvalError(f"the run has no {layer} '{label}'.{hint} There are {', '.join(spelt.values())}.")
    return [spelt[label.casefold()] for label in labels]


def check_status(run: StoredRun, wanted: Iterable[str] = ()) -> None:
    """Refuse a question about status that the run cannot answer."""
    if not run.has_status:
        raise VoorvalError("the run does not say whether events happened. Use `voorval retag` with --model dutch.")
    if (kept := run.manifest["settings"].get("statuses")) and (lacking := set(wanted) - set(kept)):
        raise VoorvalError(f"the run lacks {min(lacking)} events: it was made with --status {', '.join(kept)}.")


def is_behind_its_lexicon(run: StoredRun) -> bool:
    """Whether the files that it was made with have other entries by now."""
    if not run.manifest["recipe"]:
        return False
    options = remembered(run.manifest, run.path)
    files = options["lexicon"]
    try:
        # Reading a lexicon takes longer than many a search, so its time is looked at first.
        made = (run.path / "manifest.json").stat().st_mtime_ns
        if all(os.stat(file).st_mtime_ns <= made for file in files):
            return False
        return Lexicon.load(files, ontology=options["ontology"]).checksum != run.manifest["lexicon_hash"]
    except (OSError, VoorvalError):
        return False
