"""voorval expand train, suggest, mine, review and apply."""

import sys
from typing import TYPE_CHECKING, Any

import click

import voorval
from voorval.cli import options
from voorval.cli.notices import Notices
from voorval.cli.output import plain, print_table
from voorval.errors import counted

if TYPE_CHECKING:
    from voorval.expand.applying import Applied

_output = click.option(
    "-o", "--output", type=options.FILE, required=True, help="The sheet to write: .csv, .tsv or .xlsx."
)


def _number(name: str, default: int, text: str, least: int = 1) -> options.Decorator:
    return click.option(
        name, type=click.IntRange(least), default=default, metavar="N", help=f"{text} [default: {default}]"
    )


@click.group()
def expand() -> None:
    """Grow a lexicon: train vectors, suggest words, review them, and apply the decisions.

    \b
    Example:
      voorval expand suggest -l lexicon.csv --vectors words.bin --corpus archive/ -o suggestions.csv
    """


@expand.command()
@options.inputs
@click.option("-o", "--output", type=options.FILE, required=True, metavar="VECTORS", help="The file to write.")
@click.option(
    "--algorithm",
    type=click.Choice(["word2vec", "fasttext"]),
    default="word2vec",
    help="How to train. [default: word2vec]",
)
@_number("--dimensions", 100, "Length of each vector.")
@_number("--window", 8, "Words of context on each side.")
@_number("--min-count", 3, "Leave out rarer words.")
@_number("--epochs", 15, "Passes over the corpus.")
@options.language
@options.seed
@options.workers
@options.reading
def train(output: str, **given: Any) -> None:
    """Train word vectors on a corpus. All spellings of a word are trained as one.

    \b
    Example:
      voorval expand train data/sample --min-count 1 -o words.bin
    """
    with Notices() as notices:
        count = voorval.train_vectors(output=output, on_notice=notices, **given)
        click.echo(f"Wrote the vectors of {counted(count, 'word')} to {output}.", err=True)


@expand.command()
@options.lexicon
@options.ontology
@options.vectors
@click.option("--corpus", multiple=True, required=True, metavar="INPUT", help="Where to look for words; repeatable.")
@_output
@_number("--top", 200, "Rows to write.")
@options.types
@click.option("--word", multiple=True, metavar="WORD[=TYPE]", help="Only suggestions for this seed; repeatable.")
@click.option(
    "--kind",
    multiple=True,
    type=click.Choice(["variant", "inflection", "synonym", "phrase"]),
    help="Only this kind; repeatable. A synonym is any new word. [default: all but phrase]",
)
@click.option(
    "--sort",
    type=click.Choice(["score", "mentions"]),
    default="score",
    help="The best first, or what adds most. [default: score]",
)
@_number("--min-count", 1, "Leave out rarer words.")
@options.language
@options.reading
def suggest(output: str, **given: Any) -> None:
    """Rank a corpus's words as additions to the lexicon: new words, and new spellings of those it has.

    \b
    Example:
      voorval expand suggest -l data/lexicon.csv --corpus data/sample -o suggestions.csv
    """
    with Notices() as notices:
        _announce(voorval.suggest(output=output, on_notice=notices, **given).height, output)


def _announce(count: int, output: str) -> None:
    click.echo(f"Wrote {counted(count, 'suggestion')} to {output}.", err=True)
    click.echo(f"Fill in its decision column, or run `voorval expand review {output}`.", err=True)


@expand.command()
@options.gold
@options.lexicon
@options.ontology
@_output
@_number("--min-count", 2, "How often a form must be annotated with one type.")
@options.annotator
@options.layers
@options.reading
def mine(output: str, **given: Any) -> None:
    """Propose entries from annotations, and the removal of those that annotators pass over.

    \b
    Example:
      voorval expand mine corrected/ -l lexicon.csv -o suggestions.csv
    """
    with Notices() as notices:
        _announce(voorval.mine(output=output, on_notice=notices, **given).height, output)


@expand.command()
@click.argument("sheet", type=options.FILE, metavar="SUGGESTIONS")
@click.option(
    "-l", "--lexicon", type=options.FILE, help="Beside which decisions are kept. [default: the one the sheet is for]"
)
@options.ontology
@options.curator
def review(sheet: str, lexicon: str | None, ontology: str | None, curator: str | None) -> None:
    """Decide on suggestions, one key each. Every decision is saved at once.

    \b
    Example:
      voorval expand review suggestions.csv
    """
    from voorval.cli.review import Review
    from voorval.expand.curation import Curation, require_sheet
    from voorval.expand.sheet import lexicon_named_in

    require_sheet(sheet)
    decided, left = Review(Curation.of_sheet(sheet, lexicon, ontology, curator), curator).run()
    named = lexicon or lexicon_named_in(sheet) or "LEXICON"
    click.echo(f"{decided:,} decided, {left:,} to go. Next: voorval expand apply {sheet} -l {named}")


@expand.command()
@click.argument("sheet", type=options.FILE, metavar="[SUGGESTIONS]", required=False)
@click.option(
    "-l",
    "--lexicon",
    type=options.FILE,
    required=True,
    multiple=True,
    help="The lexicon to change, or to start. Of several, the first gets the new words.",
)
@click.option("--dry-run", is_flag=True, help="Only show the changes.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Without a terminal, it never does.")
@options.ontology
@options.curator
def apply(sheet: str | None, lexicon: tuple[str, ...], yes: bool, **given: Any) -> None:
    """Show what the decisions change in the lexicon, and then carry them out.

    \b
    Example:
      voorval expand apply suggestions.csv -l lexicon.csv
    """

    def confirm(planned: "Applied") -> bool:
        _show_changes(planned)
        can_ask = sys.stdin.isatty() and sys.stderr.isatty()
        return yes or not can_ask or planned.changes.is_empty() or click.confirm("Apply these?", err=True)

    done = voorval.apply(sheet, lexicon, confirm=confirm, **given)
    if given["dry_run"]:
        _show_changes(done)
    counts = f"{done.added:,} added, {done.removed:,} removed" + (f", {done.changed:,} changed" if done.changed else "")
    outcome = counts if done.is_done else f"left as it is. It would have {counts}"
    rest = f" {done.rejected:,} rejected, {done.undecided:,} undecided." if sheet else ""
    click.echo(f"{lexicon[0]}: {outcome}.{rest}", err=True)


def _show_changes(planned: "Applied") -> None:
    if planned.changes.height:
        print_table(planned.changes)
    for note in planned.notes:
        click.echo(plain(note), err=True)
