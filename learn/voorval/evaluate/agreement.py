"""How well annotators agree, token by token."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from voorval.annotations.reading import distinguishing, read_versions
from voorval.corpus.inputs import Paths
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.document import CURATOR, Annotated, Mention
from voorval.document.segments import segmented
from voorval.errors import VoorvalError
from voorval.evaluate.compare import Comparison, Mark, by_token, label_names, marks
from voorval.evaluate.scores import precision_recall_f1
from voorval.formats.options import Reading
from voorval.lexicon import Ontology

Labels = frozenset[str]


def kappa(pairs: Sequence[tuple[Any, Any]], agree: Callable[[Any, Any], bool]) -> float | None:
    """Cohen's kappa; None where chance alone would agree on everything."""
    first = Counter(a for a, _ in pairs)
    second = Counter(b for _, b in pairs)
    observed = sum(count for (a, b), count in Counter(pairs).items() if agree(a, b)) / len(pairs)
    expected = sum(first[a] * second[b] for a in first for b in second if agree(a, b)) / len(pairs) ** 2
    return (observed - expected) / (1 - expected) if expected < 1 else None


def alpha(units: Sequence[tuple[Hashable, ...]]) -> float | None:
    """Krippendorff's alpha for nominal values. Each unit has two or more."""
    totals: Counter[Hashable] = Counter()
    observed = 0.0
    for values, repeats in Counter(units).items():
        counts = Counter(values)
        totals.update({value: count * repeats for value, count in counts.items()})
        observed += repeats * (len(values) ** 2 - sum(n * n for n in counts.values())) / (len(values) - 1)
    size = totals.total()
    expected = (size**2 - sum(n * n for n in totals.values())) / (size - 1)
    return 1 - observed / expected if expected else None


@dataclass(frozen=True)
class Shared:
    """One text, and what each annotator marked in it."""

    annotated: Annotated
    marks: dict[str, list[Mark]]

    def labels(self, annotator: str) -> list[Labels]:
        index = by_token(self.marks[annotator])
        return [frozenset(m.label for m in index.get((t, None), ())) for t in range(len(self.annotated.tokens))]


@dataclass(frozen=True)
class Agreement:
    texts: list[Shared]
    notes: list[str]

    @property
    def annotators(self) -> list[str]:
        return sorted({name for shared in self.texts for name in shared.marks})

    def pairs(self) -> Iterator[dict[str, Any]]:
        for a, b in combinations(self.annotators, 2):
            if not (both := [shared for shared in self.texts if a in shared.marks and b in shared.marks]):
                continue
            counts = [Comparison(shared.annotated, shared.marks[a], shared.marks[b]).counts() for shared in both]
            f1 = {m: float(precision_recall_f1(np.sum([c[m] for c in counts], 0))[2]) for m in counts[0]}
            labels = [pair for shared in both for pair in zip(shared.labels(a), shared.labels(b), strict=True)]
            yield {
                "a": a,
                "b": b,
                "detection_f1": f1["detection"],
                "typed_f1": f1["typed"],
                "span_f1": f1["typed_exact"],
                "kappa_detection": kappa(labels, lambda x, y: bool(x) == bool(y)),
                "kappa_strict": kappa(labels, lambda x, y: x == y),
                "kappa_loose": kappa(labels, lambda x, y: x == y or bool(x & y)),
            }

    def to_dict(self) -> dict[str, Any]:
        units = [unit for shared in self.texts for unit in zip(*map(shared.labels, shared.marks), strict=True)]
        alphas = {"detection": alpha([tuple(map(bool, unit)) for unit in units]), "typed": alpha(units)}
        return {"annotators": self.annotators, "tokens": len(units), "pairs": list(self.pairs()), "alpha": alphas}

    def disagreements(self) -> pl.DataFrame:
        """A row for each stretch of overlapping mentions that not all marked alike, and a column to decide in."""
        names = self.annotators
        rows = []
        for shared in self.texts:
            comparison = Comparison(shared.annotated, [], [])
            for stretch, found in _stretches(shared):
                if len({frozenset(mark[:2] for mark in found[name]) for name in shared.marks}) > 1:
                    opinions = [
                        "; ".join(
                            f"{m.label or '?'} [{comparison.context(m.tokens)[1]}]"
                            if m.tokens != stretch
                            else m.label or "?"
                            for m in found[name]
                        )
                        or ("(none)" if name in shared.marks else "")
                        for name in names
                    ]
                    start = shared.annotated.tokens[stretch[0]][0]
                    rows.append((shared.annotated.document.id, start, *comparison.context(stretch), *opinions, ""))
        texts = ["left", "text", "right", *(f"by {name}" for name in names), "decision"]
        return pl.DataFrame(
            rows, {"document": pl.String, "start": pl.Int64} | dict.fromkeys(texts, pl.String), orient="row"
        )


def _stretches(shared: Shared) -> list[tuple[range, dict[str, list[Mark]]]]:
    stretches: list[tuple[range, dict[str, list[Mark]]]] = []
    everything = ((name, mark) for name, found in shared.marks.items() for mark in found)
    for name, mark in sorted(everything, key=lambda item: item[1].tokens.start):
        if not stretches or mark.tokens.start >= stretches[-1][0].stop:
            stretches.append((mark.tokens, defaultdict(list)))
        tokens, found = stretches[-1]
        stretches[-1] = (range(tokens.start, max(tokens.stop, mark.tokens.stop)), found)
        found[name].append(mark)
    return stretches


def agree(
    paths: Paths,
    *,
    reading: Reading | None = None,
    ontology: Ontology | None = None,
    layer: str = "event",
    level: int | None = None,
    on_notice: NoticeHandler = raise_failure,
) -> Agreement:
    """Files with the same text, white space aside, are one document by different annotators."""
    groups: dict[str, list[tuple[Annotated, str]]] = defaultdict(list)
    for annotated, place in read_versions(paths, reading or Reading(), on_notice):
        if annotated.annotator != CURATOR and (key := "".join(annotated.document.text.split())):
            groups[key].append((annotated, place))
    name = label_names(ontology or Ontology.load(), level)
    texts = []
    notes = []
    for versions in groups.values():
        first = segmented(versions[0][0])
        found: dict[str, list[Mark]] = {}
        for (annotated, place), annotator in zip(versions, distinguishing([p for _, p in versions]), strict=True):
            own = marks(first, _moved(annotated, first), layer, name)
            annotator = annotated.annotator or annotator
            if annotator in found and {m[:2] for m in found[annotator]} == {m[:2] for m in own}:
                notes.append(f"{place} repeats the work of {annotator}, and is counted once.")
            else:
                found[place if annotator in found else annotator] = own
        if len(found) > 1:
            texts.append(Shared(first, found))
        else:
            notes.append(f"{versions[0][1]} has one annotator, and is left out.")
    if not texts:
        raise VoorvalError("no text was annotated twice. Give each annotator's version of the same documents.")
    return Agreement(texts, notes)


def _moved(annotated: Annotated, onto: Annotated) -> list[Mention]:
    """The mentions, placed on a text that differs only in white space."""
    mentions = [mention for mention in annotated.mentions if mention.text]
    if annotated.document.text == onto.document.text:
        return mentions
    own, other = ([m.start() for m in re.finditer(r"\S", a.document.text)] for a in (annotated, onto))
    places = dict(zip(own, other, strict=True))
    return [replace(m, start=places[m.start], end=places[m.end - 1] + 1) for m in mentions]
