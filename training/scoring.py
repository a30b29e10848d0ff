"""Scores the bundled model on the labels that were set aside, or on GLOBALISE's documents in folds."""

import shutil
from pathlib import Path

import click

from building import LANGUAGE, Builder, entity_documents
from passages import read_passages, read_sources
from voorval.context.model import ContextModel, bundled_model
from voorval.document import Annotated, Mention
from voorval.gold import read_annotated
from voorval.learn.pipeline import Pipeline
from voorval.scores import Evaluation, Protocol
from voorval.tagger import LexiconTagger

_DATA = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))


@click.group(help=__doc__)
def main() -> None:
    pass


def _found(model: ContextModel, gold: list[Annotated], layer: str) -> list[list[Mention]]:
    tagger = Pipeline(LexiconTagger(), [model])
    return tagger.fill_arguments(gold) if layer == "argument" else tagger.annotate(gold)


def _show(title: str, score: dict[str, float]) -> None:
    click.echo(f"{title}: P {score['precision']:.3f}, R {score['recall']:.3f}, F1 {score['f1']:.3f}")


@main.command()
@_DATA
def set_aside(data: Path) -> None:
    """Of the passages that were drawn at random. It also says how much there is of all."""
    sources = read_sources(data)
    passages = list(read_passages())
    kinds = {"all": passages, "all layers": [passage for passage in passages if passage.all_layers]}
    kinds |= {kind: [p for p in passages if p.drawn == kind] for kind in ("random", "rare", "unsure")}
    kinds["set aside"] = [passage for passage in passages if passage.set_aside]
    kinds["scored"] = [passage for passage in kinds["set aside"] if passage.drawn == "random"]
    for name, own in kinds.items():
        words = sum(len(passage.text(sources).split()) for passage in own)
        click.echo(f"{name}: {words:,} words, {sum(len(passage.events) for passage in own):,} events")
    model = bundled_model(LANGUAGE)
    for layer in ("event", "entity", "argument"):
        gold = [passage.annotated(sources) for passage in kinds["scored"] if passage.all_layers or layer == "event"]
        evaluation = Evaluation.of(gold, _found(model, gold, layer), model.ontology, layer)
        for measure in ("detection", "typed_bio", "typed_exact"):
            _show(f"{layer}, {measure}", evaluation.score(measure))
        if layer == "event" and (status := evaluation.status()):
            click.echo(f"status: {status['accuracy']:.3f} right")
            _show("negated", status["negated"])


@main.command()
@_DATA
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--folds", default=2, show_default=True)
def protocols(data: Path, work: Path, folds: int) -> None:
    """Entities and arguments. For each fold, their network is trained in WORK without that fold's documents."""
    bundled = bundled_model(LANGUAGE)
    entities = entity_documents(data)
    rules = {"entity": Protocol.named("globalise-entities"), "argument": Protocol.named("globalise-arguments")}
    golds = {"entity": entities, "argument": read_annotated(data / "globalise/events/train")}
    names = sorted(annotated.document.id for annotated in rules["entity"].scored(entities))
    models: dict[str, ContextModel] = {}
    for fold in range(folds):
        held = names[fold::folds]
        folder = work / f"fold-{fold + 1}-of-{folds}"
        if not (folder / "participants.npz").exists():
            shutil.copytree(bundled.folder, folder, ignore=shutil.ignore_patterns("participants*"), dirs_exist_ok=True)
            Builder(data, folder).learn_participants([one for one in entities if one.document.id not in held])
        models |= dict.fromkeys(held, ContextModel(folder))
    for layer, protocol in rules.items():
        gold = protocol.scored(golds[layer])
        found = [_found(models[one.document.id], [one], layer)[0] for one in gold]
        evaluation = Evaluation.of(gold, found, bundled.ontology, layer)
        _show(protocol.about, evaluation.score(protocol.measure, protocol.average))


if __name__ == "__main__":
    main()
