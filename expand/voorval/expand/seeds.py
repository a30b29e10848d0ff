"""The words that suggestions start from, and those that they must stay away from."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from voorval.expand.spellings import spelling_keys
from voorval.expand.study import Study
from voorval.lexicon import Entry
from voorval.spelling.fold import GAP, SPACE, Offsets, fold_forms
from voorval.spelling.variants import Rules


class Candidate(NamedTuple):
    """A word or phrase that could be added."""

    spellings: list[str]
    """The commonest first."""
    count: int  # type: ignore[assignment]
    seed: Entry
    kind: str
    quality: float
    """From 0 to 1, among the candidates of its own list."""
    vector: float | None = None
    spelling: float | None = None
    warning: str | None = None
    word: int = -1
    """Its number in the study; -1 for a phrase."""

    @property
    def adds(self) -> int:
        """The mentions that it would add. A phrase around a known word only narrows those that there are."""
        return 0 if self.kind == "phrase" else self.count


class Seeds:
    """The single words among some entries, each once for each of its labels, whatever its spellings."""

    def __init__(self, entries: Sequence[Entry], study: Study, rules: Rules) -> None:
        folded = list(zip(fold_forms(entry.form for entry in entries), entries, strict=True))
        singles = [(form, entry) for form, entry in folded if min(form) > GAP]
        forms = [form for form, _ in singles]
        keys = spelling_keys(forms, rules)
        firsts: dict[tuple[str, bytes], int] = {}
        for number, ((_, entry), key) in enumerate(zip(singles, keys, strict=True)):
            firsts.setdefault((entry.label, key), number)
        chosen = list(firsts.values())
        self.entries = [singles[number][1] for number in chosen]
        self.keys = [keys[number] for number in chosen]
        self.roots = rules.roots(self.keys)
        self.words = study.words_of([forms[number] for number in chosen], rules)
        self.labels = np.array([entry.label for entry in self.entries], object)
        self.phrases = [(form.split(bytes([SPACE])), entry) for form, entry in folded if SPACE in form]

    def of(self, label: str) -> Offsets:
        """The numbers of those with this label."""
        return np.flatnonzero(self.labels == label)


class Settled:
    """What is in the lexicon or was decided on, and so is not suggested."""

    def __init__(self, listed: Iterable[str], decided: Iterable[str], study: Study, rules: Rules) -> None:
        known = fold_forms(listed)
        refused = fold_forms(decided)
        self.forms = {*known, *refused}
        self.known_words = set(study.words_of(known, rules).tolist())
        self.words = self.known_words.union(study.words_of(refused, rules).tolist())
        self._study = study

    def candidate(self, word: int, seed: Entry, kind: str, quality: float, **signals: float | None) -> Candidate | None:
        """For the word's spellings that are still open; None if it has none."""
        study = self._study
        numbers = [number for number in study.spellings_of(word) if study.spellings[number] not in self.forms]
        if not numbers:
            return None
        count = int(study.counts[numbers].sum())
        capitals = int(study.capitals[numbers].sum())
        is_name = count >= 5 and capitals > count / 2 and not seed.form[:1].isupper()
        warning = f"{capitals:,} of its {count:,} uses have a capital" if is_name else None
        texts = [study.texts[number] for number in numbers]
        return Candidate(
            texts, count, seed, kind, quality, signals.get("vector"), signals.get("spelling"), warning, word
        )
