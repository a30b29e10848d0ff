"""All that suggestions need to know of a corpus, from one pass over it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voorval.errors import VoorvalError
from voorval.expand.meaning import counted_vectors, hubness, role_vectors
from voorval.expand.spellings import gathered, spelling_keys
from voorval.expand.words import Helping, WordCounter
from voorval.spelling.fold import SPACE, Offsets, as_text, spaced
from voorval.spelling.variants import Rules
from voorval.tagger.words import Words
from voorval.vectors import Matrix

_MOST_TOKENS = 12_000_000
_FEWEST_TOKENS = 5000
_FEWEST_USES = 3
_MOST_VECTORS = 80_000


class _Piece(NamedTuple):
    tokens: NDArray[np.int32]
    starts: NDArray[np.int32]
    lengths: NDArray[np.uint8]
    is_joined: NDArray[np.bool_]
    text: bytes


@dataclass(frozen=True, repr=False)
class Study:
    """A word is a group of spellings. The counts are of the whole corpus, and the text is an even sample of it."""

    spellings: list[bytes]
    counts: Offsets
    capitals: Offsets
    words: Offsets
    """Those four by spelling; the last has the number of its word."""
    heads: Offsets
    keys: list[bytes]
    roots: list[bytes]
    """Those three by word; the first has the number of its commonest spelling."""
    described: Offsets
    vectors: Matrix
    roles: Matrix
    hubs: Matrix
    """The words that are common enough to have a vector, and those three for each."""
    tokens: NDArray[np.int32]
    starts: NDArray[np.int32]
    lengths: NDArray[np.uint8]
    is_joined: NDArray[np.bool_]
    """Those four for each word of the sample: its spelling, its place in its piece, and if only a space follows."""
    text: NDArray[np.uint8]
    piece_tokens: Offsets
    piece_bytes: Offsets
    """Where each piece starts among the tokens and in the text; and last, where they end."""

    @classmethod
    def of(cls, corpus: Iterable[Helping], rules: Rules) -> "Study":
        """Read the corpus."""
        counter = WordCounter()
        pieces = _sample(corpus, counter)
        if not counter.counts.any():
            raise VoorvalError("the corpus has no text. Give transcriptions with --corpus.")
        spellings = counter.words
        words, heads = gathered(spellings, counter.counts, rules)
        keys = spelling_keys([spellings[head] for head in heads.tolist()], rules)
        roots = rules.roots(keys)
        tokens = np.concatenate([piece.tokens for piece in pieces])
        described, vectors, roles = _vectors(words[tokens], keys, roots)
        return cls(
            spellings=spellings,
            counts=counter.counts,
            capitals=counter.capitals,
            words=words,
            heads=heads,
            keys=keys,
            roots=roots,
            described=described,
            vectors=vectors,
            roles=roles,
            hubs=hubness(vectors) if len(vectors) else np.zeros(0, np.float32),
            tokens=tokens,
            starts=np.concatenate([piece.starts for piece in pieces]),
            lengths=np.concatenate([piece.lengths for piece in pieces]),
            is_joined=np.concatenate([piece.is_joined for piece in pieces]),
            text=np.frombuffer(b"".join(piece.text for piece in pieces), np.uint8),
            piece_tokens=np.cumsum([0, *(len(piece.tokens) for piece in pieces)]),
            piece_bytes=np.cumsum([0, *(len(piece.text) for piece in pieces)]),
        )

    @cached_property
    def totals(self) -> Offsets:
        """How often each word occurs, in any spelling."""
        return np.bincount(self.words, self.counts).astype(np.intp)

    @cached_property
    def capital_shares(self) -> NDArray[np.float64]:
        """For each word, the share of its uses that begin with a capital."""
        return np.asarray(np.bincount(self.words, self.capitals) / np.maximum(self.totals, 1))

    @cached_property
    def texts(self) -> list[str]:
        """The spellings as people read them."""
        return as_text(b"\n".join(self.spellings)).split("\n")

    @cached_property
    def numbers(self) -> dict[bytes, int]:
        """Of the spellings."""
        return dict(zip(self.spellings, count()))

    def words_of(self, spellings: Sequence[bytes], rules: Rules) -> Offsets:
        """The word that each belongs to, also if the corpus spells it otherwise; -1 if it lacks it."""
        by_key = self._by_key
        pairs = zip(map(self.numbers.get, spellings), spelling_keys(spellings, rules), strict=True)
        return np.array([self.words[number] if number else by_key.get(key, -1) for number, key in pairs], np.intp)

    def spellings_of(self, word: int) -> list[int]:
        """The commonest first."""
        order, firsts = self._by_word
        return order[firsts[word] : firsts[word + 1]].tolist()  # type: ignore[no-any-return]

    @cached_property
    def _by_key(self) -> dict[bytes, int]:
        return dict(zip(self.keys, count()))

    @cached_property
    def _by_word(self) -> tuple[Any, Any]:
        return np.lexsort((-self.counts, self.words)), np.append(0, np.cumsum(np.bincount(self.words)))


def is_wordlike(key: bytes) -> bool:
    """Not a number, a code or a stray letter."""
    return len(key) > 2 and (key.isalpha() or not key.isascii())


def _sample(corpus: Iterable[Helping], counter: WordCounter) -> list[_Piece]:
    """Count every word. Keep every piece; or of a large corpus every second, fourth, and so on."""
    pieces: list[_Piece] = []
    step = 1
    for number, helping in enumerate(corpus):
        piece = _piece(helping, counter)
        if number % step == 0:
            pieces.append(piece)
        if sum(len(piece.tokens) for piece in pieces) > _MOST_TOKENS and len(pieces) > 1:
            pieces = pieces[::2]
            step *= 2
        if (new_numbers := counter.prune()) is not None:
            pieces = [piece._replace(tokens=new_numbers[piece.tokens]) for piece in pieces]
    return pieces


def _piece(helping: Helping, counter: WordCounter) -> _Piece:
    batch = helping.batch
    folded = batch.folded
    words = Words.of(folded)
    starts, ends = folded.source_spans(words.starts, words.ends)
    own = slice(*starts.searchsorted([helping.start, helping.end]))
    initials, which = np.unique(batch.codes[starts[own]], return_inverse=True)
    is_capital = np.array([chr(code).isupper() for code in initials.tolist()], bool)[which]
    tokens = counter.add(spaced(folded.exact).split()[own], is_capital)
    is_next = np.append(words.starts[1:] - words.ends[:-1] == 1, False)[: len(starts)]
    is_joined = is_next & (np.frombuffer(folded.exact, np.uint8)[words.ends] == SPACE)
    lengths = np.minimum(ends - starts, 255).astype(np.uint8)
    return _Piece(
        tokens, starts[own].astype(np.int32), lengths[own], is_joined[own], batch.text.encode(errors="replace")
    )


def _vectors(text: Offsets, keys: list[bytes], roots: list[bytes]) -> tuple[Offsets, Matrix, Matrix]:
    uses = np.bincount(text, minlength=len(keys))
    commonest = np.argsort(-uses, kind="stable")[: min(_MOST_VECTORS, int((uses >= _FEWEST_USES).sum()))]
    described = np.array([word for word in np.sort(commonest).tolist() if keys[word][:1] > b"9"], np.intp)
    if len(text) < _FEWEST_TOKENS or len(described) < 8:
        return described[:0], np.zeros((0, 1), np.float32), np.zeros((0, 1), np.float32)
    rows = np.full(len(keys), -1)
    rows[described] = np.arange(len(described))
    contexts = np.unique([roots[word][:24] for word in described.tolist()], return_inverse=True)[1]
    text = rows[text]
    text = text[text >= 0]
    return described, counted_vectors(text, contexts), role_vectors(text, len(described))
