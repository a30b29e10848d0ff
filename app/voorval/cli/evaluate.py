"""voorval evaluate, voorval agree."""

from typing import Any

import click

import voorval
from voorval.cli import options
from voorval.cli.notices import Notices
from voorval.cli.output import print_json, print_rows
from voorval.cli.scores import (
    heading,
    print_by_document,
    print_by_type,
    print_errors,
    print_gain,
    print_passage_scores,
    print_scores,
)

_level = click.option("--level", type=click.IntRange(1), metavar="N", help="Compare types at this depth; 1 is the top.")


@click.command()
@options.gold
@options.tagger
@click.option(
    "--layer",
    type=click.Choice(["event", "entity", "argument", "passage"]),
    help="What to score. [default: what the model finds, else event]",
)
@click.option("--folds", type=click.IntRange(2), metavar="N", help="For passages: train and score in N folds.")
@options.protocol
@_level
@click.option("--by", type=click.Choice(["type", "document"]), multiple=True, help="Add a table; repeatable.")
@click.option("--errors", is_flag=True, help="Show the worst entries, missed words and confusions.")
@click.option("--compare", type=options.FILE, multiple=True, metavar="LEXICON", help="Show the gain over this lexicon.")
@click.option("-o", "--output", type=click.Path(file_okay=False), metavar="DIR", help="Write the error tables whole.")
@options.as_json
@options.annotator
@options.layers
@options.reading
def evaluate(by: tuple[str, ...], errors: bool, as_json: bool, **given: Any) -> None:
    """Score a lexicon or model against annotated documents.

    \b
    Example:
      voorval evaluate corrected/ -l lexicon.csv --by type --errors
    """
    from voorval.evaluate import evaluate
    from voorval.scores import Evaluation

    with Notices() as notices:
        scores = evaluate(on_notice=notices, **given)
        if not isinstance(scores, Evaluation):
            if errors or "document" in by:
                raise click.UsageError("--errors and --by document are not for passages.")
            if as_json:
                print_json(scores.to_dict())
            else:
                print_passage_scores(scores.to_dict())
        elif as_json:
            tables = scores.errors() if errors else {}
            print_json(scores.to_dict() | {name: table.to_dicts() for name, table in tables.items()})
        else:
            print_scores(scores)
            if "type" in by:
                print_by_type(scores["by_type"])
            if "document" in by:
                print_by_document(scores["by_document"])
            if errors:
                print_errors(scores.errors())
            if scores.compared:
                print_gain(scores, scores.compared, ", ".join(given["compare"]))


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="ANNOTATED...")
@click.option(
    "--layer", type=click.Choice(["event", "entity"]), default="event", help="What to compare. [default: event]"
)
@_level
@options.ontology
@click.option("-o", "--output", type=options.FILE, help="Write the disagreements as a table, for adjudication.")
@options.as_json
@options.layers
@options.reading
def agree(as_json: bool, **given: Any) -> None:
    """Measure how well annotators agree on the same texts.

    \b
    Example:
      voorval agree project-export.zip -o disagreements.xlsx
    """
    with Notices() as notices:
        scores = voorval.agree(on_notice=notices, **given).to_dict()
        if as_json:
            print_json(scores)
            return
        pairs = scores["pairs"]
        click.echo(f"{len(scores['annotators'])} annotators, {scores['tokens']:,} tokens\n")
        print_rows([name.replace("_", " ") for name in pairs[0]], [list(pair.values()) for pair in pairs])
        heading("Krippendorff's alpha")
        print_rows([], list(scores["alpha"].items()))
