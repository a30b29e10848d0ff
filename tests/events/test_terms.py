from voorval.events.terms import Terms
from voorval.spelling.variants import Rules


def test_bm25_prefers_rare_words_and_short_texts():
    terms = Terms(["storm rif", "storm " + "zee " * 30, "storm zee", "zee"], Rules())
    scores = terms.bm25(terms.columns(["Storm", "rif"]))
    assert scores[0] > scores[2] > scores[1] > scores[3] == 0
