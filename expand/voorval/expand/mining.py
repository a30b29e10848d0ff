"""Proposes entries that annotators' work supports, and the removal of those that it does not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from voorval.corpus.destinations import check_output
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.document import Annotated
from voorval.expand.rounds import Round
from voorval.files import StrPath
from voorval.files.frames import Table
from voorval.formats.options import Reading
from voorval.gold import Gold, require_gold
from voorval.lexicon import Entry, Lexicon, LexiconSource, Ontology
from voorval.lexicon.ontology import type_key
from voorval.options import Options, listed
from voorval.scores import Evaluation
from voorval.spelling import normalise
from voorval.spelling.fold import GAP, SPACE, as_text, fold_forms, spaced
from voorval.tagger import LexiconTagger

_LONGEST_PHRASE = 4
_REJECTED_OFTEN = 3
_RIGHT_SELDOM = 0.25


def mine(
    gold: Gold,
    lexicon: LexiconSource = None,
    output: StrPath | None = None,
    min_count: int = 2,
    *,
    ontology: Table | Ontology | None = None,
    annotator: str | None = None,
    on_notice: NoticeHandler = raise_failure,
    **options: Any,
) -> pl.DataFrame:
    """Propose entries from annotations, and the removal of those that annotators pass over.

    `output` is a sheet to review. The further options are those of `voorval expand mine` for layers and for reading.
    """
    with Options(options) as given:
        lexicon = Lexicon.load(lexicon, given.many("lexicon"), ontology=ontology)
        reading = Reading.of(given)
    check_output(output, [*listed(gold), *lexicon.files], table=False)
    documents = require_gold(gold, reading, annotator, on_notice)
    past = Round(lexicon, output)
    return past.renew_sheet(_proposals(documents, lexicon, past, min_count))


def _proposals(gold: Sequence[Annotated], lexicon: Lexicon, past: Round, min_count: int) -> list[dict[str, Any]]:
    settled = {normalise(form) for form in (*(entry.form for entry in lexicon.entries), *past.decided)}
    additions = [entry for entry in _annotated_forms(gold, lexicon, min_count) if entry.form not in settled]
    relations = {entry.form: entry.relation for entry in additions}
    rows: list[dict[str, Any]] = []
    # Words apart from phrases, which would win their overlaps.
    for entries in ([e for e in additions if " " not in e.form], [e for e in additions if " " in e.form]):
        for row in _measured(gold, Lexicon(entries, lexicon.ontology)):
            rows.append(row | {"action": "add", "adds": row["count"], "relation": relations[row["form"]]})
    rows.sort(key=lambda row: (-row["score"], row["form"]))
    kept = past.reviewed_removals | {(normalise(entry.form), type_key(entry.label)) for entry in past.accepted}
    for row in _measured(gold, lexicon):
        rejected = row["wrong"] >= _REJECTED_OFTEN and row["precision"] <= _RIGHT_SELDOM
        if rejected and (normalise(row["form"]), type_key(row["label"])) not in kept:
            warning = f"accepting removes it: annotators passed over {row['wrong']} of {row['count']} matches"
            rows.append(row | {"action": "remove", "warning": warning})
    return rows


def _annotated_forms(gold: Sequence[Annotated], lexicon: Lexicon, min_count: int) -> Iterator[Entry]:
    events = [
        m for annotated in gold for m in annotated.layer("event") if m.label and "".join(m.text.split()).isprintable()
    ]
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    evoked: Counter[tuple[str, str]] = Counter()
    for event, folded in zip(events, fold_forms(m.text for m in events), strict=True):
        if folded and min(folded.replace(bytes([SPACE]), b"a")) > GAP:
            form = as_text(spaced(folded))
        else:
            form = normalise(event.text)
        if any(map(str.isalpha, form)) and form.count(" ") < _LONGEST_PHRASE and ";" not in form:
            label = lexicon.ontology[event.label].name
            seen[form][label] += 1
            evoked[form, label] += event.relation == "evokes"
    for form, labels in seen.items():
        ((label, count),) = labels.most_common(1)
        if count >= min_count:
            yield Entry(form, label, "evokes" if 2 * evoked[form, label] > count else "isOfType")


def _measured(gold: Sequence[Annotated], lexicon: Lexicon) -> list[dict[str, Any]]:
    """The score is the precision, drawn toward a half where there are few matches."""
    table = Evaluation.of(gold, LexiconTagger(lexicon).annotate(gold), lexicon.ontology).errors()["entries"]
    score = (pl.col("matches") - pl.col("wrong") + 1) / (pl.col("matches") + 2)
    chosen = {"count": "matches", "precision": "typed_precision", "example_1": "example"}
    return table.select("form", "label", "wrong", score=score, kind=pl.lit("annotated"), **chosen).to_dicts()
