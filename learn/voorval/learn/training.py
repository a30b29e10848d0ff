"""Trains models of spans, and scores them on documents that they have not seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from voorval.document import Annotated, Mention
from voorval.errors import VoorvalError
from voorval.evaluate import Evaluation, Protocol
from voorval.learn.folds import Split, in_folds
from voorval.learn.labelled import Labelled
from voorval.learn.labellers import Materials
from voorval.learn.models import LAYERS, TASKS
from voorval.learn.passages import Inputs, Passages
from voorval.learn.pipeline import Pipeline
from voorval.learn.tasks import SpanModel
from voorval.lexicon import Lexicon, Ontology
from voorval.tagger import LexiconTagger
from voorval.workers.pool import Pool
from voorval.workers.progress import Progress


def _examples(task: str, annotated: Annotated) -> tuple[Mention, ...]:
    return tuple(annotated.layer("entity" if task == "entities" else "event"))


def fit(task: str, gold: Sequence[Annotated], materials: Materials) -> SpanModel:
    gold = [replace(annotated, mentions=_examples(task, annotated)) for annotated in gold]
    spans = (
        span for annotated in gold for m in annotated.mentions for span in (m.arguments if task == "arguments" else [m])
    )
    if not any(span.label and span.text for span in spans):
        raise VoorvalError(
            f"the documents have no labelled {task}. "
            "If the project has its own layers, name them with --event-layer or --entity-layer."
        )
    return TASKS[task].fit(gold, materials)


def _predicted(task: str, materials: Materials, split: Split) -> list[list[Mention]]:
    return predictions(fit(task, split[0], materials), split[1])


def predictions(model: SpanModel, gold: Sequence[Annotated]) -> list[list[Mention]]:
    tagger = Pipeline(LexiconTagger(Lexicon([], model.ontology)), [model])
    return tagger.fill_arguments(gold) if isinstance(model, TASKS["arguments"]) else tagger.annotate(gold)


def cross_validate(
    task: str,
    gold: Sequence[Annotated],
    materials: Materials,
    folds: int = 5,
    protocol: Protocol | None = None,
    workers: int | None = None,
) -> Evaluation | None:
    """None where there is too little to split. A protocol leaves each of its documents out in turn."""
    if protocol and protocol.documents:
        scored = protocol.scored(gold)
        extra = protocol.only_trained_on(gold)
        splits = [([other for other in scored if other is not held] + extra, [held]) for held in scored]
    else:
        splits = in_folds(
            [replace(annotated, mentions=_examples(task, annotated)) for annotated in gold], folds, materials.seed
        )
    predicted: list[list[Mention]] = []
    pool = Pool(1 if materials.encoder else workers)
    if sum(len(annotated.document.text) for annotated in gold) > 50_000:
        pool.start()
    with Progress("Cross-validating", lambda: len(splits), "fold", materials.progress) as bar:
        for done, found in enumerate(
            pool.map(partial(_predicted, task, materials), splits, lambda _: "a fold", ahead=1), 1
        ):
            predicted += found
            bar.reach(done)
    held = [annotated for _, fold in splits for annotated in fold]
    return Evaluation.of(held, predicted, materials.lexicon.ontology, LAYERS[task]) if held else None


def cross_validate_passages(
    passages: Sequence[Labelled],
    inputs: Inputs,
    ontology: Ontology,
    folds: int = 5,
    seed: int = 0,
    progress: bool = False,
) -> list[dict[str, float]]:
    """Each passage's labels, from a model that has not seen it, nor another passage of its document."""
    documents = [passage.id.rpartition("@")[0] or passage.text for passage in passages]
    if len(set(documents)) < folds:
        documents = [passage.text for passage in passages]
    distinct, numbers = np.unique(documents, return_inverse=True)
    fold_of = np.random.default_rng(seed).permutation(len(distinct))[numbers] % folds
    predicted: dict[int, dict[str, float]] = {}
    with Progress("Cross-validating", lambda: folds, "fold", progress) as bar:
        for fold in np.unique(fold_of).tolist():
            rest = np.flatnonzero(fold_of != fold)
            held = np.flatnonzero(fold_of == fold)
            model = Passages.fit(inputs.take(rest), [passages[at].labels for at in rest.tolist()], ontology)
            predicted |= zip(held.tolist(), model.label(inputs.take(held)), strict=True)
            bar.reach(fold + 1)
    return [predicted[at] for at in range(len(passages))]
