"""The exceptions that users are meant to read. Any other exception is a bug."""

import difflib
import sys
import traceback
import warnings
from collections.abc import Iterable
from importlib import import_module
from itertools import takewhile
from typing import Any


class VoorvalError(Exception):
    """Says what went wrong, where, and what to do about it."""

    def _render_traceback_(self) -> list[str]:
        """A notebook shows this in the place of our own stack."""
        return [f"VoorvalError: {self}"]


class ContentError(VoorvalError):
    """A file's content cannot be used. The code that knows the file's name adds it."""


class NoDocumentsError(VoorvalError):
    """The inputs gave nothing to work on."""

    def __init__(self, message: str = "no documents in the input.") -> None:
        super().__init__(message)


class VoorvalWarning(UserWarning):
    """A result is right as far as it goes, and this says how far that is."""


# A caveat belongs with each result, and not only with the first. Users' own filters go before this one.
warnings.simplefilter("always", VoorvalWarning, append=True)


def warn(message: str) -> None:
    """Tell the user something about a result. The command prints it as a plain line."""
    # The place that Python prints is the user's own line.
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
    ours = takewhile(lambda frame: frame.f_globals.get("__name__", "").startswith("voorval."), frames)
    warnings.warn(message, VoorvalWarning, stacklevel=len(list(ours)) + 1)


def require(module: str, extra: str) -> Any:
    """Import what an extra installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise VoorvalError(
            f'this needs the {extra} extra. In the project\'s folder, run: pip install ".[{extra}]"'
        ) from error


def did_you_mean(value: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no known value is close."""
    by_lower_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(value.lower(), by_lower_case, n=1, cutoff=0.8)
    # In a short word, two swapped letters fall under the cutoff.
    close += [name for name in by_lower_case if len(name) > 3 and _is_one_swap_away(name, value.lower())]
    return f" Did you mean '{by_lower_case[close[0]]}'?" if close else ""


def _is_one_swap_away(word: str, other: str) -> bool:
    return any(word[:at] + word[at + 1] + word[at] + word[at + 2 :] == other for at in range(len(word) - 1))


def at_place(file: object, cause: object) -> str:
    """A message about a file. The cause may begin with a place in it, such as `row 3: `."""
    within = str(cause).startswith(("row ", "rows ", "line ", "sheet "))
    return f"{file}{', ' if within else ': '}{cause}"


def counted(number: int, noun: str) -> str:
    """Such as `1 page` or `1,200 pages`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
