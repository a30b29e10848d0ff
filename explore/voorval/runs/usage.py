"""How an entry of the lexicon is used in a run: what a curator needs to give it a condition."""

from itertools import count

import numpy as np
import polars as pl

from voorval.lexicon.conditions import WITHIN
from voorval.runs.contexts import with_contexts
from voorval.runs.query import NEARBY
from voorval.runs.stored import StoredRun
from voorval.spelling.fold import as_text, fold_forms, spaced
from voorval.tagger.neighbours import commonest_neighbours

_MOST_USES = 1000
_ORDINARY_USES = 3000
_EXAMPLES = 8


def usage(run: StoredRun, form: str, label: str) -> dict[str, str]:
    """As the cells of a suggestion: `count`, `neighbours`, a `warning` about capitals, and `example_1` onward."""
    columns = ("at", "stretch", "start", "end", "text")
    uses = run.index().filter(label=label, form=form).sort("position").select(columns).collect()
    if uses.is_empty():
        return {}
    sample = with_contexts(run, uses.gather_every(uses.height // _MOST_USES + 1), NEARBY).select(
        "left", "text", "right"
    )
    ordinary = run.index(run.parts[:: len(run.parts) // 4 + 1]).select(columns).collect()
    own = _windows(sample)
    others = _windows(with_contexts(run, ordinary.gather_every(ordinary.height // _ORDINARY_USES + 1), NEARBY))
    numbers = dict(zip(dict.fromkeys(["", *(word for window in own + others for word in window)]), count()))
    around, elsewhere = (np.array([[numbers[word] for word in row] for row in rows]) for rows in (own, others))
    counts = np.bincount(elsewhere.ravel(), minlength=len(numbers)) + 1
    cells = {"count": str(uses.height), "neighbours": commonest_neighbours(around, counts / counts.sum(), [*numbers])}
    capitals = uses["text"].str.contains(r"^\p{Lu}").sum()
    if capitals > uses.height / 4:
        cells["warning"] = f"{capitals:,} of its {uses.height:,} uses have a capital"
    examples = sample.gather_every(-(-sample.height // _EXAMPLES)).iter_rows()
    return cells | {f"example_{n}": f"{left}[{text}]{right}" for n, (left, text, right) in enumerate(examples, 1)}


def _windows(uses: pl.DataFrame) -> list[list[str]]:
    """The folded words on both sides of each, padded with empty ones."""
    lefts, rights = ([as_text(spaced(text)).split() for text in fold_forms(uses[side])] for side in ("left", "right"))
    windows = (left[-WITHIN:] + right[:WITHIN] for left, right in zip(lefts, rights, strict=True))
    return [window + [""] * (2 * WITHIN - len(window)) for window in windows]
