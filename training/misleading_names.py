"""Teaches that a name is no event, however it looks: ships are called Vrede or Victorie, and few labels show that."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from voorval.document import Annotated, Document, Mention, in_order
from voorval.document.segments import cut, shifted

_SHARES = {"SHIP": 0.6, "LOC_NAME": 0.03, "PER_NAME": 0.03}
_AROUND = 120


def with_misleading_names(documents: Sequence[Annotated]) -> Iterator[Annotated]:
    """Short excerpts, in each of which a name has been swapped for an event's word with a capital."""
    rng = random.Random(0)
    words = sorted({m.text for annotated in documents for m in annotated.layer("event") if m.text.isalpha()})
    for annotated in documents:
        for name in annotated.layer("entity"):
            if name.text.istitle() and rng.random() < _SHARES.get(name.label, 0):
                yield _swapped(annotated, name, rng.choice(words).capitalize())


def _swapped(annotated: Annotated, name: Mention, word: str) -> Annotated:
    text = annotated.document.text
    start = text.rfind(" ", 0, max(name.start - _AROUND, 0)) + 1
    end = max(text.find(" ", name.end + _AROUND), 0) or len(text)
    before = cut(annotated, start, name.start, "")
    after = cut(annotated, name.end, end, "")
    moved = (shifted(event, name.start - start + len(word)) for event in after.layer("event"))
    events = (replace(event, arguments=()) for event in (*before.layer("event"), *moved))
    return Annotated(Document("", before.document.text + word + after.document.text), in_order(events))
