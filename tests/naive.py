"""The matching rules, written the slow and obvious way."""

import re
import unicodedata
from itertools import groupby

from voorval.spelling.ligatures import LETTERS_OF, PRIVATE_LETTERS

BREAK = re.compile("[-„=¬⸗\u00ad]\\s+[-„=¬⸗\u00ad]?")


def is_word(character):
    is_private = any(first <= character <= last for first, last in PRIVATE_LETTERS)
    return unicodedata.category(character)[0] in "LMN" or is_private


def caseless(word):
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", word).casefold().translate(LETTERS_OF))


def tokens(text):
    """(key, start, end, halves) for each word, space or symbol; halves are the prefixes that may stand alone."""
    runs, position = [], 0
    for word, characters in groupby(text, is_word):
        run = "".join(characters)
        runs.append((word, run, position))
        position += len(run)
    result, joining = [], False
    for index, (word, run, start) in enumerate(runs):
        if word and joining:
            key, first, _, halves = result.pop()
            result.append((key + caseless(run), first, start + len(run), halves))
        elif word:
            result.append((caseless(run), start, start + len(run), []))
        elif joining := 0 < index < len(runs) - 1 and bool(BREAK.fullmatch(run)):
            if run[0] in "-„" and run[-1].isspace():
                result[-1][3].append((result[-1][0], start))
        else:
            for piece in re.finditer(r"\s+|.", run, re.DOTALL):
                key = " " if piece[0].isspace() else piece[0].replace("’", "'")
                result.append((key, start + piece.start(), start + piece.end(), None))
    return result


def matches(forms, text):
    """(start, end, keys of the form) for every match, overlapping ones included."""
    found = tokens(text)
    keys = [token[0] for token in found]
    whole, partial = [], []
    for form in {tuple(token[0] for token in tokens(form)) for form in forms}:
        for at in range(len(found) - len(form) + 1):
            last = at + len(form) - 1
            if tuple(keys[at:last]) != form[:-1] or (at and found[at - 1][3] is not None):
                continue
            if keys[last] == form[-1] and (last + 1 == len(found) or found[last + 1][3] is None):
                whole.append((found[at][1], found[last][2], form))
            partial += [(found[at][1], end, form) for half, end in found[last][3] or [] if half == form[-1]]
    return whole + [hit for hit in partial if not any(start < hit[1] < end for start, end, _ in whole)]


def tag(entries, text):
    labels = {}
    for form, label in entries:
        labels.setdefault(tuple(token[0] for token in tokens(form)), set()).add(label)
    mentions, free_from = [], 0
    for start, end, form in sorted(matches([form for form, _ in entries], text), key=lambda m: (m[0], -m[1])):
        if start >= free_from:
            mentions += [(start, end, label) for label in sorted(labels[form])]
            free_from = end
    return mentions
