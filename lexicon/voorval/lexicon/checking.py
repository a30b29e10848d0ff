"""Finds the mistakes that creep into a lexicon kept in a spreadsheet."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal, NamedTuple

from voorval.errors import did_you_mean
from voorval.files.frames import Table
from voorval.files.sheets import row_place
from voorval.lexicon.conditions import ALWAYS, Conditions
from voorval.lexicon.entries import BUNDLED_LEXICON
from voorval.lexicon.ontology import Ontology, type_key
from voorval.lexicon.rows import NewTypes, Row, parse_relation, read_rows
from voorval.lexicon.slips import cancelling, garbling
from voorval.spelling import normalise, stands_in

Severity = Literal["error", "warning", "note"]


class Problem(NamedTuple):
    """Something wrong or doubtful in one row of a lexicon."""

    file: str
    row: int
    severity: Severity
    """An error stops the lexicon from loading; a note is often intended."""
    message: str
    sheet: str = ""

    def __str__(self) -> str:
        return f"{self.file}, {row_place(self.sheet, self.row)}: {self.severity}: {self.message}"


def check(*lexicons: Table, ontology: Table | Ontology | None = None) -> list[Problem]:
    """Every problem in these lexicons, or in the bundled one, in row order."""
    known = Ontology.load(ontology)
    rows = [row for table in lexicons or [BUNDLED_LEXICON] for row in read_rows(table)]
    new_types = NewTypes(known)
    for row in rows:
        new_types.note(row.label, row.upper_classes)
    extended = new_types.ontology()
    problems = []
    seen: dict[str, dict[str, Row]] = {}
    first_rows = {type_key(row.label): row for row in reversed(rows)}
    for row in rows:
        if first_rows[type_key(row.label)] is row and (doubt := _unknown_type(row.label, known, extended)):
            problems.append(_problem(row, "warning", doubt))
        problems += [_problem(row, "error", error) for error in row.errors()]
        problems += [_problem(row, "warning", doubt) for doubt in _doubts(row, extended)]
        if not row.forms:
            problems.append(_problem(row, "note", "the row has no forms."))
        problems += _repeats(row, seen)
    return problems


def _problem(row: Row, severity: Severity, message: str) -> Problem:
    return Problem(row.file, row.number, severity, message, row.sheet)


def _unknown_type(label: str, known: Ontology, extended: Ontology) -> str | None:
    if not label or label in known:
        return None
    if did_you_mean(label, (t.name for t in known)):
        return known.unknown(label)
    if extended[label].parent:
        return None
    hint = did_you_mean(label, (t.name for t in extended if t.name != extended[label].name))
    return f"{known.unknown(label)}{hint or ' If it is a new one, give it a parent.'}"


def _doubts(row: Row, extended: Ontology) -> Iterator[str]:
    lineage = extended.lineage(row.label)
    for upper in row.upper_classes:
        if row.label and upper and extended[upper].name not in lineage:
            yield f"'{upper}' is not above '{row.label}' in the ontology ({' > '.join(lineage)})."
    for form in row.forms:
        if "," in form or any(_look_alike(*pair) for pair in pairwise(normalise(form).split())):
            yield f"'{form}' is read as one phrase. Is a ';' missing?"
        yield from filter(None, (garbling(form), cancelling(form, row.exclusions)))
    if isinstance(row.conditions, Conditions):
        for word in set(map(normalise, row.conditions.near)).intersection(map(normalise, row.conditions.not_near)):
            yield f"'{word}' is under both near and not_near, so it never helps."
    for phrase in row.exclusions:
        if not any(stands_in(form, phrase) for form in row.forms):
            yield f"the exclusion '{phrase}' holds none of the row's forms, so it does nothing."


def _look_alike(word: str, other: str) -> bool:
    return len(word) > 4 and SequenceMatcher(None, word, other).ratio() >= 0.75


def _repeats(row: Row, seen: dict[str, dict[str, Row]]) -> Iterator[Problem]:
    for form in row.forms:
        by_label = seen.setdefault(normalise(form), {})
        same = by_label.get(type_key(row.label))
        if not same and not by_label:
            by_label[type_key(row.label)] = row
            continue
        other = same or next(iter(by_label.values()))
        where = row_place(other.sheet, other.number) if other.file == row.file else other.place
        if not same:
            by_label[type_key(row.label)] = row
            message = f"'{form}' is also {other.label} ({where}), so it gets both labels."
        elif parse_relation(same.relation) != parse_relation(row.relation):
            message = f"'{form}' conflicts with {where}, whose relation {parse_relation(same.relation)} is used."
        elif ALWAYS not in (same.conditions, row.conditions) and same is not row:
            continue
        elif same.conditions != row.conditions:
            message = f"'{form}' is also in {where}, and counts everywhere since one of the two has no conditions."
        else:
            message = f"'{form}' is repeated ({'this row' if same is row else where})."
        yield _problem(row, "warning" if same else "note", message)
