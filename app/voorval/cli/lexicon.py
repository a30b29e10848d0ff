"""voorval lexicon check, show, diff and query."""

from collections import Counter

import click

from voorval.cli import options
from voorval.cli.output import check_output, emit, plain, print_rows
from voorval.errors import counted

_files = click.argument("files", nargs=-1, type=options.FILE, metavar="[LEXICON]...")


@click.group()
def lexicon() -> None:
    """Check, show, compare and query lexicons.

    \b
    Example:
      voorval lexicon check data/lexicon.csv
    """


@lexicon.command()
@_files
@options.lexicons
@options.ontology
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
def check(files: tuple[str, ...], lexicons: tuple[str, ...], ontology: str | None, strict: bool) -> None:
    """Report every problem, with its row. Exits with 1 if there are errors.

    \b
    Example:
      voorval lexicon check data/lexicon.csv
    """
    from voorval.lexicon import check

    problems = check(*files, *lexicons, ontology=ontology)
    for problem in problems:
        click.echo(plain(problem))
    counts = Counter(problem.severity for problem in problems)
    click.echo(", ".join(counted(counts[kind], kind) for kind in ("error", "warning", "note")), err=True)
    if counts["error"] or (strict and counts["warning"]):
        raise click.exceptions.Exit(1)


@lexicon.command()
@_files
@options.lexicons
@options.ontology
@options.types
@options.table_output
def show(
    files: tuple[str, ...], lexicons: tuple[str, ...], ontology: str | None, types: tuple[str, ...], output: str | None
) -> None:
    """Show the event types with their numbers of forms; with --type, the forms themselves.

    \b
    Example:
      voorval lexicon show -t Uprising
    """
    check_output(output)
    whole = options.load_lexicon(files + lexicons, ontology)
    chosen = whole.select(types) if types else whole
    entries = list(chosen.distinct.values())
    if output:
        table = chosen.table()
        # It is a lexicon, which people go on to edit.
        emit([table], output, for_people=table.columns)
    elif types:
        selected = whole.ontology.select(types)
        for event_type in (t for _, t in whole.ontology.tree() if t.name in selected):
            click.secho(f"{plain(event_type.name)}: {plain(event_type.definition)}", bold=True)
            for title, items in (
                ("roles", event_type.roles),
                ("isOfType", [e.form for e in entries if (e.label, e.relation) == (event_type.name, "isOfType")]),
                ("evokes", [e.form for e in entries if (e.label, e.relation) == (event_type.name, "evokes")]),
            ):
                if items:
                    click.echo(click.wrap_text(plain("; ".join(items)), 100, f"  {title}: ", "    "))
    else:
        counts = Counter(entry.label for entry in entries)
        tree = [("· " * depth + t.name, counts[t.name], t.definition) for depth, t in whole.ontology.tree()]
        print_rows(["type", "forms", "definition"], tree)
        click.echo(f"{len(entries):,} entries for {counted(len(counts), 'type')}", err=True)


@lexicon.command()
@click.argument("old", type=options.FILE)
@click.argument("new", type=options.FILE)
@options.ontology
@options.table_output
def diff(old: str, new: str, ontology: str | None, output: str | None) -> None:
    """List the forms that were added, removed or changed.

    \b
    Example:
      voorval lexicon diff old.csv new.csv
    """
    from voorval.lexicon import diff

    check_output(output)
    changes = diff(old, new, ontology=ontology)
    emit([changes], output)
    counts = Counter(changes["change"])
    click.echo(", ".join(f"{counts[kind]:,} {kind}" for kind in ("added", "removed", "changed")), err=True)


@lexicon.command()
@click.argument("names", nargs=-1, metavar="TYPE...")
@options.lexicons
@options.ontology
@options.types
@click.option("--link", metavar="TEMPLATE", help="A viewer's search address, with {query}. [default: GLOBALISE's]")
def query(
    names: tuple[str, ...], lexicons: tuple[str, ...], ontology: str | None, types: tuple[str, ...], link: str | None
) -> None:
    """Print a search string of all the forms of a type and its subtypes, and a link that runs it.

    \b
    Example:
      voorval lexicon query Uprising
    """
    from voorval.errors import VoorvalError
    from voorval.lexicon.links import search_link, search_query

    if not (wanted := names + types):
        raise click.UsageError("Name an event type; `voorval lexicon show` lists them.")
    if not (search := search_query(options.load_lexicon(lexicons, ontology).select(wanted))):
        raise VoorvalError(f"the lexicon has no forms of {', '.join(wanted)}.")
    click.echo(f"{search}\n{search_link(search, link)}")
