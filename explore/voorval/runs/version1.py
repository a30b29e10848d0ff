"""Runs of format version 1: converted for each reader, until a `tag` or `retag` upgrades them."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from voorval.corpus.metadata import Metadata
from voorval.corpus.metadata.keys import CONTAINERS, HEADINGS, comparable
from voorval.corpus.metadata.table import FILE, KEY, ROLE, ROW
from voorval.files.sheets import loose
from voorval.lexicon import Ontology
from voorval.runs.folder import RunFolder
from voorval.runs.layout import Typesetter
from voorval.runs.manifest import Manifest, RunInput, StoredPart, new_manifest
from voorval.runs.parts import Content
from voorval.runs.survey import origin_of
from voorval.spelling.variants import Rules

_PART_FILE = re.compile(r"(\d{8}-[0-9a-f]{16})\.parquet")
_DEAD_KEY = 0
_TABLES = ("documents", "texts", "index", "mentions")


def as_manifest(run: RunFolder, stored: Mapping[str, Any]) -> Manifest:
    """In today's fields, for reading."""
    manifest = new_manifest(stored["settings"])
    manifest["format_version"] = 1
    manifest["complete"] = stored["complete"]
    manifest["failures"] = stored.get("failures", [])
    manifest["ontology"] = Ontology.load(run.path / "ontology.csv").rows()
    manifest["inputs"] = [_input("0", "", "/inputs")]
    # A kill leaves parts that lack their mentions; in a finished run, those were lost.
    tables = ["mentions", "documents"] if stored["complete"] else ["mentions"]
    found = (_PART_FILE.fullmatch(path.name) for table in tables for path in (run.path / table).glob("*"))
    manifest["parts"] = [
        StoredPart(id=part, job="", inputs=[], stretches=0, seals={}) for part in sorted({f[1] for f in found if f})
    ]
    return manifest


def damaged_parts(run: RunFolder, parts: Sequence[StoredPart]) -> dict[str, Path]:
    """Each with a file of it that is missing or cannot be opened."""
    files = run.files(part["id"] for part in parts)
    return {
        part: path
        for part, own in files.items()
        for path in map(own.__getitem__, _TABLES)
        if not _ends_as_parquet(path)
    }


def _ends_as_parquet(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            file.seek(-4, os.SEEK_END)
            return file.read() == b"PAR1"
    except OSError:
        return False


def metadata(run: RunFolder) -> Metadata | None:
    """The table did not say what its keys stand for, but kept their column unless they stood for documents."""
    path = run.path / "metadata.parquet"
    if not _ends_as_parquet(path):
        return None
    table = pl.read_parquet(path, glob=False)
    roles = {loose(heading): role for role in CONTAINERS for heading in HEADINGS[role]}
    columns = [name for name in table.columns if loose(name) in roles]
    about = []
    for number, row in enumerate(table.iter_rows(named=True), 1):
        column = next((name for name in columns if comparable(row[name] or "") == row["key"]), None)
        key, role = (row[column], roles[loose(column)]) if column else (row["key"], "document")
        about.append((key, role, path.name, f"row {number}"))
    return Metadata(
        table.drop("key").hstack(pl.DataFrame(about, dict.fromkeys([KEY, ROLE, FILE, ROW], pl.String), orient="row"))
    )


def upgraded(run: RunFolder, stored: Mapping[str, Any], target: RunFolder, job: str, language: Rules) -> Manifest:
    """Write the run's parts anew, as pending ones of the target. They count once the returned manifest is saved."""
    old = as_manifest(run, stored)
    damaged = damaged_parts(run, old["parts"])
    parts = [part["id"] for part in old["parts"] if part["id"] not in damaged]
    manifest = new_manifest(stored["settings"], language)
    typesetter = Typesetter(manifest["language"])
    manifest["ontology"] = old["ontology"]
    manifest["inputs"] = _inputs(run, parts, stored["inputs"])
    is_whole = stored["complete"] and not damaged
    for part in parts:
        try:
            content = _upgraded_content(Content.read(run, part), manifest["inputs"])
        except pl.exceptions.PolarsError:
            is_whole = False
            continue
        if content.texts.height:
            manifest["parts"].append(target.write_part(content.tables(typesetter.layout(content.texts)), job))
    for own in manifest["inputs"]:
        own["unfinished"] = not is_whole
    if facts := metadata(run):
        manifest["metadata"] = target.write_table("metadata", [facts.table])
    return manifest


def delete_leftovers(run: RunFolder) -> None:
    """The upgraded manifest holds what these did. Its parts are swept like any that are not listed."""
    (run.path / "metadata.parquet").unlink(missing_ok=True)


def _input(input_id: str, given: str, path: str) -> RunInput:
    return RunInput(id=input_id, given=given, path=path, relative="", sample=[], unfinished=False)


def _location() -> pl.Expr:
    place = pl.col("place")
    row = r", row \d+$"
    return pl.when(place.str.contains(row)).then(place.str.replace(row, "/") + pl.col("document")).otherwise(place)


def _inputs(run: RunFolder, parts: list[str], typed: list[str]) -> list[RunInput]:
    """The manifest has them as they were typed, in some folder. The documents' places show which."""
    if not parts:
        return []
    location = _location().str.replace_all(os.sep, "/", literal=True)
    folder = location.str.replace(r"/[^/]*$", "")
    # For a document that is named by its path in the input, this is the input.
    named_in = location.str.strip_suffix("/" + pl.col("document"))
    documents = run.scan("documents", parts).filter("first")
    likely = documents.select(named_in.unique(maintain_order=True)).collect().to_series().to_list()
    folders = documents.select(folder.unique(maintain_order=True)).collect().to_series().to_list()
    inputs = []
    for number, given in enumerate(typed):
        path = _place_of(given, likely, folders) or os.path.abspath(given)
        inputs.append(_input(str(number), given, os.path.normpath(path)))
    return inputs


def _place_of(given: str, likely: list[str], folders: list[str]) -> str | None:
    if os.path.isabs(given):
        return given
    tail = "".join(f"/{step}" for step in Path(given).parts if step != "..")
    if not tail:
        return min(likely, key=len, default=None)
    for place in (*likely, *folders):
        if (at := f"{place}/".rfind(f"{tail}/")) >= 0:
            return place[: at + len(tail)]
    # A lone file is named after itself.
    parent, _, name = tail.rpartition("/")
    return next((f"{place}/{name}" for place in likely if place.endswith(parent)), None)


def _upgraded_content(content: Content, inputs: list[RunInput]) -> Content:
    by_path = {own["path"]: own["id"] for own in inputs}
    ids = []
    paths = []
    keys = []
    for location, key in content.documents.select(_location(), "key").iter_rows():
        root = location
        while root not in by_path and root != os.path.dirname(root):
            root = os.path.dirname(root)
        ids.append(by_path.get(root, inputs[0]["id"]))
        paths.append(location.removeprefix(root).replace(os.sep, "/").lstrip("/"))
        keys.append(key ^ origin_of(ids[-1], paths[-1]))
    last_pages = content.texts.group_by("document").agg(last_page=pl.col("page").sort_by("start").last())
    documents = content.documents.join(last_pages, on="document", how="left", maintain_order="left")
    is_live = pl.when(pl.col("key") != _DEAD_KEY).then(pl.int_range(pl.len()))
    positions = documents.select(is_live).to_series()
    documents = documents.with_columns(input=pl.Series(ids), path=pl.Series(paths), key=pl.Series(keys, dtype=pl.Int64))
    has_markers = (pl.col("start").min() > 0) | pl.col("text").str.starts_with("#+").any()
    has_markers |= (pl.col("start") > (pl.col("start") + pl.col("text").str.len_chars()).shift()).any()
    texts = content.texts.with_columns(has_markers=has_markers.over("document"), line_ids=pl.lit(None, pl.String))
    return Content(documents, texts, content.mentions).placed(positions)
