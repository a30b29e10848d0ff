"""What a curator needs to judge a suggestion: examples of its use, and its commonest neighbours."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from voorval.expand.seeds import Candidate
from voorval.expand.study import Study
from voorval.lexicon.conditions import WITHIN
from voorval.spelling.fold import SPACE, Offsets, fold_forms
from voorval.tagger.neighbours import commonest_neighbours

_CONTEXT = 60
_MOST_USES = 400
_MARKER_LINE = re.compile(r"(?m)^#\+.*")
_CUT_AT_THE_START = re.compile(r"^\w+(?=\W)")
_CUT_AT_THE_END = re.compile(r"(?<=\W)\w+$")


def evidence(study: Study, candidates: Sequence[Candidate]) -> Iterator[dict[str, str]]:
    """The cells `example_1`, `example_2` and `neighbours` of each."""
    sequences = [_sequences(study, forms) for forms in _folded(candidates)]
    is_wanted = np.zeros(len(study.spellings), bool)
    is_wanted[[sequence[0] for own in sequences for sequence in own]] = True
    places = np.flatnonzero(is_wanted[study.tokens])
    places = places[np.argsort(study.tokens[places], kind="stable")]
    firsts = study.tokens[places]
    usual = study.counts / study.counts.sum()
    window = np.array([step for step in range(-WITHIN, WITHIN + 1) if step])

    @cache
    def piece_text(piece: int) -> str:
        return study.text[study.piece_bytes[piece] : study.piece_bytes[piece + 1]].tobytes().decode()

    def example(first: int, last: int) -> str:
        text = piece_text(int(study.piece_tokens.searchsorted(first, "right")) - 1)
        start = int(study.starts[first])
        end = int(study.starts[last]) + int(study.lengths[last])
        left = text[max(start - _CONTEXT, 0) : start].rpartition("\0")[2]
        right = text[end : end + _CONTEXT].partition("\0")[0]
        if len(left) == _CONTEXT:
            left = _CUT_AT_THE_START.sub("", left)
        if len(right) == _CONTEXT:
            right = _CUT_AT_THE_END.sub("", right)
        return " ".join(_MARKER_LINE.sub("", f"{left}[{text[start:end]}]{right}").split())

    for own in sequences:
        uses = np.sort(np.concatenate([_uses(study, places, firsts, sequence) for sequence in own]))
        if not len(uses):
            yield {}
            continue
        # From different parts of the corpus.
        shown = dict.fromkeys(uses[[len(uses) // 4, 3 * len(uses) // 4]].tolist())
        cells = {f"example_{n}": example(use, use + len(own[0]) - 1) for n, use in enumerate(shown, 1)}
        spread = uses[:: len(uses) // _MOST_USES + 1]
        around = study.tokens[(spread[:, None] + window).clip(0, len(study.tokens) - 1)].astype(np.intp)
        itself = [number for sequence in own for number in sequence]
        yield cells | {"neighbours": commonest_neighbours(around, usual, study.texts, itself)}


def _folded(candidates: Sequence[Candidate]) -> list[list[bytes]]:
    forms = iter(fold_forms(text for candidate in candidates for text in candidate.spellings))
    return [[next(forms) for _ in candidate.spellings] for candidate in candidates]


def _sequences(study: Study, forms: list[bytes]) -> list[list[int]]:
    return [[study.numbers.get(part, 0) for part in form.split(bytes([SPACE]))] for form in forms]


def _uses(study: Study, places: Offsets, firsts: NDArray[np.int32], sequence: list[int]) -> Offsets:
    """Where the sample has this run of spellings."""
    wanted = np.int32(sequence[0])
    uses = places[firsts.searchsorted(wanted) : firsts.searchsorted(wanted, "right")]
    uses = uses[uses + len(sequence) <= len(study.tokens)]
    for step, number in enumerate(sequence[1:], 1):
        uses = uses[(study.tokens[uses + step] == number) & study.is_joined[uses + step - 1]]
    return uses
