"""Options as people give them in Python: under the command's names, and one value or many."""

from collections.abc import Collection, Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from typing import Any, Self, TypeAlias, TypeVar

from voorval.errors import VoorvalError, did_you_mean

T = TypeVar("T")
OneOrMany: TypeAlias = T | Iterable[T] | None
# `from` cannot be the name of an argument.
_OTHER_NAMES = {"start": ("from", "from_"), "end": ("to",)}


def listed(value: Any) -> list[Any]:
    """One value, many or None, as a list. A column of a frame is many; a text, a record or a whole frame is one."""
    if value is None:
        return []
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, str | bytes) or hasattr(value, "_fields"):
        return [value]
    if isinstance(value, Sequence | Iterator | KeysView | ValuesView):
        return list(value)
    is_column = len(getattr(value, "shape", ())) == 1
    return list(value) if is_column else [value]


def texts_of(value: Any) -> list[str]:
    """As `listed`, with each value as text, so that a year or an inventory may be a number."""
    return [str(item) for item in listed(value)]


def names_in(value: Any) -> list[str]:
    """As `texts_of`, where a text may hold several names with commas between them."""
    return [name.strip() for names in texts_of(value) for name in names.split(",")]


def one_of(allowed: Collection[str], value: str, option: str) -> str:
    """The allowed value that is meant, whatever its letter case."""
    for choice in allowed:
        if choice.lower() == str(value).lower():
            return choice
    hint = did_you_mean(str(value), allowed)
    raise VoorvalError(f"unknown {option} '{value}'.{hint} Choose from {', '.join(allowed)}.")


def check_range(option: str, value: float | None, least: float, most: float | None = None) -> None:
    """Refuse a number that is out of bounds. None stands for the default."""
    if value is None:
        return
    if isinstance(value, str) or value < least or (most is not None and value > most):
        bounds = f"{least} or more" if most is None else f"from {least} to {most}"
        raise VoorvalError(f"{option} is {value!r}. Give a number, {bounds}.")


class Options:
    """Keyword arguments that several functions share, taken out one by one.

    When the `with` block ends, a name that nothing took is refused.
    """

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._left = dict(given)
        self._known: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._left and not error:
            name = next(iter(self._left))
            raise VoorvalError(f"unknown option '{name}'.{did_you_mean(name, self._known)} help() lists the options.")

    def one(self, name: str, default: Any = None) -> Any:
        """The option's value, or the default if it is absent or None."""
        self._known.append(name)
        values = [self._left.pop(own, None) for own in (name, *_OTHER_NAMES.get(name, ()))]
        return next((value for value in values if value is not None), default)

    def many(self, name: str) -> list[Any]:
        """The values of an option that the command can repeat. Its name may be singular or plural."""
        self._known.append(name)
        singular = name.removesuffix("s")
        return listed(self._left.pop(singular, None)) + listed(self._left.pop(f"{singular}s", None))

    def has(self, name: str) -> bool:
        """Whether a repeatable option has a value. If so it is left for `many` to take."""
        values = self.many(name)
        if values:
            self._left[name] = values
        return bool(values)
