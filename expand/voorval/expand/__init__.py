"""Growing a lexicon: vectors, suggestions and decisions."""

from voorval.expand.applying import apply
from voorval.expand.curation import decide
from voorval.expand.mining import mine
from voorval.expand.rows import Suggestion
from voorval.expand.sheet import read_suggestions
from voorval.expand.suggesting import Wanted, suggest
from voorval.expand.training import train_vectors

__all__ = [
    "Suggestion",
    "Wanted",
    "apply",
    "decide",
    "mine",
    "read_suggestions",
    "suggest",
    "train_vectors",
]
