"""Takes curators' decisions from the pages, and tells each page what the others have decided."""

from collections import Counter
from typing import Any
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from voorval.errors import ContentError, VoorvalError
from voorval.expand.curation import Board, ClashError, Curation, NewTypeError
from voorval.expand.rows import ACCEPT, ADD, FROM_READING, REJECT, REMOVE, Suggestion
from voorval.files.signing import stamp
from voorval.lexicon.conditions import HEADINGS
from voorval.spelling import normalise
from voorval.web.site import Site, last_changes, number_in, site_of

STATES = {"open": "", "accepted": ACCEPT, "rejected": REJECT}
_CELLS = ("spellings", "suggested", "seed", "kind", "relation", *HEADINGS)
_LONGEST_NAME = 60


def curation_of(site: Site) -> Curation:
    """The site's sheet, and the log of its lexicon."""
    return Curation(site.sheet, site.lexicon_files, site.tagger().ontology)


def board_of(site: Site) -> Board:
    """Read again only when a file has changed."""
    curation = curation_of(site)
    return site.boards.get((last_changes(site.sheet, curation.path), site.lexicon_version), curation.board)


def curator_of(request: Request) -> str:
    """The name that this browser gave; else the server's owner, unless it may be anyone."""
    site = site_of(request)
    name = " ".join(unquote(request.cookies.get("voorval_curator", "")).split())[:_LONGEST_NAME]
    return name or ("" if site.is_shared else stamp(site.curator)["curator"])


def for_the_page(row: Suggestion) -> dict[str, Any]:
    """A card, as a page holds it and sends it back. `seen` is the number of the last decision on it."""
    written = row.keeping(row.words).cells
    cells = {name: written.get(name, "") for name in _CELLS} | row.conditions.cells()
    own = {"card": row.card, "words": row.words, "label": row.label, "decision": row.decision, "action": row.action}
    return cells | own | {"seen": row.number, "curator": row.cells.get("curator", "")}


def progress_of(board: Board) -> dict[str, int]:
    """How many cards are in each state."""
    counts = Counter(row.decision for row in board.cards)
    return {state: counts[decision] for state, decision in STATES.items()}


def news(request: Request) -> Response:
    """The cards that were decided on after the decision of some number."""
    board = board_of(site_of(request))
    since = number_in(request, "since", 0)
    rows = [for_the_page(row) for row in board.cards if row.number > since and not row.problem]
    return JSONResponse({"rows": rows, "counts": progress_of(board), "seen": len(board.log.rows)})


async def save(request: Request) -> Response:
    """Save the decisions in the request's JSON, all or none. What the page has to ask about gets status 409."""
    try:
        decided = [_from_the_page(item) for item in await request.json()]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise HTTPException(400, "Send a list of objects with words, label, decision and action.") from error
    if not (curator := curator_of(request)):
        return JSONResponse({"ask": "name"}, 409)
    manner = {name: name in request.query_params for name in ("new_type", "undoing")}
    return await run_in_threadpool(_saved, site_of(request), decided, curator, manner)


def _from_the_page(item: Any) -> Suggestion:
    if item["decision"] not in STATES.values() or item["action"] not in (ADD, REMOVE):
        raise ValueError(item)
    if not isinstance(item["words"], list):
        raise TypeError(item)
    words = [" ".join(word.split()) for word in item["words"]]
    label = " ".join(item["label"].split())
    if not words or not label or any(";" in word or not any(map(str.isalnum, word)) for word in words):
        raise VoorvalError("Give a word or phrase, and an event type.")
    cells = {name: item.get(name, "").strip() for name in _CELLS} | {"spellings": "; ".join(words[1:])}
    if not cells["kind"] and not cells["suggested"]:
        cells["kind"] = "from reading"
    return Suggestion(words[0], label, item["decision"], item["action"], cells, number=int(item.get("seen", 0)))


def _saved(site: Site, decided: list[Suggestion], curator: str, manner: dict[str, bool]) -> Response:
    """Answers with each card as it is, and as it was, which the page sends back to undo."""
    lexicon = site.lexicon()
    for row in decided:
        is_listed = (normalise(row.form), lexicon.ontology[row.label].name) in lexicon.distinct
        if (row.action, row.decision) == (REMOVE, ACCEPT) and not is_listed and not manner["undoing"]:
            raise VoorvalError(f"The lexicon has no '{row.form}' as {row.label}, so there is nothing to remove.")
    try:
        pairs = curation_of(site).decide(map(_with_its_origin, decided), curator, "web", **manner)
    except ClashError as clash:
        about = {"message": str(clash), "seen": clash.theirs.number, "card": clash.card}
        return JSONResponse({"ask": "overrule", **about}, 409)
    except NewTypeError as error:
        return JSONResponse({"ask": "new type", "message": str(error)}, 409)
    except ContentError as error:
        raise VoorvalError(str(error)) from error
    return JSONResponse([{"before": for_the_page(before), "now": for_the_page(now)} for before, now in pairs])


def _with_its_origin(row: Suggestion) -> Suggestion:
    """A word that is met while reading gets a card of its own, so that one word can be proposed under two types."""
    if row.cells["suggested"]:
        return row
    return row.with_cells(suggested=f"{row.form}: {row.label}{FROM_READING}")
