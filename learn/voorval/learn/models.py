"""A model on disk: one folder of JSON, tables and arrays, none of which can run code."""

import hashlib
import json
import os
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.outputs import OutputFolder
from voorval.files.receipts import Ledger
from voorval.files.tables import write_table
from voorval.files.versions import read_description, require_fields
from voorval.learn.arguments import Arguments
from voorval.learn.base import LAYERS, Model
from voorval.learn.entities import Entities
from voorval.learn.feature_labeller import FeatureLabeller
from voorval.learn.labellers import Head, Labeller
from voorval.learn.spans import SpanModel
from voorval.learn.triggers import Triggers
from voorval.lexicon import Ontology

FORMAT_VERSION = 2
SPAN_MODELS: dict[str, type[SpanModel]] = {"triggers": Triggers, "arguments": Arguments, "entities": Entities}
_REMEDY = "Copy the whole folder again, or train it again."


def read_about(folder: StrPath) -> dict[str, Any]:
    """The content of a model's model.json, checked."""
    path = Path(folder, "model.json")
    missing = f"{folder} is not a model. Give dutch, or a folder that `voorval train` wrote."
    about = read_description(path, FORMAT_VERSION, missing, _REMEDY)
    require_fields(path, about, ["task", "files", "settings", "weights"], _REMEDY)
    if about["task"] not in LAYERS:
        raise VoorvalError(f"{path} is damaged: '{about['task']}' is no task. {_REMEDY}")
    needed = _kind(about["task"]).needed_settings
    require_fields(path, about["settings"], list(needed), _REMEDY)
    return about


def earlier_scores(folder: StrPath, task: str) -> dict[str, Any] | None:
    """Of the model that training would replace. Refuses now what `save_model` would refuse after the work."""
    _output(folder, task)
    return read_about(folder).get("scores") if Path(folder, "model.json").exists() and Ledger.of(folder).whole else None


def _output(folder: StrPath, task: str) -> OutputFolder:
    output = OutputFolder(folder)
    ledger = Ledger.of(folder)
    has_model = Path(folder, "model.json").exists()
    if has_model and ledger.whole:
        about = read_about(folder)
        if about["task"] != task:
            raise VoorvalError(f"{folder} holds a model of {about['task']}. Give each model a folder of its own.")
        if not ledger.receipts:
            output.adopt(_unchanged_files(Path(folder), about))
    elif not ledger.receipts and os.path.isdir(folder) and any(name[0] != "." for name in os.listdir(folder)):
        raise VoorvalError(f"{folder} holds other files than a model of {task}. Give the model a folder of its own.")
    output.check()
    return output


def _unchanged_files(folder: Path, about: dict[str, Any]) -> list[str]:
    """A model that has no receipts, as those of 0.1.0, has its checksum to vouch for it."""
    settings = dict(about["settings"])
    files = [path for name in about["files"] for path in (folder / name, *(folder / name).glob("**/*"))]
    files = sorted(path for path in files if path.is_file())
    if settings.pop("checksum", None) != _checksum(files, settings):
        raise VoorvalError(f"{folder} was changed since voorval wrote it, so it is kept. Choose another folder.")
    return ["model.json", *(path.relative_to(folder).as_posix() for path in files)]


def save_model(model: Model, folder: StrPath, scores: dict[str, Any] | None = None) -> None:
    """Write the model to a folder of its own, in the place of an earlier one of its task."""
    with _output(folder, model.task).writing(replace_all=True) as new:
        weights = model.save_weights(new)
        write_table([pl.DataFrame(model.ontology.rows())], new / "ontology.csv", ".csv")
        own_settings = {name: value for name, value in model.settings.items() if name != "checksum"}
        checksum = _checksum(sorted(path for path in new.rglob("*") if path.is_file()), own_settings)
        content = {
            "format_version": FORMAT_VERSION,
            "voorval": version("voorval"),
            "task": model.task,
            "files": sorted(os.listdir(new)),
            "settings": own_settings | {"checksum": checksum},
            "weights": weights,
            "scores": scores,
        }
        (new / "model.json").write_text(json.dumps(content, indent=1), "ascii")


def _checksum(files: list[Path], settings: dict[str, Any]) -> str:
    total = hashlib.sha256(json.dumps(settings).encode())
    for path in files:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def load_model(folder: StrPath) -> Model:
    """The model that `train` or `save_model` wrote to this folder."""
    about = read_about(folder)
    path = Path(folder)
    if not Ledger.of(folder).whole:
        raise VoorvalError(f"{folder} was not written whole. Train it again.")
    try:
        ontology = Ontology.load(path / "ontology.csv")
        if about["task"] == "passages":
            from voorval.learn.passages import PassageModel

            return PassageModel.load(path, about["weights"], ontology, about["settings"])
        return SPAN_MODELS[about["task"]](_load_labeller(path, about["weights"], ontology), ontology, about["settings"])
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise VoorvalError(f"{folder} is damaged ({error}). {_REMEDY}") from error


def _kind(task: str) -> type[Model]:
    if task in SPAN_MODELS:
        return SPAN_MODELS[task]
    from voorval.learn.passages import PassageModel

    return PassageModel


def _load_labeller(folder: Path, about: dict[str, Any], ontology: Ontology) -> Labeller:
    heads = [Head(*head) for head in about["heads"]]
    if about["kind"] == "encoder":
        from voorval.learn.neural import EncoderLabeller

        return EncoderLabeller.load(folder, heads)
    return FeatureLabeller.load(folder, heads, about["vectors"], ontology)
