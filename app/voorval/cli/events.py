"""voorval classify, sample, cluster, correct and graph."""

from typing import Any

import click

import voorval
from voorval.cli import options
from voorval.cli.notices import Notices
from voorval.cli.output import check_named_output, emit, plain
from voorval.errors import counted


def _passages(default: str) -> options.Decorator:
    units = click.Choice(["document", "page", "mention"])
    return options.group(
        options.tagger,
        click.option(
            "--unit", type=units, help=f"What a passage is; mention is the text around events. [default: {default}]"
        ),
        click.option(
            "--around",
            type=click.IntRange(20),
            default=300,
            metavar="N",
            help="Characters on each side of a mention. [default: 300]",
        ),
        options.metadata,
        options.reading,
    )


@click.command()
@options.inputs
@options.table_output
@_passages("document")
@click.option(
    "--level",
    type=click.IntRange(1),
    multiple=True,
    metavar="N",
    help="Add the types at this depth; 1 is the top.",
)
def classify(output: str | None, **given: Any) -> None:
    """Give passages their event types, with a --model of passages or from their mentions.

    \b
    Example:
      voorval classify data/sample --unit page --level 2 -o types.csv
    """
    from voorval.events.classifying import classify_stream

    check_named_output(output)
    with Notices() as notices:
        emit(classify_stream(on_notice=notices, **given), output)


@click.command()
@options.inputs
@click.option("-n", "--size", type=click.IntRange(1), required=True, metavar="N", help="Passages to pick.")
@options.table_output
@click.option("--keyword", multiple=True, metavar="WORDS", help="Rank by these words; repeatable.")
@click.option("--uncertain", is_flag=True, help="Rank by how unsure the --model is. [default: with a model alone]")
@click.option(
    "--negatives",
    type=click.FloatRange(0, 1),
    default=0.1,
    metavar="X",
    help="The share that fits no query. [default: 0.1]",
)
@click.option("--years", type=click.IntRange(1), default=10, metavar="N", help="The length of a period. [default: 10]")
@options.seed
@_passages("page")
def sample(size: int, output: str | None, **given: Any) -> None:
    """Pick passages to annotate next, balanced over types and periods. `export` takes the result.

    \b
    Example:
      voorval sample data/sample -n 3 -t Uprising -o next.csv
    """
    check_named_output(output)
    with Notices() as notices:
        picked = voorval.sample(size=size, on_notice=notices, **given)
        emit([picked], output)
        ending = ": no more fit." if picked.height < size else ""
        click.echo(f"Picked {counted(picked.height, 'passage')}{ending}", err=True)


@click.command()
@options.inputs
@options.table_output
@click.option("--events", type=options.FILE, metavar="FILE", help="Write a record of each event too.")
@click.option(
    "--state",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Keep the clusters, to add to later. [default: in a run]",
)
@click.option(
    "--likeness",
    type=click.FloatRange(0, 1, True),
    metavar="X",
    help="How alike reports must be. [default: 0.14; 0.25 around mentions]",
)
@options.encoder
@_passages("mention with --type, else document")
def cluster(inputs: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Group the documents or passages that report one event. A multilingual --encoder joins languages.

    \b
    Example:
      voorval cluster run -t Sinking -o reports.csv --events wrecks.xlsx
    """
    from voorval.runs.stored import is_run

    with Notices() as notices:
        found = voorval.cluster(inputs, output=output, on_notice=notices, **given)
        if not output and not (len(inputs) == 1 and is_run(inputs[0])):
            emit([found.reports], None)
        copies = found.reports["duplicate_of"].is_not_null().sum()
        click.echo(
            f"{counted(found.events.height, 'event')} in {counted(found.reports.height, 'report')} "
            f"({found.added:,} new, {copies:,} near-duplicates).",
            err=True,
        )


@click.command()
@options.run
@click.argument("events", nargs=-1, type=click.IntRange(1), metavar="[EVENT]...")
@click.option("--merge", is_flag=True, help="These are one event.")
@click.option(
    "--split",
    type=click.IntRange(1),
    multiple=True,
    metavar="N",
    help="Its Nth report is of another event; repeatable.",
)
@click.option(
    "--set",
    "fields",
    multiple=True,
    metavar="FIELD=VALUE",
    help="label, date, place, participants or note; repeatable.",
)
@click.option("--drop/--restore", default=None, help="It is no event; or it is one after all.")
@click.option("--undo", is_flag=True, help="Take the last change back.")
@options.curator
def correct(run: str, events: tuple[int, ...], fields: tuple[str, ...], **given: Any) -> None:
    """Merge, split or correct a run's events, by their numbers. With only numbers, it shows their reports.

    \b
    Example:
      voorval correct run 1 --set place=Lucipara --set "date=4 June 1671"
    """
    from voorval.runs.events import Events, cited_reports

    if any("=" not in field for field in fields):
        raise click.UsageError("write --set as FIELD=VALUE.")
    if not events or fields or given["merge"] or given["split"] or given["undo"] or given["drop"] is not None:
        values = {name.strip(): value for name, _, value in (field.partition("=") for field in fields)}
        emit([voorval.correct(run, events, fields=values, **given).drop("terms", "sources")], None)
        if given["drop"]:
            click.echo("Dropped from the lists. --restore brings it back.", err=True)
        return
    stored = voorval.Run(run).stored
    for event in events:
        reports = cited_reports(Events.of_run(stored).reports_of(event), stored)
        for number, (citation, text) in enumerate(reports.select("citation", "text").iter_rows(), 1):
            click.secho(plain(f"Event {event}, report {number}: {citation}"), bold=True)
            click.echo(plain(text) + "\n")


@click.command()
@options.run
@click.option("-o", "--output", type=options.FILE, required=True, help="Write a .ttl, .nt or .jsonld file.")
@options.types
@click.option(
    "--base", default="urn:voorval:", show_default=True, metavar="IRI", help="How the names of the run's things begin."
)
@options.page_link
@options.metadata
def graph(output: str, **given: Any) -> None:
    """Write a run's mentions, arguments, events, sources and types as RDF.

    \b
    Example:
      voorval graph run -o events.ttl
    """
    voorval.graph(output=output, **given)
    click.echo(f"Wrote {output}.", err=True)
