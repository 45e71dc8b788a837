"""Whether a column's settings suit its role and type."""

from collections.abc import Iterator

from specnet.compiler.prepare.entries import Entry
from specnet.diagnostics import Diagnostic, Key, errors
from specnet.diagnostics.wording import joined, quoted
from specnet.spec.column_types import COLUMN_TYPES, types_with
from specnet.spec.columns import ColumnChoice, Cyclic
from specnet.spec.root import Spec


def unsuited_choice(
    choice: ColumnChoice | None, kind: str, subject: str, at: Key
) -> Iterator[Diagnostic]:
    if choice and not choice.suits(kind):
        suited = types_with(choice.type)
        yield errors.UNSUITED_SETTING(
            f"{quoted(choice.type)} is for a {joined(suited, 'or')}, but {subject} is a {kind}",
            f'choose one that suits a {kind}, or give the column type = "{suited[0]}"',
            at,
        )


def unsuited_defaults(spec: Spec) -> Iterator[Diagnostic]:
    for kind in COLUMN_TYPES:
        for setting, choice in spec.defaults.of(kind):
            yield from unsuited_choice(choice, kind, "each of these", ("defaults", kind, setting))


def unsuited_settings(entry: Entry, kind: str | None) -> Iterator[Diagnostic]:
    """`kind` is None while the column's type is not known."""
    settings, name = entry.settings, quoted(entry.name)

    def refuse(setting: str, message: str, help: str = "") -> Diagnostic:
        return errors.UNSUITED_SETTING(message, help or f"remove `{setting}`", entry.key(setting))

    options = COLUMN_TYPES[kind] if kind else None
    has_classes = options is not None and options.learning == "classification"
    for setting in ("positive", "threshold"):
        if settings.says(setting) and (entry.role != "target" or (options and not has_classes)):
            yield refuse(setting, f"`{setting}` is for a two-class target, and {name} is not one")
    for setting in ("min", "max", "quantiles"):
        if settings.says(setting) and (entry.role != "target" or has_classes):
            help = "" if setting == "quantiles" else f"to leave rows out, use keep.{setting}"
            yield refuse(
                setting, f"`{setting}` is for a number target, and {name} is not one", help
            )
    for setting in sorted(settings.model_fields_set):
        if kind and (suited := types_with(setting)) and kind not in suited:
            yield refuse(setting, f"`{setting}` is for {suited[0]}s, but {name} is a {kind}")
    is_ordered = options is None or "median" in options.gap_rules
    if settings.keep and not is_ordered and settings.keep.model_fields_set - {"values"}:
        yield refuse("keep", f"{name} is a {kind}, so it has no min or max", "use `values`")
    if entry.role == "weight" and options and options.learning != "regression":
        yield refuse(
            "role", f"a weight is a number, but {name} is a {kind}", "choose another column"
        )
    if entry.role == "target" and options and not options.learning:
        help = (
            'predict a duration; for cells such as 12:30, set unit = "seconds" or type = "category"'
        )
        yield refuse("role", f"{name} is a {kind}, which cannot be a target", help)
    elif (
        entry.role == "target"
        and settings.missing
        and settings.missing.type not in ("drop", "error")
    ):
        yield refuse("missing", "a target's gaps cannot be filled: those rows are left out")
    elif entry.role == "target" and isinstance(settings.encoding, Cyclic):
        yield refuse("encoding", "a cyclic target cannot be turned back into a number")
    elif entry.role == "target" and has_classes and settings.encoding:
        if settings.encoding.type != "one_hot" or settings.encoding.model_fields_set - {"type"}:
            help = 'remove `encoding`, or set type = "number"'
            yield refuse(
                "encoding", f"{name} is a category, which is encoded to suit its loss", help
            )
    elif entry.role in ("feature", "target") and kind:
        for setting in ("encoding", "missing"):
            yield from unsuited_choice(getattr(settings, setting), kind, name, entry.key(setting))
