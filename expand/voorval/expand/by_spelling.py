"""Finds other spellings and inflections of the words that a lexicon has."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from voorval.expand.seeds import Candidate, Seeds, Settled
from voorval.expand.spaces import Space
from voorval.expand.study import Study, is_wordlike
from voorval.lexicon import Entry
from voorval.spelling.fold import Offsets

_ALIKE = 0.84
_SHORTEST_ROOT = 4
# Two words that are each used this often have vectors to go by, and are unrelated if those are further apart.
_WELL_KNOWN = 10
_RELATED = {"inflection": 0.22, "variant": 0.45}
_WORTH_A_ROW = 8
_ENOUGH_TOKENS = 200_000
_PAIRS_AT_ONCE = 1 << 24


def variants(study: Study, seeds: Seeds, wanted: Offsets, settled: Settled) -> Iterator[Candidate]:
    """For each of these seeds that has some, the spellings that the lexicon lacks."""
    done = {-1}
    for number in wanted.tolist():
        word = int(seeds.words[number])
        if word in done:
            continue
        done.add(word)
        if found := settled.candidate(word, seeds.entries[number], "variant", 1, spelling=1):
            yield found._replace(quality=_chance(1.5 + _size_bonus(found.count, seeds.keys[number])))


def relatives(
    study: Study, spaces: Sequence[Space], seeds: Seeds, wanted: Offsets, settled: Settled
) -> Iterator[Candidate]:
    """Words that share a root with one of these seeds or look like it, unless their use shows them to be others."""
    words, numbers = _pairs(study, seeds, wanted, settled.words.union(seeds.words.tolist()))
    trusted = [space for space in spaces if space.given or len(study.tokens) >= _ENOUGH_TOKENS]
    cosines = np.zeros(len(words), np.float32)
    for space in reversed(trusted):
        own = (space.of(words) * space.of(seeds.words[numbers])).sum(1)
        cosines = np.where(own, own, cosines)
    sureness = np.minimum(np.minimum(study.totals[words], study.totals[seeds.words[numbers]]) / _WELL_KNOWN, 1)
    best: dict[int, tuple[float, int, str, float, float]] = {}
    for word, number, cosine, sure in zip(*(a.tolist() for a in (words, numbers, cosines, sureness)), strict=True):
        key = study.keys[word]
        likeness = Indel.normalized_similarity(key, seeds.keys[number])
        has_its_root = study.roots[word] == seeds.roots[number] and len(seeds.roots[number]) >= _SHORTEST_ROOT
        kind = "inflection" if has_its_root else "variant"
        if cosine and sure == 1 and cosine < _RELATED[kind]:
            continue
        logit = 8 * (likeness - 0.95) + 1.5 * has_its_root + _size_bonus(study.totals[word], key)
        if cosine:
            logit += 4 * sure * (cosine - 0.35)
        found = (logit, number, kind, cosine, likeness)
        best[word] = max(best.get(word, found), found)
    for word, (logit, number, kind, cosine, likeness) in best.items():
        if logit > 0:
            signals = {"vector": cosine or None, "spelling": likeness}
            if candidate := settled.candidate(word, seeds.entries[number], kind, _chance(logit), **signals):
                yield candidate


def rare_ones_together(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """A seed's rare forms of one kind become one row, since each alone is not worth a decision."""
    groups: dict[tuple[Entry, str], list[Candidate]] = {}
    for candidate in candidates:
        if candidate.count >= _WORTH_A_ROW and candidate.spelling != 1:
            yield candidate
        else:
            groups.setdefault((candidate.seed, candidate.kind), []).append(candidate)
    for group in groups.values():
        group.sort(key=lambda candidate: -candidate.count)
        yield group[0]._replace(
            spellings=[spelling for candidate in group for spelling in candidate.spellings],
            count=sum(candidate.count for candidate in group),
            quality=max(candidate.quality for candidate in group),
        )


def _pairs(study: Study, seeds: Seeds, wanted: Offsets, excluded: set[int]) -> tuple[Offsets, Offsets]:
    """Words, each with a seed that has its root or nearly its spelling."""
    by_root: dict[bytes, list[int]] = {}
    for number in wanted.tolist():
        if len(seeds.roots[number]) >= _SHORTEST_ROOT:
            by_root.setdefault(seeds.roots[number], []).append(number)
    pairs = [(word, n) for word, root in enumerate(study.roots) if root in by_root for n in by_root[root]]
    # A word that stands only once and is merely alike is too often a slip for something else.
    repeated = np.flatnonzero(study.totals > 1)
    keys = [study.keys[word] for word in repeated.tolist()]
    by_key: dict[bytes, list[int]] = {}
    for number in wanted.tolist():
        by_key.setdefault(seeds.keys[number], []).append(number)
    distinct = list(by_key)
    at_once = _PAIRS_AT_ONCE // max(len(keys), 1) + 1
    for first in range(0, len(distinct), at_once):
        own = distinct[first : first + at_once]
        likeness = process.cdist(own, keys, scorer=Indel.normalized_similarity, score_cutoff=_ALIKE, workers=-1)
        rows, columns = np.divmod(np.flatnonzero(likeness > 0), max(len(keys), 1))
        alike = zip(repeated[columns].tolist(), rows.tolist(), strict=True)
        pairs += [(word, number) for word, row in alike for number in by_key[own[row]]]
    kept = [pair for pair in set(pairs) if pair[0] not in excluded and is_wordlike(study.keys[pair[0]])]
    words, numbers = np.array(sorted(kept), np.intp).reshape(-1, 2).T
    return words, numbers


def _size_bonus(count: int, key: bytes) -> float:
    """A common word is worth more, and a long one is less likely to be alike by chance."""
    return 0.35 * math.log(min(count, 200)) + 0.15 * (min(len(key), 10) - 8)


def _chance(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
