"""Whose work each file in an INCEpTION export is, and whether it is finished."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from voorval.corpus.unpack import PROJECT_FILE
from voorval.document import CURATOR, Annotated
from voorval.errors import VoorvalError
from voorval.formats.xmi import UNOPENED

_WORK = re.compile(
    r"(?P<root>.*/)(?P<kind>annotation|curation)/(?P<document>[^/]+)/(?P<user>[^/]+?)(?:\.zip/[^/]+|\.\w+)"
)
_PROJECT_FOLDER = re.compile(r"/(?=(?:source|annotation|curation|annotation_ser|curation_ser)/)")
_SERIALISED = re.compile(r"(.*/)(?:annotation|curation)_ser/[^/]+/[^/]+\.ser")


class Projects:
    """The exports among some files. Places are absolute, with forward slashes, and lead through archives."""

    def __init__(self, places: Iterable[str], sidecars: Mapping[str, bytes]) -> None:
        self._descriptions: dict[str, tuple[str, bytes] | None] = {
            absolute(os.path.dirname(place)) + "/": (place, data)
            for place, data in sidecars.items()
            if PROJECT_FILE.search(place)
        }
        self._finished: dict[str, set[tuple[str, str]] | None] = {}
        self.roots: set[str] = set()
        for place in places:
            self.roots.update(self._roots_of(place))

    def is_no_ones_work(self, place: str) -> bool:
        """Such as what is under `source/`, which holds the documents as they were imported, suggestions and all."""
        if not any(place.startswith(root) for root in self.roots):
            return False
        work = _WORK.fullmatch(place)
        if work and work["root"] in self.roots:
            return work["user"] == UNOPENED or place.endswith(".ser")
        return any(place.startswith(root) and _is_projects_own(place.removeprefix(root)) for root in self.roots)

    def attributed(self, annotated: Annotated, place: str) -> Annotated:
        """With its own name, its annotator and its state, if it lies in a project."""
        work = _WORK.fullmatch(place)
        if not work or work["root"] not in self.roots:
            return annotated
        user = CURATOR if work["kind"] == "curation" else work["user"]
        finished = self._finished_in(work["root"])
        # Only an export of the curated documents lacks the states, and it has none that is unfinished.
        is_finished = finished is None or (work["document"], user) in finished
        document = replace(annotated.document, id=work["document"])
        return replace(annotated, document=document, annotator=user, finished=is_finished)

    def _roots_of(self, place: str) -> list[str]:
        folders = [place[: found.end()] for found in _PROJECT_FOLDER.finditer(place)]
        roots = [root for root in folders if self._description_in(root)]
        if serialised := _SERIALISED.fullmatch(place):
            roots.append(serialised[1])
        # People have folders called `annotation` too, but do not name those in it like files.
        work = _WORK.fullmatch(place)
        if work and (re.search(r"\.[A-Za-z]\w*$", work["document"]) or work["user"] in (CURATOR, UNOPENED)):
            roots.append(work["root"])
        return roots

    def _description_in(self, root: str) -> tuple[str, bytes] | None:
        if root not in self._descriptions:
            path = next(Path(root).glob("exportedproject*.json"), None)
            self._descriptions[root] = (str(path), path.read_bytes()) if path else None
        return self._descriptions[root]

    def _finished_in(self, root: str) -> set[tuple[str, str]] | None:
        """Each document and user whose work is done. None if the export does not say."""
        if root not in self._finished:
            description = self._description_in(root)
            self._finished[root] = _finished_work(*description) if description else None
        return self._finished[root]


def absolute(place: str) -> str:
    """A place as `Projects` takes it."""
    return os.path.abspath(place).replace(os.sep, "/")


def _is_projects_own(path: str) -> bool:
    top = path.partition("/")[0]
    return top in ("source", "log", "annotation_ser", "curation_ser", "guideline", "kb", "META-INF")


def _finished_work(place: str, description: bytes) -> set[tuple[str, str]] | None:
    try:
        project = json.loads(description)
        if "annotation_documents" not in project and "source_documents" not in project:
            return None
        annotated = project.get("annotation_documents") or []
        finished = {(entry["name"], entry["user"]) for entry in annotated if entry["state"] == "FINISHED"}
        sources = project.get("source_documents") or []
        return finished | {(entry["name"], CURATOR) for entry in sources if entry["state"] == "CURATION_FINISHED"}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise VoorvalError(
            f"{place}: the documents' states cannot be read ({error!r}). Export the project again."
        ) from error
