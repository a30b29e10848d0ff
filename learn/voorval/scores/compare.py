"""Lays two sets of mentions over the same tokens. Scores, errors and agreement all start here."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from functools import cache
from typing import NamedTuple

from voorval.document import Annotated, Mention
from voorval.document.segments import token_range
from voorval.lexicon import Ontology

Overlap = tuple[int, int, int, int]
"""Predicted and right, predicted, gold and found, gold."""


class Mark(NamedTuple):
    """A mention in terms of tokens."""

    tokens: range
    label: str
    scope: Hashable
    """An argument is only compared with those of the same trigger."""
    mention: Mention


def label_names(ontology: Ontology, level: int | None = None) -> Callable[[str], str]:
    """Gives each type one name; with a level (1 is the top), that of its ancestor there."""
    return cache(lambda label: ontology.lineage(label)[:level][-1] if label else "")


def marks(annotated: Annotated, mentions: Iterable[Mention], layer: str, name: Callable[[str], str]) -> list[Mark]:
    """The mentions of one layer, on the document's tokens. `name` gives the type that each label counts as."""

    def placed() -> Iterator[tuple[Mention, str, Hashable]]:
        for mention in filter(annotated.has_looked_at, mentions):
            if layer == "argument":
                scope = (token_range(annotated.tokens, mention.start, mention.end), name(mention.label))
                yield from ((argument, argument.label, scope) for argument in mention.arguments)
            elif mention.layer == layer:
                yield mention, name(mention.label) if layer == "event" else mention.label, None

    found = (Mark(token_range(annotated.tokens, m.start, m.end), label, scope, m) for m, label, scope in placed())
    return list({mark[:3]: mark for mark in found if mark.tokens}.values())


class Comparison(NamedTuple):
    """Two sets of marks on one document."""

    annotated: Annotated
    gold: list[Mark]
    predicted: list[Mark]

    def counts(self) -> dict[str, Overlap]:
        """The overlap, by each measure."""
        gold = self.gold
        predicted = self.predicted
        counts = {
            name: _shared(
                {unit(m, t) for m in gold for t in m.tokens}, {unit(m, t) for m in predicted for t in m.tokens}
            )
            for name, unit in TOKEN_UNITS.items()
        }
        for name, typed in (("detection", False), ("typed", True)):
            spans = [{(m.tokens, (m.scope, m.label if typed else "")) for m in side} for side in (gold, predicted)]
            covered = [{(token, kind) for tokens, kind in side for token in tokens} for side in spans]
            touching = [
                sum(any((token, kind) in other for token in tokens) for tokens, kind in side)
                for side, other in zip(spans, reversed(covered), strict=True)
            ]
            counts[f"{name}_exact"] = _shared(*spans)
            counts[f"{name}_overlap"] = (touching[1], len(spans[1]), touching[0], len(spans[0]))
        return counts

    def counts_by_label(self, with_prefix: bool = False) -> dict[str, Overlap]:
        """The overlap in tokens for each label; `with_prefix` tells B from I."""
        units: dict[str, list[set[Hashable]]] = defaultdict(lambda: [set(), set()])
        for side, found in enumerate((self.gold, self.predicted)):
            for mark in found:
                for token in mark.tokens:
                    prefix = "B-" if token == mark.tokens[0] else "I-"
                    units[prefix + mark.label if with_prefix else mark.label][side].add((token, mark.scope))
        return {label: _shared(*sides) for label, sides in units.items()}

    def context(self, tokens: range, width: int = 60) -> tuple[str, str, str]:
        """What stands before the tokens, the tokens, and what follows, each on one line."""
        text = self.annotated.document.text
        start = self.annotated.tokens[tokens[0]][0]
        end = self.annotated.tokens[tokens[-1]][1]
        left = text[max(start - width, 0) : start]
        own = text[start:end]
        right = text[end : end + width]
        return " ".join(left.split()), " ".join(own.split()), " ".join(right.split())


TOKEN_UNITS: dict[str, Callable[[Mark, int], Hashable]] = {
    "detection": lambda mark, token: (token, mark.scope),
    "typed": lambda mark, token: (token, mark.scope, mark.label),
    "typed_bio": lambda mark, token: (token, mark.scope, mark.label, token == mark.tokens[0]),
}


def _shared(gold: Set[Hashable], predicted: Set[Hashable]) -> Overlap:
    right = len(gold & predicted)
    return right, len(predicted), right, len(gold)


def by_token(found: Sequence[Mark]) -> dict[Hashable, list[Mark]]:
    """The marks on each token."""
    index: dict[Hashable, list[Mark]] = defaultdict(list)
    for mark in found:
        for token in mark.tokens:
            index[token, mark.scope].append(mark)
    return index


def overlapping(mark: Mark, index: dict[Hashable, list[Mark]]) -> list[Mark]:
    """The marks in a `by_token` index that share a token with this one."""
    return list({other[:3]: other for token in mark.tokens for other in index.get((token, mark.scope), ())}.values())
