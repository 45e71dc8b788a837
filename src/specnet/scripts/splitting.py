"""A script's split: the run's method and shares, with rows that scikit-learn draws."""

import datetime
from collections.abc import Iterator

import numpy as np
import pandas as pd

from specnet.compiler.prepare.rows import value_in
from specnet.scripts.code import call, cells, function, literal
from specnet.scripts.reading import ScriptTable
from specnet.scripts.script import Script
from specnet.scripts.support import refusal

_WHY = {
    "random": "",
    "stratified": "Each part gets the same mix of labels.",
    "group": "",
    "time": "The latest rows are held out, since the model will be asked about the future.",
    "column": "A column says which part each row is in.",
}
"""The methods that a script can follow."""
_DRAWN = ("train, test = hold_out(", "train, validation = hold_out(")


def write_split(script: Script, table: ScriptTable) -> None:
    splitting = table.compiled.prepared.splitting
    if splitting.method not in _WHY:
        raise refusal(f"a {splitting.method} split", "choose another method", ("split",))
    lines = [
        script.heading(
            "Split before anything is fitted. Training rows teach the network, validation rows "
            f"watch it learn, and test rows score it once. {_WHY[splitting.method]}".strip()
        )
    ]
    cuts = list(_cuts(table))
    if splitting.is_grouped:
        script.add_and_run(*lines, *_grouping(script, table), part="the split")
        lines = []
    if any(line.startswith(_DRAWN) for line in cuts):
        script.add_and_run(*lines, _hold_out(table), part="the split")
        lines = []
    script.add_and_run(*lines, *cuts or ["train = table"], part=f"the {splitting.method} split")


def _cuts(table: ScriptTable) -> Iterator[str]:
    splitting, rest = table.compiled.prepared.splitting, "table"
    by, marks = splitting.by, set[str]()
    if by and splitting.method == "column":
        marks = {by.levels[code].casefold() for code in np.unique(by.codes(table.rows))}
    for part in ("test", "validation"):
        if not getattr(table.compiled.plan.rows, part):
            continue
        share, parted = getattr(splitting.split, part), f"{rest}[~is_{part}], {rest}[is_{part}]"
        if by and part in marks:
            yield f'is_{part} = {cells(by.name, rest)}.str.strip().str.lower() == "{part}"'
        elif by and isinstance(share, datetime.date):
            yield f"is_{part} = {cells(by.name)} >= {table.code_for(by, value_in(by, share, ()))}"
        else:
            parted = call("hold_out", rest, literal(share))
        yield f"train, {part} = {parted}"
        rest = "train"


def _hold_out(table: ScriptTable) -> str:
    prepared = table.compiled.prepared
    splitting, split = prepared.splitting, prepared.splitting.split
    is_stratified = splitting.method in ("stratified", "column") or split.stratify
    classes = [c.name for c in prepared.columns("target") if c.type.has_levels and is_stratified]

    def drawn(what: str, labels: str | None) -> str:
        seed = literal(split.seed % 2**32)
        return call("train_test_split", what, test_size="share", stratify=labels, random_state=seed)

    if splitting.method == "time" and splitting.by:
        body = [
            "# Rows of one moment share a rank, so they stay together.",
            f'rank = {cells(splitting.by.name, "rows")}.rank(pct=True, na_option="top")',
            "return rows[rank <= 1 - share], rows[rank > 1 - share]",
        ]
    elif splitting.method == "time":
        body = ["return train_test_split(rows, test_size=share, shuffle=False)"]
    elif splitting.is_grouped:
        summary = f"{cells(classes[0], '')}.first()" if classes else ".size()"
        body = [
            f"each = rows.groupby(groups){summary}",
            f"_, held = {drawn('each', 'each' if classes else None)}",
            "is_held = groups[rows.index].isin(held.index)",
            "return rows[~is_held], rows[is_held]",
        ]
    else:
        body = [f"return {drawn('rows', cells(classes[0], 'rows') if classes else None)}"]
    return function("hold_out(rows, share)", *body)


def _grouping(script: Script, table: ScriptTable) -> list[str]:
    """The lines that give each row the group that it has in specnet."""
    wanted = pd.factorize(np.asarray(table.compiled.prepared.splitting.groups(table.rows)))[0]
    for why, code, largest in _groupings(table, int(np.bincount(wanted).max())):
        groups, lines = script.value_of(code), [why, f"groups = {code}"]
        if groups is not None and largest:
            script.variables["groups"] = groups
            is_group = f"groups.map(groups.value_counts()) <= {largest}"
            alone = f"groups.where({is_group}, -1 - table.index)"
            lines += ["# The other rows stand alone: a blank or a common case is no group."]
            groups, lines = script.value_of(alone), [*lines, f"groups = {alone}"]
        if groups is not None and np.array_equal(pd.factorize(groups)[0], wanted):
            return lines
    part = "a split that keeps both groups and duplicate rows together"
    raise refusal(part, "set group_duplicates = false", ("split",))


def _groupings(table: ScriptTable, largest: int) -> Iterator[tuple[str, str, int | None]]:
    splitting = table.compiled.prepared.splitting
    if splitting.by and splitting.method == "group":
        why = "# Rows that share this value stay together, so the test is on values never seen."
        code = f"table.groupby({literal(splitting.by.name)}).ngroup()"
    else:
        why = "# Equal rows stay together, or the network could pass the test from memory."
        code = "table.groupby(features, dropna=False).ngroup()"
    yield why, code, None
    yield why, code, largest
