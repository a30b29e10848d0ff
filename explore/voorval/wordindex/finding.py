"""Finds words and phrases in an index."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from voorval.errors import VoorvalError
from voorval.spelling.fold import as_text, fold_forms, spaced
from voorval.spelling.variants import Rules
from voorval.wordindex.postings import Hashes, Postings, blocks_in
from voorval.wordindex.speller import WILDCARD, Speller

FILE_SPAN = 1 << 32
"""An offset among all the files is its offset in its own, plus this times that one's number."""
_OCCURRENCES = pl.Schema({"at": pl.Int64(), "stop": pl.Int64(), "spelling": pl.Categorical(), "asked": pl.UInt32()})
_LONGEST_PHRASE = 12
_STAND_IN = "qxqwildcardqxq"


class WordIndex(NamedTuple):
    """The files of postings, their vocabulary, and the rules that its keys were made with."""

    files: Sequence[Path]
    vocabulary: pl.LazyFrame
    rules: Rules

    def find(self, terms: Sequence[str], exact: bool = False, without: Iterable[str] = ()) -> pl.DataFrame:
        """Where any of the terms stands, in order: `at`, `stop`, `spelling`, and the number of the term `asked`.

        A `stop` falls a little short where the last word is broken over lines.
        """
        phrases = [(number, words) for number, term in enumerate(terms) for words in _ways_to_write(term, exact)]
        speller = Speller(self.vocabulary, self.rules, [word for _, words in phrases for word in words], exact)
        dropped = [" ".join(map(as_text, _folded_words(term))) for term in without]
        spellings = {}
        for number, words in phrases:
            for word in words:
                found = speller.spellings(word, has_a_capital=terms[number] != terms[number].lower())
                spellings[word] = found.with_columns(pl.col("word").str.normalize("NFC"))
        rarest = {min(words, key=lambda word: spellings[word]["count"].sum()) for _, words in phrases}
        postings = self._postings(spellings, rarest)
        pieces = [_joined([postings[word] for word in words]).with_columns(asked=number) for number, words in phrases]
        found = pl.concat([_OCCURRENCES.to_frame(), *(piece.cast(_OCCURRENCES) for piece in pieces)])
        if dropped:
            found = found.filter(~pl.col("spelling").cast(pl.String).str.contains(_any_of(dropped)))
        # Where one term begins another, the longer counts.
        found = found.sort("at", -pl.col("stop")) if len(pieces) > 1 else found.sort("at")
        return found.filter(pl.col("stop") > pl.col("stop").cum_max().shift(fill_value=0))

    def _postings(self, spellings: dict[bytes, pl.DataFrame], rarest: set[bytes]) -> dict[bytes, pl.DataFrame]:
        """For each word that is asked for: `at`, `next`, `stop` and `spelling`.

        `rarest` has a word of each phrase. The others are only sought around those.
        """
        leading = pl.concat(spellings[word] for word in rarest).unique("hash")
        others = pl.concat(spellings.values()).unique("hash").join(leading, on="hash", how="anti")
        words = pl.concat([leading, others])
        hashes = leading["hash"].to_numpy(), others["hash"].to_numpy()
        pieces = [Postings(*np.empty((3, 0), np.intp))]
        for number, file in enumerate(self.files if leading.height else ()):
            for own in _in_file(file, *hashes):
                pieces.append(own._replace(starts=own.starts + number * FILE_SPAN))
        which, starts, steps = map(np.concatenate, zip(*pieces, strict=True))
        columns = {"at": starts, "next": np.where(steps, starts + steps, -1), "which": which}
        found = pl.DataFrame(columns).with_columns(
            stop=starts + words["word"].str.len_chars().to_numpy()[which],
            spelling=words["word"].cast(pl.Categorical)[which],
        )
        if len(spellings) == 1:
            return dict.fromkeys(spellings, found)
        numbers = words.with_row_index("which").select("hash", pl.col("which").cast(pl.Int64))
        by_word = found.partition_by("which", as_dict=True)
        return {
            word: pl.concat(
                [found.clear(), *(by_word.get((n,), found.clear()) for n in own.join(numbers, on="hash")["which"])]
            )
            for word, own in spellings.items()
        }


def _in_file(file: Path, leading: Hashes, others: Hashes) -> list[Postings]:
    """The other words are numbered after the leading ones."""
    blocks = list(blocks_in(file))
    pieces = [block.find(leading) for block in blocks]
    if len(others) and any(len(piece.starts) for piece in pieces):
        around = np.concatenate([piece.starts for piece in pieces])
        for block in blocks:
            own = block.find(others, around)
            pieces.append(own._replace(words=own.words + len(leading)))
    return pieces


def _folded_words(term: str) -> list[bytes]:
    printable = "".join(character if character.isprintable() else " " for character in term)
    (folded,) = fold_forms([printable.replace("*", _STAND_IN)])
    return spaced(folded).replace(_STAND_IN.encode(), WILDCARD).split()


def _ways_to_write(term: str, exact: bool) -> list[list[bytes]]:
    """As it is typed, and with two neighbouring words run together."""
    words = _folded_words(term)
    if not b"".join(words).strip(WILDCARD):
        raise VoorvalError(f"'{term}' has no letters to search for.")
    if len(words) > _LONGEST_PHRASE:
        raise VoorvalError(f"'{term[:40]}…' has over {_LONGEST_PHRASE} words. Put | between alternatives.")
    joins = range(0 if exact or WILDCARD in b"".join(words) else len(words) - 1)
    return [words, *([*words[:at], words[at] + words[at + 1], *words[at + 2 :]] for at in joins)]


def _joined(words: list[pl.DataFrame]) -> pl.DataFrame:
    """The places where these follow each other."""
    found = words[0]
    for word in words[1:]:
        both = found.select("at", "spelling", "next").join(word, left_on="next", right_on="at", suffix="_last")
        spelling = pl.format("{} {}", "spelling", "spelling_last")
        found = both.select("at", "stop", spelling=spelling, next="next_last")
    return found.select("at", "stop", "spelling")


def _any_of(dropped: Iterable[str]) -> str:
    """A spelling that is dropped takes with it the phrases that hold it."""
    patterns = (r"\S*".join(map(pl.escape_regex, term.split(WILDCARD.decode()))) for term in dropped)
    return f"(?:^| )(?:{'|'.join(patterns)})(?: |$)"
