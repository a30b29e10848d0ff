"""The application: its routes, and its server."""

import logging
import secrets
import socket
from collections.abc import Callable, Iterable

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from voorval.annotations.learner import Learner
from voorval.errors import VoorvalError
from voorval.web import curate, events, explore, reader, recommender, trying
from voorval.web.guard import Guard, is_loopback
from voorval.web.site import Site, render, site_of

_SHORTEST_TOKEN = 16


def _home(request: Request) -> Response:
    return RedirectResponse("/explore") if site_of(request).run_folder else trying.form(request)


def _problem(request: Request, error: Exception) -> Response:
    status, message = (error.status_code, error.detail) if isinstance(error, HTTPException) else (400, str(error))
    if message == "no run":
        return render(request, "no-run.html")
    if "text/html" in request.headers.get("accept", ""):
        return render(request, "problem.html", status, message=message)
    return PlainTextResponse(message, status)


def _is_no_offer_to_upgrade(record: logging.LogRecord) -> bool:
    """uvicorn would log each request of INCEpTION, with the advice to install what breaks it."""
    return not str(record.msg).startswith(("Unsupported upgrade request", "No supported WebSocket library"))


def create_app(site: Site, hosts: Iterable[str] = (), token: str | None = None) -> Starlette:
    """The pages and the recommender, behind the guard. `hosts` are the names by which they may be reached."""
    routes = [
        Route("/", _home),
        Route("/try", trying.form),
        Route("/try", trying.submit, methods=["POST"]),
        Route("/try/{key}", trying.result),
        Route("/try/{key}/mentions.{suffix}", trying.result_table),
        Route("/explore", explore.explore_page),
        Route("/explore/timeline", explore.timeline),
        Route("/explore/timeline.{suffix}", explore.timeline_file),
        Route("/explore/mentions.{suffix}", explore.mentions_file),
        Route("/read", reader.reader_page),
        Route("/events", events.events_page),
        Route("/events.{suffix}", events.events_file),
        Route("/events/{number:int}", events.event_page),
        Route("/events/{number:int}/reports.{suffix}", events.reports_file),
        Route("/curate", curate.curate_page),
        Route("/curate/suggestions.{suffix}", curate.sheet_file),
        Route("/curate/decide", curate.save, methods=["POST"]),
        Route("/curate/accept", curate.accept_filtered, methods=["POST"]),
        Route("/curate/apply", curate.apply_decisions, methods=["POST"]),
        Route("/predict", recommender.predict, methods=["POST"]),
        Route("/train", recommender.learn, methods=["POST"]),
        Mount("/static", StaticFiles(packages=[("voorval.web", "static")])),
    ]
    guard = Middleware(Guard, hosts=hosts, token=token)
    app = Starlette(
        routes=routes, middleware=[guard], exception_handlers={VoorvalError: _problem, HTTPException: _problem}
    )
    app.state.site = site
    app.state.learner = Learner(site.recipe, site.tagger)
    return app


def serve(
    site: Site,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    hosts: Iterable[str] = (),
    announce: Callable[[str], None] = print,
) -> None:
    """Serve until interrupted. A server that others can reach gets a token, whether one is given or not."""
    if token and not (
        len(token) >= _SHORTEST_TOKEN and token.isascii() and token.replace("-", "").replace("_", "").isalnum()
    ):
        raise VoorvalError(f"the token must be {_SHORTEST_TOKEN} or more letters and digits.")
    hosts = list(hosts)
    token = token or (None if is_loopback(host) and not hosts else secrets.token_urlsafe(24))
    site.tagger()
    if site.run_folder:
        site.run()
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise VoorvalError(f"cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from error
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    announce(f"Pages:       {address}/{f'?token={token}' if token else ''}")
    announce(f"Recommender: {address}/{token or ''}".rstrip("/"))
    app = create_app(site, [host, *hosts], token)
    logging.getLogger("uvicorn.error").addFilter(_is_no_offer_to_upgrade)
    # Java's client offers to upgrade to HTTP/2, at which httptools drops the request's body.
    config = uvicorn.Config(app, http="h11", ws="none", log_level="warning", access_log=False)
    uvicorn.Server(config).run([listener])
