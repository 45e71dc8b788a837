"""Conditions on a run's scores, such as `auc>=0.83` or `price.rmse<20`."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

from specnet.diagnostics import SpecnetError, errors
from specnet.diagnostics.wording import listed, quoted, suggestion
from specnet.records.plan import Target
from specnet.spec.metrics import SUITED, usual_name

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(
    r"\s*(?:(?P<target>.+)\.)?(?P<metric>\w+)\s*(?P<sign>[<>]=?)\s*"
    r"(?P<bound>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
)


@dataclass(frozen=True)
class Requirement:
    text: str
    target: str
    metric: str
    sign: str
    bound: float

    def is_met_by(self, score: float | None) -> bool:
        """A score that is undefined on the rows meets nothing."""
        return score is not None and bool(_COMPARISONS[self.sign](score, self.bound))


def parse_requirement(text: str, targets: Sequence[Target]) -> Requirement:
    """The target may be left out where the metric suits only one."""

    def refusal(why: str, help: str) -> SpecnetError:
        return errors.UNSUITED_REQUEST.error(f"the requirement {quoted(text)} {why}", help)

    if not (match := _FORM.fullmatch(text)):
        raise refusal("cannot be read", 'write it like "auc>=0.83" or "price.rmse<20", in quotes')
    suited = {t.name: SUITED["classification" if t.has_classes else "regression"] for t in targets}
    if name := match["target"]:
        if name not in suited:
            raise refusal("names no target of this run", suggestion(name, suited))
        suited = {name: suited[name]}
    metric = str(usual_name(match["metric"]))
    meant = [name for name, metrics in suited.items() if metric in metrics]
    if not meant:
        known = dict.fromkeys(one for metrics in suited.values() for one in metrics)
        raise refusal(f"names no metric of {listed(suited, 'or')}", suggestion(metric, known))
    if len(meant) > 1:
        raise refusal(
            f"could be about {listed(meant, 'or')}",
            f"name the target, as in {quoted(f'{meant[0]}.{text.strip()}')}",
        )
    return Requirement(text.strip(), meant[0], metric, match["sign"], float(match["bound"]))
