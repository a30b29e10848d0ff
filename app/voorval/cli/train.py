"""voorval train."""

from typing import Any

import click

import voorval
from voorval.cli import options
from voorval.cli.notices import Notices
from voorval.cli.output import print_json, print_table
from voorval.cli.scores import heading, print_by_type, print_passage_scores, print_scores


@click.command()
@click.argument("task", type=click.Choice(["triggers", "arguments", "entities", "passages"]))
@options.gold
@options.folder_output
@click.option(
    "-l",
    "--lexicon",
    type=options.FILE,
    multiple=True,
    help="Lexicon or gazetteer to learn from; repeatable. [default: bundled]",
)
@options.ontology
@options.vectors
@options.encoder
@click.option("--base", metavar="NAME", help="Build on this bundled model, or none. [default: where it fits]")
@options.language
@click.option(
    "--folds",
    type=click.IntRange(0),
    metavar="N",
    help="Of the cross-validation; 0 for none. [default: 5, or 0 when fine-tuning]",
)
@options.protocol
@click.option(
    "--epochs",
    type=click.IntRange(1),
    metavar="N",
    help="Passes over the documents. For passages, it fine-tunes the --encoder.",
)
@options.seed
@options.workers
@options.as_json
@options.annotator
@options.layers
@options.reading
def train(output: str, as_json: bool, **given: Any) -> None:
    """Learn from annotations, and report cross-validated scores.

    Training again into the same folder shows each type's score before and after.

    \b
    Example:
      voorval train triggers corrected/ --vectors words.bin -o triggers-model
    """
    from voorval.scores import Evaluation

    with Notices() as notices:
        model = voorval.train(output=output, on_notice=notices, **given)
        if as_json:
            print_json(model.scores.to_dict() if model.scores else None)
        elif isinstance(model.scores, Evaluation):
            print_scores(model.scores)
            print_by_type(model.scores["by_type"])
        elif model.scores:
            print_passage_scores(model.scores.to_dict())
        if not as_json and (comparison := model.before_and_after()) is not None:
            heading("F1 by type, of the model that was replaced and of this one")
            print_table(comparison)
        click.echo(f"Wrote the model to {output}.", err=True)
