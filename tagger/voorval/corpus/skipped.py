"""Counts the files that were passed over, to tell of them in a line or two."""

import os
from collections import Counter

from voorval.corpus.sources import EMPTY_FOLDER, OWN_OUTPUT, Notice
from voorval.errors import counted

_EXAMPLES = 3


class Skipped:
    """Stray files, and voorval's own results among the inputs."""

    def __init__(self) -> None:
        self._counts: Counter[bool] = Counter()
        self._examples: dict[bool, list[str]] = {False: [], True: []}
        """Both by whether the files are voorval's own."""

    def add(self, notice: Notice) -> None:
        """Take in a notice that is no failure."""
        if notice.cause == EMPTY_FOLDER:
            return
        is_ours = notice.cause == OWN_OUTPUT
        self._counts[is_ours] += 1
        if self._counts[is_ours] <= _EXAMPLES:
            self._examples[is_ours].append(os.path.basename(notice.place))

    def lines(self) -> list[str]:
        """One for each kind that was met."""
        lines = []
        for is_ours, count in sorted(self._counts.items()):
            what = f"{counted(count, 'result')} of voorval's own" if is_ours else counted(count, "stray file")
            more = ", ..." if count > _EXAMPLES else ""
            lines.append(f"Skipped {what} ({', '.join(self._examples[is_ours])}{more}).")
        return lines
