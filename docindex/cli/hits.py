"""How hits, facets and documents are laid out for a person."""

from collections.abc import Iterator

import typer

from docindex.cli.output import table
from docindex.cli.terminal import escape_controls, one_line, styled, wants_colour
from docindex.results import Hit, Hits

INDENT = "    "


def hit_lines(hits: Hits, offset: int = 0, *, stars: bool = False) -> Iterator[str]:
    """The lines of the hits and their facets. Matches are between asterisks if `stars` is set or colour is off."""
    stars = stars or not wants_colour()
    for rank, hit in enumerate(hits, offset + 1):
        score = f"{hit.score:.2f}" if hit.score >= 0.01 else f"{hit.score:.1g}"
        names = [styled(hit.source, dim=True), styled(hit.id, fg="cyan")]
        yield "  ".join([f"{rank:2}", score, *names, *_whereabouts(hit)])
        if hit.link:
            yield INDENT + styled(hit.link, underline=True)
        if hit.text is not None:
            yield from text_lines(hit.text, INDENT)
        elif hit.snippet:
            yield INDENT + (one_line(hit.snippet) if stars else _coloured(hit))
        if hit.explanation:
            yield from (INDENT + line for line in _explanation(hit))
    for field, counts in hits.facets.items():
        yield ""
        yield from table([(str(count.value), count.count) for count in counts], [field, "documents"])


def text_lines(text: str, indent: str = "") -> Iterator[str]:
    return (indent + line for line in escape_controls(text).splitlines())


def _whereabouts(hit: Hit) -> Iterator[str]:
    """The title, and where in the document the passage is."""
    if hit.title:
        yield styled(hit.title, bold=True)
    if passage := hit.passage:
        if passage.page or passage.number > 1:
            yield styled(f"page {passage.page}" if passage.page else f"passage {passage.number}", dim=True)
        if passage.heading and passage.heading != hit.title:
            yield styled(passage.heading, bold=True)


def _coloured(hit: Hit) -> str:
    parts = [(one_line(text), is_match) for text, is_match in hit.snippet_parts()]
    return "".join([typer.style(text, fg="yellow", bold=True) if is_match else text for text, is_match in parts])


def _explanation(hit: Hit) -> Iterator[str]:
    rows = []
    for part in hit.explanation or ():
        weights = (f"{weight:.4f}" for weight in (part.query_weight, part.document_weight, part.score))
        rows.append((part.term, part.count, part.document_frequency, *weights))
    return table(rows, ["word", "count", "documents", "query weight", "document weight", "score"])
