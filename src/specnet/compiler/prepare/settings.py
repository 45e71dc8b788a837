"""Whether a column's settings suit its role and type."""

from collections.abc import Iterator

from specnet.compiler.prepare.entries import Entry
from specnet.diagnostics import Diagnostic, Key, errors
from specnet.diagnostics.wording import joined, quoted
from specnet.spec.base import ColumnType
from specnet.spec.columns import ColumnChoice, Cyclic
from specnet.spec.root import Spec


def unsuited_choice(
    choice: ColumnChoice | None, kind: ColumnType, subject: str, at: Key
) -> Iterator[Diagnostic]:
    if choice and kind not in choice.suits:
        yield errors.UNSUITED_SETTING(
            f"{quoted(choice.type)} is for a {joined(choice.suits, 'or')}, but "
            f"{subject} is a {kind}",
            f'choose one that suits a {kind}, or give the column type = "{choice.suits[0]}"',
            at,
        )


def unsuited_defaults(spec: Spec) -> Iterator[Diagnostic]:
    kinds: tuple[ColumnType, ...] = ("number", "category", "date")
    for kind in kinds:
        for setting, choice in getattr(spec.defaults, kind):
            yield from unsuited_choice(choice, kind, "each of these", ("defaults", kind, setting))


def unsuited_settings(entry: Entry, kind: ColumnType | None) -> Iterator[Diagnostic]:
    """`kind` is None while the column's type is not known."""
    settings, name = entry.settings, quoted(entry.name)

    def refuse(setting: str, message: str, help: str = "") -> Diagnostic:
        return errors.UNSUITED_SETTING(message, help or f"remove `{setting}`", entry.key(setting))

    for setting in ("positive", "threshold"):
        if settings.says(setting) and (entry.role != "target" or kind in ("number", "date")):
            yield refuse(setting, f"`{setting}` is for a two-class target, and {name} is not one")
    if settings.format is not None and kind not in (None, "date"):
        yield refuse("format", f"`format` is for dates, but {name} is a {kind}")
    if settings.keep and kind == "category" and settings.keep.model_fields_set - {"values"}:
        yield refuse("keep", f"{name} is a category, so it has no min or max", "use `values`")
    if entry.role == "weight" and kind not in (None, "number"):
        yield refuse(
            "role", f"a weight is a number, but {name} is a {kind}", "choose another column"
        )
    if entry.role == "target" and kind == "date":
        yield refuse("role", f"{name} is a date, which cannot be a target", "predict a duration")
    elif (
        entry.role == "target"
        and settings.missing
        and settings.missing.type not in ("drop", "error")
    ):
        yield refuse("missing", "a target's gaps cannot be filled: those rows are left out")
    elif entry.role == "target" and isinstance(settings.encoding, Cyclic):
        yield refuse("encoding", "a cyclic target cannot be turned back into a number")
    elif entry.role == "target" and kind == "category" and settings.encoding:
        if settings.encoding.type != "one_hot" or settings.encoding.model_fields_set - {"type"}:
            help = 'remove `encoding`, or set type = "number"'
            yield refuse(
                "encoding", f"{name} is a category, which is encoded to suit its loss", help
            )
    elif entry.role in ("feature", "target") and kind:
        for setting in ("encoding", "missing"):
            yield from unsuited_choice(getattr(settings, setting), kind, name, entry.key(setting))
