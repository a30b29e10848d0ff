"""voorval tag, voorval text."""

import re
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

import click

from voorval.cli import options
from voorval.cli.output import Notices, check_output, emit, plain, print_rows
from voorval.errors import counted

if TYPE_CHECKING:
    import polars as pl

    from voorval.corpus import Reading
    from voorval.corpus.metadata import Metadata
    from voorval.corpus.tagging import Summary
    from voorval.runs.share import RunSummary
    from voorval.tagger import Tagger
    from voorval.workers.pool import Pool


def _shard(context: click.Context, option: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value and not (found := re.fullmatch(r"(\d{1,6})/(\d{1,6})", value)):
        raise click.BadParameter("write I/N, such as 3/40.")
    return (int(found[1]), int(found[2])) if value and found else None


@click.command()
@click.argument("inputs", nargs=-1, metavar="INPUT...")
@options.pool
@options.tagger
@options.table_output
@click.option(
    "--run", "folder", type=click.Path(file_okay=False), metavar="DIR", help="Make, add to or update a run to search."
)
@click.option("--shard", callback=_shard, metavar="I/N", help="Do the I-th of N shares of a run.")
@click.option("--restart", is_flag=True, help="Discard what the run has.")
@click.option("--forget", multiple=True, metavar="INPUT", help="Take this input out of the run; repeatable.")
@options.metadata
@click.option("--context", type=click.IntRange(0, 2000), default=0, metavar="N", help="Add N characters each side.")
@click.option("--boxes", is_flag=True, help="Add each mention's box on the scan.")
@options.reading
def tag(
    inputs: tuple[str, ...],
    pool: "Pool",
    tagger: "Tagger",
    output: str | None,
    folder: str | None,
    shard: tuple[int, int] | None,
    restart: bool,
    forget: tuple[str, ...],
    metadata: "Metadata | None",
    context: int,
    boxes: bool,
    reading: "Reading",
) -> None:
    """Find the events in files, folders, archives or standard input (-).

    \b
    Example:
      voorval tag data/sample -t Translocation --context 60 -o mentions.xlsx
    """
    from voorval.corpus import Job
    from voorval.corpus.tagging import Summary, tag_stream

    if folder and (output or context):
        raise click.UsageError(
            "A run keeps its own mentions and context. Export them with `voorval search RUN -o FILE`."
        )
    if not folder and (shard or restart or forget):
        raise click.UsageError("--shard, --restart and --forget need --run.")
    if not folder and not inputs:
        raise click.UsageError("Missing argument 'INPUT...'.")
    started = time.monotonic()
    notices = Notices()
    check_output(output)
    on_terminal = not output and not folder and sys.stdout.isatty()
    job = Job(tagger, replace(reading, boxes=boxes), context or 120 * on_terminal)
    if folder:
        from voorval.runs.write import tag_run

        done = tag_run(
            inputs,
            folder,
            job,
            shard=shard or (1, 1),
            metadata=metadata,
            restart=restart,
            forget=forget,
            pool=pool,
            on_notice=notices,
            progress=True,
        )
        _summarise(done, started)
        _summarise_run(done, len(inputs))
        notices.require_documents(done.documents + done.kept + done.elsewhere + done.removed)
    else:
        summary = Summary()
        ignore = [output] if output else []

        def frames() -> Iterator["pl.DataFrame"]:
            for frame in tag_stream(
                inputs,
                job,
                metadata=metadata,
                pool=pool,
                on_notice=notices,
                summary=summary,
                progress=not on_terminal,
                ignore=ignore,
            ):
                notices.require_documents(summary.documents)
                yield frame

        emit(frames(), output, concordance=True)
        _summarise(summary, started)
    notices.finish()


def _summarise(summary: "Summary", started: float) -> None:
    sys.stdout.flush()
    mentions = counted(summary.labels.total(), "mention")
    documents = counted(summary.documents, "document")
    click.echo(f"\n{mentions} in {documents} ({time.monotonic() - started:.1f} s)", err=True)
    by_count = sorted(summary.labels.items(), key=lambda item: (-item[1], item[0]))
    print_rows([], [(count, label) for label, count in by_count], err=True)
    if summary.undescribed is not None:
        click.echo(f"{counted(summary.undescribed, 'document')} found no row in the metadata.", err=True)


def _summarise_run(done: "RunSummary", inputs_named: int) -> None:
    others = {
        "already done": done.kept,
        "changed or gone, and dropped": done.removed,
        "left to other jobs": done.elsewhere,
    }
    lines = [f"{counted(number, 'document')} {what}." for what, number in others.items() if number]
    for place, number in islice(done.out_of_reach.items(), 10):
        lines.append(f"Kept {counted(number, 'document')} of {plain(place)}, which cannot be read just now.")
    if done.inputs > inputs_named:
        lines.append(f"The run has {counted(done.inputs, 'input')}. --forget takes one out.")
    if done.lacking:
        lines.append(f"The run is not complete: it lacks documents of {plain(done.lacking[0])}.")
    for line in lines:
        click.echo(line, err=True)


@click.command()
@options.inputs
@options.reading
def text(inputs: tuple[str, ...], reading: "Reading") -> None:
    """Print the text that offsets refer to.

    With several documents, each comes after a line with its name.

    \b
    Example:
      voorval text data/sample/page.xml
    """
    from voorval.corpus.reading import read_texts

    notices = Notices()
    pieces = read_texts(inputs, reading, notices)
    opening = list(islice(pieces, 2))
    notices.require_documents(len(opening))
    previous = opening[0][0] if opening[0][0] == opening[-1][0] else None
    for name, piece in chain(opening, pieces):
        heading = "" if name == previous else f"==> {name} <==\n" if previous is None else f"\n==> {name} <==\n"
        sys.stdout.buffer.write((heading + piece).encode())
        previous = name
    notices.finish()
