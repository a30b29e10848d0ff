"""voorval classify, sample, cluster and graph."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from voorval.cli import options
from voorval.cli.output import Notices, check_output, emit
from voorval.cli.search import run_folder
from voorval.errors import counted, warn

if TYPE_CHECKING:
    import polars as pl

    from voorval.corpus import Reading
    from voorval.corpus.metadata import Metadata
    from voorval.events.passages import Collection
    from voorval.learn.passages import Passages
    from voorval.learn.recipe import Recipe


class Given(NamedTuple):
    collection: "Collection"
    recipe: "Recipe"
    classifiers: list["Passages"]
    notices: Notices


def _given(recipe: "Recipe", unit: str | None, around: int, metadata: "Metadata | None", reading: "Reading") -> Given:
    from voorval.events.passages import Collection

    context = click.get_current_context()
    parameters = context.params
    notices = Notices()
    check_output(parameters["output"])
    tagging, classifiers = recipe.split()
    collection = Collection(
        parameters["inputs"], unit or "document", around, None, tuple(recipe.types), metadata, reading, notices, True
    )
    if not collection.run():
        collection = replace(collection, tagger=tagging.build(options.load_lexicon(recipe.lexicons, recipe.ontology)))
    elif tagging.variants or tagging.models or (recipe.lexicons and context.info_name != "sample"):
        warn("A run has its own mentions, so -l, --variants and models of mentions do nothing here.")
    return Given(collection, recipe, classifiers, notices)


def _passages(default: str) -> Callable[[options.Command], options.Command]:
    units = click.Choice(["document", "page", "mention"])
    return options.bundle(
        "given",
        _given,
        options.recipe,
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
    "levels",
    type=click.IntRange(1),
    multiple=True,
    metavar="N",
    help="Add the types at this depth; 1 is the top.",
)
def classify(inputs: tuple[str, ...], output: str | None, given: Given, levels: tuple[int, ...]) -> None:
    """Give passages their event types, with a --model of passages or from their mentions.

    \b
    Example:
      voorval classify data/sample --unit page --level 2 -o types.csv
    """
    from voorval.events.classify import classify

    run = given.collection.run()
    tagger = given.collection.tagger
    ontology = run.ontology if run else tagger.ontology if tagger else None

    def frames() -> Iterator["pl.DataFrame"]:
        count = 0
        for frame in classify(
            given.collection, given.classifiers, ontology=ontology, levels=levels, threshold=given.recipe.threshold
        ):
            count += 1
            yield frame
        given.notices.require_documents(count)

    emit(frames(), output)
    given.notices.finish()


@click.command()
@options.inputs
@click.option("-n", "--size", type=click.IntRange(1), required=True, metavar="N", help="Passages to pick.")
@options.table_output
@click.option("--keyword", "keywords", multiple=True, metavar="WORDS", help="Rank by these words; repeatable.")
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
def sample(inputs: tuple[str, ...], output: str | None, given: Given, uncertain: bool, **wish: Any) -> None:
    """Pick passages to annotate next, balanced over types and periods. `export` takes the result.

    \b
    Example:
      voorval sample data/sample -n 3 -t Uprising -o next.csv
    """
    from voorval.events.sample import Wish, sample
    from voorval.spelling.variants import Rules

    recipe = given.recipe
    unit = click.get_current_context().params["unit"] or "page"
    wanted = Wish(types=recipe.types, uncertain=uncertain or bool(recipe.models and not wish["keywords"]), **wish)
    model = next(iter(given.classifiers), None)
    rules = Rules.load(recipe.language)
    picked = sample(replace(given.collection, unit=unit), wanted, recipe.lexicon(), model=model, rules=rules)
    emit([picked], output)
    click.echo(
        f"Picked {counted(picked.height, 'passage')}" + ": no more fit." * (picked.height < wanted.size), err=True
    )
    given.notices.finish()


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
def cluster(
    inputs: tuple[str, ...],
    output: str | None,
    events: str | None,
    state: str | None,
    likeness: float | None,
    encoder: str | None,
    given: Given,
) -> None:
    """Group the documents or passages that report one event. A multilingual --encoder joins languages.

    \b
    Example:
      voorval cluster run -t Sinking -o reports.csv --events wrecks.xlsx
    """
    from voorval.events.cluster import cluster
    from voorval.events.store import events_folder
    from voorval.spelling.variants import Rules

    check_output(events)
    if events and output and Path(events).resolve() == Path(output).resolve():
        raise click.UsageError("-o and --events name the same file.")
    unit = click.get_current_context().params["unit"] or ("mention" if given.recipe.types else "document")
    collection = replace(given.collection, unit=unit)
    run = given.collection.run()
    kept = state or (events_folder(run) if run else None)
    found = cluster(collection, kept, threshold=likeness, encoder=encoder, rules=Rules.load(given.recipe.language))
    place = [] if unit == "document" and not run else ["page", "start", "end"]
    if output or not run:
        emit([found.reports.select("document", "cluster", *place, "duplicate_of")], output)
    if events:
        emit([found.events.drop("similar")], events)
    copies = found.reports["duplicate_of"].is_not_null().sum()
    click.echo(
        f"{counted(found.events.height, 'event')} in {counted(found.reports.height, 'report')} "
        f"({found.added:,} new, {copies:,} near-duplicates).",
        err=True,
    )
    given.notices.finish()


@click.command()
@run_folder
@click.option("-o", "--output", type=options.FILE, required=True, help="Write a .ttl, .nt or .jsonld file.")
@options.types
@click.option(
    "--base", default="urn:voorval:", show_default=True, metavar="IRI", help="How the names of the run's things begin."
)
@options.page_link
@options.metadata
def graph(
    folder: str, output: str, types: tuple[str, ...], base: str, link: str | None, metadata: "Metadata | None"
) -> None:
    """Write a run's mentions, arguments, events, sources and types as RDF.

    \b
    Example:
      voorval graph run -o events.ttl
    """
    from voorval.events.graph import write_graph
    from voorval.runs import Run

    check_output(output, table=False)
    write_graph(Run(folder, metadata), output, base=base, link=link, types=types, progress=True)
    click.echo(f"Wrote {output}.", err=True)
