"""Rendering of a report: as Markdown that also aligns in a terminal, as HTML, or as a drawing."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any

from .._utils.text import escape_unprintable, measure_text_width
from ..drawing import Drawing
from ..drawing.background import Background
from ..drawing.svg import Stroke, StyledShape, render_svg

Table = list[list[str]]
"""A header row, and then the data rows. The first column is left-aligned, the others right."""

# An underscore inside a word, as in "traffic_light", is not markup.
_MARKDOWN_MARKUP = r"[\\|<>&*`~$\[\]]|(?<![^\W_])_|_(?![^\W_])"

# Each outcome has its own dash pattern and caption, so a drawing also works without color.
_LEGEND = {
    "true positive": Stroke("#007a52"),
    "ground truth": Stroke("#007a52", width=1.2, dashes="3 3"),
    "false positive": Stroke("#c2280f", dashes="9 6"),
    "wrong label": Stroke("#8f3db8", dashes="12 5 0.1 5"),
    "false negative": Stroke("#0060c4", width=3.2, dashes="0.1 6"),
    "ignored": Stroke("#666666", width=1.2, dashes="8 6"),
}
_OUTCOME_STYLES = {
    "false_positive": ("false positive", "false: ", 0),
    "wrong_label": ("wrong label", "wrong: ", 0),
    "missed": ("false negative", "missed: ", 0),
    "true_positive": ("true positive", "", 1),
    "ignored": ("ignored", "ignored: ", 2),
}
"""For each outcome: its key in `_LEGEND`, its caption prefix, and its rank. Errors rank first."""


def format_metric(value: float | None) -> str:
    """Return `value` with three decimals, or a dash if it is undefined."""
    return "-" if value is None else f"{value:.3f}"


def render_markdown(paragraphs: list[str], tables: list[Table]) -> str:
    """Return `paragraphs`, followed by `tables`."""
    return "\n\n".join([*paragraphs, *map(_render_markdown_table, tables)])


def _render_markdown_table(table: Table) -> str:
    rows = [
        [escape_unprintable(re.sub(_MARKDOWN_MARKUP, r"\\\g<0>", cell)) for cell in row]
        for row in table
    ]
    name_width, *widths = (
        max(map(measure_text_width, column)) for column in zip(*rows, strict=True)
    )
    rows.insert(1, ["-" * name_width, *(":".rjust(width, "-") for width in widths)])
    padded_rows = (
        [name + " " * (name_width - measure_text_width(name)), *map(str.rjust, values, widths)]
        for name, *values in rows
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in padded_rows)


def render_html(paragraphs: list[str], tables: list[Table]) -> str:
    """Return `paragraphs`, followed by `tables`."""
    elements = [f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs]
    for header, *rows in tables:
        head, body = (
            _render_html_row(header, "th"),
            "".join(_render_html_row(row, "td") for row in rows),
        )
        elements.append(f"<table><thead>{head}</thead><tbody>{body}</tbody></table>")
    # These CSS classes stop a notebook from typesetting a name between dollar signs as math.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(elements)}</div>'


def _render_html_row(row: list[str], tag: str) -> str:
    cells = (
        f'<{tag} style="text-align:{"right" if index else "left"}">'
        f"{escape(escape_unprintable(cell))}</{tag}>"
        for index, cell in enumerate(row)
    )
    return f"<tr>{''.join(cells)}</tr>"


def draw_records(
    records: list[dict[str, Any]], background: Background, is_normalized: bool
) -> Drawing:
    """Return the drawing of `records`, which are one image's rows of `Report.to_records`."""
    records = sorted(
        records, key=lambda r: (_OUTCOME_STYLES[r["outcome"]][2], -(r["score"] or 0.0))
    )
    items = [item for record in records for item in _iter_styled_shapes(record)]
    if is_normalized and background.size:
        items = [item._replace(shape=item.shape.scale(*background.size)) for item in items]
    return Drawing(render_svg(items, background, _LEGEND))


def _iter_styled_shapes(record: dict[str, Any]) -> Iterator[StyledShape]:
    legend_key, prefix, _ = _OUTCOME_STYLES[record["outcome"]]
    stroke, true_class = _LEGEND[legend_key], record["true_class"]
    if record["prediction"] is None:
        yield StyledShape(record["true_box"], stroke, prefix + true_class)
        return
    suffix = f", is {true_class}" if record["outcome"] == "wrong_label" else ""
    caption = f"{prefix}{record['predicted_class']} {record['score']:.2f}{suffix}"
    yield StyledShape(record["predicted_box"], stroke, caption)
    if record["truth"] is not None:
        yield StyledShape(record["true_box"], _LEGEND["ground truth"]._replace(color=stroke.color))
