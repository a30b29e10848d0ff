"""Bundled models, which read each word in its context and find all layers at once."""

from pathlib import Path

BUNDLED = Path(__file__).with_name("models")
DESCRIPTION = "about.json"


def bundled_name(model: object) -> str | None:
    """The bundled model that a user means by this, if any. A path object always means a folder."""
    name = model.lower() if isinstance(model, str) and model.isalpha() else None
    return name if name and (BUNDLED / name / DESCRIPTION).exists() else None
