"""Reads people's finished annotations. Our own suggestions, and work that is not done, are never gold."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile
from statistics import mode
from typing import Any, NamedTuple, TypeAlias

from voorval.corpus.inputs import Inputs, Paths
from voorval.corpus.names import Names
from voorval.corpus.reading import File, NoticeHandler, raise_failure
from voorval.corpus.sources import Notice
from voorval.corpus.unpack import is_sidecar
from voorval.document import CURATOR, Annotated
from voorval.errors import NoDocumentsError, VoorvalError, counted, did_you_mean, warn
from voorval.files import StrPath
from voorval.files.receipts import LEDGER, Ledger, Receipt, fingerprint
from voorval.formats import table
from voorval.formats.options import Reading
from voorval.gold.inception import Projects, absolute
from voorval.gold.loading import Loaded, load_annotated, text_paths
from voorval.gold.verdict_log import as_annotations, log_named_by
from voorval.options import OneOrMany, Options, listed

Gold: TypeAlias = OneOrMany[StrPath | Annotated]


class Version(NamedTuple):
    """One annotator's work on one document."""

    annotated: Annotated
    place: str


def read_versions(paths: Paths, reading: Reading, on_notice: NoticeHandler) -> list[Version]:
    """Every finished version of every document."""
    inputs = Inputs(text_paths(paths), reading, split=False, sidecars=True, exports=True)
    # Archives are walked first, so that a .ann file may come after its text.
    items = list(inputs)
    projects = Projects((absolute(item.place) for item in items), inputs.sidecars)
    items = [item for item in items if not projects.is_no_ones_work(absolute(item.place))]
    found = []
    for loaded in load_annotated(items, inputs, reading, on_notice):
        if loaded.file and loaded.has_layers:
            annotated = projects.attributed(loaded.annotated, absolute(loaded.file.source.place))
            found.append(loaded._replace(annotated=annotated))
        elif loaded.file and not is_sidecar(loaded.file.source.place):
            cause = "holds no annotations. Give XMI, WebAnno TSV, CoNLL, brat or annotated JSON."
            on_notice(Notice(loaded.file.source.place, cause, loaded.file.source.given))
    _require_annotations_in(projects, found)
    found = _without_our_suggestions(_finished(_by_member(found)), inputs)
    return [Version(loaded.annotated, _place(loaded).replace(os.sep, "/")) for loaded in found]


def read_annotated(
    paths: Paths,
    reading: Reading | None = None,
    *,
    annotator: str | None = None,
    on_notice: NoticeHandler = raise_failure,
    **options: Any,
) -> list[Annotated]:
    """One version of each document: the named annotator's, else the curated one, else the only one."""
    with Options({"reading": reading, **options}) as given:
        reading = Reading.of(given)
    documents: dict[object, list[Annotated]] = defaultdict(list)
    for number, annotated in enumerate(_named_by_place(read_versions(paths, reading, on_notice))):
        key = (annotated.document.id, "".join(annotated.document.text.split())) if annotated.annotator else number
        documents[key].append(annotated)
    if annotator:
        _require_annotator(annotator, {version.annotator or "" for own in documents.values() for version in own})
    chosen = [_chosen(versions, annotator) for versions in documents.values()]
    if lacking := chosen.count(None):
        warn(f"Left out {counted(lacking, 'document')} that {annotator} has not finished.")
    texts = [text for annotated in chosen if annotated and len(text := "".join(annotated.document.text.split())) > 200]
    if repeats := len(texts) - len(set(texts)):
        warn(f"The gold has the same text more than once ({counted(repeats, 'repeat')}), and each counts.")
    names = Names()
    return [replace(a, document=replace(a.document, id=names.claim(a.document.id))) for a in chosen if a]


def require_gold(
    gold: Gold, reading: Reading, annotator: str | None, on_notice: NoticeHandler, layer: str = "event"
) -> list[Annotated]:
    """For a `gold` argument: paths, runs with verdicts, or documents that were read before. It may not be empty."""
    given = listed(gold)
    documents = [item for item in given if isinstance(item, Annotated)]
    logs = {item: log_named_by(item) for item in given if not isinstance(item, Annotated)}
    for log in filter(None, logs.values()):
        if layer != "event":
            raise VoorvalError(f"{log} has verdicts on events only. Leave it out.")
        documents += as_annotations(log)
    if paths := [item for item in given if not isinstance(item, Annotated) and not logs[item]]:
        documents += read_annotated(paths, reading, annotator=annotator, on_notice=on_notice)
    if not documents:
        raise NoDocumentsError
    return documents


def _named_by_place(versions: list[Version]) -> list[Annotated]:
    """Files of one name and text in folders side by side are several people's work, each called after its folder."""
    named = [version.annotated for version in versions]
    namesakes: dict[object, dict[str, int]] = defaultdict(dict)
    for number, (annotated, place) in enumerate(versions):
        if not annotated.annotator:
            # One folder may have a text's events, and another its entities.
            layer = mode([mention.layer for mention in annotated.mentions] or ["event"])
            text = "".join(annotated.document.text.split())
            namesakes[place.rpartition("/")[2], place.count("/"), text, layer][place] = number
    for by_place in (by_place for by_place in namesakes.values() if len(by_place) > 1):
        numbers = list(by_place.values())
        for number, name in zip(numbers, distinguishing(list(by_place)), strict=True):
            document = replace(named[number].document, id=named[numbers[0]].document.id)
            named[number] = replace(named[number], document=document, annotator=name)
    return named


def distinguishing(places: list[str]) -> list[str]:
    """What tells the paths apart, such as a folder or the end of a name."""
    parts = [re.split(r"(?<=[/_ -])|(?=[/_ -])", re.sub(r"(\.[a-zA-Z]\w*)+$", "", place)) for place in places]
    before = _shared_start(parts)
    after = _shared_start([part[before:][::-1] for part in parts])
    return ["".join(part[before : len(part) - after]) or "".join(part[-1:]) for part in parts]


def _shared_start(parts: list[list[str]]) -> int:
    return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*parts, strict=False))))


def _place(loaded: Loaded) -> str:
    assert loaded.file
    return loaded.file.source.place


def _chosen(versions: list[Annotated], annotator: str | None) -> Annotated | None:
    by_name: dict[str | None, Annotated] = {}
    for version in versions:
        if by_name.setdefault(version.annotator, version).mentions != version.mentions:
            raise VoorvalError(
                f"there are two versions of {version.document.id} by {version.annotator}. Give one export."
            )
    if annotator and None not in by_name:
        return by_name.get(annotator)
    if CURATOR in by_name or len({version.mentions for version in versions}) == 1:
        return by_name.get(CURATOR, versions[-1])
    raise VoorvalError(
        f"{versions[0].document.id} was annotated by {', '.join(map(str, by_name))}, and not curated. "
        "Choose one with --annotator."
    )


def _require_annotator(annotator: str, names: set[str]) -> None:
    if annotator not in names:
        known = sorted(names - {""})
        there = f"There are {', '.join(known)}." if known else "These files do not say who made them."
        raise VoorvalError(f"no finished document is by '{annotator}'.{did_you_mean(annotator, known)} {there}")


def _require_annotations_in(projects: Projects, found: list[Loaded]) -> None:
    places = {absolute(_place(loaded)) for loaded in found}
    for root in sorted(projects.roots):
        if not any(place.startswith(root) for place in places):
            raise VoorvalError(
                f"{root.rstrip('/')} is an INCEpTION project without annotations that can be read: its source/ has "
                "only what was imported. Export the project again, with the secondary format UIMA CAS XMI."
            )


def _by_member(found: list[Loaded]) -> list[Loaded]:
    """doccano writes a file for each member of a project, named after them, and each with all the texts."""
    files: dict[str, list[int]] = defaultdict(list)
    for number, loaded in enumerate(found):
        if loaded.file and loaded.file.format is table.ANNOTATED_JSON:
            files[_place(loaded)].append(number)
    projects: dict[object, list[list[int]]] = defaultdict(list)
    for place, numbers in files.items():
        numbers.sort(key=lambda number: found[number].annotated.document.text)
        projects[os.path.dirname(place), tuple(found[n].annotated.document.text for n in numbers)].append(numbers)
    result: list[Loaded | None] = list(found)
    for members in (members for members in projects.values() if len(members) > 1):
        for same_text in zip(*members, strict=True):
            # A member who has not come to a text has it too, without labels.
            worked = [number for number in same_text if found[number].annotated.mentions] or same_text[:1]
            for number in same_text:
                result[number] = _as_members(found[number], found[same_text[0]]) if number in worked else None
    return [loaded for loaded in result if loaded]


def _as_members(loaded: Loaded, first: Loaded) -> Loaded:
    member = os.path.splitext(os.path.basename(_place(loaded)))[0]
    return loaded._replace(annotated=replace(loaded.annotated, document=first.annotated.document, annotator=member))


def _finished(found: list[Loaded]) -> list[Loaded]:
    finished = [loaded for loaded in found if loaded.annotated.finished]
    if found and not finished:
        raise VoorvalError(
            f"of {counted(len(found), 'document')}, no annotator has finished any. "
            "Finish or submit them in the annotation tool, and export again."
        )
    if len(finished) < len(found):
        warn(f"Left out {counted(len(found) - len(finished), 'unfinished document')}.")
    return finished


def _without_our_suggestions(found: list[Loaded], inputs: Inputs) -> list[Loaded]:
    """An exported file that nobody has changed is not corrected yet. If all are so, someone is trying voorval out."""
    ledgers: dict[str, Ledger] = {}

    def untouched_receipt(file: File) -> Receipt | None:
        folder, name = os.path.split(file.source.place)
        if folder not in ledgers:
            ledgers[folder] = Ledger.parse(folder, inputs.beside(file.source, LEDGER) or b"")
        content = file.data
        if name.endswith(".txt"):
            name = name.removesuffix(".txt") + ".ann"
            content = inputs.beside(file.source, name) or b""
        receipt = ledgers[folder].receipts.get(name)
        return receipt if receipt and fingerprint(content) in receipt.fingerprints else None

    def is_as_exported(loaded: Loaded) -> bool:
        assert loaded.file
        receipt = untouched_receipt(loaded.file)
        # People's annotations that were only converted are still theirs.
        return receipt is not None and (receipt.suggestions or not loaded.annotated.mentions)

    worked = [loaded for loaded in found if not is_as_exported(loaded)]
    if found and not worked:
        warn("Nobody has changed these files since voorval exported them: they hold its own suggestions, and no gold.")
        return found
    kept = [loaded for loaded in found if not is_as_exported(loaded) or (loaded.file and loaded.file.source.given)]
    if len(kept) < len(found):
        left_out = counted(len(found) - len(kept), "document")
        warn(f"Left out {left_out} that nobody has changed since the export. To count one, name its file.")
    return kept
