"""The title, text and headings of reStructuredText as it is shown: the marks go, and the words stay.

It is read by patterns, because a full parser needs each project's own directives. No pattern looks further than its
line or a bounded distance, so time is linear.
"""

import re
import unicodedata

from docindex.formats.files.content import Content, ContentBuilder

_ADORNMENT = r"""[-=~^*#+_`"'.:]"""
_HEADING = (
    rf"(?:(?P<over>{_ADORNMENT})(?P=over){{2,}}+[ ]*\n[ ]*+)?(?!\.\. |\s)(?P<title>(?=.{{0,9}}\w).{{1,300}}+)\n"
    rf"(?P<under>{_ADORNMENT})(?P=under){{2,}}+[ ]*(?=\n)"
)
_HEADING_OR_TOCTREE = re.compile(rf"\n(?:{_HEADING}|\.\. toctree::(?:\n++[ \t].*+)*+)")
_RULE = re.compile(r"\n[ \t]*+[-=~^*#+_|`\"'.:][-=~^*#+_|`\"'.: \t]{2,}+(?=\n)")
_EMPHASIS = re.compile(r"\*(?<![\w*/]\*)(\*?+)(?=[^\s*])([^*\n]{1,300}+(?:\n[^*\n]{1,300}+)?)(?<=\S)\*\1(?![\w*/])")
_DIRECTIVE = re.compile(
    r"\n[ \t]*+\.\.(?=\s)"
    r"(?:[ ]++(?:_.*|SPDX-License.*|(?:code[\w-]*|highlight|include|only|tabularcolumns)::.*|[\w:-]{1,40}::))?"
)
_TYPESETTING = re.compile(r"\n([ \t]*+)\.\. raw:: +latex.*+(?:\n++\1[ \t].*+)*+")
_OPTION = re.compile(r"\n[ \t]++:(?:[\w-]{1,30}:(?=\n)|(?:maxdepth|class|name|widths?|align|[\w-]{1,20}-\w+): .*)")
_FIELD = re.compile(r"\n([ ]*+):(\w[\w -]{0,40}+):(?=\s)")
_REFERENCE = re.compile(r"(?:`|:[\w:+.-]{1,40}+(?<=:)`)(`?+)[~!]?([^`]{1,500}+)`\1_{0,2}")
_TARGET = re.compile(r"\s<[^<>]*>$")


def from_rst(markup: str) -> Content:
    markup = _TYPESETTING.sub("", f"\n{markup}\n").replace("|copy|", "©")
    builder, at = ContentBuilder(), 0
    levels: dict[tuple[str, str], int] = {}  # Each style of adornment has the level at which it first occurs.
    anchors: set[str] = set()
    for match in _HEADING_OR_TOCTREE.finditer(markup):
        builder.add(_body(markup[at : match.start()]))
        if match["title"]:
            title, level = _inline(match["title"]), levels.setdefault((match["over"], match["under"]), len(levels) + 1)
            anchor = _docutils_id(title)
            builder.add_heading(title, level, None if anchor in anchors else anchor)
            anchors.add(anchor)
        else:
            builder.add(_body(match[0] + "\n"), is_navigation=True)
        at = match.end()
    builder.add(_body(markup[at:]))
    content = builder.build(None)
    return content._replace(title=content.top_heading)


def _body(markup: str) -> str:
    text = _OPTION.sub("", _RULE.sub("", _DIRECTIVE.sub("\n", markup + "\n")))
    return _inline(_FIELD.sub(r"\n\1\2:", text)).replace("::\n", ":\n").strip()


def _inline(markup: str) -> str:
    text = _EMPHASIS.sub(r"\2", markup)
    return _REFERENCE.sub(lambda match: match[2] if match[1] else _TARGET.sub("", match[2]), text)


def _docutils_id(title: str) -> str:
    letters = unicodedata.normalize("NFKD", title.lower().replace("ß", "sz")).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters)).lstrip("-0123456789")
