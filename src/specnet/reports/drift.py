"""The page of `drift`."""

from specnet.records.drift import Drift
from specnet.reports.environment import environment


def drift_page(drift: Drift) -> str:
    return environment(autoescape=True).get_template("drift.html.jinja").render(drift=drift)
