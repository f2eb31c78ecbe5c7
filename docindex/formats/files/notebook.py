"""The title, text and headings of a Jupyter notebook: its cells, and what they printed."""

from typing import Any

import msgspec

from docindex.formats.files.content import Content, ContentBuilder
from docindex.formats.files.html import add_html
from docindex.formats.files.markdown import add_markdown
from docindex.formats.files.plain import plain_text


def from_notebook(markup: str) -> Content:
    notebook, builder = msgspec.json.decode(markup), ContentBuilder()
    for sheet in notebook.get("worksheets", [notebook]):  # Format 3 has worksheets, and other names in a cell.
        for cell in sheet["cells"]:
            _add_cell(cell, builder)
    title = notebook.get("metadata", {}).get("title")
    return builder.build(title if title and isinstance(title, str) else builder.top_heading)


def _add_cell(cell: dict[str, Any], builder: ContentBuilder) -> None:
    source = _joined(cell.get("source", cell.get("input")))
    if cell.get("cell_type") == "markdown":
        add_markdown(source, builder, has_anchors=False)
    elif cell.get("cell_type") == "heading":
        builder.add_heading(source, int(cell.get("level", 1)))
    else:
        builder.add(source)
    for output in cell.get("outputs", ()):
        _add_output(output, builder)


def _add_output(output: dict[str, Any], builder: ContentBuilder) -> None:
    """A result comes in several forms, of which the richest is shown. A picture's text is only its class and size."""
    forms = output.get("data") or {"text/plain": output.get("text")}
    if "ename" in output:
        builder.add(plain_text("\n".join(output.get("traceback") or [f"{output['ename']}: {output.get('evalue')}"])))
    elif "text/html" in forms:
        add_html(_joined(forms["text/html"]), builder, has_anchors=False)
    elif "text/markdown" in forms:
        add_markdown(_joined(forms["text/markdown"]), builder, has_anchors=False)
    elif (
        not any(kind.startswith(("image/", "application/vnd.jupyter.widget")) for kind in forms)
        or "text/latex" in forms
    ):
        builder.add(_joined(forms.get("text/latex") or forms.get("text/plain")))


def _joined(lines: str | list[str] | None) -> str:
    return plain_text(lines if isinstance(lines, str) else "".join(lines or ()))
