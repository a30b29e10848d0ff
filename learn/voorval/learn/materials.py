"""What a model may learn from, and the choice of labeller that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from voorval.learn.feature_labeller import FeatureLabeller
from voorval.learn.features import Features
from voorval.learn.fitting import Schedule, fit_network
from voorval.learn.groundwork import Base
from voorval.learn.labellers import Head, Labeller
from voorval.learn.tokens import View
from voorval.lexicon import Lexicon
from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules
from voorval.tagger.variants import VariantTagger
from voorval.vectors import Vectors

_MOST_VECTORS = 200_000


@dataclass(frozen=True)
class Materials:
    """What a model may learn from, besides annotations."""

    lexicon: Lexicon = field(default_factory=Lexicon)
    rules: Rules = field(default_factory=Rules.load)
    vectors: Vectors | None = None
    encoder: str | None = None
    epochs: int | None = None
    seed: int = 0
    progress: bool = False
    base: Base | None = None

    def fit(self, view: View, heads: Sequence[Head], targets: Sequence[Offsets], schedule: Schedule) -> Labeller:
        """A labeller of these targets, one array for each head: a fine-tuned encoder if one is named."""
        if self.encoder:
            from voorval.learn.neural import EncoderLabeller

            return EncoderLabeller.fit(self.encoder, view, heads, targets, self.epochs, self.seed, self.progress)
        vectors = self.vectors and Vectors(self.vectors.words[:_MOST_VECTORS], self.vectors.matrix[:_MOST_VECTORS])
        features = Features(VariantTagger(self.lexicon, self.rules), vectors, self.rules, base=self.base)
        blocks = features.blocks(view)
        schedule = schedule._replace(epochs=self.epochs or schedule.epochs)
        networks = [fit_network(blocks, view, h, t, schedule, self.seed) for h, t in zip(heads, targets, strict=True)]
        return FeatureLabeller(features, heads, networks)
