"""The kinds of text on a page."""

from enum import IntEnum


class TextKind(IntEnum):
    """All but the first are *apparatus*."""

    SOURCE = 0
    HEAD = 1
    STAMP = 2
    NOTE = 3
    EDITOR = 4
    INDEX = 5


IN_WORDS = {
    TextKind.HEAD: "running heads",
    TextKind.STAMP: "library stamps",
    TextKind.NOTE: "editors' notes",
    TextKind.EDITOR: "editors' introductions",
    TextKind.INDEX: "indexes",
}
