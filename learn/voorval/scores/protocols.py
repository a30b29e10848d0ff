"""Published ways of scoring: which documents, and which figure."""

import tomllib
from collections.abc import Sequence
from fnmatch import fnmatch
from importlib.resources import files
from typing import NamedTuple

from voorval.document import Annotated
from voorval.errors import VoorvalError
from voorval.options import one_of


class Protocol(NamedTuple):
    """The documents and the measure behind a published figure."""

    about: str
    layer: str
    measure: str
    average: str
    documents: Sequence[str] = ()
    also_train: Sequence[str] = ()

    @classmethod
    def named(cls, name: "str | Protocol") -> "Protocol":
        """One of those in data/protocols.toml. A Protocol stands for itself."""
        if isinstance(name, Protocol):
            return name
        known = tomllib.loads((files("voorval.scores") / "data" / "protocols.toml").read_text("utf-8"))
        fields = known[one_of(known, name, "protocol")]
        if like := known.get(fields.pop("like", None)):
            fields["documents"] = like["documents"] + like["also_train"]
        return cls(**fields)

    def scored(self, gold: Sequence[Annotated]) -> list[Annotated]:
        """The documents that count. All of them must be there."""
        for pattern in self.documents:
            if not _matching(gold, [pattern]):
                raise VoorvalError(f"the protocol needs a document named like {pattern}, and none was given.")
        return _matching(gold, self.documents or ["*"])

    def only_trained_on(self, gold: Sequence[Annotated]) -> list[Annotated]:
        """The documents that are trained on, but not scored."""
        return _matching(gold, self.also_train)


def _matching(gold: Sequence[Annotated], patterns: Sequence[str]) -> list[Annotated]:
    return [annotated for annotated in gold if any(fnmatch(annotated.document.id, p) for p in patterns)]
