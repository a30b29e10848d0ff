"""What gives each token its probabilities. The tasks do not know which kind they have."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from voorval.learn.tokens import View
from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix

Probabilities = Callable[[int, Offsets | None], Matrix]
"""For a head's number, and optionally only some items."""


class Head(NamedTuple):
    """One thing to predict for each item."""

    size: int
    chained: bool
    """Whether neighbours' tags bear on each other, as B and I do."""
    labels: Sequence[str] = ()
    """What its tags stand for, unless those are only edges or relations."""


class Labeller(ABC):
    """Gives the items of a view a probability for each tag of each head."""

    @abstractmethod
    def read(self, view: View) -> Probabilities:
        """Look at the view once, for all heads."""

    @abstractmethod
    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights, and return what else is needed to load them."""
