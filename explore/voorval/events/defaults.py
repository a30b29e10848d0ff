"""What passages and clusters are made with, unless the user says otherwise."""

AROUND = 300
"""Characters on each side of a mention."""


def default_likeness(unit: str) -> float:
    # Set on the development split of ECB+. Among short passages of one archive, that much likeness is common.
    return 0.25 if unit == "mention" else 0.14
