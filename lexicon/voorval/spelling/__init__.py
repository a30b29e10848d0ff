"""What counts as the same word."""

import re
import unicodedata

from voorval.spelling.ligatures import LETTERS_OF, PRIVATE_LETTERS

BREAK_MARKS = "-„=¬⸗\u00ad"
# For polars's regular expressions.
WORD_CHARACTER = rf"[\p{{L}}\p{{M}}\p{{N}}{''.join(map('-'.join, PRIVATE_LETTERS))}]"
LOST = "\u02cd"
"""Stands for letters that cannot be read. It is a letter itself, so the rest of its word is no word of its own."""


def normalise(form: str) -> str:
    """The spelling under which two forms are one entry."""
    if not form.isascii():
        letters = unicodedata.normalize("NFD", form).casefold().translate(LETTERS_OF)
        form = unicodedata.normalize("NFC", letters).replace("’", "'")
    return " ".join(form.lower().split())


def is_word_character(character: str) -> bool:
    """Whether it continues a word: a letter, a combining mark or a digit of any script."""
    category = unicodedata.category(character)
    if category == "Co":
        return any(first <= character <= last for first, last in PRIVATE_LETTERS)
    return category[0] in "LMN"


def stands_in(form: str, phrase: str) -> bool:
    """Whether the form is a run of whole words of the phrase."""
    form = normalise(form)
    phrase = normalise(phrase)
    return form in phrase and bool(re.search(rf"(?<!\w){re.escape(form)}(?!\w)", phrase))
