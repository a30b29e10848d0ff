"""Suggests additions to a lexicon, from a corpus and its vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from voorval.corpus import Reading
from voorval.corpus.destinations import check_output
from voorval.corpus.frames import Texts, as_files
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.errors import VoorvalError
from voorval.expand.evidence import evidence
from voorval.expand.finder import DEFAULT_KINDS, KINDS, Finder
from voorval.expand.rounds import Round
from voorval.expand.seeds import Candidate, Seeds, Settled
from voorval.expand.study_cache import studied
from voorval.files import StrPath
from voorval.files.frames import Table
from voorval.lexicon import Entry, Lexicon, LexiconSource, Ontology
from voorval.options import OneOrMany, Options, check_range, listed, one_of, texts_of
from voorval.spelling import normalise
from voorval.spelling.variants import DEFAULT_LANGUAGE, Rules
from voorval.vectors import Vectors


@dataclass(frozen=True)
class Wanted:
    """Which suggestions to make. `suggest` takes the same as keywords."""

    top: int = 200
    types: OneOrMany[str] = ()
    words: OneOrMany[str] = ()
    """Only suggestions for these seeds: a word of the lexicon, or word=Type."""
    kinds: OneOrMany[str] = ()
    sort: str = "score"
    """Or "mentions", for what would add most."""
    min_count: int = 1

    @classmethod
    def of(cls, options: Options, base: "Wanted") -> "Wanted":
        """From the options of `voorval expand suggest`."""
        wanted = cls(
            top=options.one("top", base.top),
            types=options.many("types") or base.types,
            words=options.many("word") or base.words,
            kinds=[one_of(KINDS, kind, "kind") for kind in options.many("kind") or listed(base.kinds)],
            sort=one_of(("score", "mentions"), options.one("sort", base.sort), "sort"),
            min_count=options.one("min_count", base.min_count),
        )
        check_range("top", wanted.top, 1)
        return wanted


def suggest(
    lexicon: LexiconSource = None,
    corpus: Texts = None,
    vectors: StrPath | Vectors | None = None,
    output: StrPath | None = None,
    wanted: Wanted | None = None,
    *,
    ontology: Table | Ontology | None = None,
    language: StrPath | Rules = DEFAULT_LANGUAGE,
    on_notice: NoticeHandler = raise_failure,
    progress: bool = True,
    **options: Any,
) -> pl.DataFrame:
    """Rank a corpus's words as additions to a lexicon, the best first: new words, and spellings of known ones.

        voorval.suggest("lexicon.csv", corpus="archive/", vectors="words.bin", types="Sinking", top=50)

    `output` is a sheet to review; no decision in an earlier sheet of that name is lost. The further options are
    those of `voorval expand suggest`: `top`, `types`, `word`, `kind`, `sort`, `min_count`, and those for reading.
    """
    with Options(options) as given:
        lexicon = Lexicon.load(lexicon, given.many("lexicon"), ontology=ontology)
        wanted = Wanted.of(given, wanted or Wanted())
        reading = Reading.of(given)
    check_output(output, [*listed(corpus), *lexicon.files, vectors], table=False)
    rules = Rules.load(language)
    round_ = Round(lexicon, output)
    entries = lexicon.entries + round_.accepted
    types = texts_of(wanted.types)
    seeds = [entry for word in _words(wanted.words) for entry in _ad_hoc(word, lexicon, types)] or entries
    labels = _labels(seeds, lexicon.ontology, types)
    given_vectors = Vectors.load(vectors, progress) if vectors else None
    with as_files(corpus, reading) as paths:
        if not paths:
            raise VoorvalError("there is no corpus to look for words in. Give transcriptions with corpus=.")
        if "-" in paths:
            raise VoorvalError("the corpus cannot be standard input, since each round needs it. Give a file or folder.")
        study = studied(paths, reading, rules, on_notice, progress)
    settled = Settled((entry.form for entry in entries), round_.decided, study, rules)
    finder = Finder(study, given_vectors, rules, Seeds(seeds, study, rules), Seeds(round_.rejected, study, rules))
    room = max(wanted.top - len(round_.carried), 0)
    found = finder.best(labels, listed(wanted.kinds) or DEFAULT_KINDS, settled, room, wanted.min_count)
    if wanted.sort == "mentions":
        found.sort(key=lambda candidate: -candidate.adds)
    rows = [_row(candidate) | cells for candidate, cells in zip(found, evidence(study, found), strict=True)]
    return round_.renew_sheet(rows)


def _row(candidate: Candidate) -> dict[str, Any]:
    return {
        "form": candidate.spellings[0],
        "spellings": "; ".join(candidate.spellings[1:]),
        "label": candidate.seed.label,
        "relation": candidate.seed.relation,
        "action": "add",
        "kind": candidate.kind,
        "seed": candidate.seed.form,
        "score": candidate.quality,
        "count": candidate.count,
        "adds": candidate.adds,
        "vector": candidate.vector,
        "spelling": candidate.spelling,
        "warning": candidate.warning,
        # Another spelling of a word counts where the word does.
        **({} if candidate.kind in ("synonym", "phrase") else candidate.seed.conditions.cells()),
    }


def _words(given: object) -> list[str]:
    words = []
    for item in listed(given):
        words += [f"{form}={label}" for form, label in item.items()] if isinstance(item, Mapping) else [str(item)]
    return words


def _ad_hoc(seed: str, lexicon: Lexicon, types: Sequence[str]) -> list[Entry]:
    form, _, label = (part.strip() for part in seed.partition("="))
    if not any(map(str.isalnum, form)):
        raise VoorvalError(f"the seed '{seed}' has no word. Write it as word=Type.")
    entries = [entry for entry in lexicon.entries if normalise(entry.form) == normalise(form)]
    if label or (not entries and len(types) == 1):
        return [Entry(form, lexicon.ontology[label or types[0]].name)]
    if not entries:
        raise VoorvalError(f"the seed '{form}' is not in the lexicon. Give its type too: {form}=Leaving.")
    return entries


def _labels(seeds: list[Entry], ontology: Ontology, types: Sequence[str]) -> list[str]:
    """The types that have seeds, and were asked for."""
    seeded = {entry.label for entry in seeds}
    labels = seeded & ontology.including(seeded).select(types) if types else seeded
    if not labels:
        raise VoorvalError(f"the lexicon has no word of {', '.join(types)} to start from. Give some with --word.")
    return sorted(labels)
