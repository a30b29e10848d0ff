"""Measuring taggers against annotators, and annotators against each other.

`voorval.evaluate(...)` calls this package's function `evaluate`.
"""

import inspect
import sys
from types import ModuleType

from voorval.evaluate.agreement import Agreement, agree
from voorval.evaluate.measuring import evaluate


class _Callable(ModuleType):
    """`voorval.evaluate` is the name of this package, and of the function that users call."""

    __call__ = staticmethod(evaluate)
    __signature__ = inspect.signature(evaluate)


sys.modules[__name__].__class__ = _Callable
__doc__ = inspect.getdoc(evaluate) or ""

__all__ = ["Agreement", "agree", "evaluate"]
