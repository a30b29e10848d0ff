"""Which lexicons make up a tagger, and how they are matched."""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from voorval.errors import VoorvalError, warn
from voorval.files import StrPath
from voorval.files.frames import Table
from voorval.lexicon import Lexicon, LexiconSource, Ontology
from voorval.options import OneOrMany, Options, check_range, listed, texts_of
from voorval.tagger.base import Tagger
from voorval.tagger.lexicon import LexiconTagger

TaggerSource: TypeAlias = "LexiconSource | Tagger"
"""What a `lexicon` argument takes where a tagger is made of it."""


@dataclass(frozen=True)
class LexiconRecipe:
    """The options of `voorval tag` that choose what is found. `learn.recipe.Recipe` adds models."""

    lexicons: LexiconSource = ()
    ontology: Table | Ontology | None = None
    types: OneOrMany[str] = ()
    variants: bool = False
    language: StrPath = "dutch"
    threshold: float | None = None
    tagger: Tagger | None = None
    """A ready-made one, which takes the place of all the rest."""

    @classmethod
    def of(cls, lexicon: TaggerSource, options: Options) -> Self:
        """From a function's `lexicon` argument and its other options."""
        recipe = cls(**cls._fields(lexicon, options))
        check_range("threshold", recipe.threshold, 0, 1)
        if recipe.tagger and recipe != cls(language=recipe.language, tagger=recipe.tagger):
            raise VoorvalError("a tagger is ready-made, so it goes without a lexicon, types, variants or a model.")
        return recipe

    @classmethod
    def _fields(cls, lexicon: TaggerSource, options: Options) -> dict[str, Any]:
        is_ready_made = isinstance(lexicon, Tagger)
        return {
            "lexicons": tuple(options.many("lexicon") + listed(None if is_ready_made else lexicon)),
            "ontology": options.one("ontology"),
            "types": tuple(options.many("types")),
            "variants": options.one("variants", False),
            "language": options.one("language", cls.language),
            "threshold": options.one("threshold"),
            "tagger": options.one("tagger", lexicon if is_ready_made else None),
        }

    @property
    def type_names(self) -> tuple[str, ...]:
        """The types that were asked for, however they were given."""
        return tuple(texts_of(self.types))

    def lexicon(self) -> Lexicon:
        """The lexicons as they now stand on disk, together."""
        if isinstance(self.tagger, LexiconTagger):
            return self.tagger.lexicon
        if not listed(self.lexicons) and self.language != LexiconRecipe.language:
            warn(f"The bundled lexicon is for {LexiconRecipe.language}. For another language, give one with -l.")
        return Lexicon.load(self.lexicons, ontology=self.ontology)

    def build(self) -> Tagger:
        """The tagger."""
        if self.tagger:
            return self.tagger
        if not self.variants:
            return LexiconTagger(self.lexicon(), types=self.types)
        from voorval.spelling.variants import Rules
        from voorval.tagger.variants import VariantTagger

        return VariantTagger(self.lexicon(), Rules.load(self.language), types=self.types, threshold=self.threshold)
