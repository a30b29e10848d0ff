import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import naive
from support import run, table
from voorval.runs.nearness import has_words_nearby

PIECES = ["a", "b", "ab", " ", " ", "-", "„", "- ", "„ „", ",", "_", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=12), st.integers(1, 14) | st.just(100))
def test_equals_a_search_among_the_naive_matchers_words(pieces, within):
    text = " ".join(filter(None, "".join(pieces).split(" ")))
    words = [(start, end) for key, start, end, _ in naive.tokens(text) if key == "ab"]
    contexts = pl.DataFrame({"left": [text, ""], "right": ["", text]})
    expected = [any(len(text) - start <= within for start, _ in words), any(end <= within for _, end in words)]
    assert contexts.select(has_words_nearby("ab", within)).to_series().to_list() == expected


def test_a_word_that_the_context_cuts_is_not_found(here):
    texts = {}
    for gap in range(85, 101):
        texts[f"right {gap}"] = "opstant" + "." * gap + "peperlast"
        texts[f"broken {gap}"] = "opstant" + "." * gap + "peper¬\nlast"
        texts[f"left {gap}"] = "lastpeper" + "." * gap + "opstant"
        texts[f"whole {gap}"] = "opstant" + "." * gap + "peper en"
    pl.DataFrame({"id": texts.keys(), "text": texts.values()}).write_csv("t.csv")
    run("tag", "t.csv", "-t", "Uprising", "--run", "r")
    assert table(run("search", "r", "--near", "peper"))["document"].to_list() == [f"whole {n}" for n in range(85, 96)]
    assert run("search", "r", "--near", "peper", "--within", 92, "--count").stdout == "3\n"
