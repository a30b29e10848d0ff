"""Draws batches of passages to label, checks the labels that come back, and keeps them."""

from pathlib import Path

import click

from drawing import GENRES, around_hints, at_random, free_stretches, up_to, where_unsure
from notation import Sheet
from passages import LABELS, read_passages, read_sources, write_passages
from voorval.context.model import bundled_model

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("data", type=_FOLDER)
@click.argument("work", type=_FOLDER)
@click.argument("kind", type=click.Choice([*GENRES, "rare", "unsure"]))
@click.option("--batches", default=1, show_default=True)
@click.option("--words", default=8000, show_default=True, help="In each batch.")
@click.option("--all-layers", is_flag=True, help="Ask for arguments and entities too.")
@click.option("-t", "--type", "types", multiple=True, help="Draw where the model is unsure of this type.")
def draw(data: Path, work: Path, kind: str, batches: int, words: int, all_layers: bool, types: list[str]) -> None:
    """Write NAME.txt to read, and NAME.jsonl, for each new batch in WORK."""
    work.mkdir(parents=True, exist_ok=True)
    sources = read_sources(data)
    taken = [*read_passages(), *read_passages(work.glob("*.jsonl"))]
    if kind == "rare":
        stretches = around_hints(free_stretches(sources, taken, 80))
    elif kind == "unsure":
        stretches = iter(where_unsure(free_stretches(sources, taken, 80), bundled_model("dutch"), types))
    else:
        stretches = at_random(free_stretches(sources, taken, 200), kind)
    drawn = "random" if kind in GENRES else kind
    for _ in range(batches):
        passages = [stretch.passage(drawn) for stretch in up_to(stretches, words)]
        for passage in passages:
            passage.all_layers = all_layers
        last = max(int(path.name[:3]) for folder in (LABELS, work) for path in folder.glob("*.jsonl"))
        batch = work / f"{last + 1:03}-{kind}.jsonl"
        write_passages(passages, batch)
        batch.with_suffix(".txt").write_text(Sheet(passages, sources).show(), "utf-8")
        click.echo(f"{batch.stem}: {len(passages)} passages")


@main.command()
@click.argument("data", type=_FOLDER)
@click.argument("batches", nargs=-1, type=click.Path(dir_okay=False, exists=True, path_type=Path))
@click.option("--keep", is_flag=True, help="Add the labels to the project's.")
def check(data: Path, batches: list[Path], keep: bool) -> None:
    """Place the labels in each NAME.labels, and list those that cannot be placed."""
    sources = read_sources(data)
    for batch in batches:
        sheet = Sheet(list(read_passages([batch.with_suffix(".jsonl")])), sources)
        for slip in sheet.place(batch.read_text("utf-8")):
            click.echo(slip)
        events = sum(len(passage.events) for passage in sheet.passages)
        words = sum(len(passage.text(sources).split()) for passage in sheet.passages)
        click.echo(f"{batch.stem}: {events} events in {words} words")
        if keep:
            write_passages(sheet.passages, LABELS / f"{batch.stem}.jsonl")


if __name__ == "__main__":
    main()
