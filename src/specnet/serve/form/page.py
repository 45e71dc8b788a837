"""The page, and its reply to a filled-in form."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
from markupsafe import Markup
from pydantic import BaseModel, ConfigDict

from specnet import __version__
from specnet.api.run import Run
from specnet.columns.registry import type_named
from specnet.diagnostics.wording import joined, shortened
from specnet.evaluation.calibration import rows_needed
from specnet.predict.explaining import Reason
from specnet.predict.predictor import Options
from specnet.predict.rows import RowError
from specnet.serve.form.answers import INTERVAL, Narrator
from specnet.serve.form.checking import Checker, Remark
from specnet.serve.form.fields import UNKNOWN, FieldValue, FormField
from specnet.serve.form.notation import Notation

_REASONS = 5
_LONGEST_VALUE = 60
_NUMBER = re.compile(r"(?<![^ ])((?=[^ ]*[0-9])[^ ]{1,24})(?![^ ])")
"""A word with a digit in it, if it is short enough to fit on a phone's line."""


class Submission(BaseModel):
    """What the page's script sends."""

    model_config = ConfigDict(extra="forbid", strict=True)

    typed: dict[str, str | None]
    examples: list[str] = []
    """The fields that still hold their example."""
    confirmed: list[tuple[str, str]] = []
    """Each doubt that the visitor has waved through, as its field and its message."""
    url: str
    """Where the browser finds `POST /predict`, which a proxy may have moved."""


class Form:
    def __init__(self, run: Run) -> None:
        self._scorer, plan = run.scorer, run.manifest.plan
        self._fields = [FormField(column, plan) for column in plan.raw_features]
        self._check = Checker(plan, self._fields)
        self._narrators = [Narrator(run, target) for target in plan.targets]
        counts = [one.count for one in run.manifest.calibration.residuals.values()]
        self._has_intervals = min(counts, default=0) >= rows_needed(INTERVAL)
        self._explains = self._scorer.explainer.distributions is not None
        self._templates = _environment()
        names = [target.name for target in plan.targets]
        self.page = self._render(
            "page",
            name=run.name,
            version=__version__,
            subject=joined(names, most=4) if names[1:] else self._narrators[0].subject,
            fields=self._fields,
        )

    def reply(self, submission: Submission) -> dict[str, Any]:
        """The `answer` as HTML, or else the `remarks` that hold it back, or a `failure`."""
        if submission.typed.keys() != {field.name for field in self._fields}:
            return {"failure": "The server now has another model. Reload this page."}
        entries, remarks = self._check(submission.typed)
        confirmed = set(submission.confirmed)
        if unsettled := [
            one
            for one in remarks
            if one.severity == "mistake"
            or (one.severity == "doubt" and (one.column, one.message) not in confirmed)
        ]:
            return {
                "remarks": [
                    vars(one) | {"html": self._render("remark", remark=one)} for one in unsettled
                ]
            }
        try:
            answer = self._answer(submission, entries, remarks)
        except RowError:
            return {"failure": "These values are too extreme for the model to give any answer."}
        return {"answer": answer, "values": [[name, one.shown] for name, one in entries.items()]}

    def _answer(
        self, submission: Submission, entries: dict[str, FieldValue], remarks: Sequence[Remark]
    ) -> str:
        row = {name: entry.cell for name, entry in entries.items()}
        is_doubted = any(remark.severity == "doubt" for remark in remarks)
        # An interval promises nothing for a row unlike the validation rows.
        interval = INTERVAL if self._has_intervals and not is_doubted else None
        [prediction], _ = self._scorer.rows([row], Options(interval=interval))
        [reasons] = self._scorer.reasons([row], _REASONS) if self._explains else [{}]
        shown = {
            reason.column: self._value_in(reason, entries)
            for own in reasons.values()
            for reason in own
        }
        options = {"interval": interval, "reasons": _REASONS if self._explains else None}
        body = {"rows": [row]} | {name: value for name, value in options.items() if value}
        return self._render(
            "answer",
            targets=[
                (
                    one,
                    one.statement(prediction),
                    one.reason_bars(reasons.get(one.target.name, []), shown),
                )
                for one in self._narrators
            ],
            remarks=remarks,
            is_doubted=is_doubted,
            entries=entries,
            examples=set(submission.examples) & entries.keys(),
            curl=_curl(submission.url, body),
        )

    def _value_in(self, reason: Reason, entries: Mapping[str, FieldValue]) -> str:
        if reason.column in entries:
            return shortened(entries[reason.column].shown, _LONGEST_VALUE)
        plan = self._scorer.plan
        formula = next(feature for feature in plan.features if feature.name == reason.column)
        if reason.value and type_named(formula.type).is_amount:
            return Notation(plan.reading.decimal).amount(float(reason.value))
        return reason.value or UNKNOWN

    def _render(self, template: str, **context: Any) -> str:
        html = self._templates.get_template(f"{template}.html.jinja").render(context)
        # A browser would turn a bare carriage return in a name into a line feed.
        return html.replace("\r", "&#13;")


def _curl(url: str, body: dict[str, Any]) -> str:
    data = json.dumps(body, ensure_ascii=False)
    parts = (["curl", url], ["-H", "Content-Type: application/json"], ["-d", data])
    return " \\\n  ".join(map(shlex.join, parts))


def _unbroken(text: str) -> Markup:
    """The text as HTML, in which no number or date can be split over two lines."""
    return Markup().join(
        Markup('<span class="number">{}</span>').format(part) if at % 2 else part
        for at, part in enumerate(_NUMBER.split(text))
    )


def _environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("specnet.serve.form"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {"unbroken": _unbroken}
    return made
