"""Cuts text into words, by the rule that the matcher uses, and single symbols."""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from voorval.spelling import is_word_character
from voorval.spelling.fold import Offsets

_BLANK, _WORD, _SYMBOL = range(3)
# What XML cannot hold, and what INCEpTION takes for white space.
_INVISIBLE = re.compile("[\x00-\x1f\ufffe\uffff\u2000-\u200f\u2028-\u202f\u2060-\u206f]")


@cache
def _kind(code: int) -> int:
    character = chr(code)
    if is_word_character(character):
        return _WORD
    return _BLANK if is_blank(character) else _SYMBOL


def is_blank(character: str) -> bool:
    """Whether it is white space, or something invisible that annotation tools take for that."""
    return character.isspace() or bool(_INVISIBLE.match(character))


def token_spans(codes: NDArray[np.uint32]) -> tuple[Offsets, Offsets]:
    """The starts and ends of the tokens."""
    table = np.bincount(codes)
    distinct = np.flatnonzero(table)
    table[distinct] = [_kind(code) for code in distinct.tolist()]
    kinds = np.zeros(len(codes) + 2, np.uint8)
    kinds[1:-1] = table.astype(np.uint8)[codes]
    cuts = (kinds[1:] != kinds[:-1]) | (kinds[1:] == _SYMBOL)
    return np.flatnonzero(cuts & (kinds[1:] != _BLANK)), np.flatnonzero(cuts & (kinds[:-1] != _BLANK))
