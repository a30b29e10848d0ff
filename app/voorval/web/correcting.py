"""The forms that gather a run's events, and that merge, split and correct them."""

from functools import partial
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from voorval.errors import VoorvalError
from voorval.runs.events import Events, events_folder, has_events
from voorval.web.deciding import curator_of
from voorval.web.site import site_of
from voorval.wordindex.terms import alternatives

_FIELDS = ("label", "date", "place", "participants", "note")


async def gather(request: Request) -> Response:
    """Cluster the run for some types. For the same types as before, the other settings stay too."""
    from voorval.events.clustering import cluster

    run = site_of(request).run()
    async with request.form() as form:
        types = alternatives(str(form.get("type", "")).strip() or None)
    options: dict[str, Any] = {}
    if has_events(events_folder(run)) and (settings := Events(events_folder(run)).settings)["types"] == types:
        options = {name: settings.get(name) for name in ("unit", "around", "encoder")} | {
            "likeness": settings["threshold"]
        }
    elif not types:
        raise VoorvalError("name the type of the events to gather, such as Sinking.")
    await run_in_threadpool(partial(cluster, run.path, types=types, progress=False, **options))
    return RedirectResponse("/events", 303)


async def take_correction(request: Request) -> Response:
    """Make the change that the form's button names, and show the event as it now is."""
    from voorval.events.correcting import correct

    async with request.form() as form:
        events = _numbers(form, "event")
        change = _change(form)
        curator = curator_of(request) or " ".join(str(form.get("curator", "")).split())
    if not curator:
        raise VoorvalError("give your name, which is kept with your correction.")
    address = f"/events/{events[0]}" if events else "/events"
    if change != {"fields": {}}:
        changed = await run_in_threadpool(
            partial(correct, site_of(request).run().path, events, curator=curator, **change)
        )
        address = f"/events/{changed['cluster'][0]}" if changed.height and "merge" in change else address
    return RedirectResponse(address, 303)


def _numbers(form: FormData, name: str) -> list[int]:
    values = [str(value).strip() for value in form.getlist(name) if str(value).strip()]
    if not all(value.isascii() and value.isdecimal() and len(value) < 13 for value in values):
        raise HTTPException(400, "An event or a report is named by its number.")
    return list(map(int, values))


def _change(form: FormData) -> dict[str, Any]:
    action = form.get("action")
    if action == "set":
        # Only what was changed is a person's.
        return {"fields": {name: form.get(name, "") for name in _FIELDS if form.get(name) != form.get(f"was-{name}")}}
    if action == "split" and not form.getlist("report"):
        raise VoorvalError("tick the reports that are of another event.")
    changes: dict[Any, dict[str, Any]] = {
        "merge": {"merge": True},
        "split": {"split": _numbers(form, "report")},
        "drop": {"drop": True},
        "restore": {"drop": False},
        "undo": {"undo": True},
    }
    return changes.get(action, {})
