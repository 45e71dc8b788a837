"""Elements as HTML for a notebook.

An untrusted notebook strips style sheets and inline SVG, and in a trusted one a style sheet reaches
the whole page. So styles are attributes, figures are images, and text keeps the page's own colour.
"""

import base64
import re
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any

import jinja2

from specnet.diagnostics.figures import table_cell
from specnet.diagnostics.wording import counted, printable
from specnet.displays.elements import Elements, Grid
from specnet.reports import charts
from specnet.reports.html import templates
from specnet.reports.tables import ReportTable

_COLOURS = ("#3f7fd6", "#e07b20", "#1fa07a", "#c455a8", "#8474e0", "#a4842a")
"""The report's, at a lightness that shows on white and on black."""

_MOST_ROWS, _LONGEST_TEXT = 60, 200
_SVG = re.compile(r"<svg[^>]*?(viewBox=\"[^\"]*\")[^>]*>(.*)</svg>", re.DOTALL)


def fragment(title: str, elements: Elements) -> str:
    groups = groupby(elements, key=lambda element: type(element).__name__)
    return _templates().get_template("display.html.jinja").render(title=title, groups=groups)


def framed(page: str, path: str) -> str:
    """A whole page, in a frame that keeps its style in and runs no script."""
    # Without a base, the page's links to its own sections would load the notebook's address.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return _templates().get_template("frame.html.jinja").render(page=page, path=printable(path))


@cache
def _templates() -> jinja2.Environment:
    shared = templates()
    assert shared.loader is not None
    made = shared.overlay(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader("specnet.displays"), shared.loader])
    )
    made.globals = {**shared.globals, "COLOURS": _COLOURS}
    made.filters = shared.filters | {
        "image": _image,
        "printable": printable,
        "written": _written,
        "abridged": _abridged,
        "histogram": _histogram,
    }
    return made


def _written(grid: Grid) -> ReportTable:
    columns = enumerate(zip(*grid.rows, strict=True))
    text = [at for at, column in columns if all(isinstance(value, str) for value in column)]
    rows = [list(map(_cell, row)) for row in grid.rows]
    return ReportTable(list(map(_cell, grid.headings)), rows, text, grid.marked)


def _cell(value: Any) -> str:
    return table_cell(value, _LONGEST_TEXT)


def _abridged(table: ReportTable) -> ReportTable:
    """The first rows, and any in bold, since those sum up the others."""
    kept = [at for at in range(len(table.rows)) if at < _MOST_ROWS or at in table.marked]
    if not (hidden := len(table.rows) - len(kept)):
        return table
    return replace(
        table,
        rows=[table.rows[at] for at in kept],
        marked=[place for place, at in enumerate(kept) if at in table.marked],
        note=f"And {counted(hidden, 'more row')}. {table.note}",
    )


def _image(markup: str) -> str:
    """The address of an image of the SVG in a piece of the report."""
    [(view_box, drawing)] = _SVG.findall(markup)
    style = _templates().get_template("image.css.jinja").render()
    drawing = printable(drawing.replace("\n", " "))  # XML allows no control characters.
    return _address(view_box, f"<style>{style}</style>{drawing}")


def _histogram(counts: list[int]) -> str:
    bars = f'<path fill="{_COLOURS[0]}" d="{charts.bars(counts)}"/>'
    return _address('viewBox="0 0 100 24"', bars)


def _address(view_box: str, content: str) -> str:
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {view_box}>{content}</svg>'
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
