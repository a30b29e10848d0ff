"""Options that several commands share. Each has the name of the keyword that it becomes in Python."""

from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
FILE = click.Path(dir_okay=False)

inputs = click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
table_output = click.option("-o", "--output", type=FILE, help="Write a .parquet, .csv, .tsv, .jsonl or .xlsx file.")
gold = click.argument("gold", nargs=-1, required=True, metavar="GOLD...")
run = click.argument("run", type=click.Path(), metavar="RUN")
folder_output = click.option(
    "-o", "--output", type=click.Path(file_okay=False), required=True, metavar="DIR", help="Folder to write to."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
annotator = click.option(
    "--annotator", metavar="NAME", help="In an INCEpTION project, use this user's work. [default: curated]"
)
protocol = click.option(
    "--protocol", metavar="NAME", help="Score as published: globalise-folds, -test, -arguments or -entities."
)
page_link = click.option(
    "--link", metavar="TEMPLATE", help="A scan's address, with {page}, {number} or, in a run, any {column}."
)
vectors = click.option("--vectors", type=FILE, help="Word vectors: word2vec (text or binary) or fastText.")
encoder = click.option("--encoder", metavar="NAME", help="A Hugging Face encoder, by name or folder.")
threshold = click.option(
    "--threshold",
    type=click.FloatRange(0, 1, True, True),
    metavar="X",
    help="The least score that counts: higher is more precise, lower finds more.",
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**31), default=0, metavar="N", help="For random choices. [default: 0]"
)
curator = click.option("--curator", metavar="NAME", help="Who decides, for the record. [default: your login name]")
workers = click.option("--workers", type=click.IntRange(1), metavar="N", help="Processes. [default: all cores]")
lexicon = click.option(
    "-l", "--lexicon", type=FILE, multiple=True, help="Lexicon; repeat to combine. [default: bundled]"
)
ontology = click.option("--ontology", type=FILE, help="Event types, as a table or Turtle. [default: bundled]")
types = click.option(
    "-t", "--type", "types", multiple=True, metavar="TYPE", help="Only this event type and its subtypes; repeatable."
)
language = click.option(
    "--language",
    default="dutch",
    metavar="NAME",
    help="Spelling rules: dutch, english, none or a file. [default: dutch]",
)
metadata = click.option(
    "--metadata",
    type=FILE,
    multiple=True,
    help="A table of dates and other facts by document, folder or inventory; repeatable.",
)


def group(*options: Decorator) -> Decorator:
    """Several options as one decorator, in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


tagger = group(
    lexicon,
    ontology,
    types,
    click.option("--variants", is_flag=True, help="Also tag unlisted spellings and inflections."),
    language,
    click.option(
        "--model",
        multiple=True,
        type=click.Path(),
        metavar="DIR",
        help="A trained model, or 'dutch' for the bundled one; repeatable.",
    ),
    threshold,
)
status = click.option(
    "--status",
    type=click.Choice(["happened", "unrealised", "negated"], case_sensitive=False),
    multiple=True,
    help="Only events that the bundled model reads as this; repeatable.",
)
selection = group(
    click.option(
        "--layer",
        type=click.Choice(["event", "entity", "argument"]),
        multiple=True,
        help="Only this layer of what the models find; repeatable.",
    ),
    status,
)
reading = group(
    click.option(
        "--region",
        multiple=True,
        metavar="TYPE",
        help="Read only this region type, or 'all'; repeatable. [default: all but catch-word, page-number, note]",
    ),
    click.option("--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
    click.option("--id-column", metavar="NAME", help="A table's column of ids. [default: id]"),
    click.option("--text-column", metavar="NAME", help="A table's column of texts. [default: text]"),
)
layers = group(
    click.option("--event-layer", metavar="NAME", help="INCEpTION's layer of events. [default: SemPredGLOB]"),
    click.option("--label-feature", metavar="NAME", help="Its feature for the type. [default: category]"),
    click.option("--relation-feature", metavar="NAME", help="Its feature for the relation. [default: relationtype]"),
    click.option("--argument-feature", metavar="NAME", help="Its feature for the links. [default: arguments]"),
    click.option("--entity-layer", metavar="NAME", help="The layer of entities. [default: DKPro's NamedEntity]"),
    click.option("--entity-feature", metavar="NAME", help="Its feature for the type. [default: value]"),
)
