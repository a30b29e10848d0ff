"""Which lexicons and models make up a tagger."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from voorval.files import StrPath
from voorval.options import OneOrMany, Options, listed
from voorval.tagger import Tagger
from voorval.tagger.recipe import LexiconRecipe, TaggerSource

if TYPE_CHECKING:
    from voorval.learn.base import Model
    from voorval.learn.passages import PassageModel


@dataclass(frozen=True)
class Recipe(LexiconRecipe):
    """The options of `voorval tag` that choose what is found: `Recipe(variants=True, models="triggers").build()`."""

    models: "OneOrMany[StrPath | Model]" = ()

    @classmethod
    def _fields(cls, lexicon: TaggerSource, options: Options) -> dict[str, Any]:
        return super()._fields(lexicon, options) | {"models": tuple(options.many("model"))}

    def layer(self) -> str:
        """What its only model finds; else events."""
        models = listed(self.models)
        if len(models) != 1:
            return "event"
        from voorval.learn.base import LAYERS

        return LAYERS[_task(models[0])]

    def split(self) -> tuple["Recipe", list["PassageModel"]]:
        """The recipe without its models of passages, and those models."""
        models = listed(self.models)
        of_spans = tuple(model for model in models if _task(model) != "passages")
        return replace(self, models=of_spans), [_loaded(model) for model in models if model not in of_spans]

    def build(self) -> Tagger:
        """A model of triggers takes the bundled lexicon's place; lexicons that are named fill its gaps."""
        models = listed(self.models)
        if not models:
            return super().build()
        from voorval.learn.pipeline import Pipeline

        # A model's own types may be asked for too, so the pipeline does the choosing.
        base = replace(self, models=(), types=()).build()
        keep_base = bool(listed(self.lexicons) or self.variants)
        return Pipeline(base, [_loaded(model) for model in models], keep_base, self.type_names, self.threshold)


def _task(model: "StrPath | Model") -> str:
    from voorval.learn.base import Model
    from voorval.learn.models import read_about

    return model.task if isinstance(model, Model) else str(read_about(model)["task"])


def _loaded(model: "StrPath | Model") -> Any:
    from voorval.learn.base import Model
    from voorval.learn.models import load_model

    return model if isinstance(model, Model) else load_model(model)
