"""Finds other spellings of a lexicon's phrases, and the phrases that its words stand in."""

import math
from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from voorval.expand.seeds import Candidate, Seeds, Settled
from voorval.expand.study import Study
from voorval.spelling.fold import SPACE, Offsets
from voorval.spelling.variants import Rules

_LONGEST_COLLOCATION = 3
_FEWEST_USES = 10


def phrase_variants(
    study: Study, seeds: Seeds, labels: Collection[str], settled: Settled, rules: Rules
) -> Iterator[Candidate]:
    """For each phrase of these types that has some, the spellings that the lexicon lacks."""
    phrases = [(parts, entry) for parts, entry in seeds.phrases if entry.label in labels]
    words = iter(study.words_of([part for parts, _ in phrases for part in parts], rules).tolist())
    by_words = {tuple(next(words) for _ in parts): entry for parts, entry in phrases}
    by_words = {own: entry for own, entry in by_words.items() if -1 not in own}
    if not by_words:
        return
    text = study.words.astype(np.int32)[study.tokens]
    # Only the places where the first two words fit are looked at.
    first_pairs = np.array([own[:2] for own in by_words])
    places = np.flatnonzero(np.isin(np.arange(len(study.heads)), first_pairs[:, 0])[text[:-1]])
    as_number = np.array([len(study.heads), 1])
    pairs = np.column_stack([text[places], text[places + 1]]) @ as_number
    sizes = np.array(list(map(len, by_words)))
    found: dict[tuple[int, ...], Counter[str]] = {}
    for size in np.unique(sizes).tolist():
        fitting = places[np.isin(pairs, first_pairs[sizes == size] @ as_number)]
        for spellings, count in _sequences(study, fitting, size).items():
            own = tuple(study.words[list(spellings)].tolist())
            if own in by_words and _folded(study, spellings) not in settled.forms:
                found.setdefault(own, Counter())[_text(study, spellings)] = count
    for own, counts in found.items():
        texts = [text for text, _ in counts.most_common()]
        yield Candidate(texts, counts.total(), by_words[own], "variant", 0.92 - 0.3 / counts.total(), spelling=1)


def collocations(study: Study, seeds: Seeds, wanted: Offsets, settled: Settled) -> Iterator[Candidate]:
    """Words that one of these seeds keeps company with. As entries they add no mention, but may be more exact."""
    by_word = {int(seeds.words[number]): seeds.entries[number] for number in wanted[::-1].tolist()}
    anchors = np.flatnonzero(np.isin(study.words, list(by_word))[study.tokens])
    for size in range(2, _LONGEST_COLLOCATION + 1):
        places = np.unique(anchors[:, None] - np.arange(size))
        for spellings, count in _sequences(study, places[places >= 0], size, _FEWEST_USES).items():
            # How much of its two rarest words' use lies in the phrase.
            first, second, *_ = sorted(study.counts[list(spellings)].tolist())
            quality = math.sqrt(count / math.sqrt(max(first * second, count**2)))
            seed = next(by_word[word] for word in study.words[list(spellings)].tolist() if word in by_word)
            if quality > 0.1 and _folded(study, spellings) not in settled.forms:
                yield Candidate([_text(study, spellings)], count, seed, "phrase", quality)


def _sequences(study: Study, places: Offsets, size: int, fewest: int = 1) -> dict[tuple[int, ...], int]:
    """How often each run of so many spellings starts at one of these places, with only spaces inside it."""
    spans = places[places + size <= len(study.tokens), None] + np.arange(size)
    spans = spans[study.is_joined[spans[:, :-1]].all(1)]
    sequences, counts = np.unique(study.tokens[spans], axis=0, return_counts=True)
    return dict(zip(map(tuple, sequences[counts >= fewest].tolist()), counts[counts >= fewest].tolist(), strict=True))


def _folded(study: Study, spellings: tuple[int, ...]) -> bytes:
    return bytes([SPACE]).join(study.spellings[number] for number in spellings)


def _text(study: Study, spellings: tuple[int, ...]) -> str:
    return " ".join(study.texts[number] for number in spellings)
