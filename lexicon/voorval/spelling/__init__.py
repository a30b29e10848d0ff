"""What counts as the same word."""

import re
import unicodedata

BREAK_MARKS = "-„=¬⸗\u00ad"
# For polars's regular expressions.
WORD_CHARACTER = r"[\p{L}\p{M}\p{N}]"


def normalise(form: str) -> str:
    """The spelling under which two forms are one entry."""
    if not form.isascii():
        form = unicodedata.normalize("NFC", unicodedata.normalize("NFD", form).casefold()).replace("’", "'")
    return " ".join(form.lower().split())


def is_word_character(character: str) -> bool:
    """Whether it continues a word: a letter, a combining mark or a digit of any script."""
    return unicodedata.category(character)[0] in "LMN"


def stands_in(form: str, phrase: str) -> bool:
    """Whether the form is a run of whole words of the phrase."""
    form = normalise(form)
    phrase = normalise(phrase)
    return form in phrase and bool(re.search(rf"(?<!\w){re.escape(form)}(?!\w)", phrase))
