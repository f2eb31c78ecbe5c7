"""Private keys and environment files, which are not indexed unless the user asks for them by name."""

import base64
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from docindex.documents import Batch
from docindex.formats.problems import NoTextError

_STAGE = "prod|production|live|stage|staging|dev|development|test|testing|qa|uat|ci|local|secrets?|bak|backup|old"
_ENVIRONMENT_FILE = re.compile(
    rf"(?:.*\.env|\.env[._-].*|\.envrc|(?:.*\.)?env(?:[._-](?:{_STAGE}))+)(?:\.txt|\.gz|\.bz2|\.xz)?", re.IGNORECASE
)

_ENCODED_BEGIN = "LS0tLS1CRUdJTi"
"""`-----BEGIN` in base64, as a kubeconfig or a raw mail holds a key."""
_KEY_HINTS = "PRIVATE KEY", "Private-Lines:", "AGE-SECRET-KEY-1", _ENCODED_BEGIN, "kty"
# Each pattern that scans a whole text starts with fixed letters, which makes it fifty times as fast.
_PLAIN_STARTS = re.compile(r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY"), re.compile("Private-Lines:")
_ENCODED_START = re.compile(rf"{_ENCODED_BEGIN}(?=([A-Za-z0-9+/]{{42}}))")
_DASHES = re.compile(r"(?:-{1,5} ?)?\Z")
_KEY_END = re.compile(r"END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{0,5}|Private-MAC: *\w+")
_BASE64_LINE = re.compile(r"[A-Za-z0-9+/]{40,}=*")
_SHORT_LAST_LINE = re.compile(r"(?:\s+[A-Za-z0-9+/]+=*$)?", re.MULTILINE)
_MAX_GAP = 300
"""Between the lines of a key there may be its headers, the quoting of a mail or of source code, or a page break."""
_AGE_KEY = re.compile(r"AGE-SECRET-KEY-1[0-9A-Z]{58}")
# xberg gives attached JSON without its quotes and braces.
_JWK = re.compile(r'kty(?<!\wkty)"?\s*:')
_JWK_PRIVATE_PART = re.compile(r'\b(?:d|p|q|dp|dq|qi|k)"?\s*:\s*"?[\w-]{40,}')

_CREDENTIALS_FILE = re.compile(r'\s*+(?:PuTTY-User-Key-File-|\{[^{}]*"(?:private_key|kty)"\s*:|# created: \S+\n# pub)')
_SERVICE_ACCOUNT = re.compile(r"^type: service_account$", re.MULTILINE)
_PEM_BLOCK = re.compile(r"-----BEGIN [A-Z0-9 ]+-----[^-]*+-----END [A-Z0-9 ]+-----")

Span = tuple[int, int]


class SecretError(NoTextError):
    """The file is a secret. Readers raise this unless they are called with `allow_secrets=True`."""


def left_out(secret: str) -> str:
    return f"{secret} was left out; to add it, name this file with --include"


def is_environment_file(path: str) -> bool:
    return "env" in path.lower() and bool(_ENVIRONMENT_FILE.fullmatch(re.split(r"[/\\]", path)[-1]))


def refuse_environment_file(name: str) -> None:
    if is_environment_file(name):
        raise SecretError("an environment file; to add it, name it with --include")


def refuse_key_file(text: str) -> None:
    if is_key_file(text):
        raise SecretError("a private key; to add it, name it with --include")


def is_key_file(text: str) -> bool:
    """Whether the text has a private key, and beside it only certificates or the rest of a credentials file."""
    if not (keys := key_spans(text)):
        return False
    rest = _PEM_BLOCK.sub("", without(text, keys))
    return bool(_CREDENTIALS_FILE.match(text) or _SERVICE_ACCOUNT.search(text) or not re.search(r"\w", rest))


def key_spans(text: str) -> list[Span]:
    """Where the text has private keys, in order. A BEGIN line that no key material follows is not one."""
    if not any(map(text.__contains__, _KEY_HINTS)):
        return []
    patterns = [_AGE_KEY, _JWK_PRIVATE_PART] if _JWK.search(text) else [_AGE_KEY]
    spans = [*_key_blocks(text), *(match.span() for pattern in patterns for match in pattern.finditer(text))]
    return sorted(spans)


def without(text: str, spans: list[Span]) -> str:
    """The text with spaces in place of the spans, so that offsets into it still hold."""
    parts, at = [], 0
    for start, end in spans:
        parts += [text[at:start], " " * (end - max(start, at))]
        at = max(at, end)
    return "".join([*parts, text[at:]])


def remove_keys(batch: Batch) -> bool:
    """Blank the private keys in the records' texts, titles and fields. Returns whether there were any."""
    before = [batch.texts, batch.titles, batch.fields]
    if not any(map(msgspec.json.encode(before).decode().__contains__, _KEY_HINTS)):
        return False
    batch.texts, batch.titles, batch.fields = after = blanked(before)
    return bool(after != before)


def blanked(value: Any) -> Any:
    """The JSON value with spaces in place of any private keys."""
    if isinstance(value, dict):
        return {name: blanked(one) for name, one in value.items()}
    if isinstance(value, list):
        return list(map(blanked, value))
    return without(value, key_spans(value)) if isinstance(value, str) else value


def _key_blocks(text: str) -> Iterator[Span]:
    at = 0
    for start, material in sorted(_key_starts(text)):
        if material >= at and (end := _end_of_key(text, material)):
            yield start, end
            at = end


def _key_starts(text: str) -> Iterator[Span]:
    """Where each line that announces a private key begins, and where the key's material may begin."""
    for found in chain.from_iterable(pattern.finditer(text) for pattern in _PLAIN_STARTS):
        dashes = _DASHES.findall(text, max(found.start() - 6, 0), found.start())[0]
        yield found.start() - len(dashes), found.end()
    for found in _ENCODED_START.finditer(text):
        if b"PRIVATE KEY" in base64.b64decode(found[0] + found[1]):
            yield found.start(), found.start()


def _end_of_key(text: str, start: int) -> int | None:
    """The end of the lines of base64 that follow `start`, and of their END line if the key is whole."""
    end = start
    while True:
        line = _next_base64_line(text, end)
        if closing := _KEY_END.search(text, end, line.start() if line else end + _MAX_GAP):
            return closing.end() if end > start else None
        if not line:
            return _SHORT_LAST_LINE.match(text, end).end() if end > start else None  # type: ignore[union-attr]
        end = line.end()


def _next_base64_line(text: str, start: int) -> re.Match[str] | None:
    """Unlike a hash, a path or a rule, a line of a key has letters of both cases."""
    for near in _BASE64_LINE.finditer(text, start, start + _MAX_GAP):
        if near[0].lower() != near[0] != near[0].upper():
            return _BASE64_LINE.match(text, near.start())
    return None
