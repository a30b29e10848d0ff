"""From decisions to the lexicon, and from the lexicon to the run."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from voorval.expand.applying import Applied, apply
from voorval.expand.log import log_path
from voorval.expand.sheet import show_in_sheet
from voorval.files.outputs import create_file, free_name
from voorval.files.receipts import digest
from voorval.lexicon.entries import BUNDLED_LEXICON
from voorval.runs.folder import RunFolder
from voorval.tagging import retag
from voorval.web.deciding import board_of, curator_of
from voorval.web.site import Site, render, site_of

_UPDATES = ThreadPoolExecutor(1)


def preview(request: Request) -> Response:
    """What Apply would change. With the bundled lexicon, the offer of a copy."""
    site = site_of(request)
    if not site.lexicon_files:
        return render(request, "own-copy.html", path=_name_for_a_copy(site))
    planned = _applied(site, dry_run=True)
    return render(request, "apply.html", planned=planned, shown=_mark_of(planned))


def carry_out(request: Request) -> Response:
    """Apply, if the changes are still those that the page showed."""
    site = site_of(request)
    if not site.lexicon_files:
        return RedirectResponse("/curate/apply", 303)
    shown = request.query_params.get("shown")
    done = _applied(site, curator=curator_of(request), confirm=lambda planned: _mark_of(planned) == shown)
    counts = f"added={done.added}&removed={done.removed}&changed={done.changed}"
    return RedirectResponse(f"/curate/apply?{counts if done.is_done else 'meanwhile=1'}", 303)


def start_a_copy(request: Request) -> Response:
    """From now on the site has a lexicon of its own. The decisions so far follow it."""
    site = site_of(request)
    if not site.lexicon_files:
        path = _name_for_a_copy(site)
        create_file(path, BUNDLED_LEXICON.read_bytes())
        site.recipe = replace(site.recipe, lexicons=(path,))
        # So that the next server finds the copy.
        if os.path.exists(site.sheet):
            show_in_sheet(site.sheet, [], site.lexicon().ontology, path)
    return RedirectResponse("/curate/apply?copied=1", 303)


def start_update(request: Request) -> Response:
    """Bring the run up to date, in the background."""
    site = site_of(request)
    folder = site.run().path
    if site.run_is_behind() and (site.update is None or site.update.done()):
        options: dict[str, Any] = {"ontology": site.recipe.ontology, "progress": False}
        site.update = _UPDATES.submit(retag, folder, site.lexicon_files, **options)
    return RedirectResponse("/curate/update", 303)


def update_page(request: Request) -> Response:
    """How far the update is; and then what each type gained and lost."""
    site = site_of(request)
    if site.update is None or not site.run_folder:
        return RedirectResponse("/curate", 303)
    if site.update.done():
        return render(request, "update.html", changes=site.update.result())
    folder = RunFolder(site.run_folder)
    total = len(folder.manifest().get("parts", ()))
    response = render(request, "update.html", changes=None, done=folder.pending_count(), total=total)
    response.headers["refresh"] = "1"
    return response


def _applied(site: Site, **options: Any) -> Applied:
    # The log has the sheet's decisions by now, so a row that cannot count holds up no others.
    board_of(site)
    return apply(None, site.lexicon_files, ontology=site.tagger().ontology, **options)


def _mark_of(planned: Applied) -> str:
    return digest(planned.changes.rows())[:16]


def _name_for_a_copy(site: Site) -> Path:
    path = Path(site.sheet).with_name("lexicon.csv")
    is_taken = path.exists() or log_path(path).exists()
    return free_name(path, "own") if is_taken else path
