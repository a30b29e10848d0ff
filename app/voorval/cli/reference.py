"""Writes the command reference: `python -m voorval.cli.reference > docs/commands.md`."""

import inspect
import sys
from collections.abc import Iterator

import click

from voorval.cli import options, voorval

_OPENING = """# Commands

This page is made from the commands' own help, by `python -m voorval.cli.reference > docs/commands.md`.
"""
_SHARED = {"the tagger": options.tagger, "layers": options.layers, "reading": options.reading}


def markdown() -> str:
    """The whole page. Options that many commands have are listed once, at its end."""
    shared = {name: click.command(name)(group(lambda: None)).params for name, group in _SHARED.items()}
    sections = [_section(path, command, shared) for path, command in commands(voorval)]
    sections += [f"## Options for {name}\n\n{_table(parameters)}" for name, parameters in shared.items()]
    return "\n".join([_OPENING, *sections])


def commands(group: click.Group, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], click.Command]]:
    """Every command that is no group, with the words that name it."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        elif command:
            yield (*path, name), command


def _section(path: tuple[str, ...], command: click.Command, shared: dict[str, list[click.Parameter]]) -> str:
    about, _, example = inspect.cleandoc(command.help or "").partition("\n\n\b\nExample:\n")
    usage = " ".join(["voorval", *path, *command.collect_usage_pieces(click.Context(command))])
    own = list(command.params)
    links = []
    for name, parameters in shared.items():
        names = {parameter.name for parameter in parameters}
        if names <= {parameter.name for parameter in own}:
            own = [parameter for parameter in own if parameter.name not in names]
            links.append(f"[{name}](#options-for-{name.replace(' ', '-')})")
    parts = [f"## {' '.join(path)}\n", f"{about}\n", f"```sh\n{usage}\n{example.strip()}\n```\n", _table(own)]
    if links:
        parts.append(f"It also has the options for {', '.join(links)}.\n")
    return "\n".join(filter(None, parts))


def _table(parameters: list[click.Parameter]) -> str:
    context = click.Context(voorval)
    records = filter(
        None, (option.get_help_record(context) for option in parameters if isinstance(option, click.Option))
    )
    rows = [f"| `{_cell(names)}` | {_cell(text).replace('*', '`*`')} |\n" for names, text in records]
    return "".join(["| Option | Meaning |\n|---|---|\n", *rows]) if rows else ""


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    sys.stdout.write(markdown())
