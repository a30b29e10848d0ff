"""What changed between two lexicons, whatever their layout."""

from typing import TYPE_CHECKING

from voorval.files.frames import Table
from voorval.lexicon.entries import Lexicon, LexiconSource
from voorval.lexicon.ontology import Ontology
from voorval.lexicon.rows import Entry
from voorval.spelling import normalise, stands_in

if TYPE_CHECKING:
    import polars as pl


def diff(old: LexiconSource, new: LexiconSource, *, ontology: Table | Ontology | None = None) -> "pl.DataFrame":
    """A row for each `form` whose `change` is added, removed or changed, with its `old` and `new` types."""
    import polars as pl

    before = _meanings(Lexicon.load(old, ontology=ontology))
    after = _meanings(Lexicon.load(new, ontology=ontology))
    rows = []
    for form in sorted(before.keys() | after.keys()):
        if form not in before:
            rows.append(("added", form, "", after[form]))
        elif form not in after:
            rows.append(("removed", form, before[form], ""))
        elif before[form] != after[form]:
            rows.append(("changed", form, before[form], after[form]))
    return pl.DataFrame(rows, dict.fromkeys(("change", "form", "old", "new"), pl.String), orient="row")


def _meanings(lexicon: Lexicon) -> dict[str, str]:
    meanings: dict[str, list[str]] = {}
    for entry in sorted(lexicon.alternatives(), key=lambda entry: entry.label):
        meanings.setdefault(normalise(entry.form), []).append(_describe(entry))
    return {form: "; ".join(labels) for form, labels in meanings.items()}


def _describe(entry: Entry) -> str:
    exclusions = sorted(f"not in '{normalise(p)}'" for p in entry.exclusions if stands_in(entry.form, p))
    return f"{entry.label} ({', '.join([entry.relation, *exclusions, *entry.conditions.phrases()])})"
