"""The names by which a table of metadata refers to documents."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

HEADINGS = {
    "document": ("document", "file", "filename", "path"),
    "id": ("id",),
    "folder": ("folder",),
    "volume": ("volume",),
    "inventory": ("inventory", "inventory number", "inv nr"),
}
CONTAINERS = ("folder", "volume", "inventory")
"""The roles of keys that name a group of documents. The others are `document`, and `id` for a table's rows alone."""
_LEADING_ZEROS = re.compile(r"(?<![^/])0+(?=[^/.])")
_WHOLE_DECIMAL = re.compile(r"(\d+)[.,]0")


def whole(cell: str) -> str:
    """A number without the `.0` that it gets in a column with gaps."""
    found = _WHOLE_DECIMAL.fullmatch(cell)
    return found[1] if found else cell


def comparable(name: str) -> str:
    """A name or path without what systems and spreadsheets change: case, composition and leading zeros."""
    name = name.lower() if name.isascii() else unicodedata.normalize("NFC", name.casefold())
    if "/" in name or "\\" in name:
        name = name.replace("\\", "/").removeprefix("./").strip("/")
    return _LEADING_ZEROS.sub("", name) if name.startswith("0") or "/0" in name else name


def keys_by_role(columns: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """Which of a table's columns, named as in HEADINGS, say what each row is about."""
    containers = {role: columns[role] for role in CONTAINERS if role in columns}
    distinct = {role: cells for role, cells in containers.items() if _has_no_repeats(cells)}
    own = columns.get("document", columns.get("id"))
    if own is None:
        return distinct or dict([next(iter(containers.items()))])
    if "document" not in columns and distinct and all(cell.isdecimal() for cell in own if cell):
        # These ids number the rows.
        return {**distinct, "id": own}
    if containers and not _has_no_repeats(own):
        outer = next(iter(containers.values()))
        return {"document": [f"{folder}/{name}" if name else "" for folder, name in zip(outer, own, strict=True)]}
    return {"document": own}


def _has_no_repeats(cells: Sequence[str]) -> bool:
    filled = [comparable(cell) for cell in cells if cell]
    return bool(filled) and len(set(filled)) == len(filled)
