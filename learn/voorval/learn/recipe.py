"""Which lexicons and models make up a tagger."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from voorval.files import StrPath
from voorval.lexicon import Lexicon
from voorval.tagger import LexiconTagger, Tagger

if TYPE_CHECKING:
    from voorval.learn.passages import Passages


@dataclass(frozen=True)
class Recipe:
    lexicons: Sequence[StrPath] = ()
    ontology: StrPath | None = None
    types: Sequence[str] = ()
    variants: bool = False
    language: StrPath = "dutch"
    models: Sequence[StrPath] = ()
    threshold: float | None = None

    def lexicon(self) -> Lexicon:
        return Lexicon.load(*self.lexicons, ontology=self.ontology)

    def layer(self) -> str:
        """What its only model finds; else events."""
        if len(self.models) != 1:
            return "event"
        from voorval.learn.models import LAYERS, describe

        return LAYERS[describe(self.models[0])["task"]]

    def split(self) -> tuple["Recipe", list["Passages"]]:
        """The recipe without its models of passages, and those models."""
        if not self.models:
            return self, []
        from voorval.learn.models import describe, load_model
        from voorval.learn.passages import Passages

        own = [path for path in self.models if describe(path)["task"] != "passages"]
        loaded = (load_model(path) for path in self.models if path not in own)
        return replace(self, models=own), [model for model in loaded if isinstance(model, Passages)]

    def build(self, lexicon: Lexicon | None = None) -> Tagger:
        """A model of triggers takes the bundled lexicon's place; lexicons that are named fill its gaps."""
        lexicon = self.lexicon() if lexicon is None else lexicon
        types = () if self.models else self.types
        if self.variants:
            from voorval.spelling.variants import Rules
            from voorval.tagger.variants import VariantTagger

            tagger: LexiconTagger = VariantTagger(
                lexicon, Rules.load(self.language), types=types, threshold=self.threshold
            )
        else:
            tagger = LexiconTagger(lexicon, types=types)
        if not self.models:
            return tagger
        from voorval.learn.models import load_model
        from voorval.learn.pipeline import Pipeline

        return Pipeline(
            tagger,
            [load_model(path) for path in self.models],
            bool(self.lexicons or self.variants),
            self.types,
            self.threshold,
        )
