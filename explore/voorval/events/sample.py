"""Picks the passages that are most worth annotating."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from voorval.errors import VoorvalError
from voorval.events.passages import Collection, event_labels
from voorval.events.terms import DUPLICATE, Terms
from voorval.learn.passages import Inputs, Passages
from voorval.lexicon import Lexicon
from voorval.runs.periods import Periods
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules

_MOST_HELD = 60_000
_FEWEST_WORDS = 5
Pick = tuple[int, str, float]
"""A passage's number, why it was picked, and its score."""


@dataclass(frozen=True)
class Wish:
    size: int
    keywords: Sequence[str] = ()
    types: Sequence[str] = ()
    uncertain: bool = False
    """Rank by how unsure the model is."""
    negatives: float = 0.1
    years: int = 10
    seed: int = 0


def sample(
    collection: Collection,
    wish: Wish,
    lexicon: Lexicon | None = None,
    *,
    model: Passages | None = None,
    rules: Rules | None = None,
) -> pl.DataFrame:
    """Types, keywords and periods take turns. Near-duplicates of what is already chosen are passed over."""
    lexicon = Lexicon.load(lexicon)
    rules = rules or Rules.load()
    rng = np.random.default_rng(wish.seed)
    types = [lexicon.ontology[name].name for name in wish.types]
    if not types and not wish.keywords and not wish.uncertain:
        types = sorted({entry.label for entry in lexicon.entries})
    queries = {
        name: [entry.form for entry in lexicon.select([name]).entries if " " not in entry.form] for name in types
    }
    queries |= {"keywords": " ".join(wish.keywords).split()} if wish.keywords else {}
    passages = _held(collection, queries, rules, rng)
    terms = Terms(passages["text"], rules)
    scores = {name: terms.bm25(terms.columns(words)) for name, words in queries.items()}
    if wish.uncertain:
        doubt = _doubt(passages, model)
        scores = {name: doubt * (score > 0) for name, score in scores.items()} or {"uncertain": doubt}
    usable = terms.counts.sum(1) >= _FEWEST_WORDS
    periods = passages.select(Periods(wish.years).placed().fill_null(-1)).to_series().to_numpy()
    shuffled = rng.permutation(len(periods))
    vectors = terms.vectors()
    chosen: list[Pick] = []

    def fresh(candidates: Offsets, reason: str, score: Any) -> Iterator[Pick]:
        for at in candidates[usable[candidates]].tolist():
            taken = vectors[np.array([other for other, _, _ in chosen], np.intp)]
            if (taken @ vectors[[at]].toarray()[0]).max(initial=0) < DUPLICATE:
                yield at, reason, float(score[at])

    def best(name: str) -> Iterator[Pick]:
        ranked = shuffled[np.argsort(-scores[name][shuffled], kind="stable")][: (scores[name] > 0).sum()]
        return _in_turns(
            [fresh(ranked[periods[ranked] == p], name, scores[name]) for p in rng.permutation(np.unique(periods))]
        )

    highest = np.max(list(scores.values()), axis=0)
    for picks, room in (
        (fresh(shuffled[highest[shuffled] == 0], "negative", highest), round(wish.size * wish.negatives)),
        (_in_turns(map(best, rng.permutation(list(scores)).tolist())), wish.size),
    ):
        for pick in islice(picks, room - len(chosen)):
            chosen.append(pick)
    rows = pl.DataFrame(chosen, {"at": pl.UInt32, "reason": pl.String, "score": pl.Float64}, orient="row").sort("at")
    picked = passages[rows["at"]].with_columns(rows["reason"], rows["score"].round(3))
    name = (
        pl.when(pl.col("start") == 0)
        .then("document")
        .otherwise(pl.format("{}_{}", "document", pl.coalesce("page", "start")))
    )
    return picked.select(
        name.alias("id"), "text", "reason", "score", "document", "page", "start", "end", "date_start", "date_end"
    )


def _held(
    collection: Collection, queries: dict[str, list[str]], rules: Rules, rng: np.random.Generator
) -> pl.DataFrame:
    """Of a large archive, a random share is kept in memory, in which passages that fit a rare query weigh most."""
    held: list[pl.DataFrame] = []
    for frame in collection.frames():
        held.append(frame.with_columns(luck=rng.random(frame.height)))
        if sum(part.height for part in held) > 2 * _MOST_HELD:
            table = pl.concat(held)
            terms = Terms(table["text"], rules)
            weights = np.full(table.height, 1 / table.height)
            for fits in (terms.bm25(terms.columns(words)) > 0 for words in queries.values()):
                weights += fits / max(fits.sum(), 1)
            kept = table.with_row_index("at").bottom_k(_MOST_HELD, by=pl.col("luck") / pl.Series(weights))
            held = [kept.sort("at").drop("at")]
    if not sum(part.height for part in held):
        raise VoorvalError("there are no passages to choose from. Check the input.")
    return pl.concat(held)


def _doubt(passages: pl.DataFrame, model: Passages | None) -> Any:
    """For a classifier, how near its closest call is to a half; for a tagger, the share of such calls."""
    if model:
        chances = model.probabilities(Inputs.of(passages["text"].to_list(), model.encoder))
        return (4 * chances * (1 - chances)).max(1)
    score = pl.element().struct.field("score")
    doubts = pl.col("mentions").list.eval(4 * score * (1 - score)).list.sum() / (event_labels().list.len() + 3)
    if not (doubt := passages.select(doubts).to_series().to_numpy()).any():
        raise VoorvalError("no mention has a score to be unsure of. Give a --model, or a run that was made with one.")
    return doubt


def _in_turns(groups: Iterable[Iterator[Pick]]) -> Iterator[Pick]:
    waiting = deque(groups)
    while waiting:
        if (pick := next(group := waiting.popleft(), None)) is not None:
            yield pick
            waiting.append(group)
