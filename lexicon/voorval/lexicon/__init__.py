"""What counts as an event word."""

from voorval.lexicon.changes import diff
from voorval.lexicon.checking import Problem, check
from voorval.lexicon.conditions import Conditions
from voorval.lexicon.entries import Lexicon, LexiconSource
from voorval.lexicon.links import search_link, search_query
from voorval.lexicon.ontology import EventType, Ontology
from voorval.lexicon.rows import Entry

__all__ = [
    "Conditions",
    "Entry",
    "EventType",
    "Lexicon",
    "LexiconSource",
    "Ontology",
    "Problem",
    "check",
    "diff",
    "search_link",
    "search_query",
]
