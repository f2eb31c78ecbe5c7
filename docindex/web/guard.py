"""The checks before every request, and the headers that keep a browser from running anything but our own script."""

import hashlib
import hmac
from urllib.parse import parse_qs, quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from docindex.web.policy import Policy
from docindex.web.rendering import render
from docindex.web.responses import is_for_programs, refusal

MAX_FORM_BYTES = 4_096
COOKIE_SECONDS = 30 * 24 * 3600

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


class Guard:
    """Middleware that checks the Host header and then the token."""

    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self._app = app
        self._policy = policy
        self._token = policy.token or ""
        # Browsers send a cookie to every port of a host. So it is not the token, and each token's has its own name.
        digest = hmac.new(self._token.encode(), b"docindex cookie", hashlib.sha256).hexdigest()
        self._cookie_name, self._cookie = f"docindex-{digest[:8]}", digest[8:]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        answer = self._check_host(scope) or (self._token and await self._check_token(Request(scope, receive)))
        return await (answer or self._app)(scope, receive, send_with_headers)

    def _check_host(self, scope: Scope) -> Response | None:
        if self._policy.answers_to(Headers(scope=scope).get("host", "")):
            return None
        return refusal(scope["path"], 400, "The server does not answer to this host name. Start it with --allow-host.")

    async def _check_token(self, request: Request) -> Response | None:
        path, (scheme, _, bearer) = request.scope["path"], request.headers.get("authorization", "").partition(" ")
        if path in _OPEN_PATHS or (scheme.lower() == "bearer" and _same(bearer.strip(), self._token)):
            return None
        if request.method == "POST" and not is_for_programs(path):
            return await self._sign_in(request)
        if _same(request.cookies.get(self._cookie_name, ""), self._cookie):
            return None
        if is_for_programs(path):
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


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
