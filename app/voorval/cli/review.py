"""Reviewing suggestions in the terminal."""

import re
import sys

import click

from voorval.cli.output import plain
from voorval.expand.sheet import ACCEPT, REJECT, Suggestion, decide, read_suggestions
from voorval.lexicon import Ontology

_KEYS = "[y] accept  [n] reject  [l] relabel  [s] skip  [u] undo  [q] quit"
_DECISIONS = {"y": ACCEPT, "a": ACCEPT, "n": REJECT, "r": REJECT}
_SIGNALS = ("kind", "seed", "score", "count", "vector", "spelling", "precision")


def review_in_terminal(sheet: str, ontology: Ontology, curator: str | None) -> None:
    """Ask about each undecided row, and save each answer at once."""
    rows = read_suggestions(sheet, ontology)
    ontology = ontology.including(row.label for row in rows if row.label)
    queue = [row for row in rows if not row.decision]
    history: list[int] = []
    at = 0
    while queue:
        if at < len(queue):
            _show(queue[at], f"{at + 1} of {len(queue)}")
        else:
            click.echo("\nThat was the last one.  [u] undo  [q] quit")
        key = _key()
        if key == "u":
            if history:
                at = history.pop()
                decide(sheet, [queue[at]], ontology)
            continue
        if key in ("q", "", "\x1b") or at == len(queue):
            break
        label = _ask_label(ontology) if key == "l" and queue[at].action == "add" else None
        if label or key in _DECISIONS:
            decided = queue[at]._replace(decision=_DECISIONS.get(key, ACCEPT), label=label or queue[at].label)
            decide(sheet, [decided], ontology, curator)
            history.append(at)
        if label or key in (*_DECISIONS, "s", " "):
            at += 1
    click.echo(
        f"{len(history):,} decided, {len(queue) - len(history):,} to go. Next: voorval expand apply {sheet} -l LEXICON"
    )


def _key() -> str:
    sys.stdout.flush()
    if sys.stdin.isatty():
        return click.getchar().lower()
    while (key := sys.stdin.read(1)) in ("\n", "\r"):
        pass
    return key.lower()


def _show(row: Suggestion, position: str) -> None:
    verb = "Remove" if row.action == "remove" else "Add"
    click.echo(
        f"\n{position}  {verb} {click.style(plain(row.form), bold=True)} as {click.style(plain(row.label), bold=True)}?"
    )
    click.echo("  " + ", ".join(f"{name} {plain(row.cells[name])}" for name in _SIGNALS if row.cells.get(name)))
    if warning := row.cells.get("warning"):
        click.secho(f"  Note: {plain(warning)}", fg="yellow")
    for example in filter(None, map(row.cells.get, ("example_1", "example_2"))):
        click.echo("  > " + re.sub(r"\[[^][]*\]", lambda found: click.style(found[0], bold=True), plain(example)))
    click.secho(_KEYS, dim=True)


def _ask_label(ontology: Ontology) -> str | None:
    while name := click.prompt("Event type (empty to go back)", default="", show_default=False).strip():
        starting = [t.name for t in ontology if t.name.lower().startswith(name.lower())]
        if name in ontology or len(starting) == 1:
            return ontology[name if name in ontology else starting[0]].name
        if not starting and click.confirm(f"{ontology.unknown(name)} Use it as a new type?"):
            return str(name)
        click.echo(", ".join(starting))
    return None
