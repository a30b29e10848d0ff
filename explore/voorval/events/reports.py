"""Makes reports of passages: each tells of one event, with its particulars."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from voorval.document import STATUSES
from voorval.errors import counted
from voorval.events.particulars import Clues, Particulars, Passage, Row
from voorval.events.passages import MENTION, with_reach
from voorval.events.subjects import are_one_name
from voorval.events.terms import without_boilerplate
from voorval.gold.verdict_log import UNSURE
from voorval.lexicon import Ontology
from voorval.spelling.variants import Rules

_ONE_BREATH = 120
"""Characters. Further apart, mentions that need a subject are one report only if they name the same."""
REPORT = pl.Schema(
    {
        "document": pl.String(),
        "page": pl.String(),
        "start": pl.Int64(),
        "text": pl.String(),
        "date_start": pl.Date(),
        "date_end": pl.Date(),
        "end": pl.Int64(),
        "mentions": pl.List(pl.Struct(MENTION)),
        "day": pl.Date(),
        "last_day": pl.Date(),
        "from_text": pl.Boolean(),
        "kind": pl.String(),
        "needs_a_subject": pl.Boolean(),
        "subject": pl.String(),
        "place": pl.String(),
        "participants": pl.List(pl.String()),
    }
)
"""The dates are the report's own, perhaps `from_text`. From `day` to `last_day` is when it says that the event was.

Its `kind` is the type that was asked for, of which its mentions are.
"""


@dataclass
class Reporter:
    """With `around`, the passages are the text around mentions, and one may hold several reports."""

    ontology: Ontology
    rules: Rules
    types: Sequence[str]
    around: int | None
    left_out: Counter[str] = field(default_factory=Counter)

    def reports(self, passages: pl.DataFrame) -> pl.DataFrame:
        """In the REPORT columns."""
        content = passages.with_columns(without_boilerplate(passages["text"]))
        clues = Clues.of(content, self.ontology, self.rules)
        rows: list[Row] = []
        for row, text in zip(passages.iter_rows(named=True), content["text"], strict=True):
            passage = Passage(row | {"text": text}, self.ontology, self.rules, clues)
            rows += self._around_mentions(row, passage) if self.around else [row | _fields([passage.of_the_whole()])]
        return pl.DataFrame(rows, REPORT)

    def notes(self) -> Iterator[str]:
        """Of the mentions that make no report."""
        return (f"Left out: {counted(count, 'mention')} {reason}." for reason, count in self.left_out.items())

    def _around_mentions(self, row: Row, passage: Passage) -> Iterator[Row]:
        groups: list[list[tuple[Row, Particulars]]] = []
        for event in (mention for mention in row["mentions"] if mention["layer"] == "event"):
            if event.get("status") in STATUSES[1:]:
                self.left_out["of what was only planned or feared, or did not happen"] += 1
                continue
            particulars = passage.of_event(event)
            own = next((group for group in reversed(groups[-4:]) if self._goes_on(group, event, particulars)), None)
            if own is None:
                groups.append(own := [])
            own.append((event, particulars))
        for group in groups:
            events = [event for event, _ in group]
            if all(map(_lacks_a_subject, group)):
                self.left_out[
                    f"of {events[0]['label']} that don't say what it befell. Judge one right to take it in"
                ] += len(group)
                continue
            edges = (events[0]["start"] - row["start"], events[-1]["end"] - row["start"])
            first, last = with_reach(row["text"], *edges, self.around or 0)
            cut = {"start": row["start"] + first, "end": row["start"] + last, "text": row["text"][first:last]}
            dates = {name: events[0][name] for name in ("date_start", "date_end", "from_text") if events[0].get(name)}
            yield (
                row
                | cut
                | dates
                | _fields([own for _, own in group])
                | {"mentions": events, "kind": self._kind(events[0])}
            )

    def _goes_on(self, group: list[tuple[Row, Particulars]], event: Row, particulars: Particulars) -> bool:
        last = group[-1][0]
        gap = event["start"] - last["end"]
        if (
            gap > 2 * (self.around or 0)
            or event.get("date_start") != last.get("date_start")
            or self._kind(event) != self._kind(last)
        ):
            return False
        if not particulars.needs_a_subject:
            return True
        names = [own.subject for _, own in group if own.subject]
        if particulars.subject and names:
            return are_one_name(names[0], particulars.subject, self.rules)
        phrases = {phrase for _, own in group for phrase in own.participants}
        return gap <= _ONE_BREATH and (not phrases or phrases.issuperset(particulars.participants))

    def _kind(self, event: Row) -> str | None:
        asked = {self.ontology[name].name for name in self.types}
        return next((name for name in self.ontology.lineage(event["label"]) if name in asked), None)


def _lacks_a_subject(mention: tuple[Row, Particulars]) -> bool:
    event, particulars = mention
    return particulars.needs_a_subject and not particulars.participants and event.get("verdict") in (None, UNSURE)


def _fields(found: list[Particulars]) -> Row:
    """The first that any of them knows."""
    subject = next((own.subject for own in found if own.subject), None)
    day, last_day = next((own.period for own in found if own.period), (None, None))
    return {
        "needs_a_subject": found[0].needs_a_subject,
        "subject": subject,
        "participants": [subject] if subject else [name for own in found for name in own.participants],
        "place": next((own.place for own in found if own.place), None),
        "day": day,
        "last_day": last_day,
    }
