"""A Report that is safe to send: without ids, raw rows, text cells or the names of folders."""

import re
import tomllib
from dataclasses import replace
from typing import Any

from specnet.compiler.prepare.entries import names_an_id
from specnet.diagnostics import Key
from specnet.parsing.levels import truth_of
from specnet.records.plan import Feature, Plan
from specnet.records.report import ColumnSummary, Formula, Pairs, Report, Row
from specnet.spec.loading import to_toml
from specnet.spec.tree import map_leaves, settings

_MOST_LEVELS, _FEWEST_ROWS, _LONGEST_LEVEL = 50, 5, 40
_PERSONAL_NAME = re.compile(r"(?i)(^|[^a-z]|sur|user|first|last)(name|e?-?mail|phone|address)")
_GRID = 40
_PATH_KEYS = ("path", "log_dir")
_QUOTED_CELLS = re.compile(r'"(?:[^"]|"(?![ ,;:.)]|$))*"')
_HIDDEN = '"…"'


def redacted(report: Report, plan: Plan) -> Report:
    """The report as its spec allows it to be shown."""
    tree = tomllib.loads(report.spec)
    if not report.shows_rows or tree.get("report", {}).get("rows"):
        return report
    features = {feature.name: feature for feature in plan.features}
    columns = [_summary(column, features.get(column.name)) for column in report.columns]
    private = {column.name for column in columns if column.is_private}
    unlisted = {*plan.ids, "group", "source_group"} - {target.name for target in plan.targets}
    # Messages quote names, which are safe, and cells, which may not be.
    safe = {*features, *plan.ids, *report.data.unused, *(target.name for target in plan.targets)}
    safe |= {level for column in columns for level in column.levels or ()}
    safe |= {level for target in plan.targets for level in target.levels}

    def without_cells(text: str) -> str:
        return _QUOTED_CELLS.sub(lambda one: one[0] if one[0][1:-1] in safe else _HIDDEN, text)

    def without_ids(rows: list[Row]) -> list[Row]:
        return [{name: row[name] for name in row if name not in unlisted} for row in rows]

    tree = map_leaves(tree, _without_folders)
    verdicts = [
        one.model_copy(
            update={
                "worst": without_ids(one.worst),
                "segments": [part for part in one.segments if part.column not in private],
                "formula": one.formula and _without_levels(one.formula, features, safe),
            }
        )
        for one in report.verdicts
    ]
    diagnostics = [
        replace(
            one,
            message=without_cells(one.message),
            help=without_cells(one.help) if "did you mean" in one.help else one.help,
            excerpt=None,
        )
        for one in report.diagnostics
    ]
    data = {"first_rows": [], "pairs": _on_a_grid(report.data.pairs, private)}
    return report.model_copy(
        update={
            "spec": to_toml(tree),
            "settings": settings(tree),
            "verdicts": verdicts,
            "effects": [one for one in report.effects if one.column not in private],
            "predictions": without_ids(report.predictions),
            "columns": columns,
            "data": report.data.model_copy(update=data),
            "diagnostics": diagnostics,
            "notices": list(map(without_cells, report.notices)),
            "shows_rows": False,
        }
    )


def _summary(column: ColumnSummary, feature: Feature | None) -> ColumnSummary:
    """Only the common levels of a plain category; and of anything like an id, only counts."""
    if feature is None:
        return column
    is_flag = set(map(truth_of, feature.levels)) == {False, True}  # Such as `has_phone`.
    is_private = (
        names_an_id(column.name)
        or len(feature.levels) > min(_MOST_LEVELS, max(2, column.count / _FEWEST_ROWS))
        or (column.levels is not None and not is_flag and _PERSONAL_NAME.search(column.name))
        or any("@" in level or len(level) > _LONGEST_LEVEL for level in feature.levels)
    )
    if is_private:
        kept = {"name", "type", "count", "missing", "role", "encoding", "distinct", "gaps"}
        levels: dict[str, int] | None = None if column.levels is None else {}
        return ColumnSummary(**column.model_dump(include=kept), levels=levels, is_private=True)
    if column.levels is None:
        return column
    common = {level: count for level, count in column.levels.items() if count >= _FEWEST_ROWS}
    return column.model_copy(update={"levels": common})


def _without_levels(
    formula: Formula, features: dict[str, Feature], safe: set[str]
) -> Formula | None:
    """A formula that lacked some terms would mislead, so it is shown whole or not at all."""
    hidden = (
        f"{name} = {level}"
        for name in features
        for level in features[name].levels
        if level not in safe
    )
    return None if any(term in formula.terms for term in hidden) else formula


def _on_a_grid(pairs: Pairs, private: set[str]) -> Pairs:
    """The same picture, from which no row can be read back."""

    def coarse(values: list[float | None]) -> list[float | None]:
        known = [value for value in values if value is not None]
        low, step = min(known), (max(known) - min(known)) / _GRID or 1
        return [
            x if x is None else low + step * (min((x - low) // step, _GRID - 1) + 0.5)
            for x in values
        ]

    columns = {name: coarse(x) for name, x in pairs.columns.items() if name not in private}
    return pairs.model_copy(update={"columns": columns})


def _without_folders(key: Key, value: Any) -> Any:
    """A path in a spec, or an option that looks like one, is cut to its end."""
    if not isinstance(value, str):
        return value
    is_path = key[0] in ("data", "train") and key[-1] in _PATH_KEYS
    is_option = key[:2] in (("data", "options"), ("report", "formats"))
    if is_path or (is_option and re.match(r"\S*[/\\]", value)):
        return re.sub(r"(?s).*[/\\]", "…/", value.rstrip("/\\"))
    return value
