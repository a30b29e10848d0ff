"""voorval train."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from voorval.cli import options
from voorval.cli.output import Notices, print_rows
from voorval.cli.scores import heading, print_by_type, print_passage_scores, print_scores

if TYPE_CHECKING:
    from voorval.formats.options import Layers, Reading


@click.command()
@click.argument("task", type=click.Choice(["triggers", "arguments", "entities", "passages"]))
@options.gold
@options.folder_output
@click.option(
    "-l",
    "--lexicon",
    "lexicons",
    type=options.FILE,
    multiple=True,
    help="Lexicon or gazetteer to learn from; repeatable. [default: bundled]",
)
@options.ontology
@options.vectors
@options.encoder
@options.language
@click.option(
    "--folds",
    type=click.IntRange(0),
    metavar="N",
    help="Of the cross-validation; 0 for none. [default: 5, or 0 when fine-tuning]",
)
@options.protocol
@click.option("--epochs", type=click.IntRange(1), metavar="N", help="Passes over the documents.")
@options.seed
@options.workers
@options.as_json
@options.annotator
@options.layers
@options.reading
def train(
    task: str,
    inputs: tuple[str, ...],
    output: str,
    lexicons: tuple[str, ...],
    ontology: str | None,
    vectors: str | None,
    encoder: str | None,
    language: str,
    folds: int | None,
    protocol: str | None,
    epochs: int | None,
    seed: int,
    workers: int | None,
    as_json: bool,
    annotator: str | None,
    layers: "Layers",
    reading: "Reading",
) -> None:
    """Learn from annotations, and report cross-validated scores.

    Training again into the same folder shows each type's score before and after.

    \b
    Example:
      voorval train triggers corrected/ --vectors words.bin -o triggers-model
    """
    from voorval.annotations import read_annotated
    from voorval.evaluate import Protocol
    from voorval.learn import training
    from voorval.learn.labelled import passage_scores, read_labelled
    from voorval.learn.labellers import Materials
    from voorval.learn.models import LAYERS, Model, earlier_scores, save_model
    from voorval.learn.passages import Inputs, Passages, load_encoder
    from voorval.spelling.variants import Rules
    from voorval.vectors import Vectors

    if folds == 1:
        raise click.BadParameter("give 2 or more, or 0 for none.", param_hint="--folds")
    if task == "passages" and (vectors or protocol or epochs):
        raise click.UsageError("--vectors, --protocol and --epochs are not for passages.")
    if protocol and Protocol.named(protocol).layer != LAYERS[task]:
        raise click.UsageError(f"--protocol {protocol} does not score {task}.")
    before = earlier_scores(output, task)
    notices = Notices()
    lexicon = options.load_lexicon(lexicons, ontology)
    reading = replace(reading, layers=replace(layers, unnamed="entity" if task == "entities" else "event"))
    folds = folds if folds is not None else 0 if encoder and task != "passages" else 5
    scores: dict[str, Any] | None = None
    model: Model
    if task == "passages":
        passages = read_labelled(inputs, reading, notices, annotator)
        notices.require_documents(len(passages))
        passages = [p._replace(labels=frozenset(lexicon.ontology[label].name for label in p.labels)) for p in passages]
        labels = [passage.labels for passage in passages]
        loaded = load_encoder(encoder)
        features = Inputs.of([passage.text for passage in passages], loaded, progress=True)
        model = Passages.fit(features, labels, lexicon.ontology, loaded)
        if folds and len(passages) >= 2 * folds:
            scores = passage_scores(
                labels, training.cross_validate_passages(passages, features, lexicon.ontology, folds, seed, True)
            )
            if not as_json:
                print_passage_scores(scores)
    else:
        gold = read_annotated(inputs, reading, annotator=annotator, on_notice=notices)
        notices.require_documents(len(gold))
        rules = Protocol.named(protocol) if protocol else None
        loaded_vectors = Vectors.load(vectors, True) if vectors else None
        materials = Materials(lexicon, Rules.load(language), loaded_vectors, encoder, epochs, seed, progress=True)
        model = training.fit(task, gold, materials)
        if (folds or rules) and (evaluation := training.cross_validate(task, gold, materials, folds, rules, workers)):
            scores = evaluation.to_dict() | (
                {"protocol": evaluation.score(rules.measure, rules.average)} if rules else {}
            )
            if not as_json:
                print_scores(evaluation, rules)
                print_by_type(scores["by_type"])
    save_model(model, output, scores and {key: value for key, value in scores.items() if key != "by_document"})
    if as_json:
        click.echo(json.dumps(scores, indent=2))
    elif before and scores:
        heading("F1 by type, of the model that was replaced and of this one")
        rows = [
            [label, before["by_type"].get(label, {}).get("f1"), row["f1"]] for label, row in scores["by_type"].items()
        ]
        print_rows(["type", "before", "after"], rows)
    click.echo(f"Wrote the model to {output}.", err=True)
    notices.finish()
