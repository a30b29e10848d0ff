"""Which lexicons and models make up a tagger."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from voorval.context import bundled_name
from voorval.errors import warn
from voorval.files import StrPath
from voorval.lexicon import Lexicon, Ontology
from voorval.options import OneOrMany, Options, listed, names_in
from voorval.tagger import Tagger
from voorval.tagger.recipe import LexiconRecipe, TaggerSource

if TYPE_CHECKING:
    from voorval.learn.base import Model
    from voorval.learn.passages import PassageModel


@dataclass(frozen=True)
class Recipe(LexiconRecipe):
    """The options of `voorval tag` that choose what is found: `Recipe(variants=True, models="triggers").build()`."""

    models: "OneOrMany[StrPath | Model]" = ()
    layers: OneOrMany[str] = ()
    statuses: OneOrMany[str] = ()

    @classmethod
    def _fields(cls, lexicon: TaggerSource, options: Options) -> dict[str, Any]:
        names = {"models": "model", "layers": "layer", "statuses": "status"}
        return super()._fields(lexicon, options) | {own: tuple(options.many(name)) for own, name in names.items()}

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
        """A model that finds events takes the place of the bundled lexicon, but not of those that are named."""
        models = listed(self.models)
        layers = names_in(self.layers)
        statuses = names_in(self.statuses)
        if not (models or statuses or set(layers) - {"event"}):
            return super().build()
        from voorval.learn.pipeline import Pipeline

        loaded = [_loaded(model) for model in models]
        for name in filter(None, map(bundled_name, models)):
            if (
                isinstance(self.language, str)
                and self.language.isalpha()
                and self.language.lower() not in (name, "none")
            ):
                warn(f"The bundled model reads {name} only, whatever --language says.")
        keep_base = bool(listed(self.lexicons) or self.variants)
        # A model's own types may be asked for too, so the pipeline does the choosing.
        base = replace(self, types=())
        if not keep_base and any(map(bundled_name, models)):
            base = replace(base, lexicons=Lexicon([], Ontology.load(self.ontology)), ontology=None)
        return Pipeline(LexiconRecipe.build(base), loaded, keep_base, self.type_names, self.threshold, layers, statuses)


def _task(model: "StrPath | Model") -> str:
    from voorval.learn.base import Model

    if isinstance(model, Model):
        return model.task
    if bundled_name(model):
        return "triggers"
    from voorval.learn.models import read_about

    return str(read_about(model)["task"])


def _loaded(model: "StrPath | Model") -> Any:
    from voorval.context.model import bundled_model
    from voorval.learn.base import Model

    if isinstance(model, Model):
        return model
    if name := bundled_name(model):
        if os.path.exists(os.path.join(model, "model.json")):
            warn(f"'{model}' is the bundled model. For your folder of that name, write ./{model}")
        return bundled_model(name)
    from voorval.learn.models import load_model

    return load_model(model)
