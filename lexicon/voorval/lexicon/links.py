"""Search strings and links for a transcription viewer. The defaults are GLOBALISE's."""

import re
from functools import cache
from urllib.parse import quote

from voorval.lexicon.conditions import GAP_WORDS, phrase_parts
from voorval.lexicon.entries import Lexicon
from voorval.lexicon.ontology import BUNDLED


@cache
def _viewer() -> dict[str, str]:
    import tomllib

    return tomllib.loads((BUNDLED / "links.toml").read_text("utf-8"))


def search_query(lexicon: Lexicon) -> str:
    """Every form, quoted and joined by OR."""
    return " OR ".join(map(_quoted, dict.fromkeys(form for form, _ in lexicon.distinct)))


def _quoted(form: str) -> str:
    parts = phrase_parts(form)
    escaped = " ".join(parts).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"~{GAP_WORDS}' if len(parts) > 1 else f'"{escaped}"'


def search_link(query: str, template: str | None = None) -> str:
    """The viewer's address that runs the query."""
    return (template or _viewer()["search"]).replace("{query}", quote(query, safe=""))


def page_link(page: str | None, template: str | None = None) -> str | None:
    """The viewer's address of a scan; None if the viewer would not know the page."""
    if not page or not (template or re.match(_viewer()["pages"], page)):
        return None
    return (template or _viewer()["page"]).replace("{page}", quote(page, safe=""))
