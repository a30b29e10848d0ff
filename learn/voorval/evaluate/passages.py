"""Scores the labels that models, or else mentions, give to whole passages."""

from collections.abc import Iterable, Sequence

from voorval.document import Document
from voorval.gold.passages import Labelled
from voorval.learn.labelling import by_mentions, label_texts, with_types_of
from voorval.learn.passages import PassageFeatures
from voorval.learn.recipe import Recipe
from voorval.learn.training import cross_validate_passages
from voorval.scores import PassageScores
from voorval.scores.compare import label_names


def evaluate_passages(
    passages: Sequence[Labelled], recipe: Recipe, folds: int | None, level: int | None, progress: bool
) -> PassageScores:
    """Score the recipe's models of passages, or else its mentions. With `folds`, a model is trained in each."""
    tagging, models = recipe.split()
    texts = [passage.text for passage in passages]
    ontology = recipe.lexicon().ontology
    if folds:
        features = PassageFeatures.of(texts, models[0].encoder if models else None, progress)
        predicted = cross_validate_passages(passages, features, ontology, folds, progress=progress)
    elif models:
        predicted = label_texts(texts, models, recipe.threshold)
    else:
        mentions = tagging.build().tag_all([Document("", text) for text in texts])
        predicted = [by_mentions([mention.label for mention in own if mention.layer == "event"]) for own in mentions]
    known = with_types_of(models, ontology).including(label for passage in passages for label in passage.labels)
    wanted = known.select(recipe.type_names)

    def counting(labels: Iterable[str]) -> list[str]:
        return [label for label in labels if not wanted or known[label].name in wanted]

    least = recipe.threshold or 0
    guesses = [counting(label for label, score in own.items() if score >= least) for own in predicted]
    return PassageScores([counting(passage.labels) for passage in passages], guesses, label_names(known, level))
