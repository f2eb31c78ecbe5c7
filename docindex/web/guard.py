"""Who may ask, and the headers that keep a browser from running anything but our own script."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Collection
from urllib.parse import parse_qs, quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from docindex.web.rendering import render
from docindex.web.responses import refusal

MAX_FORM_BYTES = 4_096
COOKIE_SECONDS = 30 * 24 * 3600

_HOST = re.compile(r"([\w.-]+|\[[\w:.]+\])(?::\d+)?")
_OPEN_PATHS = "/api/health", "/static/style.css", "/static/icon.svg", "/static/page.js"
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"private, no-cache"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_name(header: str) -> str:
    """Of `name`, `name:port` or `[address]:port`. Empty if it is none of these."""
    match = _HOST.fullmatch(header.lower())
    return match[1].strip("[]") if match else ""


class Guard:
    """Checks the Host header, unless `hosts` is None, and then the token, unless that is None.

    Any web page can point its own name at 127.0.0.1 and so read a local server. Only the Host header gives it away.
    """

    def __init__(self, app: ASGIApp, token: str | None, hosts: Collection[str] | None) -> None:
        self._app = app
        self._token = token
        self._hosts = hosts
        # Browsers send a cookie to every port of a host. So it is not the token, and each token's has its own name.
        digest = hmac.new((token or "").encode(), b"docindex cookie", hashlib.sha256).hexdigest()
        self._cookie_name, self._cookie = f"docindex-{digest[:8]}", digest[8:]
        self._passed_host: bytes | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        answer = self._check_host(scope) or (self._token and await self._check_token(Request(scope, receive)))
        return await (answer or self._app)(scope, receive, send_with_headers)

    def _check_host(self, scope: Scope) -> Response | None:
        header = dict(scope["headers"]).get(b"host", b"")
        if self._hosts is None or header == self._passed_host:
            return None
        if is_loopback(name := host_name(header.decode("latin-1"))) or name in self._hosts:
            self._passed_host = header
            return None
        return refusal(scope["path"], 400, "The server does not answer to this host name. Start it with --allow-host.")

    async def _check_token(self, request: Request) -> Response | None:
        path, (scheme, _, bearer) = request.scope["path"], request.headers.get("authorization", "").partition(" ")
        if path in _OPEN_PATHS or (scheme.lower() == "bearer" and _same(bearer.strip(), self._token)):
            return None
        if request.method == "POST" and not path.startswith("/api/"):
            return await self._sign_in(request)
        if _same(request.cookies.get(self._cookie_name, ""), self._cookie):
            return None
        if path.startswith(("/api/", "/openapi.json")):
            return refusal(path, 401, "Send the server's token, as `Authorization: Bearer TOKEN`.", _CHALLENGE)
        return HTMLResponse(render("sign_in.html", refused=False), 401, _CHALLENGE)

    async def _sign_in(self, request: Request) -> Response:
        """The form posts to the page that was wanted, so the token is never part of a URL."""
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_FORM_BYTES:
            return refusal("/", 413, f"A form may have {MAX_FORM_BYTES:,} bytes, and must state its length.")
        form = parse_qs((await request.body()).decode(errors="replace"))
        if not _same(form.get("token", [""])[0].strip(), self._token):
            return HTMLResponse(render("sign_in.html", refused=True), 401, _CHALLENGE)
        # With a second slash in front, the path would name another site.
        path, query = "/" + quote(request.scope["path"].lstrip("/")), request.scope["query_string"].decode("latin-1")
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        secure = request.scope["scheme"] == "https"
        response.set_cookie(self._cookie_name, self._cookie, COOKIE_SECONDS, httponly=True, secure=secure)
        return response


def _same(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(), secret.encode())
