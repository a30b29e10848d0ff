"""Reads the lines that say under which date a text stands. They may be misread, so nothing is decided here."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from voorval.editions.conventions import Conventions
from voorval.editions.lines import matches_among

LAST_DAY = "last"
LAST_OLD_STYLE_MONTH = 3
_TOKEN = re.compile(r"\d{1,2}(?:ber|bre|bris)\b|\d{1,9}|[^\W\d_]+|\s{3,}|[-–—/]", re.IGNORECASE)
_ORDINAL = r"[IVXLCDM][IVXLCDMl1]{0,11}\.?|[IVXLCDM]{3}\p{Lu}{1,8}[.,]?|\d{1,4}\."
_NAMES = r"\p{Lu}[\p{Lu}'’.-]{2,}|\p{Lu}\pL+[ ,]+\p{Lu}"
_NUMBERED = rf"^\W{{0,2}}(?:{_ORDINAL})[a-z]?[.,]? +(?:{_NAMES})"
_SMALL_WORD = re.compile(r"\b[a-zà-ÿ]{4,}")
_ENDS_A_SENTENCE = re.compile(r"[.:!?)\d]\W{0,3}$")
_DOUBLE_YEAR = r"(1[0-9]{3}) ?[-–/\[(] ?([0-9]{1,4})\b[\])]?"
_HEADING_LINES = 6
_LONGEST_OPENING = 60
_YEARS = range(1000, 2100)


class Role(IntEnum):
    """Where a date stands."""

    NONE = 0
    HEAD = 1
    """In a running head: the day at the top of the page."""
    ENTRY = 2
    """At the start of a journal's entry."""
    DOUBTFUL_ENTRY = 3
    """The same, but it may be a list's item, or the middle of a sentence."""
    DATELINE = 4
    HEADING = 5
    """In the numbered heading of a letter or a treaty. Its date may be unreadable."""
    CLOSING = 6
    BARE_DAY = 7
    """A number and a full stop. That is a day only in a journal."""


class Cue(NamedTuple):
    """A date as it is written. What is absent is empty, or 0."""

    role: int
    day: str = ""
    month: int = 0
    year: int = 0
    last_day: str = ""
    """Of a range; and in a running head, the day at the foot of the page."""
    last_month: int = 0
    weekday: int = 0
    """Monday is 1."""


class _Date(NamedTuple):
    days: list[str]
    month: int
    year: int
    first: int
    stop: int
    """Both among the line's tokens."""


class CueReader:
    """Finds the cues of one language."""

    def __init__(self, conventions: Conventions) -> None:
        self._conventions = conventions
        self._ditto = conventions.words("ditto")
        self._between_days = conventions.words("between_days") | set("-–—/")
        self._before_year = conventions.words("before_year")
        self._named_days = dict.fromkeys(conventions.words("first_day"), "1")
        self._named_days |= dict.fromkeys(conventions.words("last_day"), LAST_DAY)
        first, last, before, between, weekday, before_year = map(
            conventions.pattern, ("first_day", "last_day", "before_day", "between_days", "weekdays", "before_year")
        )
        ending = r"[^\s\d]{0,4}"
        opening = rf"(?i)^\W{{0,3}}(?:(?:{before}|({weekday})\pL*)\W+){{0,3}}"
        day = rf"(\d{{1,3}}|{first}\b|{last}\b)({ending}\d?[^\s\w]?)"
        last_day = rf"(?: ?(?:{between}|[-,]) ?(\d\d?){ending})?"
        month = r" {1,2}(\d?[^\W\d_]+)[^\s\w]*"
        year = rf"(?: +(?:{before_year}\W*)?(\d{{4}})\b)?"
        self._entry = rf"{opening}{day}{last_day}{month}{year}(?:\W+({weekday}))?".replace(r"\b", r"(?-u:\b)")
        # Most lines that begin with a number are of lists, and taking a line apart costs far more than this test.
        names = "|".join(re.escape(name.removesuffix("$")) for name, _ in conventions.months.names)
        dated = rf"{day}{last_day} {{1,2}}(?:{names}|{conventions.pattern('ditto')}(?:\PL|$))"
        self._likely_entry = rf"{opening}(?:{dated}|{first}|{last}|\d{{1,3}}\S{{0,4}}\. {{1,2}}(?-i:\p{{Lu}}))"
        self._closing = re.compile(rf"(?i)\b{conventions.pattern('closing')}\b")
        self.of_a_head = lru_cache(maxsize=4096)(self._of_a_head)

    def in_new_style(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Where the year began on 25 March, editors write February 1630/1. Such a year becomes the later one."""
        rows = np.flatnonzero(matches_among(lines, lines["months"].to_numpy() > 0, _DOUBLE_YEAR))
        texts = [re.sub(_DOUBLE_YEAR, self._single_year, text) for text in lines["text"][rows]]
        return lines.with_columns(lines["text"].scatter(rows, texts)) if texts else lines

    def _single_year(self, years: re.Match[str]) -> str:
        later = str(int(years[1]) + 1)
        before = _TOKEN.findall(years.string[: years.start()])[-4:]
        months = list(filter(None, map(self._conventions.months.number, before)))
        return later if later.endswith(years[2]) and months and months[-1] <= LAST_OLD_STYLE_MONTH else years[0]

    def headings(self, lines: pl.DataFrame) -> Iterator[tuple[range, Cue]]:
        """The lines of each numbered heading, and its date."""
        texts = lines["text"]
        bottom = lines["bottom"].to_numpy()
        done = 0
        for first in np.flatnonzero(texts.str.contains(_NUMBERED).to_numpy()).tolist():
            own = texts[first : first + min(_HEADING_LINES, bottom[first] + 1)].to_list()
            if first >= done and (found := self._heading(own)):
                done = first + found[0]
                yield range(first, done), found[1]

    def _heading(self, texts: list[str]) -> tuple[int, Cue] | None:
        for count, text in enumerate(texts, 1):
            names = [word for word in _SMALL_WORD.findall(text) if not self._conventions.months.number(word)]
            if len(names) > 2:
                break
            tokens = _TOKEN.findall(" ".join(texts[:count]))
            dates = self._dates(tokens, may_be_misread=count > 1 and bool(_year(tokens)))
            if dated := [date for date in dates if date.year]:
                return count, _range_cue(Role.HEADING, dates[0], dated[0])
            if count > 1 and (year := re.fullmatch(r"\W*(1\d{3})\W.{0,6}|\W*(1\d{3})", text)):
                return count, Cue(Role.HEADING, year=int(year[1] or year[2]))
        is_plain = re.match(r"\W*[IVXLCDM]{2}", texts[0]) and texts[0].upper() == texts[0]
        return (1, Cue(Role.HEADING)) if is_plain else None

    def entries(self, lines: pl.DataFrame) -> Iterator[tuple[int, Cue]]:
        """The lines that begin with a day."""
        texts = lines["text"]
        rows = np.flatnonzero(matches_among(lines, lines["may_open"].to_numpy(), self._likely_entry))
        parts = texts[rows].str.head(_LONGEST_OPENING).str.extract_groups(self._entry).struct.unnest()
        follows_a_stop = texts[(rows - 1).clip(0)].str.contains(_ENDS_A_SENTENCE.pattern).to_numpy()
        is_item = texts[rows].str.contains(r";$|\S\s{3,}\S").to_numpy() | (lines["words"].to_numpy()[rows] < 4)
        is_plain = (follows_a_stop | (lines["top"].to_numpy()[rows] <= 1)) & ~is_item
        for row, plain, found in zip(rows.tolist(), is_plain.tolist(), parts.rows(), strict=True):
            weekday_before, day, ending, last_day, word, year, weekday_after = found
            if not word:
                continue
            month = self._conventions.months.number(word) or 0
            is_named = not day.isdecimal()
            if month or word.lower() in self._ditto:
                role = Role.ENTRY if plain else Role.DOUBTFUL_ENTRY
            elif plain and word[0].isupper() and (ending.endswith(".") or is_named):
                role = Role.BARE_DAY
            else:
                continue
            day = self._named_days.get(day.lower(), "") if is_named else day
            weekday = self._conventions.weekdays.get((weekday_before or weekday_after or "").lower(), 0)
            yield row, Cue(role, day, month, int(year or 0) if month else 0, last_day or "", 0, weekday)

    def datelines(self, lines: pl.DataFrame) -> Iterator[tuple[int, Cue]]:
        """Lines that hold a date and little else but names."""
        texts = lines["text"]
        rows = np.flatnonzero((lines["months"].to_numpy() > 0) & (lines["words"].to_numpy() <= 14))
        rows = rows[texts[rows].str.contains(r"\b1\d{3}\W{0,4}(?:\d?\))?$").to_numpy()]
        before = texts[(rows - 1).clip(0)].to_list()
        for row, top, text, earlier in zip(rows.tolist(), lines["top"][rows], texts[rows], before, strict=True):
            tokens = _TOKEN.findall(text)
            dates = [date for date in self._dates(tokens) if date.year]
            if len(dates) != 1:
                continue
            days, month, year, first, stop = dates[0]
            others = [token for token in tokens[:first] if _SMALL_WORD.fullmatch(token)]
            is_bare = len(others) <= 1 and len(tokens) - stop <= 1 and (days or not first)
            stands_apart = not top or text[0].isupper() or _ENDS_A_SENTENCE.search(earlier)
            if self._closing.search(text) or (top and self._closing.search(earlier[-40:])):
                yield row, Cue(Role.CLOSING)
            elif is_bare and stands_apart:
                yield row, Cue(Role.DATELINE, "".join(days[:1]), month, year)

    def _of_a_head(self, text: str) -> Cue | None:
        dates = self._dates(_TOKEN.findall(text), may_be_misread=True)
        return _range_cue(Role.HEAD, dates[0], dates[-1]) if dates else None

    def _dates(self, tokens: Sequence[str], may_be_misread: bool = False) -> list[_Date]:
        conventions = self._conventions
        months = [conventions.months.number(token) if len(token) > 2 else None for token in tokens]
        if may_be_misread and not any(months):
            months = [
                conventions.misread_month(token) if len(token) > 2 and token.isalpha() and before.isdecimal() else None
                for before, token in zip(["", *tokens], tokens, strict=False)
            ]
        dates: list[_Date] = []
        for at, month in enumerate(months):
            if month:
                date = self._around(tokens, at, month, dates[-1].stop if dates else 0)
                # Jan is a first name too.
                if date.days or date.year or len(tokens[at]) > 3:
                    dates.append(date)
        return dates

    def _around(self, tokens: Sequence[str], at: int, month: int, earliest: int) -> _Date:
        """The days before a month's name, or else the day after it; and then the year."""
        days: list[str] = []
        first = at
        # An ordinal's ending, as in 22e or 1st.
        if first - 2 >= earliest and tokens[first - 1].isalpha() and len(tokens[first - 1]) < 4:
            first -= tokens[first - 2].isdecimal()
        while first > earliest and (day := self._day(tokens[first - 1])):
            days.insert(0, day)
            first -= 1
            if first - 1 <= earliest or tokens[first - 1].lower() not in self._between_days:
                break
            first -= 1
        stop = at + 1
        following = [*tokens[stop : stop + 4], "", "", "", ""]
        if not days and following[0].isdecimal() and len(following[0]) <= 2 and _year(following[1:3]):
            days = [following[0]]
            stop += 1 if following[1].isdecimal() else 2
        while stop < len(tokens) and (tokens[stop].lower() in self._before_year or tokens[stop] == "o"):
            stop += 1
        year = _year(tokens[stop : stop + 1])
        return _Date(days[:1] + days[1:][-1:], month, year, first, stop + bool(year))

    def _day(self, token: str) -> str | None:
        return token if token.isdecimal() and len(token) <= 4 else self._named_days.get(token.lower())


def _year(tokens: Sequence[str]) -> int:
    return next((int(token) for token in tokens if len(token) == 4 and token.isdecimal() and int(token) in _YEARS), 0)


def _range_cue(role: Role, first: _Date, last: _Date) -> Cue:
    days = first.days
    # OCR drops the dash in a range.
    if len(days) == 1 and days[0].isdecimal() and int(days[0]) > 31:
        days = _as_a_range(days[0])
    last_day = "".join(days[1:2] if last is first else last.days[-1:])
    last_month = last.month if last_day or last is not first else 0
    year = first.year or (last.year and last.year - (last.month < first.month))
    return Cue(role, "".join(days[:1]), first.month, year, last_day, last_month)


def _as_a_range(digits: str) -> list[str]:
    """2325 is 23 to 25, and 914 is 9 to 14. But 58 may be a misread 28 as well as 5 to 8, so that stays."""
    return [digits[:-2], digits[-2:]] if len(digits) > 2 else [digits]
