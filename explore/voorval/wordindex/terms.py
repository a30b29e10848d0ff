"""The words that people ask for: typed with alternatives, or listed in a file."""

import os
import re
from pathlib import Path
from typing import Any

from voorval.errors import ContentError, VoorvalError, at_place, warn
from voorval.files.sheets import open_sheets
from voorval.files.text import decode
from voorval.options import listed

_TABLES = (".csv", ".tsv", ".xlsx")
_COLUMNS = {"term": ("form", "word", "words", "term", "name", "names", "place", "places", "text")}
_BETWEEN = re.compile(r"[|;\r\n]")
_MOST_TERMS = 5000


def with_files(terms: list[Any]) -> list[Any]:
    """With a Path for each that names a list: one that begins with @, or has the ending of one."""

    def resolved(term: Any) -> Any:
        is_a_list = isinstance(term, str) and (term.startswith("@") or term.lower().endswith((".txt", *_TABLES)))
        return Path(term.removeprefix("@")) if is_a_list else term

    return list(map(resolved, terms))


def alternatives(terms: Any) -> list[str]:
    """Of texts with `|` or `;` in them, and of the files that Paths name."""
    texts = [
        text for term in listed(terms) for text in (_read(Path(term)) if isinstance(term, os.PathLike) else [term])
    ]
    found = dict.fromkeys(piece.strip() for text in texts for piece in _BETWEEN.split(str(text)))
    found.pop("", None)
    if texts and not found:
        raise VoorvalError(f"{texts[0]!r} has nothing to search for.")
    if len(found) > _MOST_TERMS:
        raise VoorvalError(f"there are {len(found):,} alternatives. Give at most {_MOST_TERMS:,}.")
    return list(found)


def _read(path: Path) -> list[str]:
    """A line each; of a table, the column that is headed as such, or else all of the first."""
    terms = []
    if path.suffix.lower() in _TABLES:
        with open_sheets(path, _COLUMNS, []) as sheets:
            for sheet in sheets:
                if not sheet.positions:
                    terms += sheet.header[:1]
                if not sheet.positions and len(sheet.header) > 1:
                    warn(f"{path}: '{sheet.header[0]}' is searched for too. If it is a header, change it to 'name'.")
                terms += [cells[sheet.positions.get("term", 0)] for _, cells in sheet.rows]
    else:
        try:
            terms = decode(path.read_bytes()).text.splitlines()
        except OSError as error:
            raise VoorvalError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
        except ContentError as error:
            raise VoorvalError(at_place(str(path), error)) from error
    if not "".join(terms).strip():
        raise VoorvalError(f"{path} lists no words. Write one on each line.")
    return terms
