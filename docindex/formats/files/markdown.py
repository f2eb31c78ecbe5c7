"""The title, text and headings of Markdown as it is shown: the marks go, and the words stay."""

import re
import unicodedata
from collections import Counter
from functools import cache
from html import unescape
from typing import TYPE_CHECKING

from docindex.formats.files.content import CELL, LINE, PARAGRAPH, Content, ContentBuilder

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


def from_markdown(markup: str) -> Content:
    title, tags = None, ""
    if front := _FRONT_MATTER.match(markup):
        title, markup = _first_group(_FRONT_TITLE.search(front[1])), markup[front.end() :]
        tags = _FRONT_KEY.sub("", _FRONT_TITLE.sub("", front[1]))  # They come last, so that they start no snippet.
    builder = ContentBuilder()
    _add_blocks(_markdown_parser().parse(markup), builder)
    builder.add(tags)
    content = builder.build(title)
    return content._replace(title=title or content.top_heading)


def _add_blocks(tokens: list["Token"], builder: ContentBuilder) -> None:
    slugs: Counter[str] = Counter()
    separator = PARAGRAPH
    for place, token in enumerate(tokens):
        opener = tokens[place - 1]
        if token.type == "inline" and opener.type == "heading_open":
            text = _inline_text(token)
            builder.add_heading(text, int(opener.tag[1]), _github_slug(text, slugs))
        elif token.content:
            is_entry = _is_one_link(token) and tokens[place - 2].type == "list_item_open"
            builder.add(_inline_text(token), separator, is_navigation=is_entry)
            separator = (
                CELL if opener.tag in ("td", "th") else LINE if opener.hidden else PARAGRAPH
            )  # Hidden in a tight list.
        elif token.nesting < 0 and (token.level == 0 or token.tag == "tr"):
            separator = LINE if token.tag == "tr" else PARAGRAPH


def _is_one_link(token: "Token") -> bool:
    kinds = [child.type for child in token.children or []]
    return kinds[:1] == ["link_open"] and kinds.index("link_close") == len(kinds) - 1


def _github_slug(title: str, slugs: Counter[str]) -> str:
    """The heading's anchor on GitHub. `slugs` counts the earlier ones, because a repeat is numbered."""
    slug = "".join(filter(_is_kept_in_slug, title.strip().lower().replace(" ", "-")))
    slugs[slug] += 1
    return f"{slug}-{slugs[slug] - 1}" if slugs[slug] > 1 else slug


def _is_kept_in_slug(character: str) -> bool:
    return character in "-_" or unicodedata.category(character)[0] in "LMN"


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


def _first_group(match: re.Match[str] | None) -> str | None:
    return next(filter(None, match.groups()), None) if match else None
