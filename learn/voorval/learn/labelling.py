"""Labels for passages, from models or from the mentions in them."""

from collections import Counter
from collections.abc import Sequence

from voorval.learn.passages import PassageFeatures, PassageModel
from voorval.lexicon import Ontology


def label_texts(
    texts: Sequence[str], models: Sequence[PassageModel], threshold: float | None = None
) -> list[dict[str, float]]:
    """Each text's labels and scores, from all the models."""
    found = [model.label(PassageFeatures.of(texts, model.encoder), threshold) for model in models]
    return [{label: score for labels in each for label, score in labels.items()} for each in zip(*found, strict=True)]


def by_mentions(labels: Sequence[str]) -> dict[str, float]:
    """The score says how often the type is mentioned: 0.5 for once, 0.75 for twice, and so on."""
    return {label: round(1 - 0.5**count, 3) for label, count in Counter(labels).items()}


def with_types_of(models: Sequence[PassageModel], ontology: Ontology) -> Ontology:
    """The ontology, with the types that only the models have."""
    return Ontology([*ontology, *(event_type for model in models for event_type in model.ontology)])
