"""voorval serve."""

from typing import Any

import click

from voorval.cli import options
from voorval.errors import require
from voorval.options import Options


@click.command()
@click.argument("run", required=False, type=click.Path(), metavar="[RUN]")
@options.tagger
@click.option(
    "--suggestions", type=options.FILE, default="suggestions.csv", show_default=True, help="The sheet to curate."
)
@options.curator
@options.page_link
@click.option("--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="[default: 8000]")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback gets a token.")
@click.option("--allow-host", "hosts", multiple=True, metavar="NAME", help="A name by which others reach this server.")
@click.option("--token", envvar="VOORVAL_TOKEN", show_envvar=True, help="Use this token, not a random one.")
def serve(
    run: str | None,
    suggestions: str,
    curator: str | None,
    link: str | None,
    port: int,
    host: str,
    hosts: tuple[str, ...],
    token: str | None,
    **given: Any,
) -> None:
    """Open the web pages, and the recommender for INCEpTION.

    \b
    Example:
      voorval serve run -l lexicon.csv
    """
    for module in ("starlette", "uvicorn", "jinja2", "python_multipart"):
        require(module, "web")
    from voorval.learn.recipe import Recipe
    from voorval.web.app import serve
    from voorval.web.site import Site

    site = Site(Recipe.of(None, Options(given)), run, suggestions, link, curator)
    serve(site, host, port, token=token, hosts=hosts, announce=click.echo)
