"""The HTML report."""

from functools import cache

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
