"""What is asked of a run."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeAlias

from voorval.document import STATUSES
from voorval.errors import VoorvalError
from voorval.files.workbooks import cell_text
from voorval.options import OneOrMany, Options, check_range, listed, names_in, one_of, texts_of
from voorval.wordindex.terms import alternatives, with_files

When: TypeAlias = int | str | date | None
"""A year, a day, or a text such as 1650-03."""
Pairs: TypeAlias = Mapping[str, Any] | OneOrMany[str | tuple[str, str]]
"""A dictionary, or texts such as place=Ambon."""
Terms: TypeAlias = OneOrMany[str | os.PathLike[str]]
"""Words with `|` between alternatives, or files that list them."""
NEARBY = 100
PAGE = 5000
"""Characters: `within="page"` reaches no further, also in a text without pages."""
VERDICTS = ("right", "wrong", "unsure", "none")
_OPTIONS = {"types": "type", "forms": "form", "documents": "document", "near_types": "near-type"}
_OPTIONS |= {"arguments": "argument", "start": "from", "end": "to"}
_IN_A_TITLE = {"start": "from", "end": "to", "documents": "in", "near_types": "near", "arguments": "with"}


@dataclass(init=False, repr=False)
class Query:
    """Which mentions to keep: `Query(types="Sinking", near="schip", start=1660)`.

    All that is given must hold; within `types`, `forms`, `text`, `status` and `documents`, any one; of `near`, each.
    `|` or `;` stands between alternatives, and `*` for any text.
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
    text: list[str]
    """Words to find, in the place of mentions; or with `types`, among them."""
    exact: bool
    """Whether `text` and `near` leave other spellings out."""
    without: list[str]
    """Spellings that do not count."""
    apparatus: bool
    """Whether running heads, notes, indexes and the like count too."""
    verdict: str | None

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
        near: Terms = (),
        near_types: OneOrMany[str] = (),
        within: int | str = NEARBY,
        arguments: Pairs = (),
        overlap: bool = False,
        status: OneOrMany[str] = (),
        text: Terms = (),
        exact: bool = False,
        without: Terms = (),
        apparatus: bool = False,
        verdict: str | None = None,
    ) -> None:
        self.types = alternatives(types)
        self.forms = alternatives(forms)
        self.relation = one_of(("isOfType", "evokes"), relation, "relation") if relation else None
        self.layer = one_of(("event", "entity", "argument"), layer, "layer")
        self.start = cell_text(start) or None
        self.end = cell_text(end) or None
        self.documents = texts_of(documents)
        self.where = _conditions(where)
        self.near = ["|".join(alternatives(terms)) for terms in listed(near)]
        self.near_types = texts_of(near_types)
        self.within = _distance(within)
        self.arguments = _pairs(arguments)
        self.overlap = overlap
        self.status = [one_of(STATUSES, name, "status") for name in names_in(alternatives(status))]
        self.text = alternatives(text)
        self.exact = exact
        self.without = alternatives(without)
        self.apparatus = apparatus
        self.verdict = one_of(VERDICTS, verdict, "verdict") if verdict else None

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
                near=with_files(given.many("near")) or base.near,
                near_types=given.many("near_types") or base.near_types,
                within=given.one("within", base.within),
                arguments=given.many("arguments") or base.arguments,
                overlap=given.one("overlap", base.overlap),
                status=given.many("status") or base.status,
                text=with_files(given.many("text")) or base.text,
                exact=given.one("exact", base.exact),
                without=with_files(given.many("without")) or base.without,
                apparatus=given.one("apparatus", base.apparatus),
                verdict=given.one("verdict", base.verdict),
            )

    def __repr__(self) -> str:
        return f"Query({', '.join(f'{name}={value!r}' for name, value in self._asked().items())})"

    @property
    def is_of_words(self) -> bool:
        """Whether it finds the words of `text` themselves, and not mentions."""
        return bool(self.text) and not self._asked().keys() & {
            "types",
            "forms",
            "status",
            "relation",
            "layer",
            "arguments",
        }

    @property
    def subject(self) -> str:
        """What is looked for."""
        subject = _some_of([*self.types, *self.forms, *(f"“{term}”" for term in self.text)]) or "All events"
        return f"{subject} ({' or '.join(self.status)})" if self.status else subject

    @property
    def title(self) -> str:
        """The subject, with the other filters."""
        phrases = [self.subject]
        for name, value in self._filters():
            if name == "near":
                phrases.append(f"near {_some_of(value.split('|'))}")
            elif name not in ("types", "forms", "text", "status"):
                phrases.append(f"{_IN_A_TITLE.get(name, name)} {value}".rstrip())
        return ", ".join(phrases)

    def options(self) -> list[str]:
        """As the words of a command."""
        return [word for name, value in self._filters() for word in (f"--{_OPTIONS.get(name, name)}", value) if word]

    def _asked(self) -> dict[str, Any]:
        default = vars(Query())
        return {name: value for name, value in vars(self).items() if value != default[name]}

    def _filters(self) -> Iterator[tuple[str, str]]:
        """Each value as it is typed. That of a flag is empty."""
        for name, value in self._asked().items():
            if name == "where":
                yield from ((name, f"{column}={one}") for column, values in value.items() for one in values)
            elif name == "arguments":
                yield from ((name, "=".join(filter(None, pair))) for pair in value)
            elif (name, value) == ("within", PAGE):
                yield name, "page"
            elif name in ("text", "without"):
                yield name, "|".join(value)
            else:
                yield from ((name, "" if one is True else str(one)) for one in listed(value))


def _some_of(terms: list[str]) -> str:
    return " or ".join(terms if len(terms) <= 4 else [*terms[:3], f"{len(terms) - 3} more"])


def _distance(within: int | str) -> int:
    if isinstance(within, str):
        text = within.strip().lower()
        if text != "page" and not (text.isascii() and text.isdecimal() and len(text) < 10):
            raise VoorvalError(f"within is {within!r}. Give a number of characters, or page.")
        return PAGE if text == "page" else int(text)
    check_range("within", within, 0)
    return within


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
