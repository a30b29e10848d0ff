"""Reviewing suggestions in the terminal."""

import re

import click

from voorval.cli.output import plain, pressed_key
from voorval.errors import ContentError
from voorval.expand.curation import ClashError, Curation
from voorval.expand.rows import ACCEPT, ADD, REJECT, SIGNALS, Suggestion
from voorval.lexicon import Conditions, Ontology

_KEYS = "[y] accept  [n] reject  [l] relabel  [x] strike out  [c] conditions\n[s] skip  [u] undo  [q] quit"
_DECISIONS = {"y": ACCEPT, "a": ACCEPT, "n": REJECT, "r": REJECT}
_QUIT = ("q", "", "\x1b")


class Review:
    """Asks about each undecided row, and saves each answer at once."""

    def __init__(self, curation: Curation, curator: str | None) -> None:
        board = curation.board()
        for problem in board.problems:
            click.secho(plain(problem), fg="yellow", err=True)
        self._curation = curation
        self._curator = curator
        self._ontology = curation.ontology.including(row.label for row in board.cards if row.label and not row.problem)
        self._queue = [row for row in board.cards if not row.decision and not row.problem]
        self._decided: list[int] = []
        self._at = 0

    def run(self) -> tuple[int, int]:
        """Returns how many were decided, and how many are left."""
        while self._queue:
            is_at_the_end = self._at == len(self._queue)
            if is_at_the_end:
                click.echo("\nThat was the last one.  [u] undo  [q] quit")
            else:
                _show(self._queue[self._at], f"{self._at + 1} of {len(self._queue)}")
            key = pressed_key()
            if key == "u":
                self._undo()
            elif key in _QUIT or is_at_the_end:
                break
            else:
                self._answer(key, self._queue[self._at])
        return len(self._decided), len(self._queue) - len(self._decided)

    def _answer(self, key: str, row: Suggestion) -> None:
        if key in ("s", " "):
            self._at += 1
        elif key in _DECISIONS:
            self._decide(row._replace(decision=_DECISIONS[key]))
        elif row.action != ADD:
            return
        elif key == "l" and (label := _ask_label(self._ontology)):
            self._decide(row.keeping(row.words)._replace(decision=ACCEPT, label=label))
        elif key == "x":
            self._queue[self._at] = _ask_spellings(row)
        elif key == "c":
            self._queue[self._at] = _ask_conditions(row)

    def _decide(self, row: Suggestion) -> None:
        try:
            if self._save(row):
                self._decided.append(self._at)
        except ContentError as error:
            click.secho(f"Not saved: {plain(error)}", fg="yellow")
        else:
            self._at += 1

    def _undo(self) -> None:
        if self._decided:
            self._at = self._decided.pop()
            self._save(self._queue[self._at])

    def _save(self, row: Suggestion) -> bool:
        """Unless someone else has decided meanwhile, and this curator lets that stand."""
        try:
            [(_, recorded)] = self._curation.decide([row], self._curator, "terminal", new_type=True)
        except ClashError as clash:
            click.secho(f"Meanwhile, {plain(clash)} Overrule that? [y/N]", fg="yellow")
            return pressed_key() == "y" and self._save(row._replace(number=clash.theirs.number))
        self._queue[self._at] = self._queue[self._at]._replace(number=recorded.number)
        return True


def _show(row: Suggestion, position: str) -> None:
    form, label = (click.style(plain(text), bold=True) for text in (row.form, row.label))
    click.echo(f"\n{position}  {'Add' if row.action == ADD else 'Remove'} {form} as {label}?")
    click.echo("  " + ", ".join(f"{name} {plain(row.cells[name])}" for name in SIGNALS if row.cells.get(name)))
    lists = {"Also spelt": ", ".join(row.words[1:]), "Neighbours": row.cells.get("neighbours")}
    lists["Counts"] = ", ".join(row.conditions.phrases())
    for heading in filter(lists.get, lists):
        click.echo(f"  {heading}: {plain(lists[heading])}")
    if warning := row.cells.get("warning"):
        click.secho(f"  Note: {plain(warning)}", fg="yellow")
    for example in filter(None, map(row.cells.get, ("example_1", "example_2"))):
        click.echo("  > " + re.sub(r"\[[^][]*\]", lambda found: click.style(found[0], bold=True), plain(example)))
    click.secho(_KEYS, dim=True)


def _ask(question: str, default: str = "") -> str:
    return str(click.prompt(question, default=plain(default), show_default=bool(default))).strip()


def _ask_label(ontology: Ontology) -> str | None:
    while name := _ask("Event type (empty to go back)"):
        starting = [t.name for t in ontology if t.name.lower().startswith(name.lower())]
        if name in ontology or len(starting) == 1:
            return ontology[name if name in ontology else starting[0]].name
        if not starting and click.confirm(f"{ontology.unknown(name)} Use it as a new type?"):
            return name
        click.echo(", ".join(starting))
    return None


def _ask_spellings(row: Suggestion) -> Suggestion:
    offered = row.proposal[0]
    click.echo("  " + "  ".join(f"{number} {plain(word)}" for number, word in enumerate(offered, 1)))
    struck = re.split(r"[\s,;]+", _ask("Strike out which, by number or spelling (empty for none)"))
    kept = [word for number, word in enumerate(offered, 1) if word not in struck and str(number) not in struck]
    return row.keeping(kept or offered)


def _ask_conditions(row: Suggestion) -> Suggestion:
    questions = {
        "near": "Only near (words with ; between them, - for none)",
        "not_near": "Not near",
        "match_case": "Only with these capitals (yes or no)",
    }
    answers = {name: _ask(question, row.cells.get(name, "")).strip("-") for name, question in questions.items()}
    try:
        return row.with_cells(**Conditions.parse({**row.cells, **answers}).cells())
    except ContentError as error:
        click.secho(plain(error), fg="yellow")
        return row
