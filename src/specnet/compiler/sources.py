"""What a Plan keeps of the formulas, and of the raw columns that they read."""

from collections.abc import Sequence

from specnet.columns.level_codes import label_code
from specnet.compiler.features import fit_feature
from specnet.compiler.prepare.formulas import formulas_of, in_working_order, reads_of, upstream
from specnet.compiler.prepare.prepared import Prepared
from specnet.formulas.syntax import Term, parse
from specnet.parsing.names import Names
from specnet.parsing.numbers import is_gap
from specnet.records.plan import Derivation, Feature, Source


def plan_formulas(
    prepared: Prepared, features: Sequence[Feature]
) -> tuple[tuple[Derivation, ...], tuple[Source, ...]]:
    """Only those that features and targets need."""
    if not (texts := formulas_of(prepared.spec)):
        return (), ()
    reads = reads_of(prepared.spec, Names(prepared.table.names))
    wanted = [*prepared.named("feature"), *prepared.named("target")]
    needed = upstream(wanted, reads)
    formulas = tuple(
        Derivation(name=name, formula=texts[name], reads=dict(reads[name]))
        for name in in_working_order(reads)
        if name in needed or name in wanted
    )
    literals: dict[str, list[str]] = {
        name: [] for name in prepared.entries if name in needed and name not in reads
    }
    for one in formulas:
        for written, literal in _comparisons(parse(one.formula)):
            literals.get(one.reads[written], []).append(literal)
    fitted = {feature.name: feature for feature in features}
    return formulas, tuple(_source(prepared, n, fitted.get(n), literals[n]) for n in literals)


def _comparisons(term: Term) -> list[tuple[str, str]]:
    """Each name that is tested for equality, with what it is tested against."""
    tests = (one.arguments for operation in ("==", "!=") for one in term.find(operation))
    pairs = (pair[::order] for pair in tests for order in (1, -1))
    return [(name.text, other.text) for name, other in pairs if name.operation == "name"]


def _source(prepared: Prepared, name: str, feature: Feature | None, literals: list[str]) -> Source:
    """It is read as a feature would be, and also knows the quoted levels that training lacks."""
    column = prepared.table[name]
    fitted = feature or fit_feature(prepared, column, [])[0]
    codes = (label_code(column.levels, literal) for literal in literals if column.levels)
    quoted = [column.levels[code] for code in codes if code is not None]
    levels = tuple(dict.fromkeys([*fitted.levels, *quoted]))
    if not feature and not quoted:
        # Only its gaps matter, and its levels may be private. One that looks like a gap is none.
        levels = tuple(filter(is_gap, column.levels))
    return Source(**dict(fitted) | {"levels": levels, "vocabulary": None}, is_compared=bool(quoted))
