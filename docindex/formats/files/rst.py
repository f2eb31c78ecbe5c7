"""The title, text and headings of reStructuredText as it is shown: the marks go, and the words stay.

It is read by patterns, because a full parser needs each project's own directives. No pattern looks further than its
line, its indented block or a bounded distance, so time is linear.
"""

import re
import unicodedata
from itertools import groupby, zip_longest

from docindex.formats.files.content import CELL, LINE, Content, ContentBuilder

_ADORNMENT = r"""[-=~^*#+_`"'.:]"""
_HEADING = (
    rf"(?:(?P<over>{_ADORNMENT})(?P=over){{2,}}+[ ]*+\n[ ]*+)?(?!\.\. |\s)(?P<title>(?=.{{0,9}}\w).{{1,300}}+)\n"
    rf"(?P<under>{_ADORNMENT})(?P=under){{2,}}+[ ]*+(?=\n)"
)
_BLOCK = r"(?:\n++(?P=indent)[ \t].*+)*+"
"""The lines that follow, as far as they are indented further."""
_UNSEEN = (
    r"(?:(?:include|literalinclude|image|index|meta|highlight|tabularcolumns|currentmodule|default-role)::"
    r"|raw:: +(?!html)|_|\|[^|\n]++\| +image::|(?![\[|]|[\w:.+-]{1,40} ?::)\S)"
)
"""Directives that show no text, targets, and comments."""
_SPECIAL = re.compile(
    rf"\n(?:{_HEADING}|(?P<indent>[ \t]*+)(?:"
    rf"\.\. ++(?:toctree::(?P<toctree>{_BLOCK})|raw:: +html(?P<html>{_BLOCK})"
    rf"|(?:code|code-block|sourcecode|math|doctest)::.*+(?:\n[ \t]++:[\w-]++:.*+)*+(?P<code>{_BLOCK})"
    rf"|(?P<unseen>{_UNSEEN}).*+{_BLOCK})"
    r"|(?P<grid>\+[-=][-=+]*\+[ ]*+(?:\n[ \t]*+[|+].*+)++)"
    rf"|(?!\.\. )(?P<lead>.*+)(?<=::)(?=\n\n)(?P<literal>{_BLOCK})))"
)
_RULE = re.compile(r"\n[ \t]*+[-=~^*#+_|`\"'.:][-=~^*#+_|`\"'.: \t]{2,}+(?=\n)")
_EMPHASIS = re.compile(r"\*(?<![\w*/]\*)(\*?+)(?=[^\s*])([^*\n]{1,300}+(?:\n[^*\n]{1,300}+)?)(?<=\S)\*\1(?![\w*/])")
_DIRECTIVE = re.compile(
    r"\n[ \t]*+\.\.(?=\s)(?:[ ]++(?:(?:only|figure|\|.{1,80}?\| +[\w-]+)::.*|[\w:-]{1,40}::|\[[\w#*-]{1,40}\]))?"
)
_SUBSTITUTION = re.compile(r"\n\.\. (\|[^|\n]{1,80}\|) +replace:: (.{1,80}+)(?=\n)")
_SUBSTITUTED = re.compile(r"\|[^|\s][^|\n]{0,79}\|")
_OPTION = re.compile(r"\n[ \t]++:(?:[\w-]{1,30}:(?=\n)|(?:maxdepth|class|name|widths?|align|alt|[\w-]{1,20}-\w+): .*)")
_FIELD = re.compile(r"\n([ ]*+):(\w[\w -]{0,40}+):(?=\s)")
_REFERENCE = re.compile(r"(?:`|:[\w:+.-]{1,40}+(?<=:)`)(`?+)[~!]?([^`]{1,500}+)`\1_{0,2}")
_TARGET = re.compile(r"\s<[^<>]*>$")
_NOTE_MARK = re.compile(r" \[(?:\d{1,4}|[#*][\w-]{0,40})\]_")
_TAG = re.compile(r"<(script|style)\b[^<]*+|<[^<>]*+>")
_GRID_BAR = re.compile(r"(?:^|(?<= ))\||\|$|\|(?= )")
_GRID_BORDER = re.compile(r"\+[-=]+\+")


def from_rst(markup: str) -> Content:
    if " \n" in markup or "\t\n" in markup:
        markup = LINE.join(map(str.rstrip, markup.split("\n")))
    markup, builder, at = _substituted(f"\n{markup}\n"), ContentBuilder(), 0
    levels: dict[tuple[str, str], int] = {}  # Each style of adornment has the level at which it first occurs.
    anchors: set[str] = set()
    for match in _SPECIAL.finditer(markup):
        builder.add(_body(markup[at : match.end("lead") if match["lead"] else match.start()]))
        if match["title"]:
            title, level = _inline(match["title"]), levels.setdefault((match["over"], match["under"]), len(levels) + 1)
            anchor = _docutils_id(title)
            builder.add_heading(title, level, None if anchor in anchors else anchor)
            anchors.add(anchor)
        elif match["toctree"]:
            builder.add(_body(match["toctree"]), is_navigation=True)
        elif match["grid"]:
            builder.add(_inline(_grid(match["grid"])))
        else:
            builder.add(match["code"] or match["literal"] or _TAG.sub("", match["html"] or "").strip())
        at = match.end()
    builder.add(_body(markup[at:]))
    return builder.build(builder.top_heading)


def _substituted(markup: str) -> str:
    if "replace::" not in markup:
        return markup.replace("|copy|", "©")
    texts = {"|copy|": "©", **dict(_SUBSTITUTION.findall(markup))}
    return _SUBSTITUTED.sub(lambda name: texts.get(name[0], name[0]), _SUBSTITUTION.sub("", markup))


def _body(markup: str) -> str:
    if not markup or markup.isspace():
        return ""
    text = _OPTION.sub("", _RULE.sub("", _DIRECTIVE.sub("\n", markup + "\n")))
    return _inline(_FIELD.sub(r"\n\1\2:", text)).replace("::\n", ":\n").strip()


def _grid(table: str) -> str:
    """A line for each row. A cell may have several lines of the source, which stand beside those of other cells."""
    rows = []
    for is_border, lines in groupby(map(str.strip, table.split("\n")), lambda line: line.startswith("+")):
        cells = [_GRID_BAR.split(_GRID_BORDER.sub("|", line)) for line in lines if not is_border or "| " in line]
        columns = (" ".join(" ".join(column).split()) for column in zip_longest(*cells, fillvalue=""))
        rows.append(CELL.join(column for column in columns if column.strip("-=+|")))
    return LINE.join(filter(None, rows))


def _inline(markup: str) -> str:
    text = _EMPHASIS.sub(r"\2", _NOTE_MARK.sub("", markup) if "]_" in markup else markup)
    text = _REFERENCE.sub(lambda match: match[2] if match[1] else _TARGET.sub("", match[2]), text)
    return text.replace("\\ ", "")  # It lets markup start or end within a word.


def _docutils_id(title: str) -> str:
    letters = unicodedata.normalize("NFKD", title.lower().replace("ß", "sz")).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters)).lstrip("-0123456789")
