"""The parts of a web page that a reader does not see, or that only frame its content."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

_UNSEEN = (
    "script, style, template, iframe, noembed, noframes, title, desc, rp, datalist, annotation, video, audio, canvas, "
    "dialog:not([open]), .sr-only, .visually-hidden, nav, [role=navigation], [role=search], "
    "a.headerlink, div.navheader, div.navfooter, "  # Sphinx's ¶ after each heading, and DocBook's Prev, Up and Next.
    ".linenos, .katex-html, "  # The numbers of lines of code, and a second form of a formula.
    r"sup.reference, [role=doc-noteref], [epub\:type=noteref]"  # A note's mark would break its phrase.
)
_NOTE_MARKS = 'sup > a[href^="#fn"], a[href^="#fn"] > sup'
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_MAIN = "main, [role=main]"
_FRAME = "header, footer, [role=banner], [role=contentinfo], .footer, #footer"
_RULE = re.compile(r"([^{}]*+)\{([^{}]*+)\}|[^{}]*+[{}]?")
_AT_RULE = re.compile(r"@[^{};@]*+\{(?:[^{}@]*+\{[^{}]*+\})*+")
_SIMPLE_SELECTOR = re.compile(r"\s*([a-z]*[.#][A-Za-z][\w-]*)\s*", re.ASCII)
_NAME = re.compile(r"[.#][\w-]+")


def remove_unseen(page: Any, markup: str) -> None:
    """`page` is the tree that selectolax made of the markup."""
    body = page.body
    sheets = "".join(style.text() for style in page.tags("style"))
    has_rules = "display" in sheets and not page.tags("script")  # A script may show what a style sheet hides.
    selectors = [_UNSEEN, *([_NOTE_MARKS] if "#fn" in markup else []), *(_hidden_by(sheets) if has_rules else [])]
    _remove(body.css(", ".join(selectors)))
    others = body.css(f"[hidden], [style], noscript, {_MAIN}")
    main = next(filter(_is_main, others), None)
    kept = {one.mem_id for one in _lineage(main)}  # These are hidden only while the page loads.
    _remove([one for one in others if _is_hidden(one) and one.mem_id not in kept])
    if main and main.text().strip():
        _remove([one for one in _frame_around(main, body) if one.mem_id not in kept])
    notices = [one for one in others if one.tag == "noscript"]
    if notices and 2 * sum(len(one.text(strip=True)) for one in notices) < len(body.text(strip=True)):
        _remove(notices)  # Otherwise they hold the content that a script would have fetched.


def _is_main(node: Any) -> bool:
    return bool(node.tag == "main" or node.attrs.get("role") == "main")


def _remove(nodes: list[Any]) -> None:
    for node in reversed(nodes):  # Inner nodes first, while they are still in the tree.
        if node.tag != "body":  # It is hidden only while the page loads.
            node.decompose(recursive=False)


def _is_hidden(node: Any) -> bool:
    """A reader can open a tab's panel, and what is hidden until it is found."""
    attributes = node.attributes
    is_marked = "hidden" in attributes and attributes["hidden"] != "until-found"
    return (is_marked or bool(_HIDING.search(attributes.get("style") or ""))) and attributes.get("role") != "tabpanel"


def _frame_around(main: Any, body: Any) -> list[Any]:
    """The site's own headers and footers. A header stays if it has the page's only title."""
    has_title = main.css_first("h1") is not None
    outside = (one for one in body.css(_FRAME) if not any(up.tag == "article" or _is_main(up) for up in _lineage(one)))
    return [one for one in outside if has_title or not one.css_first("h1")]


def _lineage(node: Any) -> Iterator[Any]:
    """The element, and those that it is in."""
    while node and node.is_element_node:
        yield node
        node = node.parent


def _hidden_by(css: str) -> list[str]:
    """The classes and ids that are hidden on any screen, and that no other rule about display names."""
    rules = [(one, body) for names, body in _RULE.findall(css) if "display" in body for one in names.split(",")]
    mentions = Counter(name for selector, _ in rules for name in _NAME.findall(selector))
    hiding = (names for names, body in _RULE.findall(_AT_RULE.sub("", css)) if _HIDING.search(body))
    simple = filter(None, (_SIMPLE_SELECTOR.fullmatch(one) for names in hiding for one in names.split(",")))
    return [match[1] for match in simple if mentions[_NAME.findall(match[1])[0]] == 1]
