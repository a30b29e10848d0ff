"""Yes and no, as people type them in a cell."""

import tomllib
from functools import cache
from importlib.resources import files

from voorval.files.sheets import loose


def yes_or_no(cell: str) -> bool | None:
    """None for anything else."""
    return _answers().get(loose(cell) or cell.strip())


@cache
def _answers() -> dict[str, bool]:
    words = tomllib.loads((files("voorval.files") / "answers.toml").read_text("utf-8"))
    return dict.fromkeys(words["yes"], True) | dict.fromkeys(words["no"], False)
