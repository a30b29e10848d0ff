"""voorval export."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from voorval.cli import options
from voorval.cli.output import Notices, plain
from voorval.errors import counted

if TYPE_CHECKING:
    from voorval.formats.options import Layers, Reading
    from voorval.tagger import Tagger

FORMATS = ["xmi", "tsv3", "conll", "brat", "label-studio", "doccano", "web-annotation", "pagexml", "tei"]


@click.command()
@options.inputs
@click.option("--format", "target", type=click.Choice(FORMATS, case_sensitive=False), required=True)
@options.folder_output
@options.tagger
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
def export(
    inputs: tuple[str, ...],
    target: str,
    output: str,
    tagger: "Tagger",
    group: str | None,
    scans: tuple[str, ...],
    max_sentences: int,
    link: str | None,
    layers: "Layers",
    reading: "Reading",
) -> None:
    """Pre-annotate documents for INCEpTION or another tool. Existing annotations are kept.

    \b
    Example:
      voorval export data/sample --format xmi -o for-inception
    """
    from voorval.annotations import ExportOptions, export

    notices = Notices()
    chosen = ExportOptions(group, scans, max_sentences, link)
    reading = replace(reading, layers=layers)
    done = export(inputs, target, output, tagger, reading=reading, options=chosen, on_notice=notices, progress=True)
    if done.empty:
        click.echo(f"Left out {counted(done.empty, 'empty document')}.", err=True)
    if done.kept:
        examples = ", ".join(done.kept[:3]) + (", ..." if len(done.kept) > 3 else "")
        click.echo(f"Kept {counted(len(done.kept), 'file')} that someone has changed ({plain(examples)}).", err=True)
    notices.require_documents(done.documents + len(done.kept))
    click.echo(
        f"Added {counted(done.mentions, 'mention')} to {counted(done.documents, 'document')} in {output}.", err=True
    )
    if done.dropped:
        limit = "allows no seg there" if target == "tei" else "holds one layer, without overlaps"
        click.echo(f"Dropped {counted(done.dropped, 'mention')}: {target} {limit}.", err=True)
    notices.finish()
