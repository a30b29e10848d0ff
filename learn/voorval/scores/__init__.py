"""Comparing two sets of mentions or labels, and the figures that come of it."""

from voorval.scores.base import Scores
from voorval.scores.evaluation import Evaluation
from voorval.scores.passages import PassageScores
from voorval.scores.protocols import Protocol

__all__ = ["Evaluation", "PassageScores", "Protocol", "Scores"]
