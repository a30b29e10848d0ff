"""Finds new words by the company that they keep."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from voorval.expand.seeds import Candidate, Seeds, Settled
from voorval.expand.spaces import Space, role_space
from voorval.expand.study import Study, is_wordlike
from voorval.spelling import normalise
from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix, unit

# Scores are in standard deviations above any word's. The weights were chosen on the themes for tuning.
_NEAREST_SEEDS = 0.35
_HUBS = 0.4
_FEEDBACK = 3.0
_FEEDBACK_DAMPING = 2.0
_MOST_FEEDBACK = 1000
_NAME = 1.5
_KIN = 3.0
_ROLE_WITH_FEW_SEEDS = 1.0
_ROLE_WITH_MANY = 4.0
_MANY_SEEDS = 150
_LEAST = 0.5
_RIVAL_MARGIN = 0.3
_SHORTEST_ROOT = 4
_LIKE_ROOT = 0.8


class _Theme(NamedTuple):
    """Some words that stand for one type, as their vectors in each space."""

    vectors: list[Matrix]

    def __bool__(self) -> bool:
        return any(len(own) for own in self.vectors)


class MeaningRanker:
    """Holds every word against each type's seeds, and against the words that were rejected for that type."""

    def __init__(self, study: Study, spaces: Sequence[Space], seeds: Seeds, rejected: Seeds) -> None:
        self._study = study
        self._spaces = spaces
        self._roles = role_space(study)
        self._seeds = seeds
        self._rejected = rejected
        texts = [normalise(entry.form) for entry in seeds.entries]
        self._seed_vectors = [space.of(seeds.words, texts) for space in spaces]

    def seeds_without_vectors(self, labels: Sequence[str]) -> list[str]:
        """The forms of these types that can lead to spellings only."""
        has_one = np.any([vectors.any(1) for vectors in self._seed_vectors], axis=0) if self._spaces else False
        lacking = np.isin(self._seeds.labels, labels) & np.logical_not(has_one)
        return [self._seeds.entries[number].form for number in np.flatnonzero(lacking).tolist()]

    def candidates(self, labels: Sequence[str], settled: Settled, taken: set[int], most: int) -> Iterator[Candidate]:
        """The best first. A word whose relative is known or came before it has to wait."""
        shortlists = self._shortlists(labels, settled.words | taken, most)
        queue = []
        for label, scores in shortlists.items():
            # Types take turns to some degree, or the tightest would fill the list.
            for rank, (word, score) in enumerate(sorted(scores.items(), key=lambda item: -item[1])):
                queue.append((-score + 0.5 * math.log(1 + rank / 5), False, word, label))
        heapq.heapify(queue)
        families = {label: _Families([self._seeds.roots[n] for n in self._seeds.of(label)]) for label in shortlists}
        given = set()
        while queue:
            cost, has_waited, word, label = heapq.heappop(queue)
            rivals = {other: scores[word] for other, scores in shortlists.items() if word in scores}
            if word in given or rivals.pop(label) < max(rivals.values(), default=0):
                continue
            root = self._study.roots[word]
            if not has_waited and families[label].has(root):
                heapq.heappush(queue, (cost + _KIN, True, word, label))
                continue
            families[label].add(root)
            given.add(word)
            close = [other for other, score in rivals.items() if score > shortlists[label][word] - _RIVAL_MARGIN]
            if candidate := self._candidate(word, label, -cost, close, settled):
                yield candidate

    def _candidate(self, word: int, label: str, score: float, rivals: list[str], settled: Settled) -> Candidate | None:
        seed, cosine = self._nearest_seed(word, label)
        likeness = Indel.normalized_similarity(self._study.keys[word], self._seeds.keys[seed])
        quality = 1 / (1 + math.exp(2 - score))
        found = settled.candidate(word, self._seeds.entries[seed], "synonym", quality, vector=cosine, spelling=likeness)
        if found and rivals and not found.warning:
            rival = self._seeds.entries[self._nearest_seed(word, rivals[0])[0]]
            return found._replace(warning=f"as close to {rival.label} ({rival.form})")
        return found

    def _nearest_seed(self, word: int, label: str) -> tuple[int, float]:
        own = self._seeds.of(label)
        for space, vectors in zip(self._spaces, self._seed_vectors, strict=True):
            cosines = vectors[own] @ space.of(np.array([word]))[0]
            if cosines.any():
                break
        return int(own[cosines.argmax()]), float(cosines.max())

    def _shortlists(self, labels: Sequence[str], excluded: set[int], most: int) -> Mapping[str, dict[int, float]]:
        """For each type, the words that are worth a look with their scores."""
        study = self._study
        themes = {label: self._theme(self._seeds.of(label)) for label in labels}
        themes = {label: theme for label, theme in themes.items() if theme}
        if not themes:
            return {}
        is_open = np.any([space.rows[:-1] >= 0 for space in self._spaces], axis=0)
        is_open[list(excluded - {-1})] = False
        words = np.array([word for word in np.flatnonzero(is_open).tolist() if is_wordlike(study.keys[word])], np.intp)
        scorer = _Scorer(self._spaces, list(themes.values()))
        size = 4 * most // math.isqrt(len(themes)) + 200
        shortlists = {}
        for label, theme in themes.items():
            rough = scorer.scores(theme, words, roughly=True)
            chosen = words[np.argsort(-rough, kind="stable")[:size]]
            scores = scorer.scores(theme, chosen)
            scores += self._role_bonuses(label, chosen) - self._name_penalties(label, chosen)
            scores += self._feedback(label, chosen)
            is_good = scores > _LEAST
            shortlists[label] = dict(zip(chosen[is_good].tolist(), scores[is_good].tolist(), strict=True))
        return shortlists

    def _feedback(self, label: str, words: Offsets) -> Matrix:
        """A ridge regression that tells the type's seeds from the words that were rejected for it."""
        sides = (seeds.words[seeds.of(label)] for seeds in (self._seeds, self._rejected))
        right, wrong = (side[side >= 0][-_MOST_FEEDBACK:] for side in sides)
        if not (len(right) and len(wrong)):
            return np.zeros(len(words), np.float32)
        examples = self._features(np.append(right, wrong))
        centre = examples.mean(0)
        examples -= centre
        is_right = np.arange(len(examples)) < len(right)
        similarities = examples @ examples.T + _FEEDBACK_DAMPING * np.eye(len(examples))
        weights = examples.T @ np.linalg.solve(similarities, is_right - is_right.mean())
        return np.asarray(_FEEDBACK * (self._features(words) - centre) @ weights, np.float32)

    def _features(self, words: Offsets) -> Matrix:
        spaces = [*self._spaces, self._roles] if len(self._roles.matrix) else self._spaces
        return np.hstack([space.of(words) for space in spaces])

    def _role_bonuses(self, label: str, words: Offsets) -> Matrix:
        """Near *elected* stands *deacon*, but *chosen* is used as it is. More seeds show better what is wanted."""
        if not len(self._roles.matrix):
            return np.zeros(len(words), np.float32)
        seeds = self._roles.of(self._seeds.words[self._seeds.of(label)])
        nearest = np.sort(self._roles.of(words) @ seeds.T, axis=1)[:, -2:].mean(1)
        sureness = len(self._seeds.words) / (len(self._seeds.words) + _MANY_SEEDS)
        weight = _ROLE_WITH_FEW_SEEDS + sureness * (_ROLE_WITH_MANY - _ROLE_WITH_FEW_SEEDS)
        return np.asarray(weight * (nearest - 0.5 * seeds.any()))

    def _name_penalties(self, label: str, words: Offsets) -> Matrix:
        """A word that nearly always has a capital is a name, unless the seeds have capitals too."""
        shares = self._study.capital_shares
        seeds = self._seeds.words[self._seeds.of(label)]
        seeds_are_names = (shares[seeds[seeds >= 0]] > 0.6).sum() > len(seeds) / 3
        return np.where((shares[words] > 0.6) & ~seeds_are_names, _NAME, 0).astype(np.float32)

    def _theme(self, numbers: Offsets) -> _Theme:
        return _Theme([own[numbers][own[numbers].any(1)] for own in self._seed_vectors])


class _Scorer:
    """A word's closeness to the centre of a theme and to its two nearest members, over all spaces."""

    def __init__(self, spaces: Sequence[Space], themes: Sequence[_Theme]) -> None:
        self._spaces = spaces
        self._columns = {id(theme): column for column, theme in enumerate(themes)}
        self._to_centres = []
        for number, space in enumerate(spaces):
            centres = unit(np.array([theme.vectors[number].sum(0) for theme in themes]))
            self._to_centres.append(centres @ space.matrix.T)

    def scores(self, theme: _Theme, words: Offsets, roughly: bool = False) -> Matrix:
        """`roughly` goes by the centre alone, which is all that can be afforded for every word."""
        total = np.zeros(len(words), np.float32)
        weights = np.full(len(words), 1e-9, np.float32)
        for space, members, to_centres in zip(self._spaces, theme.vectors, self._to_centres, strict=True):
            if not len(members):
                continue
            rows = space.rows[words]
            to_centre = to_centres[self._columns[id(theme)]]
            closeness = to_centre[rows]
            if not roughly:
                nearest = np.sort(space.matrix[rows] @ members.T, axis=1)[:, -2:].mean(1)
                closeness = (1 - _NEAREST_SEEDS) * closeness + _NEAREST_SEEDS * nearest
            if space.hubs is not None:
                closeness = closeness - _HUBS * space.hubs[rows]
            total += np.where(rows >= 0, space.weight * (closeness - to_centre.mean()) / (to_centre.std() + 1e-6), 0)
            # A word that is too rare for the corpus's own vectors is less sure. One that the given ones lack is not.
            weights += space.weight * ((rows >= 0) | (space.given is None))
        return total / weights


class _Families:
    """Roots, to which another is kin if one holds the other or they are spelt much alike."""

    def __init__(self, roots: list[bytes]) -> None:
        self._roots = list(dict.fromkeys(roots))

    def add(self, root: bytes) -> None:
        self._roots.append(root)

    def has(self, root: bytes) -> bool:
        if len(root) < _SHORTEST_ROOT:
            return root in self._roots
        if any(root in other or (len(other) >= _SHORTEST_ROOT and other in root) for other in self._roots):
            return True
        scorer = Indel.normalized_similarity
        return process.extractOne(root, self._roots, scorer=scorer, score_cutoff=_LIKE_ROOT) is not None
