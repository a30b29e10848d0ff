"""Cuts a text into plain stretches and marked ones, for the web pages and for notebooks."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cache
from html import escape
from typing import Any, NamedTuple

from voorval.document import STATUSES, Mention
from voorval.errors import counted
from voorval.lexicon import Ontology

# As in the web pages' style sheet.
_HUES = {"f0": 45, "f1": 5, "f2": 205, "f3": 145, "f4": 275, "f5": 25, "f6": 180, "f7": 325}
_MOST_SHOWN = 20_000
_MOST_LISTED = 10


class Stretch(NamedTuple):
    """A piece of text, with the mentions that cover just that piece."""

    text: str
    start: int
    mentions: list[dict[str, Any]]


class TaggedText(list[Mention]):
    """The mentions in a text, as a list. A notebook shows the text with them highlighted."""

    def __init__(self, text: str, mentions: Iterable[Mention], ontology: Ontology) -> None:
        super().__init__(mentions)
        self.text = text
        self._ontology = ontology

    def __repr__(self) -> str:
        listed = [repr(mention) for mention in self[:_MOST_LISTED]]
        if len(self) > _MOST_LISTED:
            listed.append(f"and {len(self) - _MOST_LISTED:,} more")
        return f"[{', '.join(listed)}]"

    def _repr_html_(self) -> str:
        rows = (asdict(mention) for mention in self if mention.start < _MOST_SHOWN)
        shown = highlighted(stretches(self.text[:_MOST_SHOWN], 0, rows, self._ontology))
        rest = len(self.text) - _MOST_SHOWN
        return f"{shown}<p>And {counted(rest, 'more character')}.</p>" if rest > 0 else shown


def family(ontology: Ontology, label: str) -> str:
    """The name of a type's colour. Related types share one."""
    branches = sorted({event_type.parent for event_type in ontology if event_type.parent})
    lineage = ontology.lineage(label)
    branch = next((name for name in reversed(lineage[:2]) if name in branches), lineage[0])
    return f"f{[*branches, branch].index(branch) % len(_HUES)}"


def stretches(text: str, offset: int, rows: Iterable[Mapping[str, Any]], ontology: Ontology) -> list[Stretch]:
    """All of a text that starts at `offset` of its document. `rows` are of the mention table."""
    found = []
    position = 0
    for (start, end), mentions in sorted(_marked_spans(text, offset, rows, ontology).items()):
        found.append(Stretch(text[position:start], position + offset, []))
        found.append(Stretch(text[start:end], start + offset, mentions))
        position = end
    return [*found, Stretch(text[position:], position + offset, [])]


def _marked_spans(
    text: str, offset: int, rows: Iterable[Mapping[str, Any]], ontology: Ontology
) -> dict[tuple[int, int], list[dict[str, Any]]]:
    """An entity that overlaps an event is not marked."""
    colour = cache(lambda label: family(ontology, label))
    spans: dict[tuple[int, int], list[dict[str, Any]]] = {}
    taken = bytearray(len(text))
    events_first = sorted((row for row in rows if row["layer"] != "argument"), key=lambda row: row["layer"] != "event")
    for row in events_first:
        start = row["start"] - offset
        end = min(row["end"] - offset, len(text))
        is_event = row["layer"] == "event"
        if any(taken[start:end]) and not (is_event and (start, end) in spans):
            continue
        if is_event:
            about = {"definition": ontology[row["label"]].definition, "family": colour(row["label"])}
        else:
            about = {"definition": "", "family": "entity"}
        spans.setdefault((start, end), []).append({"arguments": None, **row, **about})
        taken[start:end] = b"\1" * (end - start)
    return spans


def highlighted(pieces: Iterable[Stretch], chosen: int | None = None) -> str:
    """HTML that needs no style sheet. The mention that starts at `chosen` gets a frame."""
    content = "".join(_mark(piece, piece.start == chosen) if piece.mentions else escape(piece.text) for piece in pieces)
    # The class keeps a notebook from reading the text between two dollar signs as a formula.
    attributes = 'class="tex2jax_ignore mathjax_ignore" dir="auto" style="white-space: pre-wrap; line-height: 1.9"'
    return f"<div {attributes}>{content}</div>"


def _mark(piece: Stretch, is_chosen: bool) -> str:
    first = piece.mentions[0]
    colour = f"hsl({_HUES[first['family']]}, 85%, 85%)" if first["family"] in _HUES else "#e4e4e4"
    style = f"background: {colour}; color: #000; border-radius: 4px; padding: 1px 3px"
    if is_chosen:
        style += "; outline: 3px solid #c8553d"
    labels = escape(", ".join(mention["label"] for mention in piece.mentions))
    if first.get("status") in STATUSES[1:]:
        labels += f" ({first['status']})"
    label = f'<b style="font-size: 0.7em; margin-left: 0.5em">{labels}</b>'
    return f'<mark style="{style}" title="{escape(first["definition"])}">{escape(piece.text)}{label}</mark>'
