"""voorval export."""

from typing import Any

import click

import voorval
from voorval.cli import options
from voorval.cli.notices import Notices
from voorval.cli.output import plain
from voorval.errors import counted
from voorval.formats.table import EXPORTS


@click.command()
@options.inputs
@click.option("--format", type=click.Choice(list(EXPORTS), case_sensitive=False), required=True, help="What to write.")
@options.folder_output
@options.tagger
@options.selection
@click.option("--group", type=click.Choice(["page", "inventory"]), help="Make a document of each page or inventory.")
@click.option(
    "--scans", multiple=True, metavar="RANGE", help="Make a document of these scans (3598_0797-0809); repeatable."
)
@click.option(
    "--max-sentences",
    type=click.IntRange(1),
    default=20_000,
    metavar="N",
    help="Split longer documents for INCEpTION. [default: 20000]",
)
@options.page_link
@options.layers
@options.reading
def export(format: str, output: str, **given: Any) -> None:
    """Pre-annotate documents for INCEpTION or another tool. Existing annotations are kept.

    \b
    Example:
      voorval export data/sample --format xmi -o for-inception
    """
    with Notices() as notices:
        done = voorval.export(format=format, output=output, on_notice=notices, **given)
        if done.empty:
            click.echo(f"Left out {counted(done.empty, 'empty document')}.", err=True)
        if done.kept:
            examples = plain(", ".join(done.kept[:3]) + (", ..." if len(done.kept) > 3 else ""))
            click.echo(f"Kept {counted(len(done.kept), 'file')} that someone has changed ({examples}).", err=True)
        added = f"{counted(done.mentions, 'mention')} to {counted(done.documents, 'document')}"
        click.echo(f"Added {added} in {output}.", err=True)
        if done.dropped:
            limit = "allows no seg there" if format == "tei" else "holds one layer, without overlaps"
            click.echo(f"Dropped {counted(done.dropped, 'mention')}: {format} {limit}.", err=True)
