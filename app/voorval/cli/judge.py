"""voorval judge."""

from typing import TYPE_CHECKING, Any

import click

import voorval
from voorval.cli import filters, options
from voorval.cli.output import check_named_output, plain, pressed_key, print_passage
from voorval.errors import ContentError, counted

if TYPE_CHECKING:
    from voorval.runs.stored import StoredRun

_KEYS = "[y] right  [n] wrong  [t] another type or status  [?] unsure  [c] note  [u] undo  [q] quit"
_VERDICTS = {"y": "right", "n": "wrong", "?": "unsure"}


@click.command()
@options.run
@click.argument("sheet", type=options.FILE, required=False)
@filters.filters
@click.option("-n", "--size", type=click.IntRange(1), default=50, metavar="N", help="Hits to judge. [default: 50]")
@filters.context
@click.option("-o", "--output", type=options.FILE, help="Write them to a .xlsx or .csv sheet, to fill in.")
@options.page_link
@options.curator
def judge(
    run: str,
    sheet: str | None,
    size: int,
    context: int | None,
    output: str | None,
    link: str | None,
    curator: str | None,
    **given: Any,
) -> None:
    """Judge a random sample of a run's hits, by keyboard or in a sheet, so that `stats` can correct its counts.

    \b
    Example:
      voorval judge run -t Sinking -o sheet.xlsx
      voorval judge run sheet.xlsx
    """
    from voorval.runs.counts import Counts
    from voorval.runs.judging import unjudged
    from voorval.runs.verdicts import KEPT_CONTEXT

    check_named_output(output)
    opened = voorval.Run(run)
    query = voorval.Query.of(None, given)
    if sheet:
        if output or query != voorval.Query():
            raise click.UsageError("a SHEET is taken in whole, so it goes without filters and -o.")
        click.echo(f"Recorded {counted(opened.judge(sheet, curator), 'new verdict')}.", err=True)
    elif output:
        drawn = opened.to_judge(query, size=size, link=link, context=context, output=output)
        advice = f"Fill in `verdict` from the top down, and run: voorval judge {run} {output}"
        click.echo(plain(f"Wrote {counted(drawn.height, 'hit')}. {advice}"), err=True)
    else:
        frames = unjudged(opened.stored, query).rows(0, size, link, context or KEPT_CONTEXT, marked=True)
        _ask(opened.stored, [row for frame in frames for row in frame.iter_rows(named=True)], curator)
        click.echo(Counts(opened.stored, query, []).verdicts_note(), err=True)


def _ask(run: "StoredRun", rows: list[dict[str, Any]], curator: str | None) -> None:
    """Each verdict is saved at once."""
    from voorval.runs.judging import Judgement, record_verdicts

    at = 0
    note = ""
    while at < len(rows):
        click.echo(f"\n{at + 1} of {len(rows)}")
        print_passage(rows[at])
        click.echo(_KEYS)
        key = pressed_key()
        if key in ("q", "", "\x1b"):
            return
        if key == "c":
            note = click.prompt("Note", default="", show_default=False)
        is_undo = key == "u" and at > 0
        verdict = "undo" if is_undo else click.prompt("Type or status") if key == "t" else _VERDICTS.get(key)
        if not verdict:
            continue
        row = rows[at - is_undo]
        judgement = Judgement(row["document"], row["start"], row["end"], row["label"] or "", verdict, note)
        try:
            record_verdicts(run, [judgement], curator, "terminal")
        except ContentError as error:
            click.secho(f"Not saved: {plain(error)}", fg="yellow")
            continue
        at += -1 if is_undo else 1
        note = ""
