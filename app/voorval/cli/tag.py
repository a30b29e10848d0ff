"""voorval tag, retag and text."""

import sys
import time
from collections import Counter
from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from voorval.cli import options
from voorval.cli.notices import Notices, tell_left_out
from voorval.cli.output import check_named_output, emit, plain, print_rows
from voorval.errors import NoDocumentsError, counted
from voorval.options import Options
from voorval.workers.choosing import pool_for

if TYPE_CHECKING:
    from voorval.corpus.tagging import Summary
    from voorval.runs.share import RunSummary

_CONTEXT_ON_A_TERMINAL = 120


@click.command()
@click.argument("inputs", nargs=-1, metavar="INPUT...")
@options.workers
@click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster's workers.")
@options.tagger
@options.selection
@options.table_output
@click.option("--run", type=click.Path(file_okay=False), metavar="DIR", help="Make, add to or update a run to search.")
@click.option("--shard", metavar="I/N", help="Do the I-th of N shares of a run.")
@click.option("--restart", is_flag=True, help="Discard what the run has.")
@click.option("--forget", multiple=True, metavar="INPUT", help="Take this input out of the run; repeatable.")
@options.metadata
@click.option("--context", type=click.IntRange(0, 2000), default=0, metavar="N", help="Add N characters each side.")
@click.option("--boxes", is_flag=True, help="Add each mention's box on the scan.")
@options.reading
def tag(inputs: tuple[str, ...], workers: int | None, scheduler: str | None, **given: Any) -> None:
    """Find the events in files, folders, archives or standard input (-).

    \b
    Example:
      voorval tag data/sample -t Translocation --context 60 -o mentions.xlsx
    """
    if not given["output"] and not given["run"] and sys.stdout.isatty():
        given |= {"context": given["context"] or _CONTEXT_ON_A_TERMINAL, "progress": False}
    # The workers start before this process has imported the library.
    with closing(pool_for(inputs, workers, scheduler, bool(given["run"]))) as pool, Notices() as notices:
        from voorval.tagging import Tagging

        tagging = Tagging(inputs, workers=pool, **given)
        started = time.monotonic()
        if not given["run"]:
            emit(tagging.frames(notices), given["output"], concordance=True)
            _summarise(tagging.summary, started)
            return
        done = tagging.fill_run(notices)
        _summarise(done, started)
        _summarise_run(done, len(inputs))
        if not (done.documents or done.kept or done.elsewhere or done.removed):
            raise NoDocumentsError


def _summarise(summary: "Summary", started: float) -> None:
    sys.stdout.flush()
    mentions = counted(summary.labels.total(), "mention")
    documents = counted(summary.documents, "document")
    click.echo(f"\n{mentions} in {documents} ({time.monotonic() - started:.1f} s)", err=True)
    by_count = sorted(summary.labels.items(), key=lambda item: (-item[1], item[0]))
    print_rows([], [(count, label) for label, count in by_count if summary.layers[label] == "event"], err=True)
    for layer, title in (("entity", "Entities"), ("argument", "Arguments")):
        if own := [f"{label} {count:,}" for label, count in by_count if summary.layers[label] == layer]:
            click.echo(plain(f"{title}: {', '.join(own)}"), err=True)
    if summary.undescribed is not None:
        click.echo(f"{counted(summary.undescribed, 'document')} found no row in the metadata.", err=True)
    tell_left_out(summary.left_out)


def _summarise_run(done: "RunSummary", inputs_named: int) -> None:
    others = {
        "already done": done.kept,
        "changed or gone, and dropped": done.removed,
        "left to other jobs": done.elsewhere,
    }
    lines = [f"{counted(number, 'document')} {what}." for what, number in others.items() if number]
    if done.inputs > inputs_named:
        lines.append(f"The run has {counted(done.inputs, 'input')}. --forget takes one out.")
    for line in [*lines, *done.text_notes(), *done.caveats()]:
        click.echo(plain(line), err=True)


@click.command()
@options.run
@click.option("-l", "--lexicon", type=options.FILE, multiple=True, help="Repeat to combine. [default: the run's]")
@click.option("--ontology", type=options.FILE, help="Event types, as a table or Turtle. [default: the run's]")
@click.option("--variants/--no-variants", default=None, help="Tag unlisted spellings too. [default: as the run]")
@click.option("--language", metavar="NAME", help="Spelling rules. [default: the run's]")
@click.option("--model", multiple=True, type=click.Path(), metavar="DIR", help="Repeatable. [default: the run's]")
@click.option("--threshold", type=click.FloatRange(0, 1), metavar="X", help="The least score. [default: the run's]")
@options.workers
@options.table_output
def retag(run: str, output: str | None, **given: Any) -> None:
    """Bring a run up to date with its lexicon, from its stored text. Shows what each type gained and lost.

    \b
    Example:
      voorval retag run
    """
    from voorval import tagging

    check_named_output(output)
    changes = tagging.retag(run, **given)
    if changes.height or output:
        emit([changes], output)
    gained, lost = (changes[name].sum() for name in ("gained", "lost"))
    click.echo(f"{run} is up to date: {counted(int(gained), 'mention')} gained, {lost:,} lost.", err=True)


@click.command()
@options.inputs
@options.reading
def text(inputs: tuple[str, ...], **given: Any) -> None:
    """Print the text that offsets refer to.

    With several documents, each comes after a line with its name.

    \b
    Example:
      voorval text data/sample/page.xml
    """
    from voorval.corpus import Reading
    from voorval.corpus.reading import read_texts

    with Notices() as notices:
        left_out: Counter[str] = Counter()
        pieces = read_texts(inputs, Reading.of(Options(given)), notices, left_out)
        opening = list(islice(pieces, 2))
        if not opening:
            raise NoDocumentsError
        # A lone document gets no heading.
        previous = opening[0][0] if opening[0][0] == opening[-1][0] else None
        for name, piece in chain(opening, pieces):
            if name != previous:
                heading = f"==> {name} <==\n" if previous is None else f"\n==> {name} <==\n"
                sys.stdout.buffer.write(heading.encode())
            sys.stdout.buffer.write(piece.encode())
            previous = name
        tell_left_out(left_out)
