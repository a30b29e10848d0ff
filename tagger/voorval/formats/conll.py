"""One token a line with its tag last: BIO, IO or BIOES, after a tab or spaces."""

import re
from collections.abc import Iterable, Sequence

from voorval.document import Annotated, Document, Mention, Span, mention_at
from voorval.document.segments import token_range
from voorval.errors import ContentError
from voorval.files.text import decode
from voorval.formats.options import Reading

_PREFIX = re.compile(r"([BIESLU])-(.*)")
_HEADINGS = {"word", "words", "token", "tokens", "text", "form"}
Sentence = Sequence[tuple[str, str]]


def read(data: bytes, name: str, reading: Reading) -> list[Annotated]:
    """The file's documents, each with a text that is made of its tokens."""
    lines = re.split(r"\r\n?|\n", decode(data, reading.encoding).text)
    tabs = any("\t" in line for line in lines)
    documents: list[list[list[tuple[str, str]]]] = [[[]]]
    started = False
    for number, line in enumerate(lines, 1):
        cells = [cell.strip() for cell in line.split("\t")] if tabs else line.split()
        tagged = len(cells) > 1 and (cells[-1] == "O" or bool(_PREFIX.fullmatch(cells[-1])))
        if line.startswith("-DOCSTART-"):
            documents.append([[]])
        elif not line.strip():
            documents[-1].append([])
        elif line.startswith("#") and (len(cells) < 2 if tabs else len(cells) != 2 and not tagged):
            continue
        elif len(cells) < 2:
            raise ContentError(f"line {number}: '{line[:40]}' has no tag. Give it one; O stands for none.")
        elif started or tagged or cells[0].lower() not in _HEADINGS:
            word = cells[0]
            tag = next((cell for cell in reversed(cells[1:]) if cell), "")
            documents[-1][-1].append(('"' if word == '""""' else word, tag))
        started = started or bool(line.strip())
    filled = [sentences for sentences in documents if any(sentences)]
    names = [name] if len(filled) == 1 else [f"{name}#{n}" for n in range(1, len(filled) + 1)]
    return [from_tags(n, sentences, reading.layers.unnamed) for n, sentences in zip(names, filled, strict=True)]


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
            prefix, label = found.groups() if (found := _PREFIX.fullmatch(tag)) else ("I", tag)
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
