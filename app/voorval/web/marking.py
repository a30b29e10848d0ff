"""Cuts a text into plain stretches and marked ones, for display."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from voorval.lexicon import Ontology
from voorval.web.site import family


class Stretch(NamedTuple):
    text: str
    start: int
    mentions: list[dict[str, Any]]


def stretches(text: str, offset: int, rows: Iterable[Mapping[str, Any]], ontology: Ontology) -> list[Stretch]:
    """`rows` are of the mention table. An entity that overlaps an event is not marked."""
    colour = cache(lambda label: family(ontology, label))
    spans: dict[tuple[int, int], list[dict[str, Any]]] = {}
    taken = bytearray(len(text))
    for row in sorted((row for row in rows if row["layer"] != "argument"), key=lambda row: row["layer"] != "event"):
        start = row["start"] - offset
        end = min(row["end"] - offset, len(text))
        event = row["layer"] == "event"
        if (event and (start, end) in spans) or not any(taken[start:end]):
            about = {
                "definition": ontology[row["label"]].definition * event,
                "family": colour(row["label"]) if event else "entity",
            }
            spans.setdefault((start, end), []).append({"arguments": None, **row, **about})
            taken[start:end] = b"\1" * (end - start)
    found = []
    position = 0
    for (start, end), mentions in sorted(spans.items()):
        found += [
            Stretch(text[position:start], position + offset, []),
            Stretch(text[start:end], start + offset, mentions),
        ]
        position = end
    return [*found, Stretch(text[position:], position + offset, [])]
