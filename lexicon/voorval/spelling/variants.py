"""Tells which words are other spellings or inflections of known ones, by a language's rules."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from voorval.errors import ContentError, VoorvalError, did_you_mean
from voorval.files import StrPath
from voorval.files.text import decode
from voorval.spelling.dates import Months
from voorval.spelling.fold import GAP_BYTE, fold_forms, spaced

DEFAULT_LANGUAGE = "dutch"
Rewrites = tuple[tuple[bytes, bytes], ...]
_ACCENTS = re.compile(rb"\xcc[\x80-\xbf]|\xcd[\x80-\xaf]")
_PAIRS = ("alternations", "prefixes", "misreadings", "derivations")
_LISTS = ("suffixes", "glued", "short_vowels", "never")
_STRIPPED = b"#"
_WORD_LISTS = {
    "editions": (
        "ditto",
        "first_day",
        "last_day",
        "before_day",
        "between_days",
        "before_year",
        "closing",
        "index",
        "preface",
        "archaic",
    ),
    "reports": ("directions", "before_agents"),
}
_NAMED_IN_ORDER = {"weekdays": 7, "more_months": 12}
MOST_ODDS = 3


@dataclass(frozen=True)
class Rules:
    """A language's spelling rules. docs/lexicon-growing.md explains each field."""

    alternations: Rewrites = ()
    prefixes: Rewrites = ()
    suffixes: tuple[bytes, ...] = ()
    glued: tuple[bytes, ...] = ()
    misreadings: Rewrites = ()
    derivations: Rewrites = ()
    short_vowels: tuple[bytes, ...] = ()
    never: tuple[bytes, ...] = ()
    table: dict[str, Any] = field(default_factory=dict)
    """As it was written, but for the next two, which have no bearing on what is tagged."""
    reports: dict[str, list[str]] = field(default_factory=dict)
    """Words that bear on an event's place and subject."""
    editions: dict[str, Any] = field(default_factory=dict)
    """How editions write their dates, and by which words their editors are known."""
    language: str = "none"
    """The name or file that they were loaded by."""

    @classmethod
    def load(cls, language: "StrPath | Rules" = DEFAULT_LANGUAGE) -> "Rules":
        """A bundled language by name, "none", or a .toml file. Rules stand for themselves."""
        if isinstance(language, Rules):
            return language
        bundled = {Path(p.name).stem: p for p in (files("voorval.spelling") / "languages").iterdir()}
        if (name := str(language).lower()) == "none":
            return cls()
        if name not in bundled and not Path(language).is_file():
            hint = did_you_mean(name, bundled)
            raise VoorvalError(
                f"unknown language '{language}'.{hint} Give {', '.join(sorted(bundled))}, none, or a .toml file."
            )
        try:
            table = tomllib.loads(decode(bundled.get(name, Path(language)).read_bytes()).text)
            return replace(cls.from_table(table), language=str(language))
        except (ValueError, TypeError, AttributeError, ContentError) as error:
            raise VoorvalError(f"{language}: {error}. Follow the example in the manual.") from error

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> "Rules":
        """From the content of a language file."""
        table = dict(table)
        editions = table.pop("editions", {})
        reports = table.pop("reports", {})
        _check_section("editions", editions)
        _check_section("reports", reports)
        if unknown := table.keys() - {*_PAIRS, *_LISTS, "months", "before_places"}:
            raise ValueError(f"unknown field '{min(unknown)}'")
        months = table.get("months", [])
        if len(months) not in (0, 12) or not all(
            isinstance(names, list) and all(map(str.strip, names)) for names in months
        ):
            raise ValueError("months is not twelve lists of names")
        pairs: dict[str, Any] = {name: tuple((_bytes(a), _bytes(b)) for a, b in table.get(name, [])) for name in _PAIRS}
        if any(
            not a.strip(GAP_BYTE) or a.count(GAP_BYTE) != b.count(GAP_BYTE)
            for rules in pairs.values()
            for a, b in rules
        ):
            raise ValueError("a rule is empty, or adds or drops a ^ or $")
        lists: dict[str, Any] = {name: tuple(map(_bytes, table.get(name, []))) for name in _LISTS}
        return cls(**pairs, **lists, table=table, reports=reports, editions=editions)

    def __repr__(self) -> str:
        return f"<Rules: {self.language}>"

    @cached_property
    def months(self) -> Months:
        return Months(self.table.get("months", ()))

    @property
    def content(self) -> dict[str, Any]:
        """What `from_table` makes these rules of."""
        return self.table | {"reports": self.reports, "editions": self.editions}

    def keys(self, words: Iterable[bytes]) -> list[bytes]:
        """What all spellings of each folded word have in common."""
        text = _joined(words)
        text = _rewritten(text if text.isascii() else _ACCENTS.sub(b"", text), self.alternations)
        return _parted(_undoubled(text, b"".join(self.short_vowels)))

    def phrase_key(self, text: str) -> str:
        """The loose keys of its words, with spaces between."""
        (folded,) = fold_forms(["".join(filter(str.isprintable, text))])
        return b" ".join(self.loose_keys(spaced(folded).split())).decode()

    def loose_keys(self, words: Iterable[bytes]) -> list[bytes]:
        """Keys without any double letter. In a name, or a long word, one makes no other word."""
        return _parted(_undoubled(_joined(self.keys(words)), b""))

    def stems(self, keys: Iterable[bytes]) -> list[bytes]:
        """The keys without one suffix, and without an inflecting prefix."""
        endings = tuple((suffix + GAP_BYTE, _STRIPPED + GAP_BYTE) for suffix in self.suffixes)
        text = _rewritten(_joined(keys), endings + self.prefixes)
        return _parted(_undoubled(text.replace(_STRIPPED, b""), b""))

    def roots(self, keys: Iterable[bytes]) -> list[bytes]:
        """Looser than stems: enough to rank a suggestion, not to tag a word."""
        return self.stems(_parted(_rewritten(_joined(keys), self.derivations)))

    def misread(self, word: bytes) -> Iterator[bytes]:
        """The word with each single misreading that the language lists."""
        for right, wrong in self.misreadings:
            at = -1
            while (at := word.find(right, at + 1)) >= 0:
                yield word[:at] + wrong + word[at + len(right) :]


def _check_section(section: str, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        if name in _WORD_LISTS[section]:
            is_right = isinstance(value, list) and all(map(str.strip, value))
        elif name in _NAMED_IN_ORDER:
            is_right = len(value) == _NAMED_IN_ORDER[name] and all(isinstance(names, list) for names in value)
        elif name == "editorial":
            is_right = all(abs(int(odds)) <= MOST_ODDS and isinstance(words, str) for odds, words in value.items())
        else:
            raise ValueError(f"unknown field '{section}.{name}'")
        if not is_right:
            raise ValueError(f"{section}.{name} has the wrong shape")


def _bytes(rule: str) -> bytes:
    (letters,) = fold_forms([rule.strip("^$")])
    opening = GAP_BYTE if rule.startswith("^") else b""
    closing = GAP_BYTE if rule.endswith("$") else b""
    return opening + letters + closing


def _joined(words: Iterable[bytes]) -> bytes:
    """Each word between gaps of its own, so that one pass rewrites them all."""
    return (GAP_BYTE * 2).join([b"", *words, b""])[1:-1]


def _parted(text: bytes) -> list[bytes]:
    return text.split(GAP_BYTE)[1::2]


def _undoubled(text: bytes, vowels: bytes) -> bytes:
    """Double letters made single; but not between a lone vowel and another, where they change the word."""
    letters = np.frombuffer(GAP_BYTE * 3 + text + GAP_BYTE, np.uint8)
    own = letters[3:-1]
    doubled = np.flatnonzero((own == letters[2:-2]) & (own >= ord("a")) & (own <= ord("z"))) + 3
    is_vowel = np.zeros(256, bool)
    is_vowel[list(vowels)] = True
    before, vowel, itself, after = (is_vowel[letters[doubled + step]] for step in (-3, -2, 0, 1))
    return np.delete(own, doubled[before | ~vowel | itself | ~after] - 3).tobytes()


def _rewritten(text: bytes, rewrites: Rewrites) -> bytes:
    for old, new in rewrites:
        text = text.replace(old, new)
    return text


class Kind(IntEnum):
    """How a word differs from the form that it is a variant of."""

    SPELLING = 0
    GLUED = 1
    MISREADING = 2
    INFLECTION = 3


# Short words meet by accident, so the looser the rule, the longer the key that it asks for.
_SHORTEST = {Kind.SPELLING: 5, Kind.GLUED: 6, Kind.MISREADING: 7, Kind.INFLECTION: 5}


class Variant(NamedTuple):
    """The number of the form that a word comes closest to, and how."""

    form: int
    kind: Kind
    similarity: float


class VariantIndex:
    """Finds, for any words, the forms that they are variants of."""

    def __init__(self, forms: Sequence[bytes], rules: Rules) -> None:
        """The forms are folded single words."""
        self._forms = forms
        self._rules = rules
        keys = rules.keys(forms)
        self._never = set(rules.keys(rules.never)).difference(keys)
        self._by_key: dict[bytes, tuple[Kind, list[int]]] = {}
        self._by_stem: dict[bytes, tuple[Kind, list[int]]] = {}
        long = {kind: [n for n, key in enumerate(keys) if len(key) >= size] for kind, size in _SHORTEST.items()}
        spellings = {
            Kind.SPELLING: [(n, forms[n]) for n in long[Kind.SPELLING]],
            Kind.GLUED: [(n, article + forms[n]) for n in long[Kind.GLUED] for article in rules.glued],
            Kind.MISREADING: [(n, word) for n in long[Kind.MISREADING] for word in rules.misread(forms[n])],
        }
        for kind, pairs in spellings.items():
            for (number, _), key in zip(pairs, rules.keys(word for _, word in pairs), strict=True):
                # A misread letter that merges with its neighbour would reach quite other words.
                if kind is Kind.MISREADING and len(key) < len(keys[number]):
                    continue
                if (known := self._by_key.setdefault(key, (kind, [])))[0] is kind:
                    known[1].append(number)
        for number, stem in enumerate(rules.stems(keys)):
            if len(stem) >= _SHORTEST[Kind.INFLECTION]:
                self._by_stem.setdefault(stem, (Kind.INFLECTION, []))[1].append(number)

    def match(self, words: Sequence[bytes]) -> dict[int, Variant]:
        """The nearest form, for the number of each word that is a variant of one."""
        keys = self._rules.keys(words)
        stems = self._rules.stems(keys)
        by_key = self._by_key
        by_stem = self._by_stem
        found = {at: by_stem[stem] for at, stem in enumerate(stems) if stem in by_stem}
        found |= {at: by_key[key] for at, key in enumerate(keys) if key in by_key}
        variants = {}
        for at, (kind, numbers) in found.items():
            if keys[at] in self._never:
                continue
            similarity, number = max((Indel.normalized_similarity(words[at], self._forms[n]), -n) for n in numbers)
            variants[at] = Variant(-number, kind, similarity)
        return variants
