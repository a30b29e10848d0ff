"""Gives each of a volume's cues the period that holds from there on. Doubt makes a period wider."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from voorval.editions.chronology import Days, Sighting
from voorval.editions.cues import Cue, Role

Span = tuple[int, int]
"""A first and a last day, counted from 1970."""
_WEIGHTS: dict[int, float] = {
    Role.HEAD: 1.5,
    Role.ENTRY: 1.0,
    Role.DOUBTFUL_ENTRY: 0.45,
    Role.BARE_DAY: 0.45,
    Role.DATELINE: 0.8,
    Role.HEADING: 3.0,
}
_ENTRIES = (Role.ENTRY, Role.DOUBTFUL_ENTRY, Role.BARE_DAY)
_MOST_YEARS = 12
_YEAR = 365


class Placed(NamedTuple):
    """A cue, on a page of some number."""

    cue: Cue
    page: int


class _Step(NamedTuple):
    """A sighting of a cue, and what the chronology made of it."""

    number: int
    role: int
    page: int
    is_foot: bool
    day: int | None
    """If the written day is this one, perhaps misread."""
    month: Span | None
    """If the written month is this one."""
    state: int
    has_year: bool
    weekday_fits: bool | None


class Dated(NamedTuple):
    """For each cue its period, or None where the text leaves it to the metadata."""

    periods: list[Span | None]
    carries: bool
    """Whether a date holds beyond its page. In a bundle of papers in no order, it does not."""


def dated(cues: Sequence[Placed], pages: int, limits: Span | None) -> Dated:
    """`limits` are the metadata's."""
    roles = Counter(placed.cue.role for placed in cues if placed.cue.year or placed.cue.role != Role.HEADING)
    has_headings = roles[Role.HEADING] > 0.15 * (roles[Role.ENTRY] + roles[Role.DATELINE])
    has_heads = roles[Role.HEAD] > 0.2 * pages
    sightings = list(_sightings(cues, has_headings, has_heads))
    days = _days([sighting for _, _, sighting in sightings], limits)
    if not days:
        return Dated([None] * len(cues), False)
    is_journal = not has_headings and roles[Role.HEAD] + roles[Role.ENTRY] > roles[Role.DATELINE]
    costs = (0.025, 9.0) if is_journal else (0.0002, 6.0)
    path = days.likeliest([sighting for _, _, sighting in sightings], *costs)
    steps = [
        _step(cues[number], number, is_foot, own, days, at)
        for (number, is_foot, own), at in zip(sightings, path, strict=True)
    ]
    steps = list(_with_known_years(steps, limits))
    years = [
        cues[step.number].cue.year for step in steps if step.role != Role.DOUBTFUL_ENTRY and cues[step.number].cue.year
    ]
    outside = sum(not limits[0] - _YEAR < _new_year(year) <= limits[1] for year in years) if limits else 0
    if outside > max(len(years), len(steps) / 2) / 2:
        # The text and the metadata disagree, and the metadata holds.
        return Dated([None] * len(cues), False)
    plain = [
        step
        for step in steps
        if step.role not in (Role.DOUBTFUL_ENTRY, Role.BARE_DAY) and any(cues[step.number].cue[1:])
    ]
    fitting = sum(step.day is not None or step.month is not None for step in plain)
    leaps = sum(later.state < earlier.state for earlier, later in pairwise(steps))
    carries = has_heads or (fitting >= 0.7 * len(plain) and (has_headings or leaps <= len(steps) / 200))
    if not carries:
        return Dated(_on_their_own(cues, limits), False)
    return Dated(_periods(cues, steps, has_headings or has_heads), carries)


def _sightings(cues: Sequence[Placed], has_headings: bool, has_heads: bool) -> Iterator[tuple[int, bool, Sighting]]:
    """With the cue's number, and whether it is the last day of a head, which counts at the foot of the page."""
    # Between headings, other dates are only talked about.
    counting = (
        {Role.HEAD, Role.HEADING} if has_headings else {Role.HEAD, Role.ENTRY, Role.DOUBTFUL_ENTRY, Role.DATELINE}
    )
    if not has_headings:
        counting.add(Role.BARE_DAY if has_heads else Role.HEADING)
    heads = {page: cue for cue, page in cues if cue.role == Role.HEAD}
    for page, group in groupby(enumerate(cues), lambda numbered: numbered[1].page):
        own = [(number, cue) for number, (cue, _) in group if cue.role in counting]
        head = heads.get(page)
        is_one_day = bool(head and head.day and not head.last_month and head == heads.get(page + 1))
        is_a_list = len(own) > 3 and _are_out_of_order([cue for _, cue in own if cue.role in _ENTRIES])
        foot = None
        for number, cue in own:
            if cue.role in _ENTRIES and (is_one_day or is_a_list) and not (head and cue.day == head.day):
                continue
            # So are the datelines of letters in a journal.
            if has_heads and cue.role == Role.DATELINE and cue.day:
                continue
            weight = _WEIGHTS[cue.role]
            is_head = cue.role == Role.HEAD
            yield number, False, Sighting(cue.day, cue.month, cue.year, cue.weekday, weight, is_head)
            if is_head and (cue.last_day or cue.last_month):
                year = cue.year and cue.year + (cue.last_month < cue.month)
                foot = (number, True, Sighting(cue.last_day, cue.last_month, year, 0, weight * 0.7, True))
        if foot:
            yield foot


def _are_out_of_order(entries: list[Cue]) -> bool:
    """Ditto also stands for a list's goods or ships."""
    days = [int(cue.day) for cue in entries if cue.day.isdecimal() and not cue.month]
    return sum(later <= earlier for earlier, later in pairwise(days)) >= max(0.35 * len(days), 3)


def _days(sightings: Sequence[Sighting], limits: Span | None) -> Days | None:
    """Those within the limits; or if that is many, those of the years that the text names."""
    names_a_month = any(sighting.month or sighting.year for sighting in sightings)
    if not sightings or not (names_a_month or _is_a_month(limits)):
        return None
    if limits and limits[1] - limits[0] < _MOST_YEARS * _YEAR:
        return _days_of((), limits)
    years = tuple(sorted({sighting.year for sighting in sightings} - {0}))
    return _days_of(years, limits) if years else None


def _is_a_month(limits: Span | None) -> bool:
    return bool(limits and limits[1] - limits[0] <= 31)


@lru_cache(maxsize=8)
def _days_of(years: tuple[int, ...], limits: Span | None) -> Days | None:
    spans = [(_new_year(year), _new_year(year + 1) - 1) for year in years] or [limits or (0, -1)]
    numbers = np.concatenate([np.arange(first, last + 1) for first, last in spans])
    if limits:
        numbers = numbers[(numbers >= limits[0]) & (numbers <= limits[1])]
    return Days(numbers.astype("datetime64[D]")) if len(numbers) else None


def _new_year(year: int) -> int:
    return int(np.datetime64(year - 1970, "Y").astype("datetime64[D]").astype(np.int64))


def _step(placed: Placed, number: int, is_foot: bool, sighting: Sighting, days: Days, at: int) -> _Step:
    state = int(days.numbers[at])
    share = days.scores(sighting)[at] / sighting.weight
    day = state if sighting.day and share > 0.3 and days.day_cost(sighting.day, at) < 1 else None
    month = None
    if sighting.month == days.months[at] and share > 0.3:
        month = (int(days.month_starts[at]), int(days.month_ends[at]))
    weekday_fits = sighting.weekday == days.weekdays[at] if sighting.weekday and day is not None else None
    has_year = sighting.year == days.years[at]
    if has_year and not sighting.month:
        month = (_new_year(sighting.year), _new_year(sighting.year + 1) - 1)
    return _Step(
        number, placed.cue.role, placed.page, is_foot, day, month, state, bool(has_year and share > 0.3), weekday_fits
    )


def _with_known_years(steps: list[_Step], limits: Span | None) -> Iterator[_Step]:
    """A run of dates that names no year, and would fit a year earlier or later too, says nothing."""
    edges = [0, *(at for at in range(1, len(steps)) if steps[at].state < steps[at - 1].state), len(steps)]
    for first, stop in pairwise(edges):
        run = steps[first:stop]
        fits_once = limits and run[0].state - _YEAR < limits[0] and run[-1].state + _YEAR > limits[1]
        weekdays = [step.weekday_fits for step in run if step.weekday_fits is not None]
        is_known = fits_once or any(step.has_year for step in run) or sum(weekdays) >= max(0.7 * len(weekdays), 3)
        # Before the first month is named, a day could be of any month.
        is_anchored = _is_a_month(limits)
        for step in run:
            is_anchored = is_anchored or step.month is not None
            yield step if is_known and is_anchored else step._replace(day=None, month=None)


def _on_their_own(cues: Sequence[Placed], limits: Span | None) -> list[Span | None]:
    """Where dates are in no order, only a dateline or a head with its whole date says anything."""
    days = (None if cue.role in _ENTRIES else _as_written(cue) for cue, _ in cues)
    return [None if day is None or (limits and not limits[0] <= day <= limits[1]) else (day, day) for day in days]


def _periods(cues: Sequence[Placed], steps: list[_Step], is_edition: bool) -> list[Span | None]:
    """A cue that counts for nothing keeps the period before it."""
    walk = _Walk(cues)
    next_known = _next_known(steps)
    for at, step in enumerate(steps):
        walk.pass_on_to(step.number, is_edition)
        if step.is_foot:
            walk.at_the_foot(step)
        elif step.role == Role.HEAD:
            following = next_known[at]
            opens_below = following and following.page == step.page and following.day == step.day
            walk.at_a_head(step, following, bool(opens_below and following and not following.is_foot))
        else:
            walk.at_an_opening(step, next_known[at])
    walk.pass_on_to(len(cues), is_edition)
    return walk.periods


def _next_known(steps: list[_Step]) -> list[_Step | None]:
    found: list[_Step | None] = []
    known = None
    for step in reversed(steps):
        found.append(known)
        if step.day is not None or (step.month and step.role == Role.HEADING):
            known = step
    return found[::-1]


class _Walk:
    """Goes through a volume with the period that holds."""

    def __init__(self, cues: Sequence[Placed]) -> None:
        self._cues = cues
        self.periods: list[Span | None] = []
        self._now: Span | None = None
        self._opened = 0
        """The first cue of the present period that is on the present page."""

    def pass_on_to(self, number: int, is_edition: bool) -> None:
        for placed in self._cues[len(self.periods) : number]:
            if placed.cue.role == Role.CLOSING and not is_edition:
                self._now = None
            self.periods.append(self._now)

    def _open(self, period: Span | None) -> None:
        self._now = period
        self._opened = len(self.periods)
        self.periods.append(period)

    def at_a_head(self, step: _Step, following: _Step | None, opens_below: bool) -> None:
        """If the head's day opens further down, the top of the page is still of the day before."""
        now = self._now
        if step.day is not None and not (opens_below and now and now[0] <= step.day):
            now = (step.day, step.day)
        elif step.day is None and step.month and not (now and step.month[0] <= now[0] and now[1] <= step.month[1]):
            now = (
                step.month[0],
                min(following.state, step.month[1])
                if following and following.state >= step.month[0]
                else step.month[1],
            )
        elif step.day is None and step.month and now and following and following.state > now[1] + 1:
            # Days have gone by unseen.
            now = (now[0], min(following.state - 1, step.month[1]))
        self._open(now)

    def at_the_foot(self, step: _Step) -> None:
        """If the page ends on a later day than its last entry, an entry was missed."""
        last = step.day if step.day is not None else step.month[0] if step.month else None
        if last is not None and self._now and last > self._now[1]:
            self.periods[self._opened :] = [(self._now[0], last)] * (len(self.periods) - self._opened)
            self._now = (last, last) if step.day is not None else step.month

    def at_an_opening(self, step: _Step, following: _Step | None) -> None:
        cue = self._cues[step.number].cue
        now = self._now
        if step.day is not None:
            self._open((step.day, step.day + _length_of_range(cue)))
        elif step.month and not (cue.day and step.role in _ENTRIES):
            self._open((step.month[0], step.month[1] + _length_of_range(cue)))
        elif step.role == Role.HEADING and (own := _as_written(cue)) is not None and abs(own - step.state) < _YEAR:
            # Editors do put a piece a little out of order.
            self._open((own, own + _length_of_range(cue)))
        elif step.role == Role.HEADING:
            self._open((now[0], following.state) if now and following and now[0] <= following.state else None)
        elif step.role == Role.ENTRY and not cue.month and now and following and 1 < following.state - now[1] < 8:
            # Its day is misread, but lies between its neighbours'.
            self._open((now[1] + 1, following.state - (following.role != Role.HEAD)))
        else:
            self.periods.append(now)


def _as_written(cue: Cue) -> int | None:
    try:
        return (date(cue.year, cue.month, int(cue.day)) - date(1970, 1, 1)).days
    except ValueError:
        return None


def _length_of_range(cue: Cue) -> int:
    """Roughly, in days, for a heading or an entry that covers several."""
    months = (cue.last_month - cue.month) % 12 if cue.last_month else 0
    days = int(cue.last_day) - int(cue.day) if cue.last_day.isdecimal() and cue.day.isdecimal() else 0
    return min(max(months * 31 + days, 0), _YEAR)
