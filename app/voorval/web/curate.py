"""Curate: the suggestions as cards, and an entry of the lexicon as one."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from voorval.errors import VoorvalError
from voorval.expand.curation import Board
from voorval.expand.rows import FROM_READING, LIMITED, SIGNALS, Suggestion
from voorval.expand.sheet import as_frame, with_notes
from voorval.runs.usage import usage
from voorval.spelling import normalise
from voorval.web.deciding import STATES, board_of, curator_of, for_the_page, progress_of
from voorval.web.paging import PAGE_SIZE
from voorval.web.site import download, number_in, render, site_of


def curate_page(request: Request) -> Response:
    """The suggestions that fit the filters. A page starts at a place in the whole list, which no decision moves."""
    board = board_of(site_of(request))
    places = _filtered(request, board.cards)
    start = number_in(request, "at", 0)
    earlier = [place for place in places if place < start]
    later = places[len(earlier) :]
    return render(
        request,
        "curate.html",
        **_shared_values(request, board),
        everything=board.cards,
        rows=[board.cards[place] for place in later[:PAGE_SIZE]],
        previous=earlier[-PAGE_SIZE:][0] if earlier else None,
        following=later[PAGE_SIZE] if len(later) > PAGE_SIZE else None,
        counts=progress_of(board),
        problems=board.problems,
        states=[*STATES, "all"],
    )


def entry_page(request: Request) -> Response:
    """An entry with its neighbours in the run, to give it conditions."""
    site = site_of(request)
    form, label = (request.query_params.get(name, "") for name in ("form", "label"))
    entry = site.lexicon().distinct.get((normalise(form), label))
    if entry is None:
        raise VoorvalError(f"The lexicon has no '{form}' as {label}.")
    board = board_of(site)
    cells = {"kind": LIMITED, "relation": entry.relation, "suggested": f"{entry.form}: {label}{FROM_READING}"}
    row = Suggestion(entry.form, label, cells=cells | entry.conditions.cells(), number=len(board.log.rows))
    waiting = board.log.on_card(row.card)
    if waiting and waiting.decision and row.keys[0] in board.log.pending:
        row = waiting.with_cells(kind=LIMITED)._replace(number=row.number)
    if site.run_folder:
        row = row.with_cells(**site.of_run(("usage", form, label), lambda: usage(site.run(), form, label)))
    return render(request, "entry.html", **_shared_values(request, board), row=row)


def sheet_file(request: Request) -> Response:
    """Download the rows that fit the filters."""
    cards = board_of(site_of(request)).cards
    rows = [cards[place] for place in _filtered(request, cards)]
    return download([with_notes(rows)], "suggestions", request.path_params["suffix"])


def _shared_values(request: Request, board: Board) -> dict[str, Any]:
    labels = (row.label for row in board.cards if row.label and not row.problem)
    return {
        "ontology": site_of(request).tagger().ontology.including(labels),
        "log": board.log,
        "curator": curator_of(request),
        "for_the_page": for_the_page,
        "signals": SIGNALS,
    }


def _filtered(request: Request, rows: list[Suggestion]) -> list[int]:
    """The places of those that fit."""
    given = request.query_params
    least = number_in(request, "score", 0) / 100
    state = given.get("state", "")
    text = given.get("text", "").strip().lower()
    scores = as_frame([row.cells for row in rows])["score"].fill_null(1) if least else [1] * len(rows)

    def fits(row: Suggestion, score: float) -> bool:
        words = (*row.words, row.cells.get("seed", ""))
        return (
            (state == "all" or row.decision == STATES.get(state, ""))
            and score >= least
            and any(text in word.lower() for word in words)
            and given.get("type", "") in ("", row.label)
            and given.get("kind", "") in ("", row.cells.get("kind"))
        )

    return [place for place, row in enumerate(rows) if row.words and not row.problem and fits(row, scores[place])]
