"""voorval search, voorval stats."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from voorval.cli import options
from voorval.cli.output import check_output, emit
from voorval.errors import counted, warn

if TYPE_CHECKING:
    import polars as pl

    from voorval.corpus.metadata import Metadata
    from voorval.runs import Query, Run

_ON_A_TERMINAL = 50


def _query(
    types: tuple[str, ...],
    forms: tuple[str, ...],
    relation: str | None,
    layer: str,
    start: str | None,
    end: str | None,
    documents: tuple[str, ...],
    where: tuple[str, ...],
    near_words: tuple[str, ...],
    near_types: tuple[str, ...],
    within: int,
    arguments: tuple[str, ...],
    overlap: bool,
) -> object:
    from voorval.runs.search import Query, conditions, roles

    return Query(
        types,
        forms,
        relation,
        layer,
        start,
        end,
        documents,
        conditions(where),
        near_words,
        near_types,
        within,
        roles(arguments),
        overlap,
    )


query = options.bundle(
    "query",
    _query,
    options.types,
    click.option("--form", "forms", multiple=True, metavar="FORM", help="Only this form; * is any text; repeatable."),
    click.option("--relation", type=click.Choice(["isOfType", "evokes"], case_sensitive=False)),
    click.option("--layer", type=click.Choice(["event", "entity", "argument"]), default="event", show_default=True),
    click.option("--from", "start", metavar="DATE", help="Only documents of this year or day, or later."),
    click.option("--to", "end", metavar="DATE", help="Only documents of this year or day, or earlier."),
    click.option("--overlap", is_flag=True, help="Also documents whose dates lie only partly in that period."),
    click.option(
        "--document", "documents", multiple=True, metavar="NAME", help="Only this document or folder; * is any text."
    ),
    click.option(
        "--where", multiple=True, metavar="COLUMN=VALUE", help="Only documents with this metadata; repeatable."
    ),
    click.option(
        "--near", "near_words", multiple=True, metavar="WORDS", help="Only with these words nearby; repeatable."
    ),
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
run_folder = click.argument("folder", type=click.Path(), metavar="RUN")


@click.command()
@run_folder
@query
@click.option(
    "--sort",
    type=click.Choice(["input", "date", "document", "form", "label", "left", "right", "score"]),
    default="input",
    show_default=True,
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
    folder: str,
    query: "Query",
    sort: str,
    sample: int | None,
    seed: int,
    limit: int | None,
    only_count: bool,
    events: bool,
    place: str | None,
    participant: str | None,
    output: str | None,
    link: str | None,
    metadata: "Metadata | None",
) -> None:
    """Find mentions in a run, and show them in context.

    \b
    Example:
      voorval search run -t Sinking --near-type Voyage --from 1650 -o wrecks.xlsx
    """
    from voorval.runs import Hits, Run, count
    from voorval.runs.search import warn_of_caveats

    check_output(output)
    if only_count and output:
        raise click.UsageError("--count prints one number, so it goes without -o.")
    run = Run(folder, metadata)
    if events or place or participant:
        if sample or link or metadata or sort not in ("input", "date"):
            raise click.UsageError("Events go without --sample, --link and --metadata, and sort by date only.")
        found = _search_events(run, query, place, participant, sort)
        if only_count:
            click.echo(found.height)
        else:
            emit([found[:limit]], output)
        return
    if only_count:
        click.echo(count(run, query))
        return
    if limit is None and not output and not sample and sys.stdout.isatty():
        limit = _ON_A_TERMINAL
    warn_of_caveats(run, query)
    hits = Hits(run, query, sort, sample, seed)
    emit(hits.rows(limit=limit, link=link), output, concordance=True)
    shown = min(number for number in (hits.total, sample, limit) if number is not None)
    click.echo(f"{shown:,} of " * (shown < hits.total) + counted(hits.total, "mention"), err=True)


def _search_events(run: "Run", query: "Query", place: str | None, participant: str | None, sort: str) -> "pl.DataFrame":
    from voorval.events.store import EventQuery, Events
    from voorval.runs import Query
    from voorval.runs.search import warn_of_caveats

    if query != Query(query.types, start=query.start, end=query.end, arguments=[], overlap=query.overlap):
        raise click.UsageError("Events are found by --type, --from, --to, --place and --participant only.")
    warn_of_caveats(run, Query(query.types))
    events = Events.of_run(run)
    asked = EventQuery(query.types, query.start, query.end, place, participant, query.overlap)
    if note := events.unplaced_note(run.ontology, asked):
        warn(note)
    return events.search(run.ontology, asked, sort)


@click.command()
@run_folder
@click.option(
    "--by",
    multiple=True,
    metavar="NAME",
    help="type, form, document, month, year, decade, period or a metadata column; repeatable. [default: type]",
)
@click.option("--years", type=click.IntRange(1), default=1, metavar="N", help="The length of a period. [default: 1]")
@click.option("--cooccurrence", is_flag=True, help="Count the pages that two types share.")
@query
@click.option("-o", "--output", type=options.FILE, help="Write a table (.csv, .xlsx, ...) or a chart (.png, .svg).")
@options.metadata
def stats(
    folder: str,
    by: tuple[str, ...],
    years: int,
    cooccurrence: bool,
    query: "Query",
    output: str | None,
    metadata: "Metadata | None",
) -> None:
    """Count mentions, with rates per 10,000 words.

    \b
    Example:
      voorval stats run -t Uprising --by year -o uprising.png
    """
    from voorval import runs
    from voorval.runs.stats import Counts, counted_by

    is_chart = Path(output or "").suffix.lower() in (".png", ".svg")
    check_output(output, table=not is_chart)
    if cooccurrence and (by or years > 1):
        raise click.UsageError("--cooccurrence counts pairs of types, so it goes without --by and --years.")
    run = runs.Run(folder, metadata)
    names = [name for names in by for name in names.split(",")] or ["type"]
    counts = runs.cooccurrence(run, query) if cooccurrence else counted_by(run, query, names, years)
    if output and is_chart:
        from voorval.runs.charts import save_chart

        save_chart(counts, query.title, output)
    else:
        emit([counts.table() if isinstance(counts, Counts) else counts], output)
