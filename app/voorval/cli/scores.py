"""Scores as tables for people."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from voorval.cli.output import print_rows, print_table

if TYPE_CHECKING:
    import polars as pl

    from voorval.scores import Evaluation

NAMES = ("precision", "recall", "f1")
MEASURES = {
    "detection": "detection, tokens",
    "typed": "typed, tokens",
    "typed_bio": "typed, tokens with B/I",
    "detection_exact": "detection, exact spans",
    "detection_overlap": "detection, overlapping",
    "typed_exact": "typed, exact spans",
    "typed_overlap": "typed, overlapping",
}
_TITLES = {
    "entries": "Entries that are most often wrong",
    "missed": "Words that are most often missed",
    "confusions": "Types that are most often confused",
}
_ROWS_SHOWN = 15


def figures(score: Mapping[str, Any]) -> list[object]:
    """Precision, recall and F1, as cells."""
    return [score[name] for name in NAMES]


def interval(score: Mapping[str, Any]) -> str:
    """That of F1, as a cell."""
    return "{:.2f} to {:.2f}".format(*score["interval"]["f1"]) if score["interval"] else ""


def heading(text: str) -> None:
    """A bold line after an empty one."""
    click.secho(f"\n{text}", bold=True)


def print_scores(evaluation: "Evaluation") -> None:
    """Every measure, and the protocol's own figure if there is one."""
    rows = []
    for measure, title in MEASURES.items():
        micro = evaluation.score(measure, "micro")
        macro = evaluation.score(measure, "macro")
        rows.append([title, *figures(micro), interval(micro), *figures(macro), interval(macro)])
    heading(f"{len(evaluation.comparisons):,} documents: pooled (micro), then averaged over documents (macro)")
    print_rows(["measure", "P", "R", "F1", "F1, 95%", "P", "R", "F1", "F1, 95%"], rows)
    if status := evaluation.status():
        heading(f"Status of the events that were found: {status.pop('accuracy'):.1%} right")
        rows = [[name, row["gold"], row["predicted"], *figures(row)] for name, row in status.items()]
        print_rows(["status", "gold", "predicted", "P", "R", "F1"], rows)
    if protocol := evaluation.protocol:
        score = evaluation.score(protocol.measure, protocol.average)
        heading(protocol.about)
        print_rows(["P", "R", "F1", "F1, 95%"], [[*figures(score), interval(score)]])


def print_by_type(by_type: Mapping[str, Any]) -> None:
    """A row for each type."""
    heading("By type")
    rows = [[label or "(no type)", row["gold"], row["predicted"], *figures(row)] for label, row in by_type.items()]
    print_rows(["type", "gold", "predicted", "P", "R", "F1"], rows)


def print_passage_scores(scores: Mapping[str, Any]) -> None:
    """The four averages, and a row for each type."""
    heading(f"{scores['passages']:,} passages")
    print_rows(
        ["average", "P", "R", "F1"],
        [[name, *figures(scores[name])] for name in ("micro", "macro", "weighted", "samples")],
    )
    print_by_type(scores["by_type"])


def print_by_document(by_document: Mapping[str, Any]) -> None:
    """A row for each document."""
    heading("By document, in tokens: detection, then typed")
    rows = [
        [name, scores["detection"]["gold"], *figures(scores["detection"]), *figures(scores["typed"])]
        for name, scores in by_document.items()
    ]
    print_rows(["document", "gold", "P", "R", "F1", "P", "R", "F1"], rows)


def print_errors(tables: Mapping[str, "pl.DataFrame"]) -> None:
    """The top of each table, and an example of each kind of error."""
    for name, title in _TITLES.items():
        heading(title)
        table = tables[name]
        if name == "entries":
            table = table.filter(table["wrong"] > 0)
        print_table(table.head(_ROWS_SHOWN))
    heading("Errors by kind")
    counts = Counter(tables["errors"]["kind"])
    rows = []
    for row in tables["errors"].unique("kind", keep="first", maintain_order=True).to_dicts():
        example = f"{row['left']} [{row['text']}] {row['right']}"
        rows.append([row["kind"], counts[row["kind"]], row["predicted"], row["gold"], example])
    print_rows(["kind", "count", "predicted", "gold", "example"], rows)


def print_gain(evaluation: "Evaluation", other: "Evaluation", name: str) -> None:
    """The other lexicon's scores, the gain over them, and the words that make the difference."""
    heading(f"{name}, pooled; then the gain over it")
    rows = []
    for measure, title in MEASURES.items():
        gain = evaluation.gain_over(other, measure, "micro")
        rows.append([title, *figures(other.score(measure)), *figures(gain), interval(gain)])
    print_rows(["measure", "P", "R", "F1", "+P", "+R", "+F1", "+F1, 95%"], rows)
    heading("Words whose matches differ most")
    print_table(evaluation.errors()["changes"].head(_ROWS_SHOWN))
