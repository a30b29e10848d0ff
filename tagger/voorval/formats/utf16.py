"""UIMA is written in Java, where a character outside the basic plane counts for two."""

import re
from bisect import bisect_left


class Utf16:
    """Converts offsets into one text between code points and Java's units."""

    def __init__(self, text: str) -> None:
        self._points = [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", text)]
        self._units = [point + before + 1 for before, point in enumerate(self._points)]
        self.length = len(text) + len(self._points)

    def units(self, point: int) -> int:
        """Java's offset for ours."""
        return point + bisect_left(self._points, point)

    def point(self, units: int) -> int:
        """Our offset for Java's."""
        return units - bisect_left(self._units, units)
