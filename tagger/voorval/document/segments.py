"""Tokens and sentences for annotated documents, and mentions fitted to them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter

import numpy as np

from voorval.document import Annotated, Document, Mention, Page, Span, in_order
from voorval.document.packed import PackedSpans
from voorval.spelling.fold import code_points
from voorval.spelling.tokens import is_blank, token_spans

# Full stops abound in abbreviations, and are often absent for pages on end.
_SHORTEST_SENTENCE = 6
_LONG_SENTENCE = 80
_LONGEST_SENTENCE = 200
_MANY_TOKENS = 100_000


def all_spans(mentions: Iterable[Mention]) -> list[Mention]:
    """The mentions, each followed by its arguments."""
    return [span for mention in mentions for span in (mention, *mention.arguments)]


def segmented(annotated: Annotated) -> Annotated:
    """Fill in the tokens and sentences that the source lacks. Neither cuts through a mention's edge."""
    if annotated.tokens and annotated.sentences:
        return annotated
    text = annotated.document.text
    spans = [(mention.start, mention.end) for mention in all_spans(annotated.mentions)]
    tokens = annotated.tokens or _tokens(text, [edge for span in (*spans, *annotated.sentences) for edge in span])
    sentences = annotated.sentences or tuple(_sentences(annotated.document, tokens, spans))
    return replace(annotated, tokens=tokens, sentences=sentences)


def trimmed(annotated: Annotated) -> Annotated:
    """With no token or sentence that begins or ends in what INCEpTION takes for white space."""
    text = annotated.document.text

    def without_blanks(spans: Sequence[Span]) -> Iterator[Span]:
        for start, end in spans:
            while start < end and is_blank(text[start]):
                start += 1
            while start < end and is_blank(text[end - 1]):
                end -= 1
            if start < end:
                yield start, end

    return replace(
        annotated, tokens=tuple(without_blanks(annotated.tokens)), sentences=tuple(without_blanks(annotated.sentences))
    )


def _tokens(text: str, edges: list[int]) -> Sequence[Span]:
    starts, ends = token_spans(code_points(text))
    cuts = np.unique(np.array(edges, np.intp))
    inside = cuts[starts.searchsorted(cuts) > ends.searchsorted(cuts, "right")]
    starts = np.sort(np.append(starts, inside))
    ends = np.sort(np.append(ends, inside))
    if len(starts) > _MANY_TOKENS:
        return PackedSpans(starts, ends)
    return tuple(zip(starts.tolist(), ends.tolist(), strict=True))


def _sentences(document: Document, tokens: Sequence[Span], unbroken: list[Span]) -> Iterator[Span]:
    text = document.text
    first = 0
    covered = np.zeros(len(text) + 1, bool)
    for start, end in unbroken:
        covered[start + 1 : end] = True
    page_starts = {bisect_left(tokens, (page.start, 0)) for page in document.pages}
    for index, ((_, end), (start, _)) in enumerate(pairwise(tokens), 1):
        length = index - first
        if index not in page_starts and (length < _SHORTEST_SENTENCE or end == start) and length < _LONGEST_SENTENCE:
            continue
        after_full_stop = text[end - 1] in ".!?" and text[start].isupper()
        after_blank_line = start - end > 1 and text.count("\n", end, start) > 1
        after_long_line = length >= _LONG_SENTENCE and text[end - 1].isalnum() and "\n" in text[end:start]
        must_end = index in page_starts or length >= _LONGEST_SENTENCE
        if (after_full_stop or after_blank_line or after_long_line or must_end) and not covered[start]:
            yield tokens[first][0], end
            first = index
    if tokens:
        yield tokens[first][0], tokens[-1][1]


def token_range(tokens: Sequence[Span], start: int, end: int) -> range:
    """The numbers of the tokens that a span touches."""
    return range(bisect_right(tokens, start, key=itemgetter(1)), bisect_left(tokens, end, key=itemgetter(0)))


def widened(mentions: Iterable[Mention], text: str, tokens: Sequence[Span]) -> tuple[Mention, ...]:
    """The mentions stretched to whole tokens. Those that touch no token, or become one, are left out."""
    fitted = []
    for mention in mentions:
        if touched := token_range(tokens, mention.start, mention.end):
            start = tokens[touched[0]][0]
            end = tokens[touched[-1]][1]
            if (start, end) != (mention.start, mention.end) or mention.arguments:
                arguments = widened(mention.arguments, text, tokens)
                mention = replace(mention, start=start, end=end, text=text[start:end], arguments=arguments)
            fitted.append(mention)
    distinct = {(m.start, m.end, m.layer, m.label, m.arguments, m.source or n): m for n, m in enumerate(fitted)}
    return in_order(distinct.values())


def without_overlaps(mentions: Iterable[Mention]) -> list[Mention]:
    """For formats that cannot stack: leftmost wins, then longest, isOfType, best score, and first label."""

    def rank(mention: Mention) -> tuple[object, ...]:
        return mention.start, -mention.end, mention.relation == "evokes", -(mention.score or 1), mention.label

    kept: list[Mention] = []
    for mention in sorted(mentions, key=rank):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def shifted(mention: Mention, by: int) -> Mention:
    """The mention and its arguments, so many characters further on."""
    arguments = tuple(shifted(argument, by) for argument in mention.arguments)
    return replace(mention, start=mention.start + by, end=mention.end + by, arguments=arguments)


def cut(annotated: Annotated, start: int, end: int, name: str) -> Annotated:
    """The part from start to end, with what lies wholly inside it."""

    def inside(spans: Sequence[Span]) -> tuple[Span, ...]:
        near = spans[bisect_left(spans, (start, start)) : bisect_right(spans, (end, end))]
        return tuple((a - start, b - start) for a, b in near if b <= end)

    def holds(mention: Mention) -> bool:
        return start <= mention.start and mention.end <= end

    whole = annotated.document
    pages = tuple(Page(max(page.start - start, 0), page.id) for page in whole.pages if page.start < end)
    pages = pages[max(sum(page.start == 0 for page in pages) - 1, 0) :]
    mentions = (replace(m, arguments=tuple(filter(holds, m.arguments))) for m in filter(holds, annotated.mentions))
    document = Document(name, whole.text[start:end], pages, hidden=inside(whole.hidden))
    moved = tuple(shifted(mention, -start) for mention in mentions)
    return Annotated(document, moved, inside(annotated.tokens), inside(annotated.sentences))
