"""What a spec's formulas read, and the checks that need no cells. Nothing here loads NumPy."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from specnet.diagnostics import Key, Problems, SpecnetError, errors
from specnet.diagnostics.wording import quoted
from specnet.formulas.syntax import parse
from specnet.parsing.names import Names
from specnet.spec.columns import ColumnSpec
from specnet.spec.root import Spec

Reads = Mapping[str, Mapping[str, str]]
"""For each formula's column, the column that each name in the formula means."""

_FOR_READ_COLUMNS = ("match", "format", "unit", "missing_values")


def formulas_of(spec: Spec) -> dict[str, str]:
    return {name: one.formula for name, one in spec.columns.items() if one.formula is not None}


def formula_key(name: str) -> Key:
    return ("columns", name, "formula")


def formula_problems(spec: Spec) -> Problems:
    problems = Problems()
    for name, formula in formulas_of(spec).items():
        with problems.gathering():
            _check_settings(name, spec.columns[name])
            if not any(parse(formula, formula_key(name)).find("name")):
                message = f"the formula of {quoted(name)} reads no column"
                help = "a column's name goes bare or in `backticks`, not in quotes"
                raise errors.BAD_FORMULA.error(message, help, formula_key(name))
    if spec.split.method == "column" and Names([*formulas_of(spec)]).find(spec.split.by or ""):
        message = 'a formula gives numbers or dates, so it cannot mark rows "train" or "test"'
        problems.append(
            errors.BAD_SPLIT(message, 'use method = "group" or "time"', ("split", "by"))
        )
    return problems


def _check_settings(name: str, settings: ColumnSpec) -> None:
    for setting in filter(settings.says, _FOR_READ_COLUMNS):
        message = f"`{setting}` is for the table's own columns, and {quoted(name)} has a formula"
        at = ("columns", name, setting)
        raise errors.UNSUITED_SETTING.error(message, f"remove `{setting}`", at)
    if settings.role == "id":
        message = f"an id is copied as it was typed, so {quoted(name)} cannot have a formula"
        raise errors.UNSUITED_SETTING.error(message, "remove its role", ("columns", name, "role"))


def reads_of(spec: Spec, finder: Names) -> Reads:
    """Formulas and names that are at fault are passed over here, and reported elsewhere."""
    reads: dict[str, dict[str, str]] = {}
    for name, formula in formulas_of(spec).items():
        reads[name] = {}
        with suppress(SpecnetError):
            written = (term.text for term in parse(formula).find("name"))
            reads[name] = {one: found for one in written if (found := finder.find(one))}
    return reads


def upstream(names: Iterable[str], reads: Reads) -> set[str]:
    """All that these columns are made from, through any number of formulas."""
    found, waiting = set[str](), list(names)
    while waiting:
        fresh = set(reads.get(waiting.pop(), {}).values()) - found
        found |= fresh
        waiting += fresh
    return found


def in_working_order(reads: Reads) -> list[str]:
    """Each formula after those that it reads."""
    try:
        order = TopologicalSorter({name: one.values() for name, one in reads.items()})
        return [name for name in order.static_order() if name in reads]
    except CycleError as error:
        circle = error.args[1][::-1]
        message = f"a formula reads itself: {' → '.join(map(quoted, circle))}"
        raise errors.BAD_FORMULA.error(
            message, "break the circle", formula_key(circle[0])
        ) from None
