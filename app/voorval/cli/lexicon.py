"""voorval lexicon check, show, diff and query."""

from collections import Counter

import click

import voorval
from voorval.cli import options
from voorval.cli.output import check_named_output, emit, plain, print_rows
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
@options.lexicon
@options.ontology
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
def check(files: tuple[str, ...], lexicon: tuple[str, ...], ontology: str | None, strict: bool) -> None:
    """Report every problem, with its row. Exits with 1 if there are errors.

    \b
    Example:
      voorval lexicon check data/lexicon.csv
    """
    from voorval.lexicon import check

    problems = check(*files, *lexicon, ontology=ontology)
    for problem in problems:
        click.echo(plain(problem))
    counts = Counter(problem.severity for problem in problems)
    click.echo(", ".join(counted(counts[kind], kind) for kind in ("error", "warning", "note")), err=True)
    if counts["error"] or (strict and counts["warning"]):
        raise click.exceptions.Exit(1)


@lexicon.command()
@_files
@options.lexicon
@options.ontology
@options.types
@options.table_output
def show(
    files: tuple[str, ...], lexicon: tuple[str, ...], ontology: str | None, types: tuple[str, ...], output: str | None
) -> None:
    """Show the event types with their numbers of forms; with --type, the forms themselves.

    \b
    Example:
      voorval lexicon show -t Uprising
    """
    check_named_output(output)
    whole = voorval.Lexicon.load(files + lexicon, ontology=ontology)
    chosen = whole.select(types) if types else whole
    if output:
        chosen.save(output)
    elif types:
        _print_forms(chosen, whole.ontology.select(types))
    else:
        counts = Counter(entry.label for entry in whole)
        tree = [("· " * depth + t.name, counts[t.name], t.definition) for depth, t in whole.ontology.tree()]
        print_rows(["type", "forms", "definition"], tree)
        click.echo(f"{len(whole):,} entries for {counted(len(counts), 'type')}", err=True)


def _print_forms(chosen: "voorval.Lexicon", names: set[str]) -> None:
    for _, event_type in chosen.ontology.tree():
        if event_type.name not in names:
            continue
        click.secho(f"{plain(event_type.name)}: {plain(event_type.definition)}", bold=True)
        lists = {"roles": list(event_type.roles), "isOfType": [], "evokes": []}
        for entry in chosen.alternatives():
            if entry.label == event_type.name:
                conditions = ", ".join(entry.conditions.phrases())
                lists[entry.relation].append(f"{entry.form} ({conditions})" if conditions else entry.form)
        for title, items in lists.items():
            if items:
                click.echo(click.wrap_text(plain("; ".join(items)), 100, f"  {title}: ", "    "))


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

    check_named_output(output)
    changes = diff(old, new, ontology=ontology)
    emit([changes], output)
    counts = Counter(changes["change"])
    click.echo(", ".join(f"{counts[kind]:,} {kind}" for kind in ("added", "removed", "changed")), err=True)


@lexicon.command()
@click.argument("names", nargs=-1, metavar="TYPE...")
@options.lexicon
@options.ontology
@options.types
@click.option("--link", metavar="TEMPLATE", help="A viewer's search address, with {query}. [default: GLOBALISE's]")
def query(
    names: tuple[str, ...], lexicon: tuple[str, ...], ontology: str | None, types: tuple[str, ...], link: str | None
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
    if not (search := search_query(voorval.Lexicon.load(lexicon, ontology=ontology).select(wanted))):
        raise VoorvalError(f"the lexicon has no forms of {', '.join(wanted)}.")
    click.echo(f"{search}\n{search_link(search, link)}")
