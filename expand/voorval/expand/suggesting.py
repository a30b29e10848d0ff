"""Suggests additions to a lexicon, from a corpus and its vectors."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import polars as pl

from voorval.corpus import Job, Reading, tag_stream
from voorval.corpus.destinations import check_output
from voorval.corpus.frames import Texts, as_files
from voorval.corpus.inputs import Paths
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.errors import VoorvalError
from voorval.expand.history import Past
from voorval.expand.rank import Candidate, Ranker
from voorval.expand.vocabulary import Vocabulary
from voorval.expand.words import folded_texts
from voorval.files import StrPath
from voorval.files.frames import Table
from voorval.lexicon import Entry, Lexicon, LexiconSource, Ontology
from voorval.options import OneOrMany, Options, check_range, listed, one_of, texts_of
from voorval.spelling import normalise
from voorval.spelling.variants import DEFAULT_LANGUAGE, Rules
from voorval.tagger import LexiconTagger
from voorval.vectors import Vectors
from voorval.workers.pool import Pool

KINDS = ("variant", "inflection", "synonym", "phrase")
_EXAMPLES = 2
_CONTEXT = 60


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
    """Rank a corpus's words as additions to a lexicon, the best first. Without vectors, by spelling alone.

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
    loaded = Vectors.load(vectors, progress) if vectors else None
    with as_files(corpus, reading) as paths:
        if not paths:
            raise VoorvalError("there is no corpus to look for words in. Give transcriptions with corpus=.")
        if "-" in paths:
            raise VoorvalError("the corpus is read twice, so it cannot be standard input. Give a file or folder.")
        past = Past(lexicon, output)
        texts = folded_texts(paths, reading, on_notice, progress)
        found = _best(lexicon, past, texts, loaded, rules, wanted)
        examples = _examples(found, paths, reading, progress)
    rows: list[dict[str, Any]] = [
        c._asdict() | {"action": "add", "adds": 0 if c.kind == "phrase" else c.count} | examples[c.form] for c in found
    ]
    if wanted.sort == "mentions":
        rows.sort(key=lambda row: -row["adds"])
    return past.renew_sheet(rows)


def _best(
    lexicon: Lexicon, past: Past, texts: Iterable[bytes], vectors: Vectors | None, rules: Rules, wanted: Wanted
) -> list[Candidate]:
    types = texts_of(wanted.types)
    kinds = listed(wanted.kinds) or KINDS
    entries = lexicon.entries + [Entry(s.form, s.label) for s in past.pending if s.action == "add"]
    seeds = [entry for seed in texts_of(wanted.words) for entry in _ad_hoc(seed, lexicon, types)] or entries
    labels = Lexicon(seeds, lexicon.ontology).ontology.select(types)
    ranker = Ranker(seeds, past.rejected, vectors, rules)
    vocabulary = Vocabulary.of(texts, ranker.anchors(), rules)
    if not vocabulary.words:
        raise VoorvalError("the corpus has no text. Give transcriptions with --corpus.")
    known = {normalise(entry.form) for entry in entries} | {normalise(row.form) for row in past.carried}
    found = [
        candidate
        for candidate in (*ranker.words(vocabulary, wanted.min_count), *ranker.phrases(vocabulary, wanted.min_count))
        if (not labels or candidate.label in labels) and candidate.kind in kinds and candidate.form not in known
    ]
    found.sort(key=lambda candidate: (-candidate.score, candidate.form))
    return found[: max(wanted.top - len(past.carried), 0)]


def _ad_hoc(seed: str, lexicon: Lexicon, types: Sequence[str]) -> list[Entry]:
    form, _, label = (part.strip() for part in seed.partition("="))
    entries = [entry for entry in lexicon.entries if normalise(entry.form) == normalise(form)]
    if label or (not entries and len(types) == 1):
        return [Entry(form, lexicon.ontology[label or types[0]].name)]
    if not entries:
        raise VoorvalError(f"the seed '{form}' is not in the lexicon. Give its type too: {form}=Leaving.")
    return entries


def _examples(found: list[Candidate], corpus: Paths, reading: Reading, progress: bool) -> dict[str, dict[str, str]]:
    examples: dict[str, dict[str, str]] = defaultdict(dict)
    if not found:
        return examples
    lacking = {candidate.form: min(candidate.count, _EXAMPLES) for candidate in found}
    job = Job(
        LexiconTagger(Lexicon([Entry(candidate.form, candidate.label) for candidate in found])), reading, _CONTEXT
    )
    line = pl.format("{}[{}]{}", "left", pl.col("text").str.replace_all(r"\s+", " "), "right").str.strip_chars()
    with closing(tag_stream(corpus, job, pool=Pool(1), on_notice=lambda _: None, progress=progress)) as frames:
        for frame in frames:
            first = (
                frame.filter(pl.col("form").is_in(list(lacking))).group_by("form", maintain_order=True).head(_EXAMPLES)
            )
            for form, example in first.select("form", line).iter_rows():
                if form in lacking:
                    examples[form][f"example_{len(examples[form]) + 1}"] = example
                    if len(examples[form]) == lacking[form]:
                        del lacking[form]
            if not lacking:
                break
    return examples
