"""voorval search, voorval stats."""

import sys
from typing import Any

import click

import voorval
from voorval.cli import options
from voorval.cli.output import check_named_output, emit
from voorval.errors import counted

_ON_A_TERMINAL = 50


_filters = options.group(
    options.types,
    options.status,
    click.option("--form", "forms", multiple=True, metavar="FORM", help="Only this form; * is any text; repeatable."),
    click.option(
        "--relation",
        type=click.Choice(["isOfType", "evokes"], case_sensitive=False),
        help="Only words that name the event, or that imply it.",
    ),
    click.option(
        "--layer",
        type=click.Choice(["event", "entity", "argument"]),
        default="event",
        help="What to find. [default: event]",
    ),
    click.option("--from", "start", metavar="DATE", help="Only documents of this year or day, or later."),
    click.option("--to", "end", metavar="DATE", help="Only documents of this year or day, or earlier."),
    click.option("--overlap", is_flag=True, help="Also documents whose dates lie only partly in that period."),
    click.option(
        "--document", "documents", multiple=True, metavar="NAME", help="Only this document or folder; * is any text."
    ),
    click.option(
        "--where", multiple=True, metavar="COLUMN=VALUE", help="Only documents with this metadata; repeatable."
    ),
    click.option("--near", multiple=True, metavar="WORDS", help="Only with these words nearby; repeatable."),
    click.option(
        "--near-type", "near_types", multiple=True, metavar="TYPE", help="Only with an event of this type nearby."
    ),
    click.option(
        "--within", type=click.IntRange(0), default=100, metavar="N", help="Nearby, in characters. [default: 100]"
    ),
    click.option(
        "--argument", "arguments", multiple=True, metavar="[ROLE=]WORDS", help="Only events with this argument."
    ),
)


@click.command()
@options.run
@_filters
@click.option(
    "--sort",
    type=click.Choice(["input", "date", "document", "form", "label", "left", "right", "score"]),
    default="input",
    help="left and right make a concordance. [default: input]",
)
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Pick N mentions at random.")
@options.seed
@click.option(
    "-n", "--limit", type=click.IntRange(0), metavar="N", help="Only the first N. [default: 50 on a terminal]"
)
@click.option("--count", "only_count", is_flag=True, help="Print only how many there are.")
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
    limit: int | None,
    link: str | None,
    events: bool,
    place: str | None,
    participant: str | None,
    **given: Any,
) -> None:
    """Find mentions in a run, and show them in context.

    \b
    Example:
      voorval search run -t Sinking --near-type Voyage --from 1650 -o wrecks.xlsx
    """
    check_named_output(output)
    if only_count and output:
        raise click.UsageError("--count prints one number, so it goes without -o.")
    opened = voorval.Run(run, metadata)
    if events or place or participant:
        found = opened.search(events=True, place=place, participant=participant, link=link, **given)
        if only_count:
            click.echo(found.height)
        else:
            emit([found[:limit]], output)
    elif only_count:
        filters = {name: value for name, value in given.items() if name not in ("sort", "sample", "seed")}
        click.echo(opened.count(**filters))
    else:
        if limit is None and not output and not given["sample"] and sys.stdout.isatty():
            limit = _ON_A_TERMINAL
        hits = opened.hits(**given)
        emit(hits.rows(limit=limit, link=link), output, concordance=True)
        shown = min(number for number in (hits.total, given["sample"], limit) if number is not None)
        total = counted(hits.total, "mention")
        click.echo(f"{shown:,} of {total}" if shown < hits.total else total, err=True)


@click.command()
@options.run
@click.option(
    "--by",
    multiple=True,
    metavar="NAME",
    help="type, form, status, document, month, year, decade, period or a metadata column; repeatable. [default: type]",
)
@click.option("--years", type=click.IntRange(1), default=1, metavar="N", help="The length of a period. [default: 1]")
@click.option("--cooccurrence", is_flag=True, help="Count the pages that two types share.")
@_filters
@click.option("-o", "--output", type=options.FILE, help="Write a table (.csv, .xlsx, ...) or a chart (.png, .svg).")
@options.metadata
def stats(run: str, metadata: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Count mentions, with rates per 10,000 words.

    \b
    Example:
      voorval stats run -t Uprising --by year -o uprising.png
    """
    table = voorval.Run(run, metadata).stats(output=output, **given)
    if not output:
        emit([table], None)
