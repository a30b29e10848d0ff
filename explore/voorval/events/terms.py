"""Texts as sparse vectors of terms, and their nearest neighbours without comparing all pairs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array

from voorval.spelling.fold import Offsets, fold_forms, ranges
from voorval.spelling.variants import Rules
from voorval.tagger.words import written_words

DUPLICATE = 0.9
_STAMP_TEXTS = 5
_STAMP_LENGTH = 40
_PROBES = 12
_MOST_POSTINGS = 400
_CANDIDATES = 6


class Terms:
    """A term is a word's root, so that its spellings and inflections count as one."""

    def __init__(self, texts: Sequence[str] | pl.Series, rules: Rules) -> None:
        self._rules = rules
        pieces = list(written_words(texts))
        rows = np.concatenate([owners for owners, _ in pieces]).astype(np.int32)
        flat = pl.concat(words for _, words in pieces).alias("word")
        spelt = flat.value_counts(name="count").sort("count", "word", descending=[True, False])
        roots, firsts, columns = np.unique(self._roots(spelt["word"].to_list()), return_index=True, return_inverse=True)
        self._columns = {root: column for column, root in enumerate(roots.tolist())}
        self.spellings: list[str] = spelt["word"][firsts].to_list()
        """The commonest way in which each term is written."""
        tokens = columns[flat.cast(pl.Enum(spelt["word"])).to_physical().to_numpy()]
        self.counts = csr_array(
            (np.ones(len(tokens), np.float32), (rows, tokens.astype(np.int32))), (len(texts), len(roots))
        )
        capitals = (spelt["count"] * spelt["word"].str.contains(r"^\p{Lu}")).to_numpy()
        self.is_name = np.bincount(columns, capitals, len(roots)) > 0.8 * np.bincount(
            columns, spelt["count"], len(roots)
        )
        self.frequency = np.bincount(self.counts.indices, minlength=len(roots))

    def _roots(self, words: list[str]) -> list[bytes]:
        return [root[:24] for root in self._rules.roots(self._rules.keys(fold_forms(words)))]

    def columns(self, words: list[str]) -> list[int]:
        """The terms of those of these words that occur."""
        return sorted({self._columns[root] for root in self._roots(words) if root in self._columns})

    def vectors(self, name_weight: float = 1) -> Any:
        """Tf-idf, in rows of length 1."""
        idf = np.log((1 + self.counts.shape[0]) / (0.5 + self.frequency)) * np.where(self.is_name, name_weight, 1)
        matrix = self.counts.copy()
        matrix.data = ((1 + np.log(matrix.data)) * idf[matrix.indices]).astype(np.float32)
        return csr_array(diags_array(1 / np.maximum(np.sqrt((matrix * matrix).sum(1)), 1e-9)) @ matrix)

    def bm25(self, columns: Sequence[int], k1: float = 1.2, b: float = 0.75, delta: float = 1.0) -> Any:
        """BM25+, in which a term that occurs earns at least `delta`, however long the text."""
        lengths = self.counts.sum(1)
        found = self.counts[:, np.array(columns, np.intp)].tocoo()
        damping = k1 * (1 - b + b * lengths[found.row] / max(lengths.mean(), 1))
        idf = np.log((len(lengths) + 1) / self.frequency[np.array(columns, np.intp)])[found.col]
        return np.bincount(found.row, idf * (found.data * (k1 + 1) / (found.data + damping) + delta), len(lengths))


def without_boilerplate(texts: pl.Series) -> pl.Series:
    """With spaces for short lines that several different texts have, such as a library's stamp or a running head."""
    written = texts.str.split("\n")
    lines = written.list.eval(pl.element().str.strip_chars())
    seen = lines.filter(texts.is_first_distinct()).list.unique().explode(empty_as_null=False).value_counts(name="texts")
    common = seen.filter(pl.col("texts") >= _STAMP_TEXTS, pl.first().str.len_chars() <= _STAMP_LENGTH).to_series()
    line = pl.element()
    blanked = (
        pl.when(line.str.strip_chars().is_in(common.implode())).then(line.str.replace_all(".", " ")).otherwise(line)
    )
    rest = written.list.eval(blanked).list.join("\n")
    return rest.zip_with(rest.str.contains(r"\S"), texts)


def strongest(matrix: Any, most: int) -> Any:
    """Each row's largest values, which are not negative. Of equal ones, the first."""
    lengths = np.diff(matrix.indptr)
    long = np.flatnonzero(lengths > most)
    places = ranges(matrix.indptr[long], lengths[long])
    # The bits of a positive float sort as it does, and numpy sorts values far faster than it finds their order.
    keys = (np.arange(len(long)) << 32).repeat(lengths[long]) - matrix.data[places].astype(np.float32).view(np.int32)
    firsts = np.cumsum(lengths[long]) - lengths[long]
    ordered = np.sort(keys)
    limits = ordered[firsts + most - 1]
    beyond = keys - limits.repeat(lengths[long])
    ties = np.flatnonzero(beyond == 0)
    tie_rows = firsts.searchsorted(ties, "right") - 1
    room = firsts + most - ordered.searchsorted(limits)
    beyond[ties] = np.arange(len(ties)) - tie_rows.searchsorted(tie_rows) >= room[tie_rows]
    is_kept = np.ones(matrix.nnz, bool)
    is_kept[places] = beyond <= 0
    edges = np.append(0, np.cumsum(np.minimum(lengths, most)))
    kept = csr_array((matrix.data[is_kept], matrix.indices[is_kept], edges), matrix.shape)
    kept.sort_indices()
    return kept


def neighbours(queries: Any, targets: Any) -> Iterator[tuple[Offsets, Offsets, Any]]:
    """Pairs of a query and a target that share strong terms, with their exact products."""
    index = strongest(csr_array(strongest(targets, 3 * _PROBES).T), _MOST_POSTINGS)
    for start in range(0, queries.shape[0], 1000):
        chunk = queries[start : start + 1000]
        pairs = strongest(csr_array(strongest(chunk, _PROBES) @ index), _CANDIDATES + 1).tocoo()
        yield pairs.row + start, pairs.col, (chunk[pairs.row] * targets[pairs.col]).sum(1)


def originals(vectors: Any) -> Offsets:
    """For each text, the earliest of which it is a near-duplicate; itself if there is none."""
    first = np.arange(vectors.shape[0])
    for rows, columns, products in neighbours(vectors, vectors):
        np.minimum.at(first, rows[products >= DUPLICATE], columns[products >= DUPLICATE])
    while (first[first] != first).any():
        first = first[first]
    return first
