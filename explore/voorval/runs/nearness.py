"""Finds words in the context that a run keeps with each mention."""

import polars as pl

from voorval.runs.folder import CONTEXT
from voorval.spelling import BREAK_MARKS, WORD_CHARACTER

_WORD = WORD_CHARACTER[1:-1]
_MARK = f"[{BREAK_MARKS}]"
_MARKS = "\\" + BREAK_MARKS
_OPTIONAL_BREAK = f"(?:{_MARK} {_MARK}?)?"
# polars has no look-around, so these spell out all that may stand beside a word without being more of it.
# A break is a mark, a space and perhaps another mark, between word characters.
_BEFORE = "|".join(
    [
        "^",
        f"[^{_WORD}{_MARKS} ]",
        f"(?:^|[^ ]){_MARK}",
        f"(?:^|[^{_MARKS}]) {_MARK}?",
        f"(?:^|[^{_WORD}]){_MARK} {_MARK}?",
    ]
)
_AFTER = "|".join(
    [
        "$",
        f"[^{_WORD}{_MARKS}]",
        f"{_MARK}(?:$|[^ ])",
        f"{_MARK} (?:$|[^{_WORD}{_MARKS}])",
        f"{_MARK} {_MARK}(?:$|[^{_WORD}])",
    ]
)


def words_pattern(phrase: str) -> str:
    """A regular expression for the words, which may be broken over lines. `*` stands for any letters."""
    any_letters = f"(?:{WORD_CHARACTER}{_OPTIONAL_BREAK})*"
    letters = ({"*": any_letters, " ": " "}.get(c) or pl.escape_regex(c) for c in " ".join(phrase.split()))
    return _OPTIONAL_BREAK.join(letters)


def has_words_nearby(phrase: str, within: int) -> pl.Expr:
    """Whether the words stand, whole, within so many characters of the mention."""
    words = f"(?i:{words_pattern(phrase)})"
    left = pl.col("left")
    right = pl.col("right")
    if within >= CONTEXT:
        pattern = f"(?:{_BEFORE}){words}(?:{_AFTER})"
        return left.str.contains(pattern) | right.str.contains(pattern)
    from_words = left.str.extract(f"^.*(?:{_BEFORE})({words}(?:{_AFTER}).*)$")
    up_to_words = right.str.extract(f"^(.*?(?:{_BEFORE}){words})(?:{_AFTER})")
    return ((from_words.str.len_chars() <= within) | (up_to_words.str.len_chars() <= within)).fill_null(False)
