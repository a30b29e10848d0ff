"""Ranks a corpus's words and phrases as additions to a lexicon."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voorval.expand.scoring import Groups, Scorer
from voorval.expand.vocabulary import Vocabulary
from voorval.lexicon import Entry
from voorval.spelling.fold import GAP, SPACE, as_text, fold_forms
from voorval.spelling.variants import Kind, Rules, VariantIndex
from voorval.vectors import Vectors

# Beside the weights in `scoring`: for how often a word occurs, and its share among its spellings.
_COUNT = 0.55
_SHARE = 0.9
_SPACE = bytes([SPACE])


class Candidate(NamedTuple):
    """A word or phrase that could be added, with the seed that led to it and the reasons."""

    form: str
    label: str
    relation: str
    kind: str
    seed: str
    score: float
    count: int  # type: ignore[assignment]
    vector: float | None
    spelling: float | None
    warning: str | None


class Ranker:
    """Finds candidates for these seeds, away from what was rejected."""

    def __init__(self, seeds: Sequence[Entry], rejected: Sequence[str], vectors: Vectors | None, rules: Rules) -> None:
        self._vectors = vectors or Vectors([""], np.zeros((1, 1), np.float32))
        self._rules = rules
        self._rejected = rejected
        folded = list(zip(fold_forms(seed.form for seed in seeds), seeds, strict=True))
        self._known = {form for form, _ in folded} | set(fold_forms(rejected))
        singles = sorted((pair for pair in folded if min(pair[0]) > GAP), key=lambda pair: pair[1].label)
        self._forms = [form for form, _ in singles]
        self._seeds = [seed for _, seed in singles]
        self._phrases = [(form, seed) for form, seed in folded if _SPACE in form]
        self._index = VariantIndex(self._forms, rules)

    def anchors(self) -> list[bytes]:
        """The words around which phrases are worth counting."""
        return self._forms + [max(form.split(_SPACE), key=len) for form, _ in self._phrases]

    def words(self, vocabulary: Vocabulary, min_count: int) -> list[Candidate]:
        """The single words that are worth a look, in no order."""
        words = [word for word in vocabulary.words if len(word) > 2 and (word.isalpha() or not word.isascii())]
        if not words or not self._seeds:
            return []
        counts = np.array([vocabulary.words[word] for word in words])
        texts = as_text(b"\n".join(words)).split("\n")
        keys = self._rules.keys(words)
        variants = self._index.match(words)
        seed_keys = self._rules.keys(self._forms)
        for at, variant in variants.items():
            if variant.kind is not Kind.INFLECTION:
                keys[at] = seed_keys[variant.form]
        # All spellings of a word are scored together, so a rare one borrows the others' vector.
        groups = Groups.of(keys, texts, counts, self._vectors)
        ruled = np.zeros(len(words), bool)
        ruled[list(variants)] = True
        wanted = (counts >= min_count) & (ruled | (groups.counts[groups.numbers] > 1))
        wanted &= np.array([word not in self._known for word in words])
        scorer = Scorer(self._seeds, self._forms, self._rejected, groups, self._vectors, self._rules)
        matches = scorer.best(np.unique(groups.numbers[wanted]))
        usage = _COUNT * np.log(np.minimum(counts, 500)) + _SHARE * counts / groups.counts[groups.numbers]
        candidates = []
        for at in np.flatnonzero(wanted).tolist():
            if match := matches.get(int(groups.numbers[at])):
                seed = self._seeds[match.seed]
                rival = match.rival
                kind = "variant" if match.spelling > 0.99 else "inflection" if match.root > 0.99 else "synonym"
                kind = "variant" if kind == "synonym" and match.spelling >= 0.85 else kind
                score = 1 / (1 + math.exp(-match.logit - usage[at]))
                warning = f"as close to {rival.label} ({rival.form})" if rival else None
                signals = (int(counts[at]), match.vector, match.spelling, warning)
                candidates.append(Candidate(texts[at], seed.label, seed.relation, kind, seed.form, score, *signals))
        return candidates

    def phrases(self, vocabulary: Vocabulary, min_count: int) -> Iterator[Candidate]:
        """Other spellings of the lexicon's phrases, and words that a seed keeps company with."""
        counted = [(p, n) for p, n in vocabulary.phrases.items() if n >= max(min_count, 2) and p not in self._known]
        known = dict(zip(self._phrase_keys([form for form, _ in self._phrases]), self._phrases, strict=True))
        seeds = dict(zip(self._forms, self._seeds, strict=True))
        for (phrase, count), key in zip(counted, self._phrase_keys([p for p, _ in counted]), strict=True):
            parts = phrase.split(_SPACE)
            if key in known:
                seed = known[key][1]
                kind = "variant"
                score = 0.9 - 0.5 / count
            elif count >= 10 and (inside := [seeds[part] for part in parts if part in seeds]):
                seed = inside[0]
                kind = "phrase"
                score = 0.5 * _cohesion(count, parts, vocabulary.words)
            else:
                continue
            if score > 0.05:
                yield Candidate(
                    as_text(b" ".join(parts)),
                    seed.label,
                    seed.relation,
                    kind,
                    seed.form,
                    score,
                    count,
                    None,
                    None,
                    None,
                )

    def _phrase_keys(self, phrases: list[bytes]) -> list[tuple[bytes, ...]]:
        parts = [phrase.split(_SPACE) for phrase in phrases]
        keys = iter(self._rules.keys(word for words in parts for word in words))
        return [tuple(next(keys) for _ in words) for words in parts]


def _cohesion(count: int, parts: list[bytes], words: Counter[bytes]) -> float:
    """How much of its two rarest words' use lies in the phrase."""
    first, second, *_ = sorted(max(words[part], count) for part in parts)
    return math.sqrt(count / math.sqrt(first * second))
