"""The fast ways of reading agree with the plain ones."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voorval.context import perusal
from voorval.context.model import bundled_model
from voorval.context.pieces import pieces_of
from voorval.context.stream import Stream
from voorval.document import Document
from voorval.learn.recipe import Recipe
from voorval.spelling.fold import fold_forms
from voorval.spelling.variants import Rules
from voorval.tagger.batch import Batch

PIECES = [
    "het jacht",
    "is",
    "niet",
    "vertrocken",
    "naer Ambon",
    "ver„\n„kogt",
    "60 last rijs",
    ",",
    ".",
    "—",
    "sal",
    "é",
    "\n",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=150).map(" ".join)


@given(st.lists(TEXTS, min_size=1, max_size=4))
@settings(max_examples=30)
def test_memories_in_lanes_equal_those_of_one_long_pass(texts):
    model = bundled_model("dutch")
    stream = Stream(Batch([Document("", text) for text in texts]))
    words = model.events.words(model.meanings.vocabulary(stream))

    def plainly(rows):
        states = [np.zeros_like(words.new[0])]
        for row in rows:
            states.append(words.keep[row] * states[-1] + words.new[row])
        return np.array(states[1:])

    expected = np.hstack([plainly(2 * stream.kinds), plainly(2 * stream.kinds[::-1] + 1)[::-1]])
    np.testing.assert_allclose(model.events.memories(words, stream.kinds), expected, atol=1e-4)


def described(mentions):
    return [(m.start, m.end, m.label, m.status, described(m.arguments)) for m in mentions]


@given(st.lists(TEXTS, max_size=4))
@settings(max_examples=30)
def test_a_document_reads_the_same_in_any_company_and_in_any_windows(texts):
    tagger = Recipe(models="dutch").build()
    alone = [described(tagger.tag(text)) for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(perusal, "_TOKENS_AT_ONCE", 37)
        assert list(map(described, tagger.tag_all([Document("", text) for text in texts]))) == alone


@given(st.text(max_size=60))
def test_any_text_gives_mentions_that_lie_in_it(text):
    for mention in Recipe(models="dutch", threshold=0.05).build().tag(text):
        for span in (mention, *mention.arguments):
            assert span.text == text[span.start : span.end] and span.text.strip() and 0.05 <= span.score <= 1


def test_a_words_pieces_do_not_depend_on_its_neighbours_and_spellings_share_most():
    words = fold_forms(["vertrocken", "vertrokken", "x" * 40, ",", "1680"])
    together = pieces_of(words, Rules.load())
    for number, word in enumerate(words):
        assert pieces_of([word], Rules.load())[:, 0].tolist() == together[:, number].tolist()
    assert (together[:, 0] != together[:, 1]).sum() == 1
