import random

import numpy as np

from voorval.events.languages import across_languages, language_numbers
from voorval.events.terms import Terms
from voorval.spelling.variants import Rules


def test_languages_are_told_apart_and_joined():
    rng = random.Random(0)
    vocabularies = ["the of and was with that from this", "het van een werd met dat uit deze"]
    terms = Terms([" ".join(rng.choices(vocabularies[n % 2].split(), k=40)) for n in range(6)], Rules())
    spoken = language_numbers(terms)
    assert spoken[0] != spoken[1] and spoken.tolist() == spoken[:2].tolist() * 3
    embeddings = np.eye(4, dtype=np.float32)[[0, 1, 1, 0, 2, 3]]
    assert across_languages(np.arange(6), spoken, embeddings).tolist() == [0, 1, 1, 0, 4, 5]
