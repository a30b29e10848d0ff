"""The application: its routes, and its server."""

import logging
import secrets
import socket
from collections.abc import Callable, Iterable, Iterator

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
from voorval.runs.citing import check_link
from voorval.web import (
    changes,
    correcting,
    curate,
    deciding,
    events,
    explore,
    judging,
    reader,
    recommender,
    timeline,
    trying,
)
from voorval.web.guard import Guard, is_everywhere, is_loopback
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
        Route("/explore/timeline", timeline.timeline),
        Route("/explore/timeline.{suffix}", timeline.timeline_file),
        Route("/explore/mentions.{suffix}", explore.mentions_file),
        Route("/explore/spellings.{suffix}", explore.spellings_file),
        Route("/judge", judging.judge_page),
        Route("/judge", judging.take_verdict, methods=["POST"]),
        Route("/judge/sample.{suffix}", judging.sample_file),
        Route("/read", reader.reader_page),
        Route("/read/mentions.{suffix}", reader.page_file),
        Route("/events", events.events_page),
        Route("/events/gather", correcting.gather, methods=["POST"]),
        Route("/events/correct", correcting.take_correction, methods=["POST"]),
        Route("/events.{suffix}", events.events_file),
        Route("/events/{number:int}", events.event_page),
        Route("/events/{number:int}/reports.{suffix}", events.reports_file),
        Route("/curate", curate.curate_page),
        Route("/curate/suggestions.{suffix}", curate.sheet_file),
        Route("/curate/entry", curate.entry_page),
        Route("/curate/decide", deciding.save, methods=["POST"]),
        Route("/curate/news", deciding.news),
        Route("/curate/apply", changes.preview),
        Route("/curate/apply", changes.carry_out, methods=["POST"]),
        Route("/curate/copy", changes.start_a_copy, methods=["POST"]),
        Route("/curate/update", changes.update_page),
        Route("/curate/update", changes.start_update, methods=["POST"]),
        Route("/predict", recommender.predict, methods=["POST"]),
        Route("/train", recommender.learn, methods=["POST"]),
        Mount("/static", StaticFiles(packages=[("voorval.web", "static")])),
    ]
    guard = Middleware(Guard, hosts=hosts, token=token)
    app = Starlette(
        routes=routes, middleware=[guard], exception_handlers={VoorvalError: _problem, HTTPException: _problem}
    )
    site.is_shared = token is not None
    app.state.site = site
    app.state.learner = Learner(site.recipe, site.tagger)
    return app


def addresses(host: str, port: int, hosts: list[str], token: str | None) -> Iterator[str]:
    """The lines that say where a server is found."""
    name = _name_to_open(host, hosts)
    address = f"http://{f'[{name}]' if ':' in name else name}:{port}"
    entrance = f"/?token={token}" if token else "/"
    yield f"Pages:       {address}{entrance}"
    yield f"Recommender: {address}/{token or ''}".rstrip("/")
    if hosts and is_loopback(host):
        yield f"Colleagues:  http://{hosts[0]}{entrance} through your proxy. Without one, add --host 0.0.0.0."


def _name_to_open(host: str, hosts: list[str]) -> str:
    if hosts and not is_loopback(host):
        return hosts[0]
    return socket.gethostname() if is_everywhere(host) else host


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
    if site.run_folder:
        check_link(site.run(), site.link)
    site.adopt_a_lexicon()
    site.tagger()
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise VoorvalError(f"cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from error
    for line in addresses(host, listener.getsockname()[1], hosts, token):
        announce(line)
    announce(f"Lexicon:     {', '.join(map(str, site.lexicon_files)) or 'bundled. Curate can start your own copy.'}")
    app = create_app(site, [host, _name_to_open(host, hosts), *hosts], token)
    logging.getLogger("uvicorn.error").addFilter(_is_no_offer_to_upgrade)
    # Java's client offers to upgrade to HTTP/2, at which httptools drops the request's body.
    config = uvicorn.Config(app, http="h11", ws="none", log_level="warning", access_log=False)
    uvicorn.Server(config).run([listener])
