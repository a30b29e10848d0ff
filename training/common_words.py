"""Lists a corpus's common words for `spelling/words/`: python training/common_words.py CORPUS > LANGUAGE.txt"""

import sys
from collections import Counter
from itertools import pairwise

from voorval.corpus import read_documents
from voorval.lexicon import Lexicon
from voorval.tagger.words import written_words

_FEWEST = 20


def common_words(corpus: str) -> list[str]:
    """With the forms of the bundled lexicon, and without prefixes and other halves whose hyphen was lost."""
    counts: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    for _, column in written_words(document.text for document in read_documents(corpus)):
        words = column.str.to_lowercase().to_list()
        counts.update(words)
        pairs.update(pairwise(words))
    as_a_half: Counter[str] = Counter()
    for halves, count in pairs.items():
        if counts["".join(halves)] > 2 * count:
            as_a_half.update(dict.fromkeys(halves, count))
    common = {word for word, count in counts.items() if count >= max(_FEWEST, 4 * as_a_half[word])}
    as_a_prefix = Counter(word[:at] for word in common for at in range(2, len(word) - 3) if word[at:] in common)
    common -= {prefix for prefix, words in as_a_prefix.items() if words > _FEWEST and 30 * words > counts[prefix]}
    forms = {entry.form for entry in Lexicon.load().entries}
    return sorted(word for word in common | forms if word.isalpha() and len(word) > 1)


if __name__ == "__main__":
    print("\n".join(common_words(sys.argv[1])))
