"""What the labeller without an encoder knows of each token: spelling, neighbours, the lexicon and vectors."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from voorval.learn.groundwork import Base
from voorval.learn.tokens import Tokens, View
from voorval.spelling.fold import GAP, Offsets, as_text, fold_forms, ranges
from voorval.spelling.variants import Rules
from voorval.tagger.variants import VariantTagger
from voorval.vectors import Matrix, Vectors, unit

_DISTANCES = np.array([0, 1, 2, 3, 4, 5, 7, 9, 12, 16, 22, 30])


class Block(NamedTuple):
    """Item i has the features in row `rows[i]` of the matrix, so that a word's are worked out once."""

    name: str
    matrix: Any
    rows: Offsets


class _Word(NamedTuple):
    key: str
    own: list[str]
    for_neighbours: list[str]


class Features:
    """Works out the features of tokens, in blocks."""

    def __init__(
        self,
        lexicon: VariantTagger,
        vectors: Vectors | None,
        rules: Rules,
        names: dict[str, dict[str, int]] | None = None,
        base: Base | None = None,
    ) -> None:
        """Without `names`, the columns of each kind of block, the first view makes them."""
        self.base = base
        self.lexicon = lexicon
        self.vectors = vectors
        self.rules = rules
        self.names = names or {}

    def blocks(self, view: View) -> list[Block]:
        """All that is known of the view's items."""
        tokens = view.tokens
        at = view.positions
        words, matrix = self._describe(tokens.distinct)
        around = self._matrix("neighbour", [word.for_neighbours for word in words])
        kinds = {step: tokens.beside(tokens.kinds, step)[at] for step in (-2, -1, 0, 1, 2)}
        blocks = [Block("word", self._matrix("word", [word.own for word in words]), kinds[0])]
        blocks += [Block(f"word{step:+}", around, kinds[step]) for step in (-2, -1, 1, 2)]
        if matrix is not None:
            blocks += [Block(f"vector{step:+}", matrix, kinds[step]) for step in (-1, 0, 1)]
        keys = [word.key for word in words]
        pairs = [
            self._joint("pair", lambda a, b: [f"{keys[a]} {keys[b]}"], kinds[step], kinds[step + 1]) for step in (-1, 0)
        ]
        blocks += [pair._replace(name=f"pair{number}") for number, pair in enumerate(pairs)]
        listed, described = self._listed(tokens)
        matches = self._matrix("listed", described)
        blocks += [Block(f"listed{step:+}", matches, tokens.beside(listed, step)[at]) for step in (-1, 0, 1)]
        if view.focus:
            blocks += self._relative(view, words, kinds, listed)
        return blocks + self._of_the_base(view)

    def _of_the_base(self, view: View) -> list[Block]:
        if not self.base:
            return []
        matrix, rows = self.base.probabilities(view, self.lexicon.ontology)
        blocks = [Block("base", matrix, rows)]
        # Of its neighbours, an item only gets to know how likely they are to be in a span.
        odds = np.ascontiguousarray(matrix[:, :1])
        for step in (-1, 1):
            is_near = np.roll(view.sequences, -step) == view.sequences
            is_near[[0 if step < 0 else -1][: len(rows)]] = False
            blocks.append(Block(f"base{step:+}", odds, np.where(is_near, np.roll(rows, -step), -1)))
        return blocks

    def _matrix(self, kind: str, rows: Sequence[Sequence[str]]) -> Any:
        if kind not in self.names:
            self.names[kind] = {name: n for n, name in enumerate(dict.fromkeys(chain(["bias"], *rows)))}
        get = self.names[kind].get
        columns = np.array([get(name, -1) for row in rows for name in row], np.int32)
        bounds = np.append(0, np.cumsum(columns >= 0))[np.cumsum([0, *map(len, rows)])]
        columns = columns[columns >= 0]
        return csr_array((np.ones(len(columns), np.float32), columns, bounds), (len(rows), len(self.names[kind])))

    def _joint(self, name: str, describe: Callable[..., list[str]], *values: Offsets) -> Block:
        """Features of each combination of some numbers."""
        shape = [int(column.max(initial=0)) + 1 for column in values]
        distinct, rows = np.unique(np.ravel_multi_index(values, shape), return_inverse=True)
        combinations = zip(*(column.tolist() for column in np.unravel_index(distinct, shape)), strict=True)
        return Block(name, self._matrix(name, [describe(*numbers) for numbers in combinations]), rows)

    def _spellings(self, texts: Iterable[str]) -> tuple[list[str], list[str], list[str]]:
        """Each text's folded spelling, its key and its root. A symbol is itself."""
        texts = list(texts)
        folded = [form if form and min(form) > GAP else b"" for form in fold_forms(texts)]
        keys = self.rules.keys(folded)
        plain, spelt, roots = (
            b"\n".join(forms).decode().split("\n") for forms in (folded, keys, self.rules.roots(keys))
        )
        plain = as_text("\n".join(plain).encode()).split("\n")
        return tuple(
            [form or text for form, text in zip(forms, texts, strict=False)] for forms in (plain, spelt, roots)
        )  # type: ignore[return-value]

    @cached_property
    def _vector_rows(self) -> dict[str, int]:
        """A word without a vector takes that of the commonest word with its key, or else its root."""
        words = [word if word.isalnum() else "" for word in self.vectors.words] if self.vectors else []
        _, keys, roots = self._spellings(words)
        numbered = list(enumerate(zip(keys, roots, strict=True)))[::-1]
        return {f"={key}": n for n, (key, _) in numbered if key} | {f"~{root}": n for n, (_, root) in numbered if root}

    def _vectors_of(self, plain: list[str], keys: list[str], roots: list[str]) -> Matrix:
        assert self.vectors
        rows = self.vectors.rows(plain)
        get = self._vector_rows.get
        for at in np.flatnonzero(rows < 0).tolist():
            rows[at] = get(f"={keys[at]}", get(f"~{roots[at]}", -1))
        return np.asarray(self.vectors.matrix[rows] * (rows >= 0)[:, None], np.float32)

    @cached_property
    def _lexicon_words(self) -> tuple[dict[str, str], list[str], Matrix | None]:
        """The label of each root in the lexicon; and the labels with their mean vectors."""
        entries = sorted((e for e in self.lexicon.lexicon.entries if e.form.isalnum()), key=lambda entry: entry.label)
        plain, keys, roots = self._spellings(entry.form for entry in entries)
        by_root = {root: entry.label for root, entry in zip(roots, entries, strict=True) if len(root) > 2}
        labels, firsts = np.unique([entry.label for entry in entries], return_index=True)
        centres = (
            unit(np.add.reduceat(self._vectors_of(plain, keys, roots), firsts)) if self.vectors and entries else None
        )
        return by_root, labels.tolist(), centres

    def _describe(self, texts: list[str]) -> tuple[list[_Word], Matrix | None]:
        plain, keys, roots = self._spellings(texts)
        by_root, labels, centres = self._lexicon_words
        matrix = self._vectors_of(plain, keys, roots) if self.vectors else None
        near: list[list[str]] = [[] for _ in texts]
        if matrix is not None and centres is not None:
            cosines = matrix @ centres.T
            best = zip(cosines.argmax(1).tolist(), (cosines.max(1) * 10).astype(int).tolist(), strict=True)
            for own, (label, tenths) in zip(near, best, strict=True):
                if tenths > 4:
                    own.append(f"near={labels[label]}")
                own += [f"nearer={step}" for step in range(4, tenths + 1)]
        words = []
        for text, word, key, root, nearest in zip(texts, plain, keys, roots, near, strict=True):
            shape = _shape(text)
            shared = [f"key={key}", f"shape={shape}", f"end={key[-2:]}", f"start={key[:2]}"]
            own = [*shared, "bias", f"word={word}", f"root={root}", f"length={min(len(word), 12)}", *nearest]
            marked = f"<{key[:24]}>"
            own += [marked[at : at + 4] for at in range(len(marked) - 3)]
            own += [f"{marked[:size]}…" for size in (6, 7) if size < len(marked)] + [
                f"…{word[-size:]}" for size in (1, 3, 5)
            ]
            if root in by_root:
                own += ["rooted", f"rooted={by_root[root]}"]
            words.append(_Word(key, own, [*shared, f"ending={key[-3:]}"]))
        return words, matrix

    def _listed(self, tokens: Tokens) -> tuple[Offsets, list[list[str]]]:
        """For each token, the number of a list that says how the lexicon matched it."""
        found = self.lexicon.find(tokens.batch).group_by("start", "end", maintain_order=True)
        spans = found.agg("label", "relation", "source").select("start", "end", "label", "relation", "source")
        numbers: dict[tuple[str, ...], int] = {}
        kinds = [
            numbers.setdefault((how[0], source[0], *labels), len(numbers))
            for _, _, labels, how, source in spans.iter_rows()
        ]
        described: list[list[str]] = [[]]
        for relation, source, *labels in numbers:
            ancestors = [name for label in labels for name in self.lexicon.ontology.lineage(label)[-2:]]
            described += [
                [place, f"{place} {source}", relation, *ancestors, *(f"{place} {label}" for label in labels)]
                for place in "BI"
            ]
        firsts, stops = tokens.covering(spans["start"].to_numpy(), spans["end"].to_numpy())
        listed = np.zeros(len(tokens), np.intp)
        listed[ranges(firsts, stops - firsts)] = np.repeat(np.array(kinds, np.intp) * 2 + 2, stops - firsts)
        listed[firsts] -= 1
        return listed, described

    def _relative(self, view: View, words: list[_Word], kinds: dict[int, Offsets], listed: Offsets) -> list[Block]:
        """Where each item stands toward its trigger, and what lies between them."""
        assert view.focus
        tokens = view.tokens
        at = view.positions
        sequences = view.sequences
        first = view.focus.firsts[sequences]
        last = view.focus.stops[sequences] - 1
        side = (at > last).astype(np.intp) - (at < first) + 1
        low = np.where(at < first, at, last)
        high = np.where(at < first, first, at)
        distance = _DISTANCES.searchsorted(np.where(side == 1, 0, np.maximum(high - low, 0)), "right")

        def between(mask: Any) -> Offsets:
            before = np.append(0, np.cumsum(mask))
            return np.asarray((before[high] - before[np.minimum(low + 1, high)]).clip(0, 3))

        labels, types = np.unique(view.focus.labels, return_inverse=True)
        lineages = [self.lexicon.ontology.lineage(label)[-2:] for label in labels.tolist()]
        is_stop = np.array([text in (",", ";", ".", "—") for text in tokens.distinct])[tokens.kinds]
        trigger = tokens.kinds[last]
        types = types[sequences]
        return [
            self._joint(
                "place",
                lambda s, d, t: [f"{s} {d}", *(f"{s} {name}" for name in lineages[t]), f"{s} {d // 3} {labels[t]}"],
                side,
                distance,
                types,
            ),
            self._joint(
                "between",
                lambda s, p, e: [f"{s} stops {p}", f"{s} events {e}"],
                side,
                between(is_stop),
                between(listed % 2),
            ),
            self._joint("trigger", lambda s, k: [f"{s} {name}" for name in words[k].for_neighbours], side, trigger),
            self._joint(
                "sided", lambda s, a, b: [f"{s} {words[a].key} _", f"{s} {words[b].key}"], side, kinds[-1], kinds[0]
            ),
            self._joint(
                "typed",
                lambda t, a, b: [f"{n} {text}" for n in lineages[t] for text in (f"{words[a].key} _", words[b].key)],
                types,
                kinds[-1],
                kinds[0],
            ),
            self._joint(
                "voice",
                lambda s, a, b: [f"{s} {words[a].key} _", f"{s} _ {words[b].key}"],
                side,
                tokens.beside(tokens.kinds, -1)[first],
                tokens.beside(tokens.kinds, 1)[last],
            ),
        ]


def _shape(text: str) -> str:
    if text.isalpha() and text.islower():
        return "x"
    classes = "".join("X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in text[:20])
    return re.sub(r"([Xx])\1+", r"\1", classes)
