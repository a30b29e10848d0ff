"""voorval evaluate, voorval agree."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from voorval.cli import options
from voorval.cli.output import Notices, check_output, emit, print_rows
from voorval.cli.scores import MEASURES, figures, heading, interval, print_by_type, print_passage_scores, print_scores

if TYPE_CHECKING:
    from voorval.evaluate import Evaluation
    from voorval.formats.options import Layers, Reading
    from voorval.learn.recipe import Recipe

_level = click.option("--level", type=click.IntRange(1), metavar="N", help="Compare types at this depth; 1 is the top.")
_TITLES = {
    "entries": "Entries that are most often wrong",
    "missed": "Words that are most often missed",
    "confusions": "Types that are most often confused",
}


@click.command()
@options.gold
@options.recipe
@click.option(
    "--layer",
    type=click.Choice(["event", "entity", "argument", "passage"]),
    help="What to score. [default: what the model finds, else event]",
)
@click.option("--folds", type=click.IntRange(2), metavar="N", help="For passages: train and score in N folds.")
@options.protocol
@_level
@click.option("--by", type=click.Choice(["type", "document"]), multiple=True, help="Add a table; repeatable.")
@click.option("--errors", is_flag=True, help="Show the worst entries, missed words and confusions.")
@click.option("--compare", type=options.FILE, multiple=True, metavar="LEXICON", help="Show the gain over this lexicon.")
@click.option("-o", "--output", type=click.Path(file_okay=False), metavar="DIR", help="Write the error tables whole.")
@options.as_json
@options.annotator
@options.layers
@options.reading
def evaluate(
    inputs: tuple[str, ...],
    recipe: "Recipe",
    layer: str | None,
    folds: int | None,
    protocol: str | None,
    level: int | None,
    by: tuple[str, ...],
    errors: bool,
    compare: tuple[str, ...],
    output: str | None,
    as_json: bool,
    annotator: str | None,
    layers: "Layers",
    reading: "Reading",
) -> None:
    """Score a lexicon or model against annotated documents.

    \b
    Example:
      voorval evaluate corrected/ -l lexicon.csv --by type --errors
    """
    from voorval.annotations import read_annotated
    from voorval.evaluate import Protocol, error_tables, evaluate
    from voorval.evaluate.errors import changes
    from voorval.files.outputs import OutputFolder
    from voorval.files.tables import SUFFIXES, write_table
    from voorval.lexicon import Lexicon, Ontology

    notices = Notices()
    rules = Protocol.named(protocol) if protocol else None
    layer = layer or (rules.layer if rules else "passage" if folds else recipe.layer())
    if layer == "passage":
        if errors or compare or output or protocol or "document" in by:
            raise click.UsageError("--errors, --compare, --protocol, --by document and -o are not for passages.")
        _evaluate_passages(inputs, recipe, folds, level, as_json, replace(reading, layers=layers), annotator)
        return
    if output and Path(output).suffix.lower() in SUFFIXES:
        raise click.UsageError(f"-o is a folder here, for several tables. Leave {Path(output).suffix} out.")
    if folds:
        raise click.UsageError("--folds is for passages. `voorval train` cross-validates the other tasks.")
    tagger = recipe.build(options.load_lexicon(recipe.lexicons, recipe.ontology))
    reading = replace(reading, layers=replace(layers, unnamed="entity" if layer == "entity" else "event"))
    gold = read_annotated(inputs, reading, annotator=annotator, on_notice=notices)
    notices.require_documents(len(gold))
    gold = rules.scored(gold) if rules else gold
    evaluation = evaluate(gold, tagger, layer=layer, level=level)
    other = None
    if compare:
        # The other lexicon may lack some of the new types.
        compared = Lexicon.load(*compare, ontology=recipe.ontology)
        compared = Lexicon(compared.entries, Ontology([*tagger.ontology, *compared.ontology]))
        other = evaluate(gold, replace(recipe, models=()).build(compared), layer=layer, level=level)
    tables = error_tables(evaluation) if errors or output else {}
    if other:
        tables["changes"] = changes(evaluation, other)
    if output:
        with OutputFolder(output).writing(replace_all=True) as folder:
            for name, table in tables.items():
                write_table([table], folder / f"{name}.csv", ".csv")
    if as_json:
        scores = evaluation.to_dict()
        if rules:
            scores["protocol"] = evaluation.score(rules.measure, rules.average)
        if other:
            gains = {m: {a: evaluation.gain_over(other, m, a) for a in ("micro", "macro")} for m in MEASURES}
            scores |= {"compared": other.to_dict(), "gain": gains}
        scores |= {name: table.to_dicts() for name, table in tables.items() if errors}
        click.echo(json.dumps(scores, indent=2))
    else:
        print_scores(evaluation, rules)
        if "type" in by:
            print_by_type(evaluation.by_type())
        if "document" in by:
            heading("By document, in tokens: detection, then typed")
            found = evaluation.by_document().items()
            rows = [[name, s["detection"]["gold"], *figures(s["detection"]), *figures(s["typed"])] for name, s in found]
            print_rows(["document", "gold", "P", "R", "F1", "P", "R", "F1"], rows)
        if errors:
            for name, title in _TITLES.items():
                heading(title)
                table = tables[name].filter(tables[name]["wrong"] > 0) if name == "entries" else tables[name]
                print_rows(table.columns, table.head(15).rows())
            heading("Errors by kind")
            kinds = Counter(tables["errors"]["kind"])
            examples = tables["errors"].unique("kind", keep="first", maintain_order=True)
            rows = [
                [r["kind"], kinds[r["kind"]], r["predicted"], r["gold"], f"{r['left']} [{r['text']}] {r['right']}"]
                for r in examples.to_dicts()
            ]
            print_rows(["kind", "count", "predicted", "gold", "example"], rows)
        if other:
            _print_gain(evaluation, other, ", ".join(compare))
            heading("Words whose matches differ most")
            print_rows(tables["changes"].columns, tables["changes"].head(15).rows())
    notices.finish()


def _evaluate_passages(
    inputs: tuple[str, ...],
    recipe: "Recipe",
    folds: int | None,
    level: int | None,
    as_json: bool,
    reading: "Reading",
    annotator: str | None,
) -> None:
    from voorval.events.classify import evaluate_passages
    from voorval.learn.labelled import read_labelled

    notices = Notices()
    passages = read_labelled(inputs, reading, notices, annotator)
    notices.require_documents(len(passages))
    scores = evaluate_passages(passages, recipe, folds=folds, level=level, progress=True)
    if as_json:
        click.echo(json.dumps(scores, indent=2))
    else:
        print_passage_scores(scores)
    notices.finish()


def _print_gain(evaluation: "Evaluation", other: "Evaluation", name: str) -> None:
    heading(f"{name}, pooled; then the gain over it")
    rows = []
    for measure, title in MEASURES.items():
        gain = evaluation.gain_over(other, measure, "micro")
        rows.append([title, *figures(other.score(measure)), *figures(gain), interval(gain)])
    print_rows(["measure", "P", "R", "F1", "+P", "+R", "+F1", "+F1, 95%"], rows)


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="ANNOTATED...")
@click.option(
    "--layer", type=click.Choice(["event", "entity"]), default="event", help="What to compare. [default: event]"
)
@_level
@options.ontology
@click.option("-o", "--output", type=options.FILE, help="Write the disagreements as a table, for adjudication.")
@options.as_json
@options.layers
@options.reading
def agree(
    inputs: tuple[str, ...],
    layer: str,
    level: int | None,
    ontology: str | None,
    output: str | None,
    as_json: bool,
    layers: "Layers",
    reading: "Reading",
) -> None:
    """Measure how well annotators agree on the same texts.

    \b
    Example:
      voorval agree project-export.zip -o disagreements.xlsx
    """
    from voorval.evaluate import agree
    from voorval.lexicon import Ontology

    check_output(output)
    notices = Notices()
    reading = replace(reading, layers=replace(layers, unnamed=layer))
    found = agree(
        inputs, reading=reading, ontology=Ontology.load(ontology), layer=layer, level=level, on_notice=notices
    )
    for note in found.notes:
        click.echo(note, err=True)
    scores = found.to_dict()
    if output:
        emit([found.disagreements()], output, for_people=["decision"])
    if as_json:
        click.echo(json.dumps(scores, indent=2))
    else:
        click.echo(f"{len(scores['annotators'])} annotators, {scores['tokens']:,} tokens\n")
        print_rows([name.replace("_", " ") for name in scores["pairs"][0]], [list(p.values()) for p in scores["pairs"]])
        heading("Krippendorff's alpha")
        print_rows([], list(scores["alpha"].items()))
    notices.finish()
