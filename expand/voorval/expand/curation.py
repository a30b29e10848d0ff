"""Takes decisions from the web, the terminal and sheets into the log, and tells curators where each word stands."""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from voorval.errors import ContentError, VoorvalError, did_you_mean, warn
from voorval.expand.log import DecisionLog, log_path
from voorval.expand.rows import ACCEPT, ADD, Suggestion, tidied
from voorval.expand.sheet import lexicon_named_in, read_suggestions, show_in_sheet
from voorval.files import StrPath
from voorval.files.atomic import locked
from voorval.files.frames import Table, is_frame, table_name
from voorval.files.signing import stamp
from voorval.lexicon import Lexicon, LexiconSource, Ontology
from voorval.lexicon.conditions import HEADINGS

_OF_A_DECISION = ("spellings", "relation", *HEADINGS, "curator", "time", "suggested")


class ClashError(VoorvalError):
    """Someone else decided on a word since this curator last saw it."""

    def __init__(self, theirs: Suggestion, card: str) -> None:
        super().__init__(f"{in_words(theirs)}.")
        self.theirs = theirs
        self.card = card
        """That of the decision which was refused."""


class NewTypeError(VoorvalError):
    """A decision names a type that the lexicon lacks, and nobody has said that it is meant."""


class Board(NamedTuple):
    """Where a round of suggestions stands."""

    cards: list[Suggestion]
    """The sheet's rows and then the log's other words, each with its latest decision and that one's `number`."""
    in_sheet: list[Suggestion]
    """The sheet's rows as they are written."""
    log: DecisionLog

    @property
    def problems(self) -> list[str]:
        """Of the sheet's rows that cannot count."""
        return [row.problem for row in self.in_sheet if row.problem]


def in_words(decided: Suggestion) -> str:
    """Such as: Anna rejected 'weer' as Storm at 2027-01-02T10:15:00Z."""
    if decided.action == ADD:
        verb = {ACCEPT: "accepted", "": "reopened"}.get(decided.decision, "rejected")
    else:
        verb = "removed" if decided.decision == ACCEPT else "kept"
    when = decided.cells.get("time", "").replace("T", " ").replace("Z", " UTC")
    return f"{decided.curator or 'Someone'} {verb} '{decided.form}' as {decided.label} ({when})"


def require_sheet(path: StrPath) -> None:
    """A sheet may be gone while its decisions are on record, but a name that never had either is a slip."""
    if not os.path.exists(path) and not log_path(path).exists():
        raise VoorvalError(f"{path}: cannot be read (No such file or directory). Check the path.")


class Curation:
    """A sheet of suggestions, and the log of the lexicon that they are for."""

    def __init__(
        self, sheet: Table | None, files: Sequence[StrPath], ontology: Ontology, curator: str | None = None
    ) -> None:
        """`files` are the lexicons. `curator` made the decisions in the sheet that name nobody."""
        self.sheet = sheet
        self.ontology = ontology
        self._curator = curator
        self._lexicon = next(iter(files), None)
        self._sheet_path = None if sheet is None or is_frame(sheet) else Path(str(sheet))
        paths = [log_path(file) for file in [*files, *filter(None, [self._sheet_path])]]
        writable = [path for path in paths if os.access(path.absolute().parent, os.W_OK)]
        self.path = next(iter(writable or paths), None)
        """The log; None where neither the lexicon nor the sheet is a file."""
        self._other_logs = [path for path in paths if path != self.path and path.exists()]

    @classmethod
    def of_sheet(
        cls, sheet: StrPath, lexicon: LexiconSource, ontology: Table | Ontology | None, curator: str | None
    ) -> "Curation":
        """Without a lexicon, for the one that the sheet was made for, if that is still where it was."""
        loaded = Lexicon.load(lexicon or lexicon_named_in(sheet), ontology=ontology)
        return cls(sheet, loaded.files, loaded.ontology, curator)

    @contextmanager
    def current(self, dry_run: bool = False) -> Iterator[Board]:
        """With the sheet's new decisions on record. Nobody else can decide until the block has ended."""
        with locked(f"{self.path} in use"):
            log = DecisionLog(self.path, self.ontology, dry_run)
            for other in self._other_logs:
                log.append(_lacking(log, DecisionLog(other, self.ontology)))
            in_sheet = self._take_in(log)
            cards = {row.card: row for row in in_sheet}
            cards |= {card: rows[-1] for card, rows in log.by_card.items() if card not in cards}
            yield Board([_as_it_stands(row, log) for row in cards.values()], in_sheet, log)

    def board(self) -> Board:
        """As `current`, for looking only."""
        with self.current() as board:
            return board

    def decide(
        self,
        rows: Iterable[Suggestion],
        curator: str | None,
        source: str,
        *,
        checked: bool = True,
        new_type: bool = False,
        undoing: bool = False,
    ) -> list[tuple[Suggestion, Suggestion]]:
        """Put decisions on record, all or none. Returns each card as it was, for undoing, and as it is.

        If `checked`, a row's `number` is that of the decision which its curator saw. A newer one is a clash if it
        differs; and in `undoing`, if it is someone else's.
        """
        signature = stamp(curator) | {"source": source}
        with self.current() as board:
            log = board.log
            cards = {card.card: card for card in board.cards}
            decided = [self._ready(row, log, new_type or undoing).with_cells(**signature) for row in rows]
            for row in decided if checked else ():
                theirs = log.last_word_on(row)
                if theirs is None or theirs.number <= row.number:
                    continue
                if _disagree(row, theirs) or (undoing and theirs.curator != signature["curator"]):
                    raise ClashError(theirs, row.card)
            before = [cards.get(row.card, row._replace(decision="")) for row in decided]
            recorded = log.append([_credited(row, log) for row in decided] if undoing else decided)
            # The log has them, so a sheet that a spreadsheet holds open can do without.
            with suppress(VoorvalError):
                if self._sheet_path:
                    show_in_sheet(self._sheet_path, recorded, self.ontology, self._lexicon)
        return list(zip(before, recorded, strict=True))

    def _ready(self, row: Suggestion, log: DecisionLog, new_type: bool) -> Suggestion:
        row = tidied(row._replace(label=self.ontology[row.label].name))
        if not new_type and self._has_a_new_type(row, log):
            raise NewTypeError(self.ontology.unknown(row.label))
        return row.keeping(row.words)

    def _has_a_new_type(self, row: Suggestion, log: DecisionLog) -> bool:
        """Other than one that was suggested, or that a curator has accepted before."""
        if row.decision != ACCEPT or row.label in self.ontology:
            return False
        was_suggested = "#" in row.cells.get("suggested", "") and row.proposal[1] == row.label
        return not was_suggested and not any(
            own.label == row.label and own.decision == ACCEPT for own in log.standing()
        )

    def _take_in(self, log: DecisionLog) -> list[Suggestion]:
        """The sheet's rows. What someone newly wrote in them goes on record; an empty decision takes nothing back."""
        path = self._sheet_path
        if self.sheet is None or (path and not (path.exists() and path.stat().st_size)):
            return []
        rows = [self._without_a_misspelt_type(row, log) for row in read_suggestions(self.sheet, self.ontology)]
        name = os.path.basename(table_name(self.sheet))
        # Of several rows on one word, the last counts.
        decided = [row for row in rows if row.decision or row.cells["decision"].lower() == "undo"]
        decided.sort(key=lambda row: row.cells.get("time") or "9")
        latest = {_subject(row): row for row in decided}
        taken = {_subject(row): row for row in log.rows if row.cells.get("source", "").startswith(f"{name} #")}
        new = []
        for subject, row in latest.items():
            source = f"{name} #{zlib.crc32(repr((row.verdict, row.cells.get('time', ''))).encode()):08x}"
            earlier = taken.get(subject)
            if (earlier and earlier.cells["source"] == source) or _is_a_copy(row, log, earlier):
                continue
            signed = self._signed(row, log).with_cells(source=source)
            is_repeated = _was_typed_before(signed, log)
            theirs = log.last_word_on(row)
            if is_repeated and not earlier and theirs and theirs.decision:
                if _disagree(row, theirs):
                    warn(f"{row.cells['place']} repeats an older sheet, and does not count: {in_words(theirs)}.")
                continue
            if theirs and _disagree(row, theirs) and (is_repeated or theirs.curator != signed.curator):
                warn(f"{row.cells['place']} overrules an earlier decision: {in_words(theirs)}.")
            new.append(signed)
        log.append(new)
        return rows

    def _without_a_misspelt_type(self, row: Suggestion, log: DecisionLog) -> Suggestion:
        if not self._has_a_new_type(row, log) or not did_you_mean(row.label, (t.name for t in self.ontology)):
            return row
        remedy = "If it is meant as a new type, give it a row in the lexicon first."
        return row._replace(decision="", problem=f"{row.cells['place']}: {self.ontology.unknown(row.label)} {remedy}")

    def _signed(self, row: Suggestion, log: DecisionLog) -> Suggestion:
        """A name and a time in the row are its own, unless they came with an earlier decision that it showed."""
        time = row.cells.get("time")
        is_inherited = any(own.cells.get("time") == time for own in log.by_card.get(row.card, ()))
        own = {} if is_inherited else {name: row.cells[name] for name in ("curator", "time") if row.cells.get(name)}
        return row.with_cells(**stamp(self._curator) | own)


def _disagree(row: Suggestion, earlier: Suggestion) -> bool:
    return bool(earlier.decision) and earlier.verdict != row.verdict


def _subject(row: Suggestion) -> str:
    """The card, without whether it adds or removes."""
    return row.card.partition(" ")[2]


def _is_a_copy(row: Suggestion, log: DecisionLog, last_taken: Suggestion | None) -> bool:
    """Whether a sheet's row only shows a decision that the log has had since anything was last typed in it."""
    for own in log.by_card.get(row.card, ()):
        if last_taken and own.number < last_taken.number:
            continue
        is_of_the_first_release = not own.cells.get("source")
        if is_of_the_first_release and own[1:4] == row[1:4]:
            return True
        if own.cells.get("time") == row.cells.get("time") and own.verdict == row.verdict:
            return True
    return False


def _was_typed_before(row: Suggestion, log: DecisionLog) -> bool:
    """Whether the log took this very row from this curator, under whatever name the sheet had."""
    checksum = row.cells["source"].rpartition(" ")[2]
    return "#" in row.cells.get("suggested", "") and any(
        own.cells.get("source", "").endswith(checksum) and own.curator == row.curator
        for own in log.by_card.get(row.card, ())
    )


def _credited(row: Suggestion, log: DecisionLog) -> Suggestion:
    """A decision that an undo brings back is still that of the curator who made it."""
    same = [own for own in log.by_card.get(row.card, ()) if own.decision and own.verdict == row.verdict]
    if not same or same[-1].curator == row.curator:
        return row
    return row.with_cells(curator=same[-1].curator, source=f"restored by {row.curator}")


def _as_it_stands(row: Suggestion, log: DecisionLog) -> Suggestion:
    """A sheet's row with the log's last word on it."""
    last = log.last_word_on(row)
    own = log.on_card(row.card)
    if own is None or last is None:
        return row._replace(decision="", number=last.number if last else 0)
    decided = {
        name: own.cells.get(name) or ("" if name != "suggested" else row.cells.get(name, "")) for name in _OF_A_DECISION
    }
    row = row._replace(form=own.form, label=own.label, decision=own.decision, number=last.number)
    return row._replace(cells={**row.cells, **decided}).with_cells(
        form=own.form, label=own.label, decision=own.decision
    )


def _lacking(log: DecisionLog, other: DecisionLog) -> list[Suggestion]:
    """The decisions that were made before a lexicon was known, or for another, and that nothing newer has replaced."""
    lacking = []
    for card, rows in other.by_card.items():
        own = log.on_card(card)
        if own is None or own.cells.get("time", "") < rows[-1].cells.get("time", ""):
            lacking.append(rows[-1])
    return lacking


def decide(
    sheet: StrPath,
    decided: Iterable[Suggestion],
    ontology: Table | Ontology | None = None,
    curator: str | None = None,
    lexicon: LexiconSource = None,
) -> list[Suggestion]:
    """Put decisions on record at once, and return the rows as they were. Deciding on those again undoes it."""
    curation = Curation.of_sheet(sheet, lexicon, ontology, curator)
    try:
        return [before for before, _ in curation.decide(decided, curator, "Python", checked=False, new_type=True)]
    except ContentError as error:
        raise VoorvalError(f"{sheet}: {error}") from error
