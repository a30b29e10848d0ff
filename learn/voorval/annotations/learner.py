"""Learns from annotators' work in the background, for the recommender."""

import logging
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor

from voorval.annotations.recommending import as_far_as_read
from voorval.document import Annotated
from voorval.errors import VoorvalError
from voorval.learn.base import Model
from voorval.learn.groundwork import fitting_base
from voorval.learn.materials import Materials
from voorval.learn.pipeline import Pipeline
from voorval.learn.recipe import Recipe
from voorval.learn.training import fit
from voorval.spelling.variants import Rules
from voorval.tagger import Tagger

FEWEST_EXAMPLES = 20
_LOG = logging.getLogger("voorval")


class Learner:
    """A model for each annotator of each project, so that nobody is steered by another's work.

    One is trained at a time. Meanwhile, only the newest request of each annotator waits.
    """

    def __init__(self, recipe: Recipe, base: Callable[[], Tagger]) -> None:
        """`base` gives the tagger that the recipe makes, which may change as its lexicon does."""
        self._recipe = recipe
        self._base = base
        self._thread = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, tuple[list[Annotated], str]] = {}
        self._models: dict[Hashable, Model] = {}

    def tagger(self, project: Hashable, user: str | None) -> Tagger:
        """The base tagger, with what was learned from this annotator."""
        model = self._models.get((project, user)) or self._models.get((project, None))
        return Pipeline(self._base(), [model], keep_base=True) if model else self._base()

    def submit(self, project: Hashable, user: str | None, documents: list[Annotated], layer: str) -> Future[None]:
        """Learn from these documents when the thread is free."""
        with self._lock:
            self._waiting[project, user] = (documents, layer)
        return self._thread.submit(self._train, (project, user))

    def _train(self, owner: Hashable) -> None:
        with self._lock:
            work = self._waiting.pop(owner, None)
        try:
            if work:
                self._fit(owner, *work)
        except VoorvalError as error:
            _LOG.warning("The recommender could not learn: %s", error)
        except Exception:
            _LOG.exception("The recommender could not learn.")

    def _fit(self, owner: Hashable, documents: list[Annotated], layer: str) -> None:
        read = [part for annotated in documents if (part := as_far_as_read(annotated, self._base()))]
        if sum(len(annotated.mentions) for annotated in read) >= FEWEST_EXAMPLES:
            lexicon = self._recipe.lexicon()
            rules = Rules.load(self._recipe.language)
            materials = Materials(lexicon, rules, base=fitting_base(None, layer, read, rules, lexicon.ontology))
            self._models[owner] = fit("triggers" if layer == "event" else "entities", read, materials)
