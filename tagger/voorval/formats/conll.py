"""One token a line with its tags: BIO, IO or BIOES, after a tab or spaces."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from voorval.document import Annotated, Document, Mention, Span, in_order, mention_at
from voorval.document.segments import token_range
from voorval.files.text import decode
from voorval.formats.options import Reading
from voorval.formats.token_columns import PREFIXED, Rows, TokenTable, token_table

Sentence = Sequence[tuple[str, str]]


def read(data: bytes, name: str, reading: Reading) -> list[Annotated]:
    """The file's documents, each with a text that is made of its tokens."""
    table = token_table(decode(data, reading.encoding).text)
    count = len(table.documents)
    names = [name] if count == 1 else [f"{name}#{n}" for n in range(1, count + 1)]
    return [_document(*named, table, reading.layers.unnamed) for named in zip(names, table.documents, strict=True)]


def _document(name: str, sentences: list[Rows], table: TokenTable, layer: str) -> Annotated:
    def tagged(row: list[str], column: int | None) -> tuple[str, str]:
        word = row[table.word]
        return '"' if word == '""""' else word, "O" if column is None else row[column]

    columns: Sequence[int | None] = table.tags or [None]
    levels = [from_tags(name, [[tagged(row, at) for row in rows] for rows in sentences], layer) for at in columns]
    mentions = dict.fromkeys(mention for level in levels for mention in level.mentions)
    return replace(levels[0], mentions=in_order(mentions))


def from_words(name: str, sentences: Iterable[Sequence[str]]) -> Annotated:
    """A text made of tokens: spaces between them, and a sentence a line."""
    tokens: list[Span] = []
    lines: list[str] = []
    spans: list[Span] = []
    position = 0
    for words in filter(None, sentences):
        lines.append(" ".join(words))
        spans.append((position, position + len(lines[-1])))
        for word in words:
            tokens.append((position, position + len(word)))
            position += len(word) + 1
    return Annotated(Document(name, "\n".join(lines)), (), tuple(tokens), tuple(spans))


def from_tags(name: str, sentences: Sequence[Sentence], layer: str) -> Annotated:
    """A document from sentences of words with their tags."""
    sentences = [[(word, tag) for word, tag in sentence if word.strip()] for sentence in sentences]
    plain = from_words(name, ([word for word, _ in sentence] for sentence in sentences))
    spans: list[tuple[int, int, str]] = []
    tokens = iter(plain.tokens)
    for sentence in sentences:
        open_label = None
        for (_, tag), (start, end) in zip(sentence, tokens, strict=False):
            prefix, label = found.groups() if (found := PREFIXED.fullmatch(tag)) else ("I", tag)
            if tag in ("O", "_"):
                open_label = None
                continue
            if prefix in "IEL" and label == open_label:
                start = spans.pop()[0]
            spans.append((start, end, label))
            open_label = label if prefix in "BI" else None
    mentions = tuple(mention_at(plain.document.text, *span, layer) for span in spans)
    return Annotated(plain.document, mentions, plain.tokens, plain.sentences)


def write(annotated: Annotated, mentions: Sequence[Mention]) -> str:
    """A line for each token, and an empty one between sentences. The mentions do not overlap.

    Where they have a status, that is a column before the tag.
    """
    text = annotated.document.text
    tokens = annotated.tokens
    has_status = any(mention.status for mention in mentions)
    tags = ["_\tO" if has_status else "O"] * len(tokens)
    for mention in mentions:
        for position, index in enumerate(token_range(tokens, mention.start, mention.end)):
            tag = f"{'I' if position else 'B'}-{'_'.join(mention.label.split())}"
            tags[index] = f"{mention.status or '_'}\t{tag}" if has_status else tag
    blocks = (
        "".join(f"{''.join(text[slice(*tokens[i])].split())}\t{tags[i]}\n" for i in token_range(tokens, *sentence))
        for sentence in annotated.sentences
    )
    return "\n".join(blocks)
