"""Suggests additions to a lexicon, from a corpus and its vectors."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import polars as pl

from voorval.corpus import Job, Reading, tag_stream
from voorval.corpus.inputs import Paths, as_paths
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.errors import VoorvalError
from voorval.expand.history import Past
from voorval.expand.rank import Candidate, Ranker
from voorval.expand.vocabulary import Vocabulary
from voorval.expand.words import folded_texts
from voorval.files import StrPath
from voorval.lexicon import Entry, Lexicon
from voorval.spelling import normalise
from voorval.spelling.variants import Rules
from voorval.tagger import LexiconTagger
from voorval.vectors import Vectors
from voorval.workers.pool import Pool

_EXAMPLES = 2
_CONTEXT = 60


@dataclass(frozen=True)
class Wanted:
    top: int = 200
    types: Sequence[str] = ()
    seeds: Sequence[str] = ()
    """Only suggestions for these: a word of the lexicon, or word=Type."""
    kinds: Sequence[str] = ()
    by_mentions: bool = False
    min_count: int = 1


def suggest(
    lexicon: Lexicon,
    corpus: Paths,
    vectors: Vectors | None = None,
    output: StrPath | None = None,
    wanted: Wanted | None = None,
    *,
    rules: Rules | None = None,
    reading: Reading | None = None,
    on_notice: NoticeHandler = raise_failure,
    progress: bool = False,
) -> pl.DataFrame:
    """The best additions, written to `output` if it is given. No decision in an earlier sheet there is lost."""
    wanted = wanted or Wanted()
    rules = rules or Rules.load()
    reading = reading or Reading()
    if "-" in as_paths(corpus):
        raise VoorvalError("the corpus is read twice, so it cannot be standard input. Give a file or folder.")
    past = Past(lexicon, output)
    entries = lexicon.entries + [Entry(s.form, s.label) for s in past.pending if s.action == "add"]
    seeds = [entry for seed in wanted.seeds for entry in _ad_hoc(seed, lexicon, wanted.types)] or entries
    labels = Lexicon(seeds, lexicon.ontology).ontology.select(wanted.types)
    ranker = Ranker(seeds, past.rejected, vectors, rules)
    vocabulary = Vocabulary.of(folded_texts(corpus, reading, on_notice, progress), ranker.anchors(), rules)
    if not vocabulary.words:
        raise VoorvalError("the corpus has no text. Give transcriptions with --corpus.")
    listed = {normalise(entry.form) for entry in entries} | {normalise(row.form) for row in past.carried}
    found = [
        candidate
        for candidate in (*ranker.words(vocabulary, wanted.min_count), *ranker.phrases(vocabulary, wanted.min_count))
        if (not labels or candidate.label in labels) and candidate.kind in (wanted.kinds or [candidate.kind])
        if candidate.form not in listed
    ]
    found = sorted(found, key=lambda c: (-c.score, c.form))[: max(wanted.top - len(past.carried), 0)]
    examples = _examples(found, corpus, reading, progress)
    rows: list[dict[str, Any]] = [
        c._asdict() | {"action": "add", "adds": 0 if c.kind == "phrase" else c.count} | examples[c.form] for c in found
    ]
    if wanted.by_mentions:
        rows.sort(key=lambda row: -row["adds"])
    return past.renew_sheet(rows)


def _ad_hoc(seed: str, lexicon: Lexicon, types: Sequence[str]) -> list[Entry]:
    form, _, label = (part.strip() for part in seed.partition("="))
    listed = [entry for entry in lexicon.entries if normalise(entry.form) == normalise(form)]
    if label or (not listed and len(types) == 1):
        return [Entry(form, lexicon.ontology[label or types[0]].name)]
    if not listed:
        raise VoorvalError(f"the seed '{form}' is not in the lexicon. Give its type too: {form}=Leaving.")
    return listed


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
