"""How well annotators agree, token by token."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from voorval.corpus.destinations import check_output
from voorval.corpus.inputs import Paths, as_paths
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.document import CURATOR, Annotated, Mention
from voorval.document.segments import segmented
from voorval.errors import VoorvalError, counted, warn
from voorval.files import StrPath
from voorval.files.frames import Table
from voorval.files.results import save_table
from voorval.formats.options import Reading
from voorval.gold.reading import Version, distinguishing, read_versions
from voorval.lexicon import Ontology
from voorval.options import Options, one_of
from voorval.scores.base import precision_recall_f1
from voorval.scores.compare import Comparison, Mark, by_token, label_names, marks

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
        """The labels that this annotator gave each token."""
        index = by_token(self.marks[annotator])
        return [frozenset(m.label for m in index.get((t, None), ())) for t in range(len(self.annotated.tokens))]


@dataclass(frozen=True, repr=False)
class Agreement:
    """How well annotators agree: `.table()`, `.disagreements()` and `.to_dict()`."""

    texts: list[Shared]

    def __repr__(self) -> str:
        return f"<Agreement of {counted(len(self.annotators), 'annotator')} on {counted(len(self.texts), 'text')}>"

    def _repr_html_(self) -> str:
        return self.table().with_columns(pl.col(pl.Float64).round(3))._repr_html_()

    def table(self) -> pl.DataFrame:
        """F1 and Cohen's kappa for each pair of annotators."""
        return pl.DataFrame(self.pairs())

    @property
    def annotators(self) -> list[str]:
        """Their names, sorted."""
        return sorted({name for shared in self.texts for name in shared.marks})

    def pairs(self) -> Iterator[dict[str, Any]]:
        """The rows of `table`."""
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
        """What `--json` prints: the pairs, and Krippendorff's alpha for all."""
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
                        _opinion(found[name], stretch, comparison) if name in shared.marks else "" for name in names
                    ]
                    start = shared.annotated.tokens[stretch[0]][0]
                    rows.append((shared.annotated.document.id, start, *comparison.context(stretch), *opinions, ""))
        texts = ["left", "text", "right", *(f"by {name}" for name in names), "decision"]
        return pl.DataFrame(
            rows, {"document": pl.String, "start": pl.Int64} | dict.fromkeys(texts, pl.String), orient="row"
        )


def _opinion(own: list[Mark], stretch: range, comparison: Comparison) -> str:
    """One annotator's labels, each with its words where those are not the whole stretch."""
    parts = []
    for mark in own:
        label = mark.label or "?"
        parts.append(label if mark.tokens == stretch else f"{label} [{comparison.context(mark.tokens)[1]}]")
    return "; ".join(parts) or "(none)"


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
    inputs: Paths,
    *,
    layer: str = "event",
    level: int | None = None,
    ontology: Table | Ontology | None = None,
    output: StrPath | None = None,
    on_notice: NoticeHandler = raise_failure,
    **options: Any,
) -> Agreement:
    """Measure how well annotators agree: `voorval.agree("project-export.zip").table()`.

    Files with the same text, white space aside, are one document by different annotators. `output` gets the
    disagreements. The further options are those of `voorval agree` for layers and for reading.
    """
    layer = one_of(("event", "entity"), layer, "layer")
    with Options(options) as given:
        reading = Reading.of(given).for_layer(layer)
    check_output(output, as_paths(inputs))
    name = label_names(Ontology.load(ontology), level)
    agreement = Agreement(_shared_texts(read_versions(inputs, reading, on_notice), layer, name))
    if output:
        save_table([agreement.disagreements()], output, for_people=["decision"])
    return agreement


def _shared_texts(everything: list[Version], layer: str, name: Callable[[str], str]) -> list[Shared]:
    groups: dict[str, list[tuple[Annotated, str]]] = defaultdict(list)
    for annotated, place in everything:
        if annotated.annotator != CURATOR and (key := "".join(annotated.document.text.split())):
            groups[key].append((annotated, place))
    texts = []
    for versions in groups.values():
        first = segmented(versions[0][0])
        found: dict[str, list[Mark]] = {}
        for (annotated, place), annotator in zip(versions, distinguishing([p for _, p in versions]), strict=True):
            own = marks(first, _moved(annotated, first), layer, name)
            annotator = annotated.annotator or annotator
            if annotator in found and {m[:2] for m in found[annotator]} == {m[:2] for m in own}:
                warn(f"{place} repeats the work of {annotator}, and is counted once.")
            else:
                found[place if annotator in found else annotator] = own
        if len(found) > 1:
            texts.append(Shared(first, found))
        else:
            warn(f"{versions[0][1]} has one annotator, and is left out.")
    if not texts:
        raise VoorvalError("no text was annotated twice. Give each annotator's version of the same documents.")
    return texts


def _moved(annotated: Annotated, onto: Annotated) -> list[Mention]:
    """The mentions, placed on a text that differs only in white space."""
    mentions = [mention for mention in annotated.mentions if mention.text]
    if annotated.document.text == onto.document.text:
        return mentions
    own, other = ([m.start() for m in re.finditer(r"\S", a.document.text)] for a in (annotated, onto))
    places = dict(zip(own, other, strict=True))
    return [replace(m, start=places[m.start], end=places[m.end - 1] + 1) for m in mentions]
