"""voorval expand train, suggest, mine, review and apply."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from voorval.cli import options
from voorval.cli.output import Notices, check_output
from voorval.errors import counted

if TYPE_CHECKING:
    from voorval.formats.options import Layers, Reading

_sheet = click.argument("sheet", type=options.FILE, metavar="SUGGESTIONS")
_output = click.option(
    "-o", "--output", type=options.FILE, required=True, help="The sheet to write: .csv, .tsv or .xlsx."
)


def _number(name: str, default: int, text: str, least: int = 1) -> Callable[[options.Command], options.Command]:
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
@click.option("--algorithm", type=click.Choice(["word2vec", "fasttext"]), default="word2vec", show_default=True)
@_number("--dimensions", 100, "Length of each vector.")
@_number("--window", 8, "Words of context on each side.")
@_number("--min-count", 3, "Leave out rarer words.")
@_number("--epochs", 10, "Passes over the corpus.")
@options.seed
@options.workers
@options.reading
def train(inputs: tuple[str, ...], output: str, reading: "Reading", **training: Any) -> None:
    """Train word vectors on a corpus.

    \b
    Example:
      voorval expand train data/sample --min-count 1 -o words.bin
    """
    from voorval.expand import Training, train_vectors

    check_output(output, table=False)
    notices = Notices()
    count = train_vectors(inputs, output, Training(**training), reading=reading, on_notice=notices, progress=True)
    click.echo(f"Wrote the vectors of {counted(count, 'word')} to {output}.", err=True)
    notices.finish()


@expand.command()
@options.lexicons
@options.ontology
@options.vectors
@click.option("--corpus", multiple=True, required=True, metavar="INPUT", help="Where to look for words; repeatable.")
@_output
@_number("--top", 200, "Rows to write.")
@options.types
@click.option(
    "--word", "seeds", multiple=True, metavar="WORD[=TYPE]", help="Only suggestions for this seed; repeatable."
)
@click.option("--kind", "kinds", multiple=True, type=click.Choice(["variant", "inflection", "synonym", "phrase"]))
@click.option("--sort", type=click.Choice(["score", "mentions"]), default="score", show_default=True)
@_number("--min-count", 1, "Leave out rarer words.")
@options.language
@options.reading
def suggest(
    lexicons: tuple[str, ...],
    ontology: str | None,
    vectors: str | None,
    corpus: tuple[str, ...],
    output: str,
    sort: str,
    language: str,
    reading: "Reading",
    **wanted: Any,
) -> None:
    """Rank a corpus's words as additions to the lexicon. Without vectors, by spelling alone.

    \b
    Example:
      voorval expand suggest -l data/lexicon.csv --corpus data/sample -o suggestions.csv
    """
    from voorval.expand import Wanted, suggest
    from voorval.spelling.variants import Rules
    from voorval.vectors import Vectors

    check_output(output, table=False)
    notices = Notices()
    lexicon = options.load_lexicon(lexicons, ontology)
    rules = Rules.load(language)
    loaded = Vectors.load(vectors, progress=True) if vectors else None
    chosen = Wanted(by_mentions=sort == "mentions", **wanted)
    rows = suggest(
        lexicon, corpus, loaded, output, chosen, rules=rules, reading=reading, on_notice=notices, progress=True
    )
    _announce(rows.height, output)
    notices.finish()


def _announce(count: int, output: str) -> None:
    click.echo(f"Wrote {counted(count, 'suggestion')} to {output}.", err=True)
    click.echo(f"Fill in its decision column, or run `voorval expand review {output}`.", err=True)


@expand.command()
@options.gold
@options.lexicons
@options.ontology
@_output
@_number("--min-count", 2, "How often a form must be annotated with one type.")
@options.annotator
@options.layers
@options.reading
def mine(
    inputs: tuple[str, ...],
    lexicons: tuple[str, ...],
    ontology: str | None,
    output: str,
    min_count: int,
    annotator: str | None,
    layers: "Layers",
    reading: "Reading",
) -> None:
    """Propose entries from annotations, and the removal of those that annotators pass over.

    \b
    Example:
      voorval expand mine corrected/ -l lexicon.csv -o suggestions.csv
    """
    from voorval.annotations import read_annotated
    from voorval.expand import mine

    check_output(output, table=False)
    notices = Notices()
    gold = read_annotated(inputs, replace(reading, layers=layers), annotator=annotator, on_notice=notices)
    notices.require_documents(len(gold))
    _announce(mine(gold, options.load_lexicon(lexicons, ontology), output, min_count).height, output)
    notices.finish()


@expand.command()
@_sheet
@options.ontology
@options.curator
def review(sheet: str, ontology: str | None, curator: str | None) -> None:
    """Decide on suggestions, one key each. Every decision is saved at once.

    \b
    Example:
      voorval expand review suggestions.csv
    """
    from voorval.cli.review import review_in_terminal
    from voorval.lexicon import Ontology

    review_in_terminal(sheet, Ontology.load(ontology), curator)


@expand.command()
@_sheet
@click.option("-l", "--lexicon", type=options.FILE, required=True, help="The lexicon to change, or to start.")
@options.ontology
@options.curator
def apply(sheet: str, lexicon: str, ontology: str | None, curator: str | None) -> None:
    """Carry the decisions into the lexicon, and record them beside it.

    \b
    Example:
      voorval expand apply suggestions.csv -l lexicon.csv
    """
    from voorval.expand import apply
    from voorval.lexicon import Ontology

    done = apply(sheet, lexicon, ontology=Ontology.load(ontology), curator=curator)
    click.echo(
        f"{lexicon}: {done.added:,} added, {done.removed:,} removed. "
        f"{done.rejected:,} rejected, {done.undecided:,} undecided.",
        err=True,
    )
