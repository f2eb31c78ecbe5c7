"""Markdown and reStructuredText as they read: the marks go, and the words stay.

A full parser would need each project's own directives and extensions, and a process to run in. No pattern here looks
further than its line or a bounded distance, so time is linear.
"""

import re

from docindex.formats.extractors import Extracted

_FRONT_MATTER = re.compile(r"---[ ]*\n((?:.*\n){1,200}?)---[ ]*\n")
_FRONT_TITLE = re.compile(r"""^title:[ ]*(?:"(.*)"|'(.*)'|(.*))""", re.MULTILINE)
_FRONT_KEY = re.compile(r"^[ ]*+[\w-]++:[ ]*", re.MULTILINE)
_FENCE = re.compile(r"\n[ ]{0,12}(?:```|~~~).*")
_MARKDOWN_TITLE = re.compile(r"\n(?:#[ ]+(.+)|(\w.*)\n===+[ ]*(?=\n))")
_MARKDOWN_LINE_MARK = re.compile(r"\n(?:#{1,6}[ ]|(?:>[ ]?)++|[ ]*+[-*+][ ])")
_MARKDOWN_LINK = re.compile(r"\[([^\[\]]{0,500}+)\]\([^()\s]{0,2000}+(?:[ ]\"[^\"\n]{0,500}+\")?\)")
_HTML_TAG = re.compile(r"</?(?:[abip]|br|code|details|div|em|h\d|img|kbd|span|strong|su[bp]|summary)\b[^<>]{0,999}+>")
_RULE = re.compile(r"\n[ \t]*+[-=~^*#+_|`\"'.:][-=~^*#+_|`\"'.: \t]{2,}+(?=\n)")
_EMPHASIS = re.compile(r"\*(?<![\w*/]\*)(\*?+)(?=[^\s*])([^*\n]{1,300}+(?:\n[^*\n]{1,300}+)?)(?<=\S)\*\1(?![\w*/])")

_RST_TITLE = re.compile(r"\n[ ]*+(?!\.\. )((?=.{0,9}\w).{1,300}+)\n([-=~^*#+])\2{2,}+[ ]*(?=\n)")
_RST_DIRECTIVE = re.compile(
    r"\n[ \t]*+\.\.(?=\s)"
    r"(?:[ ]++(?:_.*|SPDX-License.*|(?:code[\w-]*|highlight|include|only|tabularcolumns)::.*|[\w:-]{1,40}::))?"
)
_RST_TYPESETTING = re.compile(r"\n([ \t]*+)\.\. raw:: +latex.*+(?:\n++\1[ \t].*+)*+")
_RST_OPTION = re.compile(r"\n[ \t]++:(?:[\w-]{1,30}:(?=\n)|(?:maxdepth|class|name|widths?|align|[\w-]{1,20}-\w+): .*)")
_RST_FIELD = re.compile(r"\n([ ]*+):(\w[\w -]{0,40}+):(?=\s)")
_RST_REFERENCE = re.compile(r"(?:`|:[\w:+.-]{1,40}+(?<=:)`)(`?+)[~!]?([^`]{1,500}+)`\1_{0,2}")
_RST_TARGET = re.compile(r"\s<[^<>]*>$")


def from_markdown(markup: str) -> Extracted:
    title = None
    if front := _FRONT_MATTER.match(markup):
        title, markup = _first_group(_FRONT_TITLE.search(front[1])), markup[front.end() :]
        markup += "\n" + _FRONT_KEY.sub("", _FRONT_TITLE.sub("", front[1]))  # Tags can be found, but start no snippet.
    parts = _FENCE.split(f"\n{markup}\n")  # Even parts are prose, odd ones code.
    title = title or _first_group(_MARKDOWN_TITLE.search("\n".join(parts[::2])))
    parts[::2] = map(_markdown_prose, parts[::2])
    return title and _markdown_prose(title).rstrip(" #"), "".join(parts).strip()


def from_rst(markup: str) -> Extracted:
    markup = _RST_TYPESETTING.sub("", f"\n{markup}\n").replace("|copy|", "©")
    title = _first_group(_RST_TITLE.search(markup))
    text = _RST_OPTION.sub("", _RULE.sub("", _RST_DIRECTIVE.sub("\n", markup)))
    return title and _rst_inline(title), _rst_inline(_RST_FIELD.sub(r"\n\1\2:", text)).replace("::\n", ":\n").strip()


def _markdown_prose(markup: str) -> str:
    text = _MARKDOWN_LINE_MARK.sub("\n", _RULE.sub("\n", markup)).replace("![", "[")
    for _ in range(2):  # A link may hold a picture.
        text = _MARKDOWN_LINK.sub(r"\1", text)
    parts = text.split("`")  # Odd parts are code.
    parts[::2] = [_EMPHASIS.sub(r"\2", _HTML_TAG.sub(" ", part)) for part in parts[::2]]
    return "".join(parts)


def _rst_inline(markup: str) -> str:
    text = _EMPHASIS.sub(r"\2", markup)
    return _RST_REFERENCE.sub(lambda match: match[2] if match[1] else _RST_TARGET.sub("", match[2]), text)


def _first_group(match: re.Match[str] | None) -> str | None:
    return next(filter(None, match.groups()), None) if match else None
