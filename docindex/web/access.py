"""Who may read the server: the checks of host name and token before every request, and the security headers."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple, Self
from urllib.parse import parse_qs, quote

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from docindex.errors import InputError
from docindex.web.app import STATIC
from docindex.web.pages.state import PageState
from docindex.web.refusals import is_for_programs, refusal
from docindex.web.responses import Page, as_html

MAX_FORM_BYTES = 4_096
COOKIE_SECONDS = 30 * 24 * 3600

_SIGN_OUT = "/sign-out"
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]
_REVALIDATED = [*_HEADERS, (b"cache-control", b"private, no-cache")]
_NOT_STORED = [*_HEADERS, (b"cache-control", b"no-store")]
_HOST = re.compile(r"([\w.-]+|\[[\w:.]+\])(?::\d+)?")
_TOKEN = re.compile(r"[!-~]+")


class Policy(NamedTuple):
    token: str | None
    """The secret that every request must carry, if there is one."""
    hosts: frozenset[str] | None
    """The host names that are answered beside loopback's. None allows all, and requires a token."""

    @classmethod
    def of(cls, host: str, address: str, token: str | None, allowed_hosts: Collection[str]) -> Self:
        """For a server that was told to listen on `host`, and is bound to `address`."""
        if token is not None and not _TOKEN.fullmatch(token):
            raise InputError("A token is one or more ASCII letters, digits and punctuation marks, without spaces.")
        if token is None and not _is_loopback(address):
            raise InputError(
                f"Other machines can reach {address}, so serving there requires a token. Set DOCINDEX_TOKEN to a "
                "long random secret, such as `openssl rand -hex 24` prints."
            )
        if unusable := [name for name in allowed_hosts if not _host_name(name)]:
            raise InputError(f'"{unusable[0]}" is not a host name. Give --allow-host one like search.example.org.')
        names = frozenset(map(_host_name, (host, *allowed_hosts))) - {""}
        return cls(token, names if allowed_hosts or _is_loopback(address) else None)

    def answers_to(self, host_header: bytes) -> bool:
        """Any web page can point its own name at 127.0.0.1 to read a local server. Only the Host header shows that."""
        name = _host_name(host_header.decode("latin-1"))
        return self.hosts is None or name in self.hosts or _is_loopback(name)


def _host_name(header: str) -> str:
    """The host in `name`, `name:port` or `[address]:port`. Empty if the header has none of these forms."""
    match = _HOST.fullmatch(header.lower())
    return match[1].strip("[]") if match else ""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """Middleware that checks the Host header and then the token."""

    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self._app = app
        self._answers_to = lru_cache(64)(policy.answers_to)
        self._token = policy.token or ""
        # Browsers send a cookie to every port of a host. So the cookie's name and value are hashes of the token.
        digest = hmac.new(self._token.encode(), b"docindex cookie", hashlib.sha256).hexdigest()
        self._cookie_name, self._cookie = f"docindex-{digest[:8]}", digest[8:]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_secret = self._token and not scope["path"].startswith(STATIC)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *(_NOT_STORED if is_secret else _REVALIDATED)]
            await send(message)

        answer = self._check_host(scope) or (is_secret and await self._check_token(Request(scope, receive)))
        return await (answer or self._app)(scope, receive, send_with_headers)

    def _check_host(self, scope: Scope) -> Response | None:
        if self._answers_to(next((value for name, value in scope["headers"] if name == b"host"), b"")):
            return None
        return refusal(scope, 400, "The server does not answer to this host name. Start it with --allow-host.")

    async def _check_token(self, request: Request) -> Response | None:
        path, (scheme, _, bearer) = request.scope["path"], request.headers.get("authorization", "").partition(" ")
        if path == "/api/health" or (scheme.lower() == "bearer" and _same(bearer.strip(), self._token)):
            return None
        is_person = not is_for_programs(path) or "text/html" in request.headers.get("accept", "")
        has_cookie = _same(request.cookies.get(self._cookie_name, ""), self._cookie)
        if request.method == "POST" and path == _SIGN_OUT:
            return self._sign_out(request, has_cookie)
        if request.method == "POST" and is_person:
            return await self._sign_in(request)
        if has_cookie:
            return None
        if is_person:
            return _sign_in_page(refused=False)
        return refusal(
            request.scope, 401, "Send the server's token in the header Authorization: Bearer TOKEN.", _CHALLENGE
        )

    async def _sign_in(self, request: Request) -> Response:
        """The form posts to the page that was wanted, so the token is never part of a URL."""
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_FORM_BYTES:
            return refusal(request.scope, 413, f"A form may have {MAX_FORM_BYTES:,} bytes, and must state its length.")
        form = parse_qs((await request.body()).decode(errors="replace"))
        if not _same(form.get("token", [""])[0].strip(), self._token):
            return _sign_in_page(refused=True)
        # With a second slash in front, the path would name another site.
        path, query = "/" + quote(request.scope["path"].lstrip("/")), request.scope["query_string"].decode("latin-1")
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        self._set_cookie(request, response, self._cookie, COOKIE_SECONDS)
        return response

    def _sign_out(self, request: Request, has_cookie: bool) -> Response:
        """A form on another site is sent without the cookie, so it signs no one out."""
        response = RedirectResponse("/", 303)
        if has_cookie:
            self._set_cookie(request, response, "", 0)
        return response

    def _set_cookie(self, request: Request, response: Response, value: str, seconds: int) -> None:
        response.set_cookie(self._cookie_name, value, seconds, httponly=True, secure=request.scope["scheme"] == "https")


def _sign_in_page(refused: bool) -> Response:
    response = as_html(Page("sign_in.html", {"state": PageState(), "refused": refused}, 401), is_signed_in=False)
    response.headers.update(_CHALLENGE)
    return response


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
