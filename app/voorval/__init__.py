"""Find events in historical transcriptions.

    import voorval

    voorval.tag(text="Het schip is vertrocken.")
    run = voorval.tag("archive/", lexicon="lexicon.csv", metadata="dates.csv", run="run")
    run.search(types="Sinking", near="schip", start=1660)

Each command has a function of its name, which takes its options as keywords. docs/python.md has the rules.
"""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# In a checkout, this package's parts lie in six folders.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from voorval.annotations import export as export
    from voorval.annotations import read_annotated as read_annotated
    from voorval.corpus import read_documents as read_documents
    from voorval.errors import VoorvalError as VoorvalError
    from voorval.errors import VoorvalWarning as VoorvalWarning
    from voorval.evaluate import agree as agree
    from voorval.evaluate import evaluate as evaluate
    from voorval.events.classifying import classify as classify
    from voorval.events.clustering import cluster as cluster
    from voorval.events.correcting import correct as correct
    from voorval.events.rdf import graph as graph
    from voorval.events.sampling import sample as sample
    from voorval.expand import apply as apply
    from voorval.expand import mine as mine
    from voorval.expand import suggest as suggest
    from voorval.expand import train_vectors as train_vectors
    from voorval.learn.teaching import train as train
    from voorval.lexicon import Lexicon as Lexicon
    from voorval.lexicon import Ontology as Ontology
    from voorval.runs import Query as Query
    from voorval.runs import Run as Run
    from voorval.tagger import LexiconTagger as LexiconTagger
    from voorval.tagging import retag as retag
    from voorval.tagging import tag as tag

# Each name is imported when it is first used, so that a command or a worker loads only what it needs.
_MODULES = {
    "tag": "tagging",
    "retag": "tagging",
    "Lexicon": "lexicon",
    "Ontology": "lexicon",
    "LexiconTagger": "tagger",
    "Run": "runs",
    "Query": "runs",
    "read_documents": "corpus",
    "export": "annotations",
    "read_annotated": "annotations",
    "evaluate": "evaluate",
    "agree": "evaluate",
    "train": "learn.teaching",
    "train_vectors": "expand",
    "suggest": "expand",
    "mine": "expand",
    "apply": "expand",
    "classify": "events.classifying",
    "sample": "events.sampling",
    "cluster": "events.clustering",
    "correct": "events.correcting",
    "graph": "events.rdf",
    "VoorvalError": "errors",
    "VoorvalWarning": "errors",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("voorval")
    if name not in _MODULES:
        hint = import_module("voorval.errors").did_you_mean(name, _MODULES)
        raise AttributeError(f"voorval has no '{name}'.{hint}")
    module = import_module(f"voorval.{_MODULES[name]}")
    # The package `evaluate` has taken that name by now, and can be called.
    return globals().setdefault(name, getattr(module, name))


def __dir__() -> list[str]:
    return [*_MODULES, "__version__"]
