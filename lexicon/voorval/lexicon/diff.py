"""What changed between two lexicons, whatever their layout."""

from typing import Literal, NamedTuple

from voorval.lexicon.entries import Entry, Lexicon
from voorval.spelling import normalise, stands_in


class Change(NamedTuple):
    change: Literal["added", "removed", "changed"]
    form: str
    old: str
    new: str


def diff(old: Lexicon, new: Lexicon) -> list[Change]:
    before = _meanings(old)
    after = _meanings(new)
    return [
        Change(
            "added" if form not in before else "removed" if form not in after else "changed",
            form,
            before.get(form, ""),
            after.get(form, ""),
        )
        for form in sorted(before.keys() | after.keys())
        if before.get(form) != after.get(form)
    ]


def _meanings(lexicon: Lexicon) -> dict[str, str]:
    meanings: dict[str, list[str]] = {}
    for (form, _), entry in sorted(lexicon.distinct().items()):
        meanings.setdefault(form, []).append(_describe(entry))
    return {form: "; ".join(labels) for form, labels in meanings.items()}


def _describe(entry: Entry) -> str:
    exclusions = sorted(f"not in '{normalise(p)}'" for p in entry.exclusions if stands_in(entry.form, p))
    return f"{entry.label} ({', '.join([entry.relation, *exclusions])})"
