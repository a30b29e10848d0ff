"""The `voorval` command. Each command wraps a library function, and imports only what it needs."""

import errno
import gc
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from voorval.errors import VoorvalError, VoorvalWarning
from voorval.workers.pool import collect_garbage_seldom

_COMMANDS = {
    "tag": "tag",
    "retag": "tag",
    "text": "tag",
    "search": "search",
    "stats": "search",
    "judge": "judge",
    "serve": "serve",
    "train": "train",
    **dict.fromkeys(("classify", "sample", "cluster", "correct", "graph"), "events"),
    "lexicon": "lexicon",
    "export": "export",
    "evaluate": "evaluate",
    "agree": "evaluate",
    "expand": "expand",
}


def printable_lines(message: object) -> str:
    """Text from a file must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", str(message))


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    """The library's warnings are meant for users: each is shown once, without a place in the code."""
    shown = set()
    with warnings.catch_warnings(action="always", category=VoorvalWarning):
        show_others = warnings.showwarning

        def show(message: Any, category: type[Warning], *place: Any) -> None:
            if category is not VoorvalWarning:
                show_others(message, category, *place)
            elif str(message) not in shown:
                shown.add(str(message))
                click.echo(printable_lines(message), err=True)

        warnings.showwarning = show  # type: ignore[assignment]
        yield


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"voorval.cli.{_COMMANDS[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            with _warnings_as_lines():
                result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except (VoorvalError, OSError) as error:
            if isinstance(error, OSError):
                # Whatever could not be written must not be tried again at exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                if error.errno == errno.EPIPE:
                    ctx.exit(0)
            click.echo(f"Error: {printable_lines(error)}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Stopped.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="voorval")
def voorval() -> None:
    """Find events in historical transcriptions.

    \b
    Example:
      voorval tag data/sample
    """


def main() -> None:
    """The entry point of the installed command."""
    # UTF-8 in any locale; and buffered, because an unbuffered stream may write only part of a block.
    sys.stdout = open(sys.stdout.fileno(), "w", encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115
    collect_garbage_seldom()
    try:
        voorval(prog_name="voorval")
    finally:
        # Spares the collector a last walk over everything that was imported.
        gc.freeze()
