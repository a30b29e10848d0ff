"""What made a table or a chart, in words that can be cited."""

import os
import shlex
from collections.abc import Mapping
from importlib.metadata import version

from voorval.runs.query import Query
from voorval.runs.stored import StoredRun

_SHOWN = 8
"""Characters of a checksum."""


def provenance(
    run: StoredRun, command: str, query: Query, options: Mapping[str, object] | None = None
) -> dict[str, str]:
    """The `query` as a command, with these further options; and the `lexicon` and models that tagged the run."""
    words = ["voorval", command, os.path.basename(os.path.abspath(run.path)), *query.options()]
    for name, value in (options or {}).items():
        if value:
            words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
    return {"query": shlex.join(words), "lexicon": _tagged_with(run)}


def _tagged_with(run: StoredRun) -> str:
    settings = run.manifest["settings"]
    recipe = run.manifest["recipe"]

    def names(option: str, default: str) -> list[str]:
        return [os.path.basename(place["path"]) for place in recipe[option]] or [default] if recipe else []

    parts = []
    if checksum := run.manifest["lexicon_hash"]:
        parts.append(" ".join(["lexicon", *names("lexicon", "bundled"), f"({checksum[:_SHOWN]})"]))
    if "spelling_rules" in settings:
        parts.append("with variants")
    if checksums := settings.get("models"):
        parts.append(" ".join(["model", *names("model", ""), f"({', '.join(own[:_SHOWN] for own in checksums)})"]))
    if threshold := settings.get("threshold"):
        parts.append(f"threshold {threshold}")
    return "; ".join([*parts, f"run {run.state[:_SHOWN]}", f"voorval {version('voorval')}"])
