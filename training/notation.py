"""Shows passages to a labeller, and places the labels that come back. conventions.md has the notation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from passages import Event, Passage, Span
from voorval.document import STATUSES, Document
from voorval.learn.tokens import Tokens
from voorval.lexicon import Ontology
from voorval.spelling.fold import rejoined
from voorval.tagger.batch import Batch

_WORDS_A_LINE = 28
_STATUSES = dict(zip(("", "?", "!"), STATUSES, strict=True))
ROLES = {
    "A": "Agent", "P": "Patient", "AP": "AgentPatient", "B": "Benefactive", "I": "Instrument", "S": "Source",
    "G": "Target", "W": "Path", "C": "Cargo", "L": "Location", "T": "Time",
}  # fmt: skip
ENTITIES = {
    "n": "PER_NAME", "f": "PRF", "a": "PER_ATTR", "u": "STATUS", "e": "ETH_REL", "j": "LOC_ADJ", "l": "LOC_NAME",
    "o": "ORG", "s": "SHIP", "t": "SHIP_TYPE", "c": "CMTY_NAME", "k": "CMTY_QUAL", "q": "CMTY_QUANT", "d": "DATE",
    "w": "DOC",
}  # fmt: skip
_LINE = re.compile(r"(\d+):?\s*(@?)(.*)")
_ITEM = re.compile(r"\s*(?P<words>[^|]+)\|(?P<label>\w+)(?P<mark>[?!]?)(?P<arguments>(\s*\{[^}]*\})*)\s*(;|$)")
_ARGUMENT = re.compile(r"\{(\w+) ([^}]*)\}")
_BRACKETS = re.compile(r"(.*)\[(.+)\](.*)")


class SlipError(Exception):
    """A label that cannot be placed."""


class Shown:
    """A passage as the labeller sees it: in short lines, with broken words whole."""

    def __init__(self, text: str) -> None:
        tokens = Tokens(Batch([Document("", text)]))
        self.text = ""
        self._starts: dict[int, int] = {}
        self._ends: dict[int, int] = {}
        last_end = 0
        for start, end in zip((tokens.starts - 1).tolist(), (tokens.ends - 1).tolist(), strict=True):
            if self.text and start > last_end:
                self.text += " "
            self._starts[len(self.text)] = start
            written = text[start:end]
            self.text += written if written.isalnum() else rejoined(written)
            self._ends[len(self.text)] = last_end = end
        word_starts = [word.start() for word in re.finditer(r"\S+", self.text)]
        self.line_starts = word_starts[::_WORDS_A_LINE]

    def lines(self) -> list[str]:
        ends = [*self.line_starts[1:], len(self.text)]
        return [self.text[start:end].strip() for start, end in zip(self.line_starts, ends, strict=True)]

    def occurrences(self, words: str) -> Iterator[tuple[int, int]]:
        """Where these words are shown. Square brackets pick a part of them."""
        bracketed = _BRACKETS.fullmatch(words)
        is_literal = not bracketed or words in self.text
        before, own, after = ("", words, "") if is_literal or not bracketed else bracketed.groups()
        pattern = rf"(?={_pattern(before)}\s*({_pattern(own)})\s*{_pattern(after)})"
        spans = {match.span(1) for match in re.finditer(pattern, self.text, re.IGNORECASE)}
        return (span for span in sorted(spans) if span[0] in self._starts and span[1] in self._ends)

    def in_source(self, span: tuple[int, int]) -> tuple[int, int]:
        return self._starts[span[0]], self._ends[span[1]]


def _pattern(words: str) -> str:
    parts = (r"\s*".join(map(re.escape, part.split())) for part in words.split(" ... "))
    return r"\W.{0,300}?(?<!\w)".join(parts)


class _Line(NamedTuple):
    passage: Passage
    shown: Shown
    start: int
    end: int


class Sheet:
    """A batch of passages, whose lines are numbered through."""

    def __init__(self, passages: Sequence[Passage], sources: dict[str, Document]) -> None:
        self.passages = [replace(passage, events=[], entities=[]) for passage in passages]
        self._ontology = Ontology.load()
        self._lines: list[_Line] = []
        for passage in self.passages:
            shown = Shown(passage.text(sources))
            ends = [*shown.line_starts[1:], len(shown.text)]
            self._lines += [_Line(passage, shown, *span) for span in zip(shown.line_starts, ends, strict=True)]

    def show(self) -> str:
        """An empty line parts the passages."""
        lines = []
        for number, line in enumerate(self._lines, 1):
            if line.start == 0:
                lines.append("")
            lines.append(f"{number} {line.shown.text[line.start : line.end].strip()}")
        return "\n".join(lines[1:]) + "\n"

    def place(self, labels: str) -> list[str]:
        """Add these labels to the passages, and say which could not be placed."""
        slips = []
        for written in filter(str.strip, labels.splitlines()):
            parsed = _LINE.fullmatch(written.strip())
            if not parsed or not 1 <= int(parsed[1]) <= len(self._lines):
                slips.append(f"no line of the batch: {written}")
                continue
            own = self._place_line(self._lines[int(parsed[1]) - 1], parsed[3], bool(parsed[2]))
            slips += [f"{parsed[1]}: {slip}" for slip in own]
        for passage in self.passages:
            passage.events.sort()
            passage.entities.sort()
        return slips

    def _place_line(self, line: _Line, items: str, has_entities: bool) -> Iterator[str]:
        if rest := _ITEM.sub("", items).strip():
            yield f"not understood: {rest}"
        after = line.start
        for item in _ITEM.finditer(items):
            try:
                span = _next_free(line, item["words"].strip(), after, has_entities)
                after = span[1]
                if has_entities:
                    line.passage.entities.append(Span(*line.shown.in_source(span), _long(ENTITIES, item["label"])))
                else:
                    yield from self._add_event(line, span, item)
            except SlipError as slip:
                yield str(slip)

    def _add_event(self, line: _Line, span: tuple[int, int], item: re.Match[str]) -> Iterator[str]:
        if item["label"] not in self._ontology:
            raise SlipError(f"no type '{item['label']}'")
        label = self._ontology[item["label"]].name
        event = Event(*line.shown.in_source(span), label, _STATUSES[item["mark"]], [])
        line.passage.events.append(event)
        for role, words in _ARGUMENT.findall(item["arguments"]):
            places = [place for place in line.shown.occurrences(words.strip()) if place != span]
            if not places or role not in ROLES:
                yield f"no argument {{{role} {words}}}"
                continue
            nearest = min(places, key=lambda place: max(place[0] - span[1], span[0] - place[1]))
            event.arguments.append(Span(*line.shown.in_source(nearest), ROLES[role]))


def _long(names: dict[str, str], short: str) -> str:
    if short not in names:
        raise SlipError(f"no label '{short}'")
    return names[short]


def _next_free(line: _Line, words: str, after: int, has_entities: bool) -> tuple[int, int]:
    """The next occurrence that has no label of its layer; else any on this line, or just before or after it."""
    taken: Sequence[Span | Event] = line.passage.entities if has_entities else line.passage.events
    free = []
    for span in line.shown.occurrences(words):
        start, end = line.shown.in_source(span)
        if not any(other.start < end and start < other.end for other in taken):
            free.append(span)
    for low, high in ((after, line.end), (line.start, line.end), (line.start - 40, line.end + 40)):
        if fitting := [span for span in free if low <= span[0] < high]:
            return fitting[0]
    raise SlipError(f"'{words}' is not on this line, or is labelled already")
