"""Measuring taggers against annotators, and annotators against each other."""

from voorval.evaluate.agreement import Agreement, agree
from voorval.evaluate.errors import error_tables
from voorval.evaluate.protocols import Protocol
from voorval.evaluate.scores import Evaluation, evaluate

__all__ = ["Agreement", "Evaluation", "Protocol", "agree", "error_tables", "evaluate"]
