"""What a passage says of an event: to whom it happened, where and when. In doubt, a field stays empty."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from voorval.events.dates import date_in, month_in
from voorval.lexicon import Ontology
from voorval.spelling.dates import Period
from voorval.spelling.fold import rejoined
from voorval.spelling.variants import Rules

Row = dict[str, Any]
_NAME = re.compile(r"(?<![.!?]\s)(?<!^)\b(?:(\w+)\s+)?([A-ZÀ-Þ][^\W\d_]{2,}(?: [A-ZÀ-Þ][^\W\d_]{2,}){0,2})")
_SENTENCE_END = re.compile(r"[^\W\d]{3}[.!?]\s+(?=[A-ZÀ-Þ0-9])|;\s")
_LEADS_ON = re.compile(r"(?:\s+[^\sA-Z.;:]+){0,3}\s+|,\s+(?:\S{1,3}\s+)?")
"""What may stand between a word and the name that belongs to it."""
_LONGEST_NAME = 40
_LONGEST_READ = 3000
_CLAUSE = 120
"""Characters on each side of a mention."""
_SURE_WITHOUT_A_NAME = 0.75
"""The score that an event needs if it does not name its subject."""
_SURE = 0.6
_LIKELY = 0.42
"""The scores that a participant needs, and a place or a time, which must be a name or a date besides."""


class Particulars(NamedTuple):
    """Of one mention, or of a whole passage."""

    subject: str | None = None
    """The name of the one thing that it befell, for a type that has such."""
    needs_a_subject: bool = False
    participants: tuple[str, ...] = ()
    place: str | None = None
    period: Period | None = None


def _plain(text: str) -> str:
    return " ".join(rejoined(text).replace(";", " ").split()).strip(" ,.:")


def _is_inside(inner: Row, outer: Row) -> bool:
    return bool(inner["start"] < outer["end"] and outer["start"] < inner["end"])


def _is_a_name(row: Row) -> bool:
    return any(map(str.isupper, row["text"])) and 1 < len(row["text"]) < _LONGEST_NAME


class Clues(NamedTuple):
    """What all the passages together show."""

    role_kinds: set[str]
    """Those of which a model has found arguments. For the others, capitals and dates in the clause have to do."""
    has_entities: bool
    places: set[str]
    """The names that often follow a word such as *at*."""

    @classmethod
    def of(cls, passages: pl.DataFrame, ontology: Ontology, rules: Rules) -> "Clues":
        """From a table of them."""
        mentions = passages["mentions"].explode().struct.unnest()
        kinds = set(map(ontology.role_kind, mentions.filter(layer="argument")["label"].unique()))
        leads: Counter[str] = Counter()
        for text in () if "place" in kinds else passages["text"]:
            for before, name in _NAME.findall(text[:_LONGEST_READ]):
                leads[name] += 2 if before.lower() in rules.table.get("before_places", ()) else -1
        return cls(kinds, "entity" in mentions["layer"], {name for name, lead in leads.items() if lead >= 0})


class Passage:
    """A row of `Collection.frames`, to be asked about its events."""

    def __init__(self, row: Row, ontology: Ontology, rules: Rules, clues: Clues) -> None:
        self._row = row
        self._ontology = ontology
        self._rules = rules
        self._clues = clues
        self._entities = [mention for mention in row["mentions"] if mention["layer"] == "entity"]
        self._arguments: dict[int | None, list[Row]] = {}
        for mention in row["mentions"]:
            if mention["layer"] == "argument":
                self._arguments.setdefault(mention.get("trigger"), []).append(mention)

    def of_the_whole(self) -> Particulars:
        """For a page or a document."""
        text = self._row["text"][:_LONGEST_READ]
        period = date_in(text, self._row["date_start"], self._row["date_end"], self._rules.months)
        found = [*self._entities, *(argument for own in self._arguments.values() for argument in own)]
        named = [(self._ontology.role_kind(row["label"]), _plain(row["text"])) for row in found if _is_a_name(row)]
        return _from_names(named if found else list(self._capitalised(text)), period)

    def of_event(self, event: Row) -> Particulars:
        """From its own arguments; without a model, from its clause."""
        first, last = (event.get(name) or self._row[name] for name in ("date_start", "date_end"))
        by_kind: dict[str, list[Row]] = {"participant": [], "place": [], "time": []}
        for argument in sorted(self._arguments.get(event["start"], ()), key=lambda row: _distance(row, event)):
            by_kind[self._ontology.role_kind(argument["label"])].append(argument)
        sure = {kind: [row for row in rows if self._counts(row, kind)] for kind, rows in by_kind.items()}
        names = [
            (kind, name)
            for kind in ("place", "participant")
            for row in sure[kind]
            for name in self._names_in(row, kind)
        ]
        period = next(filter(None, (self._time(row["text"], first, last) for row in sure["time"])), None)
        if lacking := by_kind.keys() - self._clues.role_kinds:
            clause = self._clause(event)
            names += [(kind, name) for kind, name in self._capitalised(clause) if kind in lacking]
            told = date_in(clause, first, last, self._rules.months) if "time" in lacking else None
            # The day that opens an entry is the report's.
            period = period or (None if event.get("from_text") and told == (first, last) else told)
        found = _from_names(names, period)
        if (labels := self._subject_labels(event)) and self._clues.has_entities and "participant" not in lacking:
            return self._subject(event, by_kind["participant"], labels)._replace(place=found.place, period=period)
        return found

    def _counts(self, argument: Row, kind: str) -> bool:
        if kind == "participant":
            return bool(argument["score"] >= _SURE)
        is_a_route = not set(argument["text"].lower().split()).isdisjoint(self._rules.reports.get("directions", ()))
        return argument["score"] >= _LIKELY and not is_a_route

    def _is_an_agent(self, argument: Row) -> bool:
        before = self._row["text"][: argument["start"] - self._row["start"]][-_LONGEST_NAME:].lower().split()[-1:]
        return not set(before).isdisjoint(self._rules.reports.get("before_agents", ()))

    def _subject_labels(self, event: Row) -> tuple[str, ...]:
        subjects = (self._ontology[name].subject for name in reversed(self._ontology.lineage(event["label"])))
        return next(filter(None, subjects), ())

    def _subject(self, event: Row, participants: Sequence[Row], labels: Sequence[str]) -> Particulars:
        things = [entity for entity in self._entities if entity["label"] in labels]
        names = [entity for entity in things if entity["label"] == labels[0] and _is_a_name(entity)]
        # As in "the wrecked Schermer".
        after = [thing for thing in things if self._leads_on(event, thing) and self._between(event, thing)[0] != ","]
        phrases = [
            row
            for row in participants
            if any(_is_inside(thing, row) for thing in things) and not self._is_an_agent(row)
        ]
        sure = [phrase for phrase in phrases[:1] if phrase["score"] >= _SURE]
        found = [
            name
            for phrase in (*after[:1], *sure)
            for name in names
            if _is_inside(name, phrase) or self._is_apposed(phrase, name)
        ]
        # A name that the model does not know for one may still follow as the event's participant.
        found += [row for row in participants[:1] if self._is_a_bare_name(row) and self._is_apposed(event, row)]
        if found:
            name = _plain(found[0]["text"])
            return Particulars(name, True, (name,))
        is_sure = event["score"] is None or event["score"] >= _SURE_WITHOUT_A_NAME
        return Particulars(None, True, tuple(self._up_to_its_last_entity(phrase) for phrase in sure if is_sure))

    def _up_to_its_last_entity(self, phrase: Row) -> str:
        """A model's phrase often runs on by a word."""
        end = max(entity["end"] for entity in self._entities if _is_inside(entity, phrase))
        return _plain(phrase["text"][: end - phrase["start"]])

    def _is_a_bare_name(self, argument: Row) -> bool:
        is_known = any(_is_inside(entity, argument) for entity in self._entities)
        return argument["score"] >= _SURE and argument["text"].istitle() and not is_known

    def _between(self, first: Row, second: Row) -> str:
        return str(self._row["text"][first["end"] - self._row["start"] : second["start"] - self._row["start"]])

    def _leads_on(self, first: Row, second: Row) -> bool:
        return second["start"] > first["end"] and bool(_LEADS_ON.fullmatch(self._between(first, second)))

    def _is_apposed(self, phrase: Row, name: Row) -> bool:
        return self._leads_on(phrase, name) and len(self._between(phrase, name).strip(", \r\n")) <= 3

    def _names_in(self, argument: Row, kind: str) -> list[str]:
        """Its entities of that kind; where no model finds any, the argument itself."""
        inside = (
            [entity for entity in self._entities if _is_inside(entity, argument)]
            if self._clues.has_entities
            else [argument]
        )
        return [
            _plain(row["text"]) for row in inside if _is_a_name(row) and self._ontology.role_kind(row["label"]) == kind
        ]

    def _time(self, phrase: str, first: date | None, last: date | None) -> Period | None:
        phrase = _plain(phrase)
        period = date_in(phrase, first, last, self._rules.months) or month_in(phrase, first, last, self._rules.months)
        words = set(re.findall(r"\w+", phrase.lower()))
        # "Last year" and "this year" are not told apart, so such a date must come out in the last.
        if (
            period
            and last
            and words & set(self._rules.editions.get("before_year", ()))
            and str(period[0].year) not in words
        ):
            return period if period[0].year < last.year else None
        return period

    def _clause(self, event: Row) -> str:
        text = self._row["text"]
        start, end = (event[edge] - self._row["start"] for edge in ("start", "end"))
        before = _SENTENCE_END.split(text[max(start - _CLAUSE, 0) : start])[-1]
        after = text[end : end + _CLAUSE]
        stop = _SENTENCE_END.search(text[start:end] + after)
        return str(before + (text[start:end] + after)[: stop.end() if stop else None])

    def _capitalised(self, text: str) -> Iterator[tuple[str, str]]:
        """Each name, with whether it is a `place` or a `participant`. One that is come from or gone to is left out."""
        rules = self._rules
        for before, name in _NAME.findall(text):
            words = name.split()
            # A month's name may begin a person's, as in Jan Pietersz, but not after a day's number.
            if rules.months.number(words[0]) and (len(words) == 1 or (before[:1].isdecimal() and len(words[0]) > 3)):
                continue
            if before.lower() not in rules.table.get("before_places", ()):
                yield "participant", name
            elif name in self._clues.places and before.lower() not in rules.reports.get("directions", ()):
                yield "place", name


def _distance(row: Row, event: Row) -> int:
    return int(max(row["start"] - event["end"], event["start"] - row["end"], 0))


def _from_names(names: list[tuple[str, str]], period: Period | None) -> Particulars:
    places = [name for kind, name in names if kind == "place"]
    participants = tuple(dict.fromkeys(name for kind, name in names if kind == "participant"))
    return Particulars(participants=participants, place=max(places, key=places.count, default=None), period=period)
