"""Tells of the inputs that gave no document, and sets the exit status."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

import click

from voorval.cli.output import plain
from voorval.errors import NoDocumentsError, counted

if TYPE_CHECKING:
    from voorval.corpus import Notice


class Notices:
    """A command's `on_notice`. It names each failure at once, and sums up when its `with` block ends."""

    def __init__(self) -> None:
        from voorval.corpus.skipped import Skipped

        self._failed = 0
        self._skipped = Skipped()

    def __call__(self, notice: "Notice") -> None:
        if not notice.failed:
            self._skipped.add(notice)
            return
        self._failed += 1
        over_progress_bar = "\r" if sys.stderr.isatty() else ""
        click.echo(f"{over_progress_bar}Failed: {plain(notice)}", err=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, *_: object) -> None:
        if error and not isinstance(error, NoDocumentsError):
            return
        for line in self._skipped.lines():
            click.echo(plain(line), err=True)
        if self._failed and error:
            raise NoDocumentsError("no document could be read.") from error
        if self._failed:
            click.echo(f"{counted(self._failed, 'input')} failed.", err=True)
            sys.stdout.flush()
            raise click.exceptions.Exit(1)


def tell_left_out(words: Mapping[str, int]) -> None:
    """Say how much of the inputs' text was not read, if any."""
    from voorval.formats.left_out import left_out_note

    if note := left_out_note(words):
        sys.stdout.flush()
        click.echo(f"\n{plain(note)}" if sys.stdout.isatty() else plain(note), err=True)
