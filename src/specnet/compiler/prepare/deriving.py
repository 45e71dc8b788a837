"""Adding the formulas' columns to a table, unless one of them would give a target away."""

from dataclasses import replace

from specnet.columns.category import CATEGORY, as_category
from specnet.columns.formula import computed, operand_for
from specnet.columns.registry import type_named
from specnet.columns.stored import mapped
from specnet.columns.table import Column, Table
from specnet.compiler.prepare.entries import Entry
from specnet.compiler.prepare.formulas import (
    Reads,
    formula_key,
    formula_problems,
    formulas_of,
    in_working_order,
    reads_of,
    upstream,
)
from specnet.diagnostics import Problems, errors
from specnet.diagnostics.wording import listed, quoted, suggestion
from specnet.formulas.binding import bind
from specnet.formulas.syntax import Term, fault, parse
from specnet.parsing.names import Names
from specnet.spec.root import Spec


def with_formulas(spec: Spec, table: Table, entries: dict[str, Entry]) -> Table:
    if not (formulas := formulas_of(spec)):
        return table
    formula_problems(spec).raise_any()
    terms = {name: parse(formula, formula_key(name)) for name, formula in formulas.items()}
    names, problems = [*table.names, *formulas], Problems()
    reads = reads_of(spec, Names(names))
    for name, term in terms.items():
        with problems.gathering():
            _check_names(name, term, reads, table)
            _check_for_leaks(name, term, reads, entries)
    problems.raise_any()
    columns = {column.name: column for column in table.columns}
    for name in in_working_order(reads):
        sources = {written: columns[source] for written, source in reads[name].items()}
        columns[name] = _derived(name, terms[name], sources)
    return replace(
        table,
        names=names,
        columns=[*table.columns, *(_as_declared(columns[n], entries[n]) for n in formulas)],
        notices=[*table.notices, *_withheld_notices(reads, entries)],
    )


def _derived(name: str, term: Term, sources: dict[str, Column]) -> Column:
    at = formula_key(name)
    operands = {
        written: operand_for(c.name, c.type, c.levels, at) for written, c in sources.items()
    }
    bound, kind = bind(term, operands, at)
    if (type := type_named(kind)).has_levels:
        message = f"the formula of {quoted(name)} only copies a category"
        raise fault(message, "compare it with a quoted level", at, term.offset)
    read = {column.name: column.values for column in sources.values()}
    values = mapped(
        lambda *some: computed(bound, dict(zip(read, some, strict=True))), *read.values()
    )
    return Column(name, type, values)


def _as_declared(column: Column, entry: Entry) -> Column:
    declared = type_named(entry.settings.type or column.type.name)
    if declared is CATEGORY and column.type.is_amount:
        return as_category(column)
    if declared is not column.type:
        message = f"the formula of {quoted(column.name)} gives a {column.type}, not a {declared}"
        raise errors.UNSUITED_SETTING.error(message, "remove `type`", entry.key("type"))
    return column


def _check_names(name: str, term: Term, reads: Reads, table: Table) -> None:
    if name in table.names:
        message = f"{quoted(name)} has a formula, but {table.label} has a column of that name"
        help = "give the formula's column a new name"
        raise errors.BAD_FORMULA.error(message, help, ("columns", name), blames_name=True)
    for leaf in term.find("name"):
        if leaf.text not in reads[name]:
            help = suggestion(leaf.text, [*table.names, *(one for one in reads if one != name)])
            message = f"the table has no column {quoted(leaf.text)}"
            raise fault(message, help, formula_key(name), leaf.offset, errors.UNKNOWN_COLUMN)


def _check_for_leaks(name: str, term: Term, reads: Reads, entries: dict[str, Entry]) -> None:
    at, role = formula_key(name), entries[name].role
    targets = [target for target in reads if entries[target].role == "target"]
    withheld = {one for one in _raw(targets, reads) if entries[one].role != "feature"}
    for leaf in term.find("name"):
        source = reads[name][leaf.text]
        if entries[source].role == "target":
            message = f"the formula of {quoted(name)} reads the target {quoted(source)}"
            help = "a target is not known when you predict; use other columns"
            raise fault(message, help, at, leaf.offset, errors.LEAKING_FORMULA)
        if role == "feature" and (leaked := withheld & {source, *upstream([source], reads)}):
            message = f"{quoted(name)} reads {listed(sorted(leaked))}, which a target is made from"
            help = 'if that is known when you predict, give it role = "feature"'
            raise fault(message, help, at, leaf.offset, errors.LEAKING_FORMULA)
    if role == "target" and (parts := _raw([name], reads)) and not parts & withheld:
        message = f"the target {quoted(name)} is made from features alone: {listed(sorted(parts))}"
        help = 'give role = "ignore" to those that are not known when you predict'
        raise errors.LEAKING_FORMULA.error(message, help, at)


def _raw(names: list[str], reads: Reads) -> set[str]:
    return upstream(names, reads) - set(reads)


def _withheld_notices(reads: Reads, entries: dict[str, Entry]) -> list[str]:
    return [
        f"the features leave out {listed(unsaid)}, which the target {quoted(name)} is made from"
        for name in reads
        if entries[name].role == "target"
        and (unsaid := sorted(x for x in upstream([name], reads) if not entries[x].settings.role))
    ]
