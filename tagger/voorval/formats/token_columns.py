"""Files with a token on each line: which lines are tokens, and which columns hold the words and the tags."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from voorval.errors import ContentError

PREFIXED = re.compile(r"([BIESLU])-(.*)")
NO_TAG = ("O", "_", "")
_HEADINGS = {"word", "words", "token", "tokens", "text", "form"}
_NEW_DOCUMENT = re.compile(r"-DOCSTART-|#\s*(?:newdoc\b|begin document|(?:\w+:)?document_id\b)")
_DECLARED_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_INDEX = re.compile(r"\d{1,9}(?:[-.]\d{1,9})?")
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
# HIPE's other views of the same entities.
_SECONDARY = re.compile("(?i)meto|fine|comp|^nel")
_IN_MISC = re.compile(r"(?:^|\|)(?:NER?|name)=([^|]+)")
_BRACKETS = re.compile(r"(?:\(([^*()]+))?\*?(\)?)")
_UNIVERSAL_COLUMNS = 10
_ONTONOTES_WORD, _ONTONOTES_ENTITY = 3, 10
Rows = list[list[str]]
"""A sentence: the cells of each token."""


class TokenTable(NamedTuple):
    """A file's documents, each a list of sentences; with the number of the words' column, and of those with tags."""

    documents: list[list[Rows]]
    word: int
    tags: list[int]


def token_table(text: str) -> TokenTable:
    """Several columns of tags are levels of nesting if the first covers the others. Else the last one counts."""
    documents, header = _documents(re.split(r"\r\n?|\n", text))
    sentences = [sentence for document in documents for sentence in document]
    width = max((len(row) for sentence in sentences for row in sentence), default=2)
    if width == 2 and not header and _has_tags_first([row for sentence in sentences for row in sentence]):
        for sentence in sentences:
            sentence[:] = [row[::-1] for row in sentence]
    word = _word_column(sentences, header, width, text)
    for sentence in sentences:
        if word == _ONTONOTES_WORD and not header:
            sentence[:] = [[*row[: word + 1], tag] for row, tag in zip(sentence, _from_brackets(sentence), strict=True)]
        elif word == 1 and width == _UNIVERSAL_COLUMNS and not header:
            sentence[:] = _universal(sentence)
    rows = [row for sentence in sentences for row in sentence]
    if len(set(map(len, rows))) > 1:
        # With spaces as separators, rows may differ in length, but all end in their tag.
        for row in rows:
            row[word + 1 :] = [next((cell for cell in reversed(row[word + 1 :]) if cell), "")]
    tags = _tag_columns(rows, word, header)
    _fill_blanks(rows, tags)
    return TokenTable(documents, word, tags)


def _documents(lines: list[str]) -> tuple[list[list[Rows]], list[str]]:
    has_tabs = any("\t" in line for line in lines)
    documents: list[list[Rows]] = [[[]]]
    header: list[str] = []
    has_started = False
    for number, line in enumerate(lines, 1):
        cells = [cell.strip() for cell in line.split("\t")] if has_tabs else line.split()
        is_tagged = any(cell == "O" or PREFIXED.fullmatch(cell) for cell in (cells[1:] if has_tabs else cells[1:][-1:]))
        if _NEW_DOCUMENT.match(line):
            documents.append([[]])
        elif not line.strip():
            documents[-1].append([])
        elif declared := _DECLARED_COLUMNS.match(line):
            header = declared[1].split()
        elif line.startswith("#") and not is_tagged and (len(cells) != 2 or len(cells[0]) > 1):
            continue
        elif len(cells) < 2:
            raise ContentError(f"line {number}: '{line[:40]}' has no tag. Give it one; O stands for none.")
        elif (
            not (has_started or header or is_tagged)
            and _HEADINGS.intersection(map(str.lower, cells[:2]))
            and not cells[0].isdecimal()
        ):
            header = cells
        else:
            has_started = True
            documents[-1][-1].append(cells)
            if "EndOfSentence" in cells[-1]:
                documents[-1].append([])
    filled = [list(filter(None, sentences)) for sentences in documents]
    return list(filter(None, filled)), header


def _has_tags_first(rows: Rows) -> bool:
    return _holds_tags([row[0] for row in rows]) and not _holds_tags([row[-1] for row in rows])


def _word_column(sentences: list[Rows], header: list[str], width: int, text: str) -> int:
    if named := [at for at, name in enumerate(header[:width]) if name.lower() in _HEADINGS]:
        return named[0]
    if text.lstrip().startswith("#begin document") and width > _ONTONOTES_ENTITY:
        return _ONTONOTES_WORD
    is_numbered = all(_INDEX.fullmatch(row[0]) for sentence in sentences for row in sentence)
    return int(is_numbered and width > 2)


def _universal(sentence: Rows) -> Rows:
    """CoNLL-U has each word as it is written, and beneath some their parts. Any tag is in the last column."""
    rows = []
    covered = 0
    for row in sentence:
        first, _, last = row[0].partition("-")
        if first.isdecimal() and int(first) > covered:
            covered = int(last or first)
            tag = _IN_MISC.search(row[-1])
            rows.append([*row[:2], tag[1] if tag else row[-1] if PREFIXED.fullmatch(row[-1]) else "O"])
    return rows


def _from_brackets(sentence: Rows) -> list[str]:
    """OntoNotes writes `(PERSON*`, `*` and `*)`."""
    tags = []
    label = ""
    for row in sentence:
        found = _BRACKETS.fullmatch("".join(row[_ONTONOTES_ENTITY : _ONTONOTES_ENTITY + 1]))
        opened, closes = found.groups() if found else (None, "")
        label = opened or label
        tags.append(f"{'B' if opened else 'I'}-{label}" if label else "O")
        label = "" if closes else label
    return tags


def _tag_columns(rows: Rows, word: int, header: list[str]) -> list[int]:
    columns = dict(list(enumerate(zip(*rows, strict=True)))[word + 1 :])
    columns = {at: cells for at, cells in columns.items() if any(cells)}
    secondary = {at for at, name in enumerate(header) if _SECONDARY.search(name)}
    tagging = [at for at, cells in columns.items() if _holds_tags(cells)] or list(columns)[-1:]
    main = [at for at in tagging if at not in secondary and not _are_chunks(columns[at])] or tagging
    filled = [at for at in main if set(columns[at]).difference(NO_TAG)]
    is_nested = all(row[filled[0]] not in NO_TAG for row in rows for at in filled[1:] if row[at] not in NO_TAG)
    return filled if is_nested else filled[-1:]


def _fill_blanks(rows: Rows, tags: list[int]) -> None:
    """A blank stands for no tag. But where the one column of tags has O for that, it marks a word without a type."""
    if len(tags) == 1 and any(row[tags[0]] == "O" for row in rows):
        return
    for row in rows:
        for at in tags:
            row[at] = row[at] or "O"


def _holds_tags(cells: Sequence[str]) -> bool:
    return 2 * sum(cell == "O" or bool(PREFIXED.fullmatch(cell)) for cell in cells) >= len(cells)


def _are_chunks(cells: Sequence[str]) -> bool:
    labels = {cell[2:] for cell in cells if cell not in NO_TAG}
    return bool(labels) and labels <= _CHUNKS
