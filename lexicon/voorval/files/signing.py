"""Who made a decision, and when."""

import getpass
from datetime import UTC, datetime


def stamp(curator: str | None) -> dict[str, str]:
    """The cells that say who decided, and when."""
    return {"curator": curator or getpass.getuser(), "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
