"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable
from typing import Any


class Progress:
    """Shows how far some work is, once it has taken long enough to matter."""

    def __init__(self, title: str, total: Callable[[], int | None], unit: str = "B", shown: bool = True) -> None:
        """`total` is only called once the bar appears. In a log, it prints twice a minute."""
        self._title = title
        self._total = total
        self._unit = unit
        is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._interval = 0.2 if is_watched else 30
        self._due = time.monotonic() + max(self._interval, 0.7) if shown else float("inf")
        self._bar: Any = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def reach(self, position: int) -> None:
        """Note that so much is done in all."""
        if self._bar is not None:
            self._bar.update(position - self._bar.n)
        elif time.monotonic() > self._due:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._title,
                total=self._total(),
                initial=position,
                unit=self._unit,
                unit_scale=self._unit == "B",
                mininterval=self._interval,
                maxinterval=60,
                leave=False,
            )
