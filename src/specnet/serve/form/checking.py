"""All that is wrong with a filled-in form, field by field, in a visitor's words."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from specnet.columns.formula import Deriver
from specnet.columns.registry import type_named
from specnet.diagnostics.wording import joined, nearest, shortened
from specnet.predict.familiarity import Familiarity, Tally
from specnet.predict.rows import RowError, place_in_rows
from specnet.records.plan import Feature, Plan
from specnet.serve.form.fields import FieldValue, FormField

Severity = Literal["mistake", "doubt", "note"]
"""A mistake must be mended, and a doubt mended or confirmed. A note goes with the answer."""

_LONGEST_QUOTE = 60
_WANTED = {"day": "a whole date", "moment": "a whole date and time", "clock": "a whole time of day"}


@dataclass(frozen=True)
class Remark:
    severity: Severity
    column: str
    message: str
    suggestion: str | None = None
    """The nearest category."""


def in_quotes(text: str) -> str:
    return f"“{shortened(text, _LONGEST_QUOTE)}”"


class Checker:
    def __init__(self, plan: Plan, fields: Sequence[FormField]) -> None:
        self._fields = fields
        asked = {field.name for field in fields}
        self._derived = [
            (feature, Deriver(plan, [feature]))
            for feature in plan.features
            if feature.name not in asked
        ]

    def __call__(
        self, typed: Mapping[str, str | None]
    ) -> tuple[dict[str, FieldValue], list[Remark]]:
        """None stands for a picker that is only partly filled in."""
        entries: dict[str, FieldValue] = {}
        remarks: list[Remark] = []
        for field in self._fields:
            text = typed[field.name]
            try:
                entry = None if text is None else field.read(text)
            except RowError:
                entry = None
            if entry is None:
                remarks.append(Remark("mistake", field.name, _unreadable(field, text)))
            else:
                entries[field.name] = entry
                remarks += _about_field(field, entry)
        faulty = {remark.column for remark in remarks if remark.severity != "note"}
        for feature, deriver in self._derived:
            sources = [column.name for column in deriver.raw]
            if faulty.isdisjoint(sources):
                [[value]] = deriver(np.array([[entries[name].value for name in sources]]))
                remarks += _about_formula(feature, value, sources)
        return entries, remarks


def _unreadable(field: FormField, text: str | None) -> str:
    blank = "" if field.is_required else ", or leave it blank"
    if field.widget != "amount":
        return f"Enter {_WANTED.get(field.widget, 'another value')}{blank}."
    unit = f" in {field.notation.sign}" if field.notation.sign else ""
    return (
        f"{in_quotes(text or '')} cannot be read as a number{unit}. "
        f"Write it like {field.example}{blank}."
    )


def _about_field(field: FormField, entry: FieldValue) -> Iterator[Remark]:
    name = field.name
    if entry.cell is None:
        if field.is_required:
            yield Remark("mistake", name, "The model needs a value here.")
        elif not field.column.had_gaps and not field.is_free_text:
            message = "The model never met a missing value here, so it filled one in."
            yield Remark("note", name, message)
    elif entry.guessed_from:
        message = f"{in_quotes(entry.guessed_from)} was taken to mean {in_quotes(entry.shown)}."
        yield Remark("note", name, message)
    elif not field.is_free_text and (severity := _strangeness(field.column, entry.value)):
        if field.has_range:
            how = "far outside" if severity == "doubt" else "outside"
            message = f"{entry.shown} is {how} what the model learned from: {field.range}."
            yield Remark(severity, name, message)
        else:
            message = f"{in_quotes(entry.shown)} is not a category that the model knows."
            yield Remark(severity, name, message, nearest(entry.shown, field.column.levels))


def _about_formula(feature: Feature, value: float, sources: Sequence[str]) -> Iterator[Remark]:
    """Values that are each usual may still be odd together, as a sale before the building is."""
    subject = f"{in_quotes(feature.name)}, worked out from {joined(map(in_quotes, sources))},"
    if math.isnan(value):
        if feature.had_gaps:
            return
        if feature.missing == "error":
            message = f"{subject} would be missing, and the model needs it."
            yield from (Remark("mistake", name, message) for name in sources)
        else:
            yield Remark("note", sources[0], f"{subject} is missing, so the model filled it in.")
    elif severity := _strangeness(feature, value):
        is_far = severity == "doubt" and not type_named(feature.type).has_levels
        message = f"{subject} is {'far ' * is_far}outside what the model learned from."
        marked = sources if severity == "doubt" else sources[:1]
        yield from (Remark(severity, name, message) for name in marked)


def _strangeness(column: Feature, value: float) -> Severity | None:
    """A doubt for what `strict` refuses, and a note for what it only counts."""
    tally = Tally()
    try:
        Familiarity([column]).count(np.array([[value]]), place_in_rows, tally, strict=True)
    except RowError:
        return "doubt"
    return "note" if tally else None
