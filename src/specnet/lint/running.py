"""Running the rules, and looking them up."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from specnet.diagnostics import Diagnostic, Rule, errors
from specnet.diagnostics.wording import quoted, suggestion
from specnet.lint import settings
from specnet.lint.rule import Checks, Finding
from specnet.spec.root import Spec

if TYPE_CHECKING:
    from specnet.compiler.prepare.prepared import Prepared
    from specnet.lint.sample import Sample


def findings(spec: Spec, prepared: Prepared | None) -> list[tuple[Rule, Finding]]:
    found = settings.CHECKS.run(spec)
    if prepared:
        import numpy as np

        from specnet.lint.sample import Sample

        with np.errstate(all="ignore"):
            found += _data_checks().run(Sample(prepared))
        if spec.split.method == "column" and not prepared.parts.test.size:
            finding = Finding("no row is marked for testing", 'mark some "test"', ("split", "by"))
            found.append((settings.no_test_rows.rule, finding))
    ignored = {name.casefold() for name in spec.lint.ignore}
    return [(rule, one) for rule, one in found if not ignored & {rule.code.casefold(), rule.name}]


def warnings(spec: Spec, prepared: Prepared | None) -> list[Diagnostic]:
    return [
        rule(one.message, one.help, one.at, blames_name=len(one.at) == 2 and one.at[0] == "columns")
        for rule, one in findings(spec, prepared)
    ]


def all_rules() -> list[Rule]:
    """The errors, stage by stage, then the warnings."""
    raised = [rule for rule in vars(errors).values() if isinstance(rule, Rule)]
    linted = [check.rule for checks in (settings.CHECKS, _data_checks()) for check in checks]
    return raised + sorted(linted, key=lambda rule: rule.code)


def unknown_ignores(spec: Spec) -> Iterator[Diagnostic]:
    rules = [rule for rule in all_rules() if rule.severity == "warning"] if spec.lint.ignore else []
    known = [name for rule in rules for name in (rule.code, rule.name)]
    for at, name in enumerate(spec.lint.ignore):
        if name.casefold() not in map(str.casefold, known):
            message = f"there is no warning {quoted(name)}, and errors cannot be ignored"
            yield errors.BAD_VALUE(message, suggestion(name, known), ("lint", "ignore", at))


def _data_checks() -> Checks[Sample]:
    # They need NumPy; checks without data do not.
    from specnet.lint import features, leaks, split, targets

    return Checks([*leaks.CHECKS, *features.CHECKS, *split.CHECKS, *targets.CHECKS])
