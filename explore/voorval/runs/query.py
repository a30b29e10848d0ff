"""What is asked of a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeAlias

from voorval.document import STATUSES
from voorval.errors import VoorvalError
from voorval.files.workbooks import cell_text
from voorval.options import OneOrMany, Options, check_range, listed, names_in, one_of, texts_of
from voorval.runs.folder import CONTEXT

When: TypeAlias = int | str | date | None
"""A year, a day, or a text such as 1650-03."""
Pairs: TypeAlias = Mapping[str, Any] | OneOrMany[str | tuple[str, str]]
"""A dictionary, or texts such as place=Ambon."""


@dataclass(init=False, repr=False)
class Query:
    """Which mentions to keep: `Query(types="Sinking", near="schip", start=1660)`.

    All that is given must hold; within `types`, `forms`, `status` and `documents`, any one; of `near`, each.
    `*` stands for any text.
    """

    types: list[str]
    forms: list[str]
    relation: str | None
    layer: str
    start: str | None
    end: str | None
    documents: list[str]
    where: dict[str, list[str]]
    """For some columns of the metadata, the values that will do."""
    near: list[str]
    near_types: list[str]
    within: int
    """Characters."""
    arguments: list[tuple[str, str]]
    """A role (empty for any) and words in its text."""
    overlap: bool
    """Whether a document that is dated only partly between `start` and `end` counts too."""
    status: list[str]

    def __init__(
        self,
        types: OneOrMany[str] = (),
        forms: OneOrMany[str] = (),
        relation: str | None = None,
        layer: str = "event",
        start: When = None,
        end: When = None,
        documents: OneOrMany[str] = (),
        where: Pairs = (),
        near: OneOrMany[str] = (),
        near_types: OneOrMany[str] = (),
        within: int = CONTEXT,
        arguments: Pairs = (),
        overlap: bool = False,
        status: OneOrMany[str] = (),
    ) -> None:
        check_range("within", within, 0)
        self.types = texts_of(types)
        self.forms = texts_of(forms)
        self.relation = one_of(("isOfType", "evokes"), relation, "relation") if relation else None
        self.layer = one_of(("event", "entity", "argument"), layer, "layer")
        self.start = cell_text(start) or None
        self.end = cell_text(end) or None
        self.documents = texts_of(documents)
        self.where = _conditions(where)
        self.near = texts_of(near)
        self.near_types = texts_of(near_types)
        self.within = within
        self.arguments = _pairs(arguments)
        self.overlap = overlap
        self.status = [one_of(STATUSES, name, "status") for name in names_in(status)]

    @classmethod
    def of(cls, base: "Query | None", filters: Mapping[str, Any]) -> "Query":
        """From the filters of `voorval search`. They change a query that is given with them."""
        if base is None:
            base = cls()
        elif not isinstance(base, Query):
            raise VoorvalError(f"say what {base!r} is, as in types={base!r}, forms={base!r} or by={base!r}.")
        for name, value in filters.items():
            # The commands give () for an option that is absent.
            if not isinstance(value, tuple | None) and not listed(value):
                raise VoorvalError(f"{name} is empty, so nothing could fit. Leave it out to keep everything.")
        with Options(filters) as given:
            return cls(
                types=given.many("types") or base.types,
                forms=given.many("forms") or base.forms,
                relation=given.one("relation", base.relation),
                layer=given.one("layer", base.layer),
                start=given.one("start", base.start),
                end=given.one("end", base.end),
                documents=given.many("documents") or base.documents,
                where=given.one("where") or base.where,
                near=given.many("near") or base.near,
                near_types=given.many("near_types") or base.near_types,
                within=given.one("within", base.within),
                arguments=given.many("arguments") or base.arguments,
                overlap=given.one("overlap", base.overlap),
                status=given.many("status") or base.status,
            )

    def __repr__(self) -> str:
        default = vars(Query())
        asked = (f"{name}={value!r}" for name, value in vars(self).items() if value != default[name])
        return f"Query({', '.join(asked)})"

    @property
    def title(self) -> str:
        """For a chart."""
        subject = ", ".join([*self.types, *self.forms]) or "All events"
        return f"{subject} ({' or '.join(self.status)})" if self.status else subject


def _conditions(given: Pairs) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for column, value in _pairs(given):
        if not column:
            raise VoorvalError(f"'{value}' is not a condition. Write column=value.")
        where.setdefault(column, []).append(value)
    return where


def _pairs(given: Pairs) -> list[tuple[str, str]]:
    """A text without `=` is a value with no name."""
    pairs = []
    for item in listed(given):
        if isinstance(item, Mapping):
            for name, values in item.items():
                if not listed(values):
                    raise VoorvalError(f"no value is given for '{name}', so nothing could fit.")
                pairs += [(name, value) for value in texts_of(values)]
        elif isinstance(item, tuple):
            pairs.append((item[0], item[1]))
        else:
            name, equals, value = item.partition("=")
            pairs.append((name.strip(), value) if equals else ("", item))
    return pairs
