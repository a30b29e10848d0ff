"""The JSON file that describes a run, a model or a set of events, and its format version."""

import json
from pathlib import Path
from typing import Any

from voorval.errors import VoorvalError


def read_description(path: Path, newest: int, missing: str, remedy: str) -> dict[str, Any]:
    """The file's content, of a version from 1 to `newest`. `missing` is the message for when there is no such file."""
    try:
        description: dict[str, Any] = json.loads(path.read_bytes())
        version = description["format_version"]
        is_newer = version > newest
    except (FileNotFoundError, NotADirectoryError) as error:
        raise VoorvalError(missing) from error
    except OSError as error:
        raise VoorvalError(f"{path}: cannot be read ({error.strerror}). Check the permissions.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise VoorvalError(f"{path} is damaged, or is not voorval's. {remedy}") from error
    if is_newer:
        raise VoorvalError(f"{path.parent} has format version {version}. Upgrade voorval to open it.")
    return description


def require_fields(path: Path, description: object, names: list[str], remedy: str) -> None:
    """Refuse a description that lacks one of these."""
    for name in names:
        if not isinstance(description, dict) or description.get(name) is None:
            raise VoorvalError(f"{path} is damaged: it lacks '{name}'. {remedy}")
