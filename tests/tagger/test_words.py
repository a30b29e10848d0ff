import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voorval.spelling.fold import code_points, fold
from voorval.tagger.words import WordCache, Words


@given(st.lists(st.lists(st.text("abé", min_size=1, max_size=20), max_size=30), max_size=4))
def test_the_word_cache_gives_what_judging_each_word_would(texts):
    def judge(words):
        return np.array([sum(word) + len(word) * word.index(word[-1]) for word in words], np.intp)

    cache = WordCache()
    for text in texts:
        words = Words.of(fold(code_points(f"\0{' '.join(text)}\0")))
        assert cache.numbers(words, judge).tolist() == judge(words.spelt(np.arange(len(text)))).tolist()
