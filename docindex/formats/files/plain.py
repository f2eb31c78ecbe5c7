"""Text that has no markup, or hardly any: logs, source code, JSON and subtitles."""

import json
import re
from html import unescape
from itertools import groupby

from docindex.formats.files.content import LINE, Content

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,40}m(?:\x1b\[K)?")
_OVERSTRUCK = re.compile(r"[^\n]\x08")
_EMBEDDED_DATA = re.compile(r";base64,[A-Za-z0-9+/]{100,}+=*")
_JSON_ESCAPES = re.compile(r"""\\(?:u[0-9a-fA-F]{4}(?:\\u[dD][c-fC-F][0-9a-fA-F]{2})?|["\\/bfnrt])""")

_TIME = r"(?:\d{1,3}:)?\d{1,2}:\d{1,2}(?:[,.]\d{1,3})?"
_TIMES = re.compile(rf"^(?:\d+[ \t]*\n)?[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}.*", re.MULTILINE)
SUBTITLES_START = re.compile(rf"\s*+(?:WEBVTT\s|\[Script Info\]\n|\d+[ \t]*\n{_TIME} --> {_TIME})")
_CUE_TAG = re.compile(r"<rt>[^<]*|</?(?:[biusvc]|font|lang|ruby|rt|\d[\d:.]+)(?:[ .][^<>]*)?>|\{\\[^{}]*\}", re.I)
_DIALOGUE = re.compile(r"^Dialogue:(?:[^,\n]*,){9}(.*)", re.MULTILINE)
_OVERRIDE = re.compile(r"\{(?=[^{}]*+\})(?:[^{}]*?\\p[1-9][^{}]*\}[^{]*|[^{}]*\})")
"""In SubStation Alpha, a tag or a comment. After the tag `\\p1` comes a drawing."""


def plain_text(text: str) -> str:
    """The text as a terminal shows it, and without the pictures and fonts that are pasted into it as `data:` URLs."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)  # A colour's code would become part of the next word.
    if "\x08" in text:
        text = _OVERSTRUCK.sub("", text)  # As `man` writes bold and underlined letters.
    return _EMBEDDED_DATA.sub(";base64,", text) if ";base64," in text else text


def from_json(text: str) -> Content:
    """The text with its escapes undone. It is not parsed, so it may have comments or be cut short."""
    return Content(None, plain_text(_JSON_ESCAPES.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)))


def from_subtitles(text: str) -> Content:
    """The lines of SubRip, WebVTT or SubStation Alpha, without times and tags. A file with no cues is plain text."""
    cues = list(map(_dialogue, _DIALOGUE.findall(text))) or _timed_cues(text)
    lines = filter(None, (line.strip() for cue in cues for line in cue.split("\n")))
    # Captions that roll up the screen give each line several times.
    return Content(None, LINE.join(line for line, _ in groupby(lines)) if cues else text)


def _dialogue(markup: str) -> str:
    return re.sub(r"\\[Nn]", "\n", _OVERRIDE.sub("", markup)).replace(r"\h", " ")


def _timed_cues(text: str) -> list[str]:
    cues = _TIMES.split(text)[1:]
    if text.lstrip().startswith("WEBVTT"):  # After a cue's empty line come notes, and the next cue's name.
        cues = [cue.partition("\n\n")[0] for cue in cues]
    return [unescape(_CUE_TAG.sub("", cue)) for cue in cues]
