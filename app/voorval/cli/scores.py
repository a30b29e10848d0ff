"""Scores as tables for people."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from voorval.cli.output import print_rows

if TYPE_CHECKING:
    from voorval.evaluate import Evaluation, Protocol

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


def figures(score: Mapping[str, Any]) -> list[object]:
    return [score[name] for name in NAMES]


def interval(score: Mapping[str, Any]) -> str:
    return "{:.2f} to {:.2f}".format(*score["interval"]["f1"]) if score["interval"] else ""


def heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def print_scores(evaluation: "Evaluation", protocol: "Protocol | None" = None) -> None:
    rows = []
    for measure, title in MEASURES.items():
        micro = evaluation.score(measure, "micro")
        macro = evaluation.score(measure, "macro")
        rows.append([title, *figures(micro), interval(micro), *figures(macro), interval(macro)])
    heading(f"{len(evaluation.comparisons):,} documents: pooled (micro), then averaged over documents (macro)")
    print_rows(["measure", "P", "R", "F1", "F1, 95%", "P", "R", "F1", "F1, 95%"], rows)
    if protocol:
        score = evaluation.score(protocol.measure, protocol.average)
        heading(protocol.about)
        print_rows(["P", "R", "F1", "F1, 95%"], [[*figures(score), interval(score)]])


def print_by_type(by_type: Mapping[str, Any]) -> None:
    heading("By type")
    rows = [[label or "(no type)", row["gold"], row["predicted"], *figures(row)] for label, row in by_type.items()]
    print_rows(["type", "gold", "predicted", "P", "R", "F1"], rows)


def print_passage_scores(scores: Mapping[str, Any]) -> None:
    heading(f"{scores['passages']:,} passages")
    print_rows(
        ["average", "P", "R", "F1"],
        [[name, *figures(scores[name])] for name in ("micro", "macro", "weighted", "samples")],
    )
    print_by_type(scores["by_type"])
