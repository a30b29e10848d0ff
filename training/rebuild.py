"""Rebuilds the bundled model from the project's labels and the public sources in DATA."""

from pathlib import Path

import click

from building import LANGUAGE, Builder, entity_documents
from voorval.context import BUNDLED

_PARTS = ("meanings", "events", "participants")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), default=BUNDLED / LANGUAGE, help="[default: in place]")
@click.option("--only", type=click.Choice(_PARTS), multiple=True, help="Keep the other parts as they are; repeatable.")
def main(data: Path, output: Path, only: tuple[str, ...]) -> None:
    builder = Builder(data, output)
    entities = entity_documents(data)
    parts = only or _PARTS
    if "meanings" in parts:
        builder.learn_meanings()
    if "events" in parts:
        builder.learn_events()
    if "participants" in parts:
        builder.learn_participants(entities)
    builder.describe(entities)


if __name__ == "__main__":
    main()
