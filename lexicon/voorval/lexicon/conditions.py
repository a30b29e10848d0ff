"""What a lexicon's row can demand of a match besides its letters: its capitals, and its neighbours."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from voorval.errors import ContentError
from voorval.files.answers import yes_or_no
from voorval.lexicon.ontology import split_list

HEADINGS = {
    "match_case": ("match_case", "case sensitive"),
    "near": ("near", "only near"),
    "not_near": ("not_near",),
    "within": ("within",),
}
WITHIN = 10
MOST_WITHIN = 100
GAP_WORDS = 5
"""The most words that `...` in a phrase stands for."""
_GAP = re.compile(r"\s*(?:\.{3,}|…)\s*")
_NEIGHBOUR = re.compile(r"\*?[^*]*[^\W_][^*]*\*?")


class Conditions(NamedTuple):
    """All must hold for the form to count. The default demands nothing."""

    match_case: bool = False
    near: tuple[str, ...] = ()
    """One of these must be nearby. A `*` at either end stands for any letters."""
    not_near: tuple[str, ...] = ()
    within: int | None = None
    """How many words away is nearby; None for WITHIN."""

    @classmethod
    def parse(cls, cells: Mapping[str, str]) -> "Conditions":
        """From a row's cells, named as in HEADINGS."""
        match_case = yes_or_no(cells.get("match_case") or "no")
        if match_case is None:
            raise ContentError(f"match_case is '{cells['match_case']}'. Write yes, or leave it empty.")
        within = re.sub(r"[.,]0$", "", cells.get("within", ""))
        if within and not (within.isdecimal() and len(within) < 4 and 1 <= int(within) <= MOST_WITHIN):
            raise ContentError(f"within is '{within}'. Write a number of words, from 1 to {MOST_WITHIN}.")
        near, not_near = (_neighbours(cells.get(name, "")) for name in ("near", "not_near"))
        return cls(match_case, near, not_near, int(within) if within and (near or not_near) else None)

    def cells(self) -> dict[str, str]:
        """The reverse of `parse`."""
        return {
            "match_case": "yes" if self.match_case else "",
            "near": "; ".join(self.near),
            "not_near": "; ".join(self.not_near),
            "within": str(self.within or ""),
        }

    def phrases(self) -> list[str]:
        """Each demand in words, such as `near schip or jacht`."""
        reach = f" (within {self.within})" if self.within else ""
        phrases = ["only with these capitals"] if self.match_case else []
        if self.near:
            phrases.append(f"near {' or '.join(self.near)}{reach}")
        if self.not_near:
            phrases.append(f"not near {' or '.join(self.not_near)}{reach}")
        return phrases


ALWAYS = Conditions()


def phrase_parts(form: str) -> list[str]:
    """The pieces between which other words may stand. Most forms are one piece."""
    parts = _GAP.split(form) if "." in form or "…" in form else [form]
    return parts if all(any(map(str.isalnum, part)) for part in parts) else [form]


def _neighbours(cell: str) -> tuple[str, ...]:
    # A neighbour holds no comma, so one is taken for the `;` that was meant.
    words = tuple(split_list(re.sub(r"[,\x00-\x1f]", ";", cell)))
    for word in words:
        if len(word) > 100 or not _NEIGHBOUR.fullmatch(word):
            raise ContentError(f"'{word[:30]}' cannot be a neighbour. Write a word, with a * only at its start or end.")
    return words
