"""The title and text of Markdown and reStructuredText as they read: the marks go, and the words stay.

reStructuredText is read by patterns, because a full parser needs each project's own directives. No pattern looks
further than its line or a bounded distance, so time is linear.
"""

import re
from collections.abc import Iterator
from functools import cache
from html import unescape
from typing import TYPE_CHECKING

from docindex.formats.files.content import Content

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"---[ ]*\n((?:.*\n){1,200}?)---[ ]*\n")
_FRONT_TITLE = re.compile(r"""^title:[ ]*(?:"(.*)"|'(.*)'|(.*))""", re.MULTILINE)
_FRONT_KEY = re.compile(r"^[ ]*+[\w-]++:[ ]*", re.MULTILINE)
# Other tags stay, because they are more often text, as in List<String>.
_HTML_TAG = re.compile(
    r"<!--|-->|</?(?:[abip]|br|center|code|details|div|em|h\d|hr|img|kbd|li|[ou]l|picture|pre|source|span|strong|su[bp]|"
    r"summary|t[dhr]|table|tbody|thead)(?=[\s/>])[^<>]*+>"
)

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


def from_markdown(markup: str) -> Content:
    title, tags = None, ""
    if front := _FRONT_MATTER.match(markup):
        title, markup = _first_group(_FRONT_TITLE.search(front[1])), markup[front.end() :]
        tags = _FRONT_KEY.sub("", _FRONT_TITLE.sub("", front[1]))  # They come last, so that they start no snippet.
    parts, last_line = [], 0
    for opener, (start, end), text in _blocks(markup):
        title = title or (text if opener.tag == "h1" else None)
        parts += ["\t" if start < last_line else "\n" if start == last_line or opener.tag == "td" else "\n\n", text]
        last_line = end
    return Content(title, "".join([*parts, "\n\n", tags]).strip())


def _blocks(markup: str) -> Iterator[tuple["Token", list[int], str]]:
    """Each paragraph, heading, cell and code block: the token before it, its range of lines, and its text."""
    tokens = _markdown_parser().parse(markup)
    for place, token in enumerate(tokens):
        if token.type == "inline":
            yield tokens[place - 1], tokens[place - 1].map or token.map or [0, 0], _inline_text(token)
        elif token.content:
            yield token, token.map or [0, 0], _inline_text(token).rstrip()


def _inline_text(token: "Token") -> str:
    if token.type in ("html_inline", "html_block"):
        return unescape(_HTML_TAG.sub(" ", token.content))
    if token.children is None:
        return "\n" if token.tag == "br" else token.content
    texts = list(map(_inline_text, token.children))
    for place, child in enumerate(token.children[1:-1], 1):
        if child.markup == "*" and texts[place - 1][-1:].isalnum() and texts[place + 1][:1].isalnum():
            texts[place] = "*"  # 2*3*4 is a product, although CommonMark sees emphasis in it.
    return "".join(texts)


@cache
def _markdown_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"html": True})
    # Addresses are dropped, so any will do. One that the parser refused would stay in the text.
    parser.validateLink, parser.normalizeLink = lambda url: True, lambda url: url  # type: ignore[method-assign]
    return parser


def from_rst(markup: str) -> Content:
    markup = _RST_TYPESETTING.sub("", f"\n{markup}\n").replace("|copy|", "©")
    title = _first_group(_RST_TITLE.search(markup))
    text = _RST_OPTION.sub("", _RULE.sub("", _RST_DIRECTIVE.sub("\n", markup)))
    text = _rst_inline(_RST_FIELD.sub(r"\n\1\2:", text)).replace("::\n", ":\n").strip()
    return Content(title and _rst_inline(title), text)


def _rst_inline(markup: str) -> str:
    text = _EMPHASIS.sub(r"\2", markup)
    return _RST_REFERENCE.sub(lambda match: match[2] if match[1] else _RST_TARGET.sub("", match[2]), text)


def _first_group(match: re.Match[str] | None) -> str | None:
    return next(filter(None, match.groups()), None) if match else None
