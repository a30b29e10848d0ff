"""The files of a run, and changes to them that survive a kill at any moment.

A part is a file in each table. It exists once the manifest lists it. Its mentions wait in `pending/`
while an older version of one of its documents still shows, so that no reader sees a document twice.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import polars as pl

from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.atomic import naming_the_output, replacing, write_file
from voorval.files.receipts import file_fingerprint, fingerprint, size_in
from voorval.files.tables import parquet_bytes, write_table
from voorval.files.versions import read_description
from voorval.runs.manifest import FORMAT_VERSION, Manifest, Seal, StoredFile, StoredPart

TABLES = ("documents", "texts", "index", "stretches", "words", "mentions")
FRAMES = "frames.parquet"
_PENDING = "pending"
_ROW_GROUPS = {"index": 8192, "texts": 128}
_SUFFIXES = dict.fromkeys(TABLES, ".parquet") | {"words": ".bin"}
_PART_FILE = re.compile(r"(?:\d{8}-)?([0-9a-f]{16})\.(?:parquet|bin)")
_OTHER_FILE = re.compile(r"(?:catalogue|calendar|vocabulary|metadata)-[0-9a-f]{16}\.parquet")
_HALF_WRITTEN = re.compile(r"\.(?:.*[0-9a-f]{16}\.(?:parquet|bin)|manifest\.json)\.[0-9a-f]{8}\.tmp")


def number_of(text: str) -> int:
    """The same on every machine, unlike `hash`."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()) >> 1


def _new_id() -> str:
    return os.urandom(8).hex()


class RunFolder:
    """Reads and writes the files in a run's folder."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.manifest_path = self.path / "manifest.json"

    def manifest(self) -> Manifest:
        """As it is stored: one of format version 1 has other fields."""
        missing = f"{self.path} is not a run. Make one with `voorval tag INPUT --run {self.path}`."
        remedy = "Make the run again, in another folder."
        stored = read_description(self.manifest_path, FORMAT_VERSION, missing, remedy)
        fields = Manifest.__required_keys__ if stored["format_version"] > 1 else {"settings", "inputs", "complete"}
        if lacking := fields - stored.keys():
            raise VoorvalError(f"{self.manifest_path} is damaged: it lacks '{min(lacking)}'. {remedy}")
        return cast(Manifest, stored)

    def save(self, manifest: Manifest) -> None:
        """Replace the manifest. The caller holds the lock."""
        fields = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in manifest.items())
        write_file(self.manifest_path, "{\n" + ",\n".join(fields) + "\n}\n")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For whoever changes the manifest."""
        from filelock import FileLock

        with naming_the_output(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / ".lock").acquire()
        with lock:
            yield

    def job_lock(self, job: str) -> Any:
        """Held for as long as the job lives, and let go by the system if it is killed."""
        from filelock import FileLock

        return FileLock(self.path / f".job-{job.replace('/', '-of-')}.lock", timeout=0)

    def live_jobs(self) -> list[str]:
        """The caller holds the lock."""
        live = []
        for path in self.path.glob(".job-*.lock"):
            job = path.stem.removeprefix(".job-").replace("-of-", "/")
            try:
                with self.job_lock(job):
                    pass
            except TimeoutError:
                live.append(job)
        return live

    def holds_other_files(self) -> bool:
        """Other than those that a job writes before its first manifest."""
        names = self._names(".") if self.path.is_dir() else []
        return any(name[0] != "." and name != FRAMES and not _OTHER_FILE.fullmatch(name) for name in names)

    def files(self, parts: Iterable[str]) -> dict[str, dict[str, Path]]:
        """For each part, its file in each table. That of its mentions has a number too, to sort them by."""
        shown = self._part_files("mentions")
        return {
            part: {table: self.path / table / f"{part}{_SUFFIXES[table]}" for table in TABLES}
            | {"mentions": shown.get(part[-16:]) or self.path / _PENDING / f"{part}.parquet"}
            for part in parts
        }

    def shown_parts(self, manifest: Manifest) -> list[str]:
        """Those that are not pending, in order."""
        pending = self._part_files(_PENDING)
        return [part["id"] for part in manifest["parts"] if part["id"] not in pending]

    def pending_count(self) -> int:
        """How many parts are written and wait to be shown."""
        return len(self._part_files(_PENDING))

    def scan(self, table: str, parts: list[str]) -> pl.LazyFrame:
        """One of the Parquet tables, of these parts."""
        if table == "mentions":
            paths = [os.path.abspath(files[table]) for files in self.files(parts).values()]
        else:
            folder = os.path.abspath(self.path / table)
            paths = [f"{folder}/{part}.parquet" for part in parts]
        return pl.scan_parquet(paths, glob=False, hive_partitioning=False)

    def write_part(self, tables: Mapping[str, Any], job: str) -> StoredPart:
        """The part is pending, and no part of the run until a manifest lists it."""
        part = StoredPart(
            id=_new_id(),
            job=job,
            inputs=tables["documents"]["input"].unique().to_list(),
            stretches=len(tables["stretches"]),
            seals={},
        )
        for table, frame in tables.items():
            if table in ("documents", "index"):
                frame = frame.with_columns(part=pl.lit(part["id"]))
            options = {"row_group_size": _ROW_GROUPS.get(table), "statistics": table not in ("mentions", "stretches")}
            content = frame if isinstance(frame, bytes) else parquet_bytes(frame, **options)
            path = self.path / (_PENDING if table == "mentions" else table) / (part["id"] + _SUFFIXES[table])
            write_file(path, content)
            part["seals"][table] = Seal(fingerprint=fingerprint(content), time=path.stat().st_mtime_ns)
        return part

    def show(self, numbered_parts: Iterable[tuple[int, str]]) -> None:
        """Put these parts' mentions where readers find them, sorted by these numbers."""
        numbers = {part: number for number, part in numbered_parts}
        with naming_the_output(self.path):
            (self.path / "mentions").mkdir(exist_ok=True)
            for part, files in self.files(numbers).items():
                target = self.path / "mentions" / f"{numbers[part]:08}-{part}.parquet"
                if files["mentions"] != target:
                    os.replace(files["mentions"], target)

    def write_table(self, kind: str, frames: Iterable[pl.DataFrame]) -> StoredFile:
        """One that is no part's, under a new name, so that the earlier one holds until the manifest changes."""
        path = self.path / f"{kind}-{_new_id()}.parquet"
        with replacing(path) as temporary:
            write_table(frames, temporary, ".parquet")
        return StoredFile(name=path.name, fingerprint=file_fingerprint(path) or "", time=path.stat().st_mtime_ns)

    def write_frames(self, documents: pl.DataFrame) -> None:
        """Replace the table of the documents that came from frames."""
        write_file(self.path / FRAMES, parquet_bytes(documents))

    def is_whole(self, path: Path, seal: Seal, thorough: bool = False) -> bool:
        """Unless `thorough`, a file with its own size and time is not read. The seal takes the time of a true copy."""
        try:
            status = path.stat()
        except OSError:
            return False
        if status.st_size != size_in(seal["fingerprint"]):
            return False
        if (thorough or status.st_mtime_ns != seal["time"]) and file_fingerprint(path) != seal["fingerprint"]:
            return False
        seal["time"] = status.st_mtime_ns
        return True

    def damaged_parts(self, parts: Sequence[StoredPart], thorough: bool = False) -> dict[str, Path]:
        """Each with a file of it that is missing, cut or changed."""
        files = self.files(part["id"] for part in parts)
        return {
            part["id"]: files[part["id"]][table]
            for part in parts
            for table, seal in part["seals"].items()
            if not self.is_whole(files[part["id"]][table], seal, thorough)
        }

    def delete_parts(self, parts: Iterable[str]) -> None:
        """For parts that the manifest no longer lists."""
        for files in self.files(parts).values():
            for path in reversed(files.values()):
                path.unlink(missing_ok=True)

    def sweep(self, manifest: Manifest) -> None:
        """Delete the files of ours that the manifest does not list. No other job may be at work."""
        parts = {part["id"] for part in manifest["parts"]}
        overviews = manifest["catalogue"]["files"].values() if manifest["catalogue"] else ()
        others = {file["name"] for file in (manifest["metadata"], *overviews) if file}
        unlisted = [self.path / name for name in self._names(".") if _OTHER_FILE.fullmatch(name) and name not in others]
        for folder in (*reversed(TABLES), _PENDING):
            unlisted += [path for part, path in self._part_files(folder).items() if part not in parts]
        for folder in (*TABLES, _PENDING, "."):
            unlisted += [self.path / folder / name for name in self._names(folder) if _HALF_WRITTEN.fullmatch(name)]
        for path in unlisted:
            path.unlink(missing_ok=True)
        with suppress(OSError):
            (self.path / _PENDING).rmdir()

    def _part_files(self, folder: str) -> dict[str, Path]:
        found = map(_PART_FILE.fullmatch, self._names(folder))
        return {name[1]: self.path / folder / name[0] for name in found if name}

    def _names(self, folder: str) -> list[str]:
        try:
            return os.listdir(self.path / folder)
        except FileNotFoundError:
            return []
