"""Search strings and links for a transcription viewer. The defaults are in data/links.toml."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote

from voorval.lexicon.conditions import GAP_WORDS, phrase_parts
from voorval.lexicon.entries import Lexicon
from voorval.lexicon.ontology import BUNDLED

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


@cache
def _viewer() -> dict[str, Any]:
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


def page_link(page: str | None, template: str | None = None, facts: Mapping[str, Any] | None = None) -> str | None:
    """The viewer's address of a scan; None if no viewer would know the page, or a fact that it needs is missing."""
    if not page:
        return None
    if template:
        digits = re.search(r"(\d{1,9})\D*$", page)
        return _filled(template, {"page": page, "number": digits and int(digits[1]), **(facts or {})})
    for viewer in _viewer()["viewers"]:
        if found := re.match(viewer["pages"], page):
            return _filled(viewer["address"], found.groupdict())
    return None


def placeholders_in(template: str) -> list[str]:
    """The names between its braces, as columns are named."""
    return [_as_a_column(name) for name in _PLACEHOLDER.findall(template)]


def _as_a_column(name: str) -> str:
    return "_".join(name.lower().split())


def _filled(template: str, facts: Mapping[str, Any]) -> str | None:
    """A fact that the template begins with is an address itself."""

    def value(found: re.Match[str]) -> str:
        text = str(facts[_as_a_column(found[1])])
        return text if found.start() == 0 and text.startswith(("http://", "https://")) else quote(text, safe="")

    if any(facts.get(name) in (None, "") for name in placeholders_in(template)):
        return None
    return _PLACEHOLDER.sub(value, template)
