"""Slips that are worth a word whenever a lexicon is used: misspelt types, and forms that can never match."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from voorval.errors import did_you_mean
from voorval.lexicon.ontology import Ontology
from voorval.lexicon.rows import Entry
from voorval.spelling import normalise

_MOST_SLIPS = 100
_SPREADSHEET_ERRORS = {"#NAME?", "#REF!", "#N/A", "#VALUE!"}
_TRACES = {
    "utf-8": re.compile("[ÂÃÅ][^\x00-\x7f]"),
    "mac-roman": re.compile(r"[‡ˆ‰‹•˜™›]|\w[‘“”]\w|[a-z][ŠŒŽŸ]|^[ŠŒŽŸ]{2}"),
}


def likely_slips(entries: Sequence[Entry], known: Ontology) -> Iterator[str]:
    """A message for each. `known` has the types that did not come from the entries themselves."""
    names = [event_type.name for event_type in known]
    new_labels = {entry.label: entry for entry in reversed(entries) if entry.label not in names}
    for label, entry in sorted(new_labels.items())[:_MOST_SLIPS]:
        if hint := did_you_mean(label, names):
            yield f"{entry.place}: '{label}' is used as a new event type.{hint}"
    cancelled = (f"{entry.place}: {doubt}" for entry in entries if (doubt := cancelling(entry.form, entry.exclusions)))
    yield from islice(cancelled, _MOST_SLIPS)
    garbled = (f"{entry.place}: {doubt}" for entry in entries if (doubt := garbling(entry.form)))
    yield from islice(garbled, _MOST_SLIPS)


def cancelling(form: str, exclusions: Sequence[str]) -> str | None:
    """A message if one of the exclusions is the form itself."""
    for phrase in exclusions:
        if normalise(phrase) == normalise(form):
            return f"the exclusion '{phrase}' cancels '{form}' everywhere. For capitals to count, use match_case."
    return None


def garbling(form: str) -> str | None:
    """A message if the form looks damaged.

    Mac Roman and UTF-8 both pass for Windows-1252, with odd signs in the place of accents.
    """
    if form in _SPREADSHEET_ERRORS:
        return f"'{form}' is a spreadsheet's error, not a word. Type the word again, with a ' before it."
    if form.isascii():
        return None
    for encoding, traces in _TRACES.items():
        if traces.search(form):
            with suppress(UnicodeError):
                meant = form.encode("windows-1252").decode(encoding)
                return f"'{form}' looks garbled. Did you mean '{meant}'? Save the lexicon as UTF-8 or .xlsx."
    return None
