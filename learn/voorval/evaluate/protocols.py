"""Published ways of scoring: which documents, and which figure."""

import tomllib
from collections.abc import Sequence
from fnmatch import fnmatch
from importlib.resources import files
from typing import NamedTuple

from voorval.document import Annotated
from voorval.errors import VoorvalError


class Protocol(NamedTuple):
    about: str
    layer: str
    measure: str
    average: str
    documents: Sequence[str] = ()
    also_train: Sequence[str] = ()

    @classmethod
    def named(cls, name: str) -> "Protocol":
        known = tomllib.loads((files("voorval.evaluate") / "data" / "protocols.toml").read_text("utf-8"))
        if name not in known:
            raise VoorvalError(f"unknown protocol '{name}'. Choose from {', '.join(known)}.")
        fields = known[name]
        if like := known.get(fields.pop("like", None)):
            fields["documents"] = like["documents"] + like["also_train"]
        return cls(**fields)

    def scored(self, gold: Sequence[Annotated]) -> list[Annotated]:
        for pattern in self.documents:
            if not _matching(gold, [pattern]):
                raise VoorvalError(f"the protocol needs a document named like {pattern}, and none was given.")
        return _matching(gold, self.documents or ["*"])

    def only_trained_on(self, gold: Sequence[Annotated]) -> list[Annotated]:
        return _matching(gold, self.also_train)


def _matching(gold: Sequence[Annotated], patterns: Sequence[str]) -> list[Annotated]:
    return [annotated for annotated in gold if any(fnmatch(annotated.document.id, p) for p in patterns)]
