"""The HTML report."""

from functools import cache
from pathlib import Path

import jinja2

from specnet.records.report import Report
from specnet.reports import charts, diagram
from specnet.reports.environment import environment


@cache
def templates() -> jinja2.Environment:
    made = environment(autoescape=True)
    made.globals |= {"charts": charts, "diagram": diagram.lay_out}
    return made


def page(report: Report) -> str:
    return templates().get_template("report.html.jinja").render(report=report)


def notebook_summary(report: Report, folder: Path) -> str:
    return templates().get_template("notebook.html.jinja").render(report=report, folder=folder)
