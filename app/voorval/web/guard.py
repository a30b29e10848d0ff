"""Keeps other sites and other people out."""

import hmac
import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD = 32 << 20
MAX_RECOMMENDING = 256 << 20
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach that address."""
    address = _address(host)
    return host == "localhost" or bool(address and address.is_loopback)


def is_everywhere(host: str) -> bool:
    """Whether a server on that address listens on all of this machine's."""
    address = _address(host)
    return not host or bool(address and address.is_unspecified)


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


class Guard:
    """Checks each request's host, origin, token and size before the application sees it."""

    def __init__(self, app: ASGIApp, hosts: Iterable[str] = (), token: str | None = None) -> None:
        self._app = app
        self._hosts = {host.lower() for host in hosts}
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # INCEpTION can only be given an address, so the token may be the start of the path.
        first, *rest = scope["path"].removeprefix("/").split("/", 1)
        if in_path := self._is_token(first):
            scope = {**scope, "path": "/" + "".join(rest)}
        limit = MAX_RECOMMENDING if scope["path"] in ("/predict", "/train") else MAX_UPLOAD
        received = 0
        too_large = f"The upload is over {limit >> 20} MB. Use the voorval command for files of that size."

        async def limited() -> Message:
            nonlocal received
            if int(request.headers.get("content-length", 0)) > limit:
                raise HTTPException(413, too_large)
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise HTTPException(413, too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *_HEADERS]
            await send(message)

        request = Request(scope)
        refusal = self._refusal(request, in_path)
        return await (refusal or self._app)(scope, limited, with_headers)

    def _is_token(self, offered: str) -> bool:
        return bool(self._token and hmac.compare_digest(offered.encode(errors="replace"), self._token.encode()))

    def _refusal(self, request: Request, token_in_path: bool) -> Response | None:
        header = request.headers.get("host", "")
        host = _host_name(header)
        # Another site can point its name at this machine, but not an address.
        if not (is_loopback(host) or host in self._hosts or (self._token and _address(host))):
            return PlainTextResponse("Unknown host name. Start voorval serve with --allow-host NAME to use it.", 400)
        origin = request.headers.get("origin")
        site = request.headers.get("sec-fetch-site", "none")
        foreign = site not in ("none", "same-origin") or (origin is not None and origin.partition("://")[2] != header)
        if foreign and request.method not in ("GET", "HEAD"):
            return PlainTextResponse("Other sites may not send data here.", 403)
        # Browsers share cookies between the ports of a host, so each server's has a name of its own.
        cookie = f"voorval_token_{(request.scope.get('server') or ('', 0))[1]}"
        if self._token and request.method == "GET" and self._is_token(request.query_params.get("token", "")):
            response = RedirectResponse(request.url.remove_query_params("token"), 303)
            response.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return response
        offered = (request.cookies.get(cookie, ""), request.headers.get("authorization", "").removeprefix("Bearer "))
        if self._token and not token_in_path and not any(map(self._is_token, offered)):
            return PlainTextResponse("Open the address with the token, as voorval serve printed it.", 401)
        return None
