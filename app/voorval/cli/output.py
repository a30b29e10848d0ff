"""Results for a person at a terminal, a pipe or a file."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from voorval.options import listed

if TYPE_CHECKING:
    import polars as pl


# Text from a file must not steer the terminal.
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_STATUS_MARKS = {"unrealised": "(?)", "negated": "(not)"}


def plain(value: object) -> str:
    """A value as one line that cannot steer the terminal."""
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else _UNPRINTABLE.sub(" ", str(value))


def print_rows(header: Sequence[str], rows: Sequence[Sequence[object]], err: bool = False) -> None:
    """Aligned columns, numbers to the right."""
    cells = [list(header)] if header else []
    years = header.index("period") if "period" in header else None
    cells += [[f"{v:,}" if type(v) is int and at != years else plain(v) for at, v in enumerate(row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [any(isinstance(row[i], int | float) for row in rows) for i in range(len(widths))]
    for index, row in enumerate(cells):
        aligned = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(row, widths, numeric, strict=True))
        line = "  ".join(aligned).rstrip()
        click.echo(click.style(line, bold=True) if header and index == 0 else line, err=err)


def print_table(table: "pl.DataFrame") -> None:
    """A frame as aligned columns."""
    print_rows(table.columns, table.rows())


def print_json(content: object) -> None:
    """For `--json`."""
    click.echo(json.dumps(content, indent=2))


def print_concordance(frames: Iterable["pl.DataFrame"]) -> None:
    """Each mention on a line, between its contexts."""
    from voorval.spelling.dates import period_text

    side = max((shutil.get_terminal_size().columns - 66) // 2, 14)
    for frame in frames:
        for row in _to_read(frame).iter_rows(named=True):
            place = plain(row["page"] or row["document"])[-24:]
            left = plain(row["left"])[-side:]
            text = plain(row["text"])
            right = plain(row["right"])
            right = right[: max(side + 16 - len(text), 0)]
            marked = click.style(text, bold=True, underline=True)
            if period := period_text(row.get("date_start"), row.get("date_end")).replace(" to ", "/"):
                period = period if len(period) <= 10 else f"{period[:9]}…"
                place = f"{period} {place[len(period) - 23 :]}"
            label = plain(row["label"] or row["form"])
            if row.get("status") in _STATUS_MARKS:
                label = f"{label[:15]} {_STATUS_MARKS[row['status']]}"
            click.echo(f"{place:24}  {label[:21]:21}  {left:>{side}}{marked}{right}")
            for detail in filter(None, (row.get("arguments"), row.get("link"))):
                click.secho(f"{'':24}  {plain(detail)}", dim=True)


def print_passages(frames: Iterable["pl.DataFrame"]) -> None:
    """Each hit of a run with all of its context, in which the words that were asked for are marked."""
    for frame in frames:
        for row in frame.iter_rows(named=True):
            print_passage(row)


def print_passage(row: Mapping[str, Any]) -> None:
    """One of those."""
    from voorval.runs.contexts import CLOSE, OPEN

    about = [row["label"], _STATUS_MARKS.get(row.get("status", "")), row["citation"], row["link"]]
    click.secho(plain("  ".join(filter(None, about))), dim=True)
    sides = (plain(row[side]).replace(OPEN, "\x1b[1m").replace(CLOSE, "\x1b[0m") for side in ("left", "right"))
    click.echo(click.style(plain(row["text"]), bold=True, underline=True).join(sides) + "\n")


def _to_read(mentions: "pl.DataFrame") -> "pl.DataFrame":
    """Where a table has arguments as rows, each event is shown with its own, and without the entities around it."""
    from voorval.tagger.table import with_argument_column

    return with_argument_column(mentions).filter(layer="event") if "trigger" in mentions.columns else mentions


def check_named_output(output: str | None) -> None:
    """Before the work starts: refuse a table that would replace someone's work, or any file that the command names."""
    if not output:
        return
    from voorval.corpus.destinations import check_output

    given = click.get_current_context().params
    check_output(output, [item for name, value in given.items() if name != "output" for item in listed(value)])


def emit(
    frames: Iterable["pl.DataFrame"], output: str | None, concordance: bool = False, about: dict[str, str] | None = None
) -> None:
    """Write a result to its file; or else as TSV to a pipe, or aligned to a terminal."""
    from voorval.files.results import save_table
    from voorval.files.tables import write_lines

    if output:
        save_table(frames, output, about=about)
    elif not sys.stdout.isatty():
        write_lines(frames, sys.stdout.buffer, ".tsv")
    elif concordance:
        print_concordance(frames)
    else:
        frames = list(frames)
        print_rows(frames[0].columns, [row for frame in frames for row in frame.iter_rows()])


def pressed_key() -> str:
    """In lower case; empty when the input has ended."""
    sys.stdout.flush()
    if sys.stdin.isatty():
        return click.getchar().lower()
    while (key := sys.stdin.read(1)) in ("\n", "\r"):
        pass
    return key.lower()
