"""Options that several commands share, so that the same thing has one name everywhere."""

import codecs
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import wraps
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import click

from voorval.files import StrPath
from voorval.workers.pool import Pool

if TYPE_CHECKING:
    from voorval.learn.recipe import Recipe
    from voorval.lexicon import Lexicon

Command = Callable[..., Any]
_LARGE_INPUT = 40 << 20
FILE = click.Path(dir_okay=False)

inputs = click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
table_output = click.option("-o", "--output", type=FILE, help="Write a .parquet, .csv, .tsv, .jsonl or .xlsx file.")
gold = click.argument("inputs", nargs=-1, required=True, metavar="GOLD...")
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
    "--link", metavar="TEMPLATE", help="A viewer's address for a scan, with {page}. [default: GLOBALISE's]"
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
lexicons = click.option(
    "-l", "--lexicon", "lexicons", type=FILE, multiple=True, help="Lexicon; repeat to combine. [default: bundled]"
)
ontology = click.option("--ontology", type=FILE, help="Event types, as a table or Turtle. [default: bundled]")
types = click.option(
    "-t", "--type", "types", multiple=True, metavar="TYPE", help="Only this event type and its subtypes; repeatable."
)


def bundle(name: str, build: Callable[..., object], *options: Callable[[Command], Command]) -> Command:
    """Several options that reach the command as one argument, made by `build` from those that it names."""
    keys = build.__code__.co_varnames[: build.__code__.co_argcount]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> Any:
            value = build(*(arguments.pop(key) for key in keys))
            return command(**arguments, **{name: value})

        decorated: Command = run
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def _reading(regions: tuple[str, ...], encoding: str | None, id_column: str, text_column: str) -> object:
    from voorval.formats.options import Reading

    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise click.BadParameter(f"unknown encoding '{encoding}'.", param_hint="--encoding") from None
    chosen = tuple(name for names in regions for name in names.split(","))
    return Reading(chosen, False, encoding, id_column, text_column)


reading = bundle(
    "reading",
    _reading,
    click.option(
        "--region",
        "regions",
        multiple=True,
        metavar="TYPE",
        help="Read only this region type, or 'all'; repeatable. [default: all but catch-word, page-number, note]",
    ),
    click.option("--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
    click.option("--id-column", default="id", metavar="NAME", help="A table's column of ids. [default: id]"),
    click.option("--text-column", default="text", metavar="NAME", help="A table's column of texts. [default: text]"),
)


def _layers(
    event_layer: str | None,
    label_feature: str | None,
    relation_feature: str | None,
    argument_feature: str | None,
    entity_layer: str | None,
    entity_feature: str | None,
) -> object:
    from voorval.formats.options import Layers

    names = {"event": event_layer, "label": label_feature, "relation": relation_feature}
    names |= {"arguments": argument_feature, "entity": entity_layer, "entity_label": entity_feature}
    return Layers(**{field: name for field, name in names.items() if name})


layers = bundle(
    "layers",
    _layers,
    click.option("--event-layer", metavar="NAME", help="INCEpTION's layer of events. [default: SemPredGLOB]"),
    click.option("--label-feature", metavar="NAME", help="Its feature for the type. [default: category]"),
    click.option("--relation-feature", metavar="NAME", help="Its feature for the relation. [default: relationtype]"),
    click.option("--argument-feature", metavar="NAME", help="Its feature for the links. [default: arguments]"),
    click.option("--entity-layer", metavar="NAME", help="The layer of entities. [default: DKPro's NamedEntity]"),
    click.option("--entity-feature", metavar="NAME", help="Its feature for the type. [default: value]"),
)


def load_lexicon(lexicons: Sequence[StrPath], ontology: StrPath | None) -> "Lexicon":
    from voorval.lexicon import Lexicon

    return Lexicon.load(*lexicons, ontology=ontology)


def _recipe(
    lexicons: tuple[str, ...],
    ontology: str | None,
    types: tuple[str, ...],
    variants: bool,
    language: str,
    models: tuple[str, ...],
    threshold: float | None,
) -> "Recipe":
    from voorval.learn.recipe import Recipe

    return Recipe(lexicons, ontology, types, variants, language, models, threshold)


def _tagger(recipe: "Recipe") -> object:
    return recipe.build(load_lexicon(recipe.lexicons, recipe.ontology))


language = click.option(
    "--language",
    default="dutch",
    metavar="NAME",
    help="Spelling rules: dutch, english, none or a file. [default: dutch]",
)
_variants = click.option("--variants", is_flag=True, help="Also tag unlisted spellings and inflections.")
_models = click.option(
    "--model", "models", multiple=True, type=click.Path(), metavar="DIR", help="Use a trained model too; repeatable."
)
recipe = bundle("recipe", _recipe, lexicons, ontology, types, _variants, language, _models, threshold)
tagger = bundle("tagger", _tagger, recipe)


def _pool(workers: int | None, scheduler: str | None) -> Pool:
    """For a large input the workers start at once, so that they import while this process does."""
    if scheduler:
        from voorval.workers.cluster import Cluster

        return Cluster(scheduler)
    context = click.get_current_context()
    pool = Pool(workers)
    context.call_on_close(pool.close)
    if workers != 1 and any(size > _LARGE_INPUT for size in accumulate(_file_sizes(context.params["inputs"]))):
        pool.start("voorval.corpus.shards")
    return pool


def _file_sizes(paths: Iterable[str]) -> Iterator[int]:
    for path in paths:
        found = (os.path.join(parent, name) for parent, _, names in os.walk(path) for name in names)
        for file in found if os.path.isdir(path) else [path]:
            with suppress(OSError):
                yield os.path.getsize(file) + 4096


pool = bundle(
    "pool", _pool, workers, click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster's workers.")
)


def _metadata(metadata_files: tuple[str, ...]) -> object:
    if not metadata_files:
        return None
    from voorval.corpus.metadata import Metadata
    from voorval.spelling.variants import Rules

    return Metadata.load(metadata_files, Rules.load(click.get_current_context().params.get("language", "none")).months)


metadata = bundle(
    "metadata",
    _metadata,
    click.option(
        "--metadata",
        "metadata_files",
        type=FILE,
        multiple=True,
        help="A table of dates and other facts by document, folder or inventory; repeatable.",
    ),
)


def files_named() -> list[str]:
    """Every input that the running command was given, for refusing to write over one."""
    named: list[str] = []
    for key, value in click.get_current_context().params.items():
        if key not in ("output", "events"):
            named += [item for item in (value if isinstance(value, tuple) else [value]) if isinstance(item, str)]
    return named
