"""The options that choose a run's hits, and what is said about them."""

from typing import TYPE_CHECKING

import click

from voorval.cli import options
from voorval.cli.output import plain

if TYPE_CHECKING:
    import polars as pl

_MOST_SPELLINGS = 40


def _words(name: str, help: str) -> options.Decorator:
    return click.option(name, multiple=True, metavar="WORDS", help=help)


filters = options.group(
    options.types,
    options.status,
    _words("--text", "Find these words, in any spelling. | is or, * is any letters; or name a file with a list."),
    _words("--near", "Only with these words nearby, given as for --text; if repeated, with each."),
    click.option(
        "--near-type", "near_types", multiple=True, metavar="TYPE", help="Only with an event of this type nearby."
    ),
    click.option("--within", metavar="N", help="Nearby, in characters; or page. [default: 100]"),
    click.option("--exact", is_flag=True, help="No other spellings for --text and --near."),
    _words("--without", "Drop these spellings."),
    click.option("--from", "start", metavar="DATE", help="Only text of this year or day, or later."),
    click.option("--to", "end", metavar="DATE", help="Only text of this year or day, or earlier."),
    click.option("--overlap", is_flag=True, help="Also text whose dates lie only partly in that period."),
    click.option(
        "--document", "documents", multiple=True, metavar="NAME", help="Only this document or folder; * is any text."
    ),
    click.option(
        "--where", multiple=True, metavar="COLUMN=VALUE", help="Only this volume, or other metadata; repeatable."
    ),
    click.option("--form", "forms", multiple=True, metavar="FORM", help="Only this form; * is any text; repeatable."),
    click.option(
        "--relation",
        type=click.Choice(["isOfType", "evokes"], case_sensitive=False),
        help="Only words that name the event, or that imply it.",
    ),
    click.option(
        "--layer",
        type=click.Choice(["event", "entity", "argument"]),
        default="event",
        help="What to find. [default: event]",
    ),
    click.option(
        "--argument", "arguments", multiple=True, metavar="[ROLE=]WORDS", help="Only events with this argument."
    ),
    click.option("--apparatus", is_flag=True, help="Also running heads, notes, indexes and the like."),
    click.option(
        "--verdict",
        type=click.Choice(["right", "wrong", "unsure", "none"], case_sensitive=False),
        help="Only hits that people judged so.",
    ),
)
context = click.option(
    "--context", type=click.IntRange(0, 5000), metavar="N", help="Characters on each side. [default: 100, or --within]"
)


def print_spellings(spellings: "pl.DataFrame") -> None:
    """On standard error."""
    if spellings.is_empty():
        return
    listed = ", ".join(f"{spelling} {count:,}" for _, spelling, count in spellings.head(_MOST_SPELLINGS).iter_rows())
    rest = spellings.height - _MOST_SPELLINGS
    more = f", and {rest:,} more that `search --spellings` lists" if rest > 0 else ""
    click.echo(plain(f"Spellings: {listed}{more}. --without drops one."), err=True)
