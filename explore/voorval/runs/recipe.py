"""The options that a run was tagged with, kept so that it can be tagged again when their files have changed."""

import os
from typing import Any

from voorval.context import bundled_name
from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.outputs import relative_path
from voorval.files.receipts import digest
from voorval.options import listed
from voorval.runs.manifest import Manifest
from voorval.spelling.variants import DEFAULT_LANGUAGE, Rules
from voorval.tagger.recipe import LexiconRecipe

_FILE_OPTIONS = ("lexicon", "ontology", "model", "language")
_BUNDLED_IN_FIRST_RELEASE = "c561b7157f21a38a366823cad036a62f21f58101f3facbfa8db506839e446322"


def to_remember(recipe: LexiconRecipe | None, run: StrPath) -> dict[str, Any] | None:
    """As JSON; None if any of it came from memory."""
    if recipe is None or recipe.tagger:
        return None
    sources = (recipe.lexicons, recipe.ontology, getattr(recipe, "models", ()), recipe.language)
    named = {option: listed(source) for option, source in zip(_FILE_OPTIONS, sources, strict=True)}
    if not all(isinstance(item, str | os.PathLike) for items in named.values() for item in items):
        return None
    places = {option: [_place(option, item, run) for item in items] for option, items in named.items()}
    places |= {"layer": listed(getattr(recipe, "layers", ())), "status": listed(getattr(recipe, "statuses", ()))}
    return places | {"types": recipe.type_names, "variants": recipe.variants, "threshold": recipe.threshold}


def remembered(manifest: Manifest, run: StrPath) -> dict[str, Any]:
    """As options of `tag`. Of a run that does not remember, those that its settings show."""
    if recipe := manifest["recipe"]:
        files = {option: [_found(place, run) for place in recipe[option]] for option in _FILE_OPTIONS}
        return recipe | files | {option: next(iter(files[option]), None) for option in ("ontology", "language")}
    settings = manifest["settings"]
    options = {"types": settings.get("types"), "threshold": settings.get("threshold")}
    options |= {"layer": settings.get("layers"), "status": settings.get("statuses")}
    options["variants"] = "spelling_rules" in settings
    if settings.get("lexicon_hash") in (None, _BUNDLED_IN_FIRST_RELEASE):
        options["lexicon"] = []
    if not settings.get("models"):
        options["model"] = []
    if not options["variants"] or settings["spelling_rules"] == digest(Rules.load(DEFAULT_LANGUAGE).table):
        options["language"] = DEFAULT_LANGUAGE
    return options


def as_arguments(options: dict[str, Any]) -> list[str]:
    """Remembered options, as they are typed. Defaults are left out."""
    words = ["--variants"] if options["variants"] else []
    for name in (*_FILE_OPTIONS, "types", "layer", "status", "threshold"):
        values = [] if (name, options.get(name)) == ("language", DEFAULT_LANGUAGE) else listed(options.get(name))
        for value in values:
            words += ["--type" if name == "types" else f"--{name}", str(value)]
    return words


def with_changes(options: dict[str, Any], changes: dict[str, Any], run: StrPath) -> dict[str, Any]:
    """Nothing is guessed: what the run does not remember must be among the changes."""
    options = options | {name: value for name, value in changes.items() if listed(value)}
    for name in ("lexicon", "model", "language"):
        if name not in options:
            raise VoorvalError(f"{run} does not say which {name} it was made with. Name that with --{name}.")
    return options


def _place(option: str, item: StrPath, run: StrPath) -> dict[str, str]:
    """A name that is no file's, such as `dutch`, stays as it is."""
    is_a_name = isinstance(item, str) and item.isalpha() and option == "language"
    is_a_name |= option == "model" and bundled_name(item) is not None
    if is_a_name or not os.path.exists(item):
        return {"path": os.fspath(item)}
    return {"path": os.path.abspath(item), "relative": relative_path(os.path.abspath(item), os.path.abspath(run))}


def _found(place: dict[str, str], run: StrPath) -> str:
    """A file that was moved or copied along with the run goes before the original."""
    beside = os.path.normpath(os.path.join(run, place.get("relative", "")))
    return beside if "relative" in place and os.path.exists(beside) else place["path"]
