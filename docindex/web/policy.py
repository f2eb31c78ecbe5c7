"""Who is answered, given where the server listens."""

import ipaddress
import re
from collections.abc import Collection
from typing import NamedTuple, Self

from docindex.errors import InputError

_HOST = re.compile(r"([\w.-]+|\[[\w:.]+\])(?::\d+)?")
_TOKEN = re.compile(r"[!-~]+")


class Policy(NamedTuple):
    token: str | None
    """What every request must show. None if nothing."""
    hosts: frozenset[str] | None
    """The names that are answered beside loopback's. None if all are, which takes a token."""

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

    def answers_to(self, host_header: str) -> bool:
        """Any web page can point its own name at 127.0.0.1 and so read a local server. Only this header tells."""
        name = _host_name(host_header)
        return self.hosts is None or name in self.hosts or _is_loopback(name)


def _host_name(header: str) -> str:
    """Of `name`, `name:port` or `[address]:port`. Empty if it is none of these."""
    match = _HOST.fullmatch(header.lower())
    return match[1].strip("[]") if match else ""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
