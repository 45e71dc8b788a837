"""Which of the spec's `[columns]` entries apply to each column of the table."""

import re
from dataclasses import dataclass, field, replace

from specnet.compiler.prepare.formulas import Reads, formulas_of, reads_of, upstream
from specnet.diagnostics import Diagnostic, Key, Problems, errors
from specnet.diagnostics.wording import quoted, suggestion
from specnet.parsing.names import Names
from specnet.spec.columns import ColumnSpec, Role
from specnet.spec.root import Spec

_ID_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|uuid)([^a-z]|$)|번호$"
    r"|^(subject|patient|participant|customer|user)(_?id)?$)|[a-z]I[dD]$"
)


@dataclass(frozen=True)
class Entry:
    """All that the spec says of one column."""

    name: str
    role: Role
    settings: ColumnSpec
    written_in: dict[str, str] = field(default_factory=dict)
    """For each setting, the entry that gave it. The blank key holds the column's closest entry."""
    is_listed: bool = False
    """Whether `[columns]` or one of the model's inputs names the column."""
    is_source: bool = False
    """Whether a formula reads the column."""

    def key(self, setting: str = "") -> Key:
        if setting and setting in self.written_in:
            return ("columns", self.written_in[setting], setting)
        return ("columns", self.written_in.get("", self.name))


def names_an_id(name: str) -> bool:
    return _ID_NAME.search(name) is not None


def unknown_column(wanted: str, names: list[str], at: Key, *, is_key: bool = False) -> Diagnostic:
    return errors.UNKNOWN_COLUMN(
        f"the table has no column {quoted(wanted)}",
        suggestion(wanted, names),
        at,
        blames_name=is_key,
    )


def resolve_entries(spec: Spec, names: list[str], problems: Problems) -> dict[str, Entry]:
    """An entry for every column, in the table's order, and then for each formula."""
    formulas = formulas_of(spec)
    names = [*(name for name in names if name not in formulas), *formulas]
    finder = Names(names)
    covering: dict[str, list[str]] = {name: [] for name in names}
    # Groups come first, so that a column's own entry wins.
    for key, settings in sorted(spec.columns.items(), key=lambda item: item[1].match is None):
        for at, pattern in enumerate(settings.match or []):
            if not (matches := finder.matching(pattern)):
                problems.append(unknown_column(pattern, names, ("columns", key, "match", at)))
            for name in matches:
                covering[name].append(key)
        if settings.match is None and (found := finder.find(key)):
            covering[found].append(key)
        elif settings.match is None:
            problems.append(unknown_column(key, names, ("columns", key), is_key=True))
    by = finder.find(spec.split.by) if spec.split.by is not None else None
    if spec.split.by is not None and by is None:
        problems.append(unknown_column(spec.split.by, names, ("split", "by")))
    claimed = {
        name
        for entry in getattr(spec.model, "inputs", {}).values()
        for pattern in entry.columns
        for name in finder.matching(pattern)
    }
    entries = {}
    for name, keys in covering.items():
        problems += _role_conflicts(spec, name, keys)
        is_listed = bool(keys) or name in claimed
        role: Role = "feature" if is_listed else spec.defaults.role
        # No test row shares a group with a training row, so its name could only mislead.
        if name == by and (
            spec.split.method == "column" or (spec.split.method == "group" and not keys)
        ):
            role = "ignore"
        entries[name] = _merged(spec, name, keys, role, is_listed)
    if by and spec.split.method == "column" and entries[by].role not in ("ignore", "id"):
        message = f"{quoted(by)} holds the split, so it cannot be a {entries[by].role}"
        problems.append(errors.TWO_ROLES(message, "remove its role", entries[by].key("role")))
    return _with_sources(entries, reads_of(spec, finder))


def _with_sources(entries: dict[str, Entry], reads: Reads) -> dict[str, Entry]:
    """What a target is made from would give it away, so by default it is no feature."""
    behind_targets = upstream((name for name in reads if entries[name].role == "target"), reads)
    for name in upstream(reads, reads):
        entry = entries[name]
        role = "ignore" if name in behind_targets and not entry.settings.role else entry.role
        entries[name] = replace(entry, role=role, is_source=True)
    return entries


def _merged(spec: Spec, name: str, keys: list[str], role: Role, is_listed: bool) -> Entry:
    written_in = {
        setting: key for key in keys for setting in ("", *spec.columns[key].model_fields_set)
    }
    values = {
        setting: getattr(spec.columns[key], setting)
        for setting, key in written_in.items()
        if setting
    }
    settings = spec.columns[keys[0]].model_copy(update=values) if keys else _NOTHING_SAID
    return Entry(name, settings.role or role, settings, written_in, is_listed)


_NOTHING_SAID = ColumnSpec.model_construct()


def _role_conflicts(spec: Spec, name: str, keys: list[str]) -> list[Diagnostic]:
    with_roles = [key for key in keys if spec.columns[key].role]
    rivals = [key for key in with_roles if spec.columns[key].match is None] or with_roles
    return [
        errors.TWO_ROLES(
            f"{quoted(name)} has the role {quoted(spec.columns[rivals[0]].role)} from "
            f"{quoted(rivals[0])}, and {quoted(spec.columns[key].role)} from {quoted(key)}",
            "give the column one entry of its own, with one role",
            ("columns", key, "role"),
        )
        for key in rivals[1:]
        if spec.columns[key].role != spec.columns[rivals[0]].role
    ]
