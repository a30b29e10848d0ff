"""Keeps the study of a large corpus in the user's cache folder, so that a later round does not read it again."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from voorval.corpus import Notice, Reading
from voorval.corpus.inputs import Inputs
from voorval.corpus.reading import NoticeHandler
from voorval.corpus.sources import Source
from voorval.expand.study import Study
from voorval.expand.words import helpings
from voorval.files.receipts import digest, file_fingerprint
from voorval.spelling.variants import Rules

_VERSION = 1
_WORTH_KEEPING = 200_000
"""Words."""
_MOST_KEPT = 3
_LISTS = ("spellings", "keys", "roots")


def studied(paths: list[str], reading: Reading, rules: Rules, on_notice: NoticeHandler, progress: bool) -> Study:
    """From the cache if no file has changed. Then `on_notice` hears again what it heard the first time."""
    folder = user_cache_path("voorval") / "corpora" / _name(paths, reading, rules)
    try:
        study, notices = _opened(folder)
    except (OSError, ValueError, EOFError, TypeError):
        pass
    else:
        for notice in notices:
            on_notice(notice)
        return study
    heard: list[Notice] = []

    def listen(notice: Notice) -> None:
        heard.append(notice)
        on_notice(notice)

    study = Study.of(helpings(paths, reading, listen, progress), rules)
    if len(study.tokens) >= _WORTH_KEEPING:
        with suppress(OSError):
            _save(study, heard, folder)
    return study


def _name(paths: list[str], reading: Reading, rules: Rules) -> str:
    inputs = Inputs(paths, reading)
    name = digest([_VERSION, reading, rules.table])
    for path in inputs.paths:
        for file in inputs.files(path):
            if not isinstance(file, Source):
                continue
            # A frame is written anew for each call, so it is known by its content.
            is_frame = file.name == "frame.parquet"
            name = digest([name, file_fingerprint(path) if is_frame else (os.path.abspath(file.place), *file[2:4])])
    return name[:24]


def _opened(folder: Path) -> tuple[Study, list[Notice]]:
    notices = [Notice(*notice) for notice in json.loads((folder / "notices.json").read_bytes())]
    content: dict[str, Any] = {
        field.name: np.load(folder / f"{field.name}.npy", mmap_mode="r", allow_pickle=False) for field in fields(Study)
    }
    content = {name: np.asarray(array) for name, array in content.items()}
    content |= {name: content[name].tobytes().split(b"\n") for name in _LISTS}
    os.utime(folder)
    return Study(**content), notices


def _save(study: Study, notices: list[Notice], folder: Path) -> None:
    """It holds the user's text, so only they can read it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    aside = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        for field in fields(Study):
            value = getattr(study, field.name)
            array = np.frombuffer(b"\n".join(value), np.uint8) if field.name in _LISTS else value
            np.save(aside / f"{field.name}.npy", array, allow_pickle=False)
        (aside / "notices.json").write_text(json.dumps(notices), "ascii")
        shutil.rmtree(folder, ignore_errors=True)
        aside.rename(folder)
    finally:
        shutil.rmtree(aside, ignore_errors=True)
    for old in sorted(folder.parent.iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
