"""voorval search, voorval stats."""

import sys
from typing import Any

import click

import voorval
from voorval.cli import filters, options
from voorval.cli.output import check_named_output, emit, print_passages
from voorval.errors import counted

_ON_A_TERMINAL = 50


@click.command()
@options.run
@filters.filters
@click.option(
    "--sort",
    type=click.Choice(["input", "date", "document", "form", "label", "left", "right", "score", "random"]),
    default="input",
    help="left and right make a concordance. [default: input]",
)
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Pick N mentions at random.")
@options.seed
@click.option(
    "-n", "--limit", type=click.IntRange(0), metavar="N", help="Only the first N. [default: 50 on a terminal]"
)
@filters.context
@click.option("--count", "only_count", is_flag=True, help="Print only how many there are.")
@click.option("--spellings", is_flag=True, help="List only the spellings that were found, with their counts.")
@click.option(
    "--events", is_flag=True, help="List the clustered events, by --type, --from, --to, --place and --participant."
)
@click.option("--place", metavar="NAME", help="Only events at this place.")
@click.option("--participant", metavar="NAME", help="Only events with this participant.")
@options.table_output
@options.page_link
@options.metadata
def search(
    run: str,
    metadata: tuple[str, ...],
    output: str | None,
    only_count: bool,
    spellings: bool,
    context: int | None,
    limit: int | None,
    link: str | None,
    events: bool,
    place: str | None,
    participant: str | None,
    **given: Any,
) -> None:
    """Find mentions or words in a run, and show them in context.

    \b
    Example:
      voorval search run -t Sinking --near "schip|jacht" --from 1650 -o wrecks.xlsx
    """
    check_named_output(output)
    if only_count and output:
        raise click.UsageError("--count prints one number, so it goes without -o.")
    opened = voorval.Run(run, metadata)
    asked = {name: value for name, value in given.items() if name not in ("sort", "sample", "seed")}
    if events or place or participant:
        of_events: dict[str, Any] = {
            "place": place,
            "participant": participant,
            "link": link,
            "context": context,
            "output": output,
        }
        found = opened.search(events=True, limit=None if only_count else limit, **of_events, **given)
        if only_count:
            click.echo(found.height)
        elif not output:
            emit([found], None)
    elif only_count:
        click.echo(opened.count(**asked))
    elif spellings:
        emit([opened.spellings(**asked)], output)
    else:
        _print_hits(opened, output, limit, link, context, given)


def _print_hits(
    run: "voorval.Run",
    output: str | None,
    limit: int | None,
    link: str | None,
    context: int | None,
    given: dict[str, Any],
) -> None:
    from voorval.runs.provenance import provenance

    is_for_reading = not output and sys.stdout.isatty()
    if limit is None and is_for_reading and not given["sample"]:
        limit = _ON_A_TERMINAL
    hits = run.hits(**given)
    selection = hits.selection
    if is_for_reading and (context or selection.nearby):
        print_passages(hits.rows(0, limit, link, context, marked=True))
    else:
        chosen = {"sample": given["sample"], "seed": given["seed"], "limit": limit}
        about = provenance(run.stored, "search", selection.query, chosen) if output else None
        emit(hits.rows(0, limit, link, context), output, concordance=True, about=about)
    shown = min(number for number in (hits.total, given["sample"], limit) if number is not None)
    total = counted(hits.total, selection.noun)
    filters.print_spellings(selection.spellings)
    click.echo(f"{shown:,} of {total}" if shown < hits.total else total, err=True)


@click.command()
@options.run
@click.option(
    "--by",
    multiple=True,
    metavar="NAME",
    help="type, form, term, status, volume, month, year, decade, period or metadata; repeatable. [default: type]",
)
@click.option("--years", type=click.IntRange(1), default=1, metavar="N", help="The length of a period. [default: 1]")
@click.option("--cooccurrence", is_flag=True, help="Count the pages that two types share.")
@filters.filters
@click.option("-o", "--output", type=options.FILE, help="Write a table (.csv, .xlsx, ...) or a chart (.png, .svg).")
@options.metadata
def stats(run: str, metadata: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Count mentions, with rates per 10,000 words.

    \b
    Example:
      voorval stats run -t Uprising --by year -o uprising.png
    """
    table, counts = voorval.Run(run, metadata).counts(output=output, **given)
    if not output:
        emit([table], None)
    if counts:
        filters.print_spellings(counts.selection.spellings)
        click.echo(counts.verdicts_note(), err=True)
