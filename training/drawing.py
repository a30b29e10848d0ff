"""Chooses passages to label."""

import csv
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from passages import Passage
from voorval.context.decoding import softmax
from voorval.context.model import ContextModel
from voorval.context.perusal import Perusal
from voorval.context.pieces import keys_of
from voorval.document import Document
from voorval.spelling.variants import Rules
from voorval.tagger.batch import Batch, in_batches

GENRES = ("handwriting", "journals", "treaties")
_ANNOTATED = re.compile(r"_3598_0(79[7-9]|80\d)$")
_SET_ASIDE_ONE_IN = 12
_WORD = re.compile(r"\S+")


class Stretch(NamedTuple):
    document: Document
    page: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]

    @property
    def genre(self) -> str:
        folder = self.document.id.partition("/")[0]
        return {"daghregisters": "journals", "corpus-diplomaticum": "treaties"}.get(folder, "handwriting")

    @property
    def is_annotated(self) -> bool:
        """GLOBALISE's annotators labelled these scans, which serve to tune and to score."""
        return bool(_ANNOTATED.search(self.page))

    def passage(self, drawn: str) -> Passage:
        passage = Passage.of(self.document, self.start, self.end, drawn)
        passage.set_aside = is_set_aside(self.page)
        return passage


def is_set_aside(page: str) -> bool:
    """Whole pages are set aside, so that no sentence is half seen."""
    return zlib.crc32(page.encode()) % _SET_ASIDE_ONE_IN == 0


def pages_of(document: Document) -> list[Stretch]:
    """Without the lines that name them."""
    if not document.hidden:
        return [Stretch(document, document.id, 0, len(document.text))]
    ends = [start for start, _ in document.hidden[1:]] + [len(document.text)]
    return [Stretch(document, page.id, page.start, end) for page, end in zip(document.pages, ends, strict=True)]


def free_stretches(sources: dict[str, Document], labelled: Iterable[Passage], words: int) -> list[Stretch]:
    """Stretches of about so many words that no passage touches, in a random order."""
    taken: dict[str, list[Passage]] = defaultdict(list)
    for passage in labelled:
        taken[passage.document].append(passage)
    stretches = [
        stretch
        for document in sources.values()
        for page in pages_of(document)
        if not page.is_annotated
        for stretch in _cut(page, words)
        if not any(other.start < stretch.end and stretch.start < other.end for other in taken[document.id])
    ]
    random.Random(len(stretches)).shuffle(stretches)
    return stretches


def _cut(page: Stretch, words: int) -> Iterator[Stretch]:
    spans = [word.span() for word in _WORD.finditer(page.document.text, page.start, page.end)]
    count = round(len(spans) / words)
    edges = [len(spans) * number // count for number in range(count + 1)] if count else []
    for first, stop in pairwise(edges):
        yield page._replace(start=spans[first][0], end=spans[stop - 1][1])


def is_prose(stretch: Stretch) -> bool:
    """Tables, indexes and noise have few plain words."""
    words = stretch.text.split()
    return sum(word.isalpha() and word.islower() and len(word) > 1 for word in words) > 0.5 * len(words)


def at_random(stretches: Sequence[Stretch], genre: str) -> Iterator[Stretch]:
    """Prose, and one in ten of the rest, so that a model has seen a table too."""
    for number, stretch in enumerate(stretches):
        if stretch.genre == genre and (is_prose(stretch) or number % 10 == 0):
            yield stretch


def around_hints(stretches: Sequence[Stretch]) -> Iterator[Stretch]:
    """The themes of hints.csv take turns. Within each, a word is drawn by the square root of its count."""
    with Path(__file__).with_name("hints.csv").open(encoding="utf-8") as file:
        patterns = [re.compile(rf"\b({row['pattern']})\b", re.IGNORECASE) for row in csv.DictReader(file)]
    prose = [stretch for stretch in stretches if is_prose(stretch)]
    seen = set()
    for turn in zip(*(_by_word(prose, pattern) for pattern in patterns), strict=False):
        for stretch in turn:
            if (place := (stretch.document.id, stretch.start)) not in seen:
                seen.add(place)
                yield stretch


def _by_word(stretches: Sequence[Stretch], pattern: re.Pattern[str]) -> list[Stretch]:
    by_word = defaultdict(list)
    for stretch in stretches:
        if hit := pattern.search(stretch.text):
            by_word[hit[0].lower()].append(stretch)
    chance = random.Random(0).random
    turns = [((n + chance()) / len(own) ** 0.5, one) for own in by_word.values() for n, one in enumerate(own)]
    return [stretch for _, stretch in sorted(turns, key=lambda turn: turn[0])]


def where_unsure(stretches: Sequence[Stretch], model: ContextModel, types: Sequence[str] = ()) -> list[Stretch]:
    """Prose, by how much the model doubts its events and their types. Doubt about a rare type weighs more.

    With `types`, only the doubt about those counts.
    """
    prose = [stretch for stretch in stretches if is_prose(stretch)]
    documents = (Document(str(number), stretch.text) for number, stretch in enumerate(prose))
    doubts = pl.concat(_doubts(Batch(batch), model, types) for batch in in_batches(documents))
    weighed = doubts.with_columns(pl.col("doubt") * pl.len().over("type") ** -0.4)
    totals = weighed.group_by("stretch").agg(pl.col("doubt").sum(), pl.col("word").get(pl.col("doubt").arg_max()))
    # Treaties repeat their formulas, so few stretches are drawn for the same word.
    is_early = pl.int_range(pl.len()).over("word") < (15 if types else 1)
    best = totals.sort("doubt", "stretch", descending=True).filter(is_early)
    return [prose[number] for number in best["stretch"]]


def _doubts(batch: Batch, model: ContextModel, wanted: Sequence[str]) -> pl.DataFrame:
    """For each token that may be an event: the chance that it is one, and that the model would get it wrong."""
    perusal = Perusal(model, batch)
    tokens, chances = perusal.event_chances
    types = softmax(perusal.type_scores(tokens))
    types *= (1 - chances[:, :1]) * np.isin(model.labels("event"), wanted or model.labels("event"))
    is_event = types.sum(1)
    doubt = is_event * (1 - types.max(1))
    stretches = int(batch.documents[0].id) + batch.owners(perusal.stream.starts[tokens])
    words = pl.Series(keys_of(perusal.stream.spellings, Rules.load())).gather(perusal.stream.kinds[tokens])
    columns = {"stretch": stretches, "word": words, "type": types.argmax(1), "doubt": doubt}
    return pl.DataFrame(columns).filter(is_event > 0.1)


def up_to(stretches: Iterable[Stretch], words: int) -> Iterator[Stretch]:
    """The first of them, until they hold so many words."""
    for stretch in stretches:
        if words <= 0:
            return
        words -= len(stretch.text.split())
        yield stretch
