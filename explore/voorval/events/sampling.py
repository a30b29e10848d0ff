"""Picks the passages that are most worth annotating."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from voorval.corpus.destinations import check_output
from voorval.corpus.frames import Texts
from voorval.errors import VoorvalError
from voorval.events.passages import Collection, event_labels
from voorval.events.terms import DUPLICATE, Terms
from voorval.files import StrPath
from voorval.files.results import save_table
from voorval.learn.passages import PassageFeatures, PassageModel
from voorval.options import Options, check_range, texts_of
from voorval.runs.periods import Periods
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules
from voorval.tagger.recipe import TaggerSource

_MOST_HELD = 60_000
_FEWEST_WORDS = 5
Pick = tuple[int, str, float]
"""A passage's number, why it was picked, and its score."""


def sample(
    inputs: Texts,
    size: int | None = None,
    lexicon: TaggerSource = None,
    *,
    uncertain: bool = False,
    negatives: float = 0.1,
    years: int = 10,
    seed: int = 0,
    output: StrPath | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Pick passages to annotate next, balanced over types and periods. `export` takes the result.

        voorval.sample("archive/", 50, types=["Uprising", "Sinking"])

    The further options are those of `voorval sample`: `keyword`, `unit`, `around`, `metadata`, and those of `tag`.
    """
    with Options(options) as given:
        collection = Collection(inputs, lexicon, given, "page")
        keywords = " ".join(texts_of(given.many("keyword"))).split()
        size = given.one("n", size)
    if size is None:
        raise VoorvalError("say how many passages to pick, with size=.")
    check_range("size", size, 1)
    check_range("negatives", negatives, 0, 1)
    check_output(output, collection.inputs)
    collection.warn_of_idle_options(uses_lexicon=True)
    uncertain = uncertain or bool(collection.recipe.models and not keywords)
    rules = Rules.load(collection.recipe.language)
    rng = np.random.default_rng(seed)
    queries = _queries(collection, keywords, uncertain)
    passages = _held(collection, queries, rules, rng)
    terms = Terms(passages["text"], rules)
    scores = {name: terms.bm25(terms.columns(words)) for name, words in queries.items()}
    if uncertain:
        doubt = _doubt(passages, next(iter(collection.classifiers), None))
        scores = {name: np.where(score > 0, doubt, 0) for name, score in scores.items()} or {"uncertain": doubt}
    periods = passages.select(Periods(years).placed().fill_null(-1)).to_series().to_numpy()
    picked = _table(passages, _Picker(terms, scores, periods, rng).pick(size, round(size * negatives)))
    if output:
        save_table([picked], output)
    return picked


def _queries(collection: Collection, keywords: list[str], uncertain: bool) -> dict[str, list[str]]:
    """The words of each type that is asked for, and the keywords. If nothing is asked for, every type's."""
    lexicon = collection.recipe.lexicon()
    types = [lexicon.ontology[name].name for name in collection.types]
    if not types and not keywords and not uncertain:
        types = sorted({entry.label for entry in lexicon.entries})
    queries = {name: [e.form for e in lexicon.select(name).entries if " " not in e.form] for name in types}
    if keywords:
        queries["keywords"] = keywords
    return queries


class _Picker:
    """Queries and periods take turns. Near-duplicates of what is already chosen are passed over."""

    def __init__(self, terms: Terms, scores: dict[str, Any], periods: Offsets, rng: np.random.Generator) -> None:
        self._scores = scores
        self._periods = periods
        self._rng = rng
        self._is_usable = terms.counts.sum(1) >= _FEWEST_WORDS
        self._vectors = terms.vectors()
        self._shuffled = rng.permutation(len(periods))
        self._chosen: list[Pick] = []

    def pick(self, size: int, negatives: int) -> list[Pick]:
        highest = np.max(list(self._scores.values()), axis=0)
        fitting_nothing = self._shuffled[highest[self._shuffled] == 0]
        self._take(self._fresh(fitting_nothing, "negative", highest), negatives)
        names = self._rng.permutation(list(self._scores)).tolist()
        self._take(_in_turns(map(self._best, names)), size)
        return self._chosen

    def _take(self, picks: Iterator[Pick], total: int) -> None:
        # One by one, since each pick rules out its duplicates.
        for pick in islice(picks, total - len(self._chosen)):
            self._chosen.append(pick)

    def _best(self, name: str) -> Iterator[Pick]:
        scores = self._scores[name]
        ranked = self._shuffled[np.argsort(-scores[self._shuffled], kind="stable")][: (scores > 0).sum()]
        periods = self._rng.permutation(np.unique(self._periods))
        return _in_turns([self._fresh(ranked[self._periods[ranked] == period], name, scores) for period in periods])

    def _fresh(self, candidates: Offsets, reason: str, scores: Any) -> Iterator[Pick]:
        for at in candidates[self._is_usable[candidates]].tolist():
            taken = self._vectors[np.array([other for other, _, _ in self._chosen], np.intp)]
            if (taken @ self._vectors[[at]].toarray()[0]).max(initial=0) < DUPLICATE:
                yield at, reason, float(scores[at])


def _table(passages: pl.DataFrame, chosen: list[Pick]) -> pl.DataFrame:
    rows = pl.DataFrame(chosen, {"at": pl.UInt32, "reason": pl.String, "score": pl.Float64}, orient="row").sort("at")
    picked = passages[rows["at"]].with_columns(rows["reason"], rows["score"].round(3))
    with_place = pl.format("{}_{}", "document", pl.coalesce("page", "start"))
    name = pl.when(pl.col("start") == 0).then("document").otherwise(with_place)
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


def _doubt(passages: pl.DataFrame, model: PassageModel | None) -> Any:
    """For a classifier, how near its closest call is to a half; for a tagger, the share of such calls."""
    if model:
        chances = model.probabilities(PassageFeatures.of(passages["text"].to_list(), model.encoder))
        return (4 * chances * (1 - chances)).max(1)
    score = pl.element().struct.field("score")
    doubts = pl.col("mentions").list.eval(4 * score * (1 - score)).list.sum() / (event_labels().list.len() + 3)
    if not (doubt := passages.select(doubts).to_series().to_numpy()).any():
        raise VoorvalError("no mention has a score to be unsure of. Give a --model, or a run that was made with one.")
    return doubt


def _in_turns(groups: Iterable[Iterator[Pick]]) -> Iterator[Pick]:
    waiting = deque(groups)
    while waiting:
        group = waiting.popleft()
        if (pick := next(group, None)) is not None:
            yield pick
            waiting.append(group)
