"""From a tree to a `Spec`, with pydantic's errors put in specnet's words."""

import copy
import re
from dataclasses import dataclass
from itertools import groupby
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from specnet.diagnostics import Diagnostic, Key, errors
from specnet.diagnostics.wording import joined, nearest, quoted, suggestion
from specnet.spec.base import Unexpected
from specnet.spec.layers import ActivationName
from specnet.spec.root import Spec
from specnet.spec.tree import Tree, dotted, has, present_part, value_at

_OTHER_NAMES = {
    "lr": "learning_rate",
    "learning_rate": "initial_learning_rate",
    "inputs": "from",
    "nb_epoch": "epochs",
    "output_dim": "units",
    "init": "kernel_initializer",
    "W_regularizer": "kernel_regularizer",
    "p": "rate",
    "sep": "separator",
    "delimiter": "separator",
    "encoding": "text_encoding",
    "na_values": "missing_values",
    "random_state": "seed",
    "test_size": "test",
}
_ADVICE = {
    "input_shape": "remove it: specnet works out the input's width from the columns",
    "input_dim": "remove it: specnet works out the input's width from the columns",
    "validation_split": "write validation = … under [split]",
    "decay": 'use a schedule: learning_rate = { type = "inverse_time_decay", … }',
    "learning_rate": 'under [train], write optimizer = { type = "adam", learning_rate = … }',
    "verbose": "remove it: specnet shows its own progress",
    "layers": 'layers belong under [model], with type = "sequential" or "functional"',
    "inputs": 'several inputs need type = "functional"',
    "outputs": 'several outputs need type = "functional"',
    "target": 'under [columns], write NAME = { role = "target" }',
}
_EXPECTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "a string",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
    "date_type": "a date",
    "datetime_type": "a date",
}
_PATTERNS = {"sha256": "64 hexadecimal digits", "name": "a plain name, without slashes or the like"}
_NUMERAL = re.compile(r"[-+.0-9]+([eE][-+]?[0-9]+)?")
_ACTIVATIONS = get_args(ActivationName)
_MOST_REPAIRS = 8


@dataclass(frozen=True)
class _Fault:
    diagnostic: Diagnostic
    key: Key
    likely: str | None = None
    """The key or value that was probably meant."""


@dataclass(frozen=True)
class Checked:
    """A spec and its errors. With errors, the spec is a repaired one that later checks can use."""

    spec: Spec
    problems: list[Diagnostic]
    lost: list[Key]
    """Keys that repair had to remove."""


def check(tree: Tree) -> Checked:
    problems: list[Diagnostic] = []
    lost: list[Key] = []
    for _ in range(_MOST_REPAIRS):
        try:
            return Checked(Spec.model_validate(tree), problems, lost)
        except ValidationError as error:
            faults = _faults(error, tree)
        renamed = {(*f.key[:-1], f.likely) for f in faults if f.diagnostic.blames_name}
        faults = [fault for fault in faults if fault.key not in renamed]
        problems += [f.diagnostic for f in faults if not follows_from(f.diagnostic, lost)]
        tree = copy.deepcopy(tree)
        for fault in faults:
            lost += _repair(tree, fault)
    return Checked(Spec(), problems, [()])


def explain(error: ValidationError, table: Tree, at: Key, known: list[str]) -> list[Diagnostic]:
    """The errors of a plugin's options, which stand at `at` in the spec."""
    return [fault.diagnostic for fault in _faults(error, table, at, known)]


def unknown_layer(name: str, known: list[str], at: Key) -> Diagnostic:
    help, key = suggestion(name, known), (*at, "type")
    if name in _ACTIVATIONS:
        help = f'write {{ type = "activation", activation = "{name}" }}'
    else:
        help += " (a plugin's block needs its package installed)"
    return errors.BAD_VALUE(f"{dotted(key)} cannot be {_shown(name)}", help, key)


def follows_from(diagnostic: Diagnostic, lost: list[Key]) -> bool:
    """Whether a problem may be only the echo of a key that repair removed."""
    at = diagnostic.key or ()
    tables = [key[:-1] if len(key) > 2 else key for key in lost]
    return any(at[: len(table)] == table or table[: len(at)] == at for table in tables)


def _repair(tree: Tree, fault: _Fault) -> list[Key]:
    key = present_part(tree, fault.key)
    if not key:
        return []
    parent = value_at(tree, key[:-1])
    if fault.likely and not fault.diagnostic.blames_name:
        parent[key[-1]] = fault.likely
    elif fault.likely and fault.likely not in parent:
        parent[fault.likely] = parent.pop(key[-1])
    else:
        # Removing one item would renumber the others, so its whole list goes.
        while isinstance(key[-1], int):
            key = key[:-1]
        del value_at(tree, key[:-1])[key[-1]]
        return (
            [] if fault.diagnostic.blames_name and key[-1] in ("input_shape", "verbose") else [key]
        )
    return []


def _faults(
    error: ValidationError, tree: Tree, at: Key = (), known: list[str] | None = None
) -> list[_Fault]:
    keyed = [(at + _key_of(details, tree), details) for details in error.errors()]
    # A union fails once for each of its members; the deepest failure says the most.
    parents = {key[:-1] for key, details in keyed if details["type"] not in ("missing",)}
    keyed = [pair for pair in keyed if pair[0] not in parents or pair[1]["type"] == "invalid"]
    return [
        _fault(key, [details for _, details in group], known or [])
        for key, group in groupby(keyed, key=lambda pair: pair[0])
    ]


def _key_of(details: ErrorDetails, tree: Tree) -> Key:
    """An error's location, less the labels that pydantic adds for the members of a union."""
    key: list[str | int] = []
    node: Any = tree
    for part in details["loc"]:
        if has(node, part):
            key.append(part)
            node = node[part]
    return (*key, details["loc"][-1]) if details["type"] == "missing" else tuple(key)


def _fault(key: Key, failures: list[ErrorDetails], known: list[str]) -> _Fault:
    first, value = failures[0], failures[0]["input"]
    where = dotted(key[:-1]) or "the spec"
    if first["type"] == "extra_forbidden":
        return _unknown_key(key, list(value.known) if isinstance(value, Unexpected) else known)
    if first["type"] == "missing":
        return _Fault(
            errors.MISSING_KEY(f"{where} needs `{key[-1]}`", f"add {key[-1]} = …", key), key
        )
    if first["type"] == "invalid":
        return _Fault(errors.BAD_VALUE(first["msg"], first["ctx"]["help"], key), key)
    choices = [choice for failure in failures for choice in _choices(failure)]
    if choices and (isinstance(value, str) or len(failures) == 1):
        message = f"{dotted(key)} cannot be {_shown(value)}"
        likely = nearest(value, choices) if isinstance(value, str) else None
        help = suggestion(value, choices)
        if key[-1] == "learning_rate" and _NUMERAL.fullmatch(str(value)):
            help = "write a number such as 0.01, without quotes"
        return _Fault(errors.BAD_VALUE(message, help, key), key, likely)
    ranges = [failure for failure in failures if failure["type"] not in _EXPECTED]
    wanted = joined(dict.fromkeys(_wanted(failure, key) for failure in ranges or failures), "or")
    help = f"give {wanted}"
    if isinstance(value, str) and (_NUMERAL.fullmatch(value) or value in ("true", "false")):
        help += ", without quotes"
    elif wanted == "a string" and not isinstance(value, dict | list):
        help += ", in quotes"
    if key[:1] == ("columns",) and len(key) == 2 and isinstance(value, str):
        help = f"write {{ role = {quoted(value)} }}"
    return _Fault(errors.BAD_VALUE(f"{dotted(key)} cannot be {_shown(value)}", help, key), key)


def _unknown_key(key: Key, known: list[str]) -> _Fault:
    name = str(key[-1])
    likely = _OTHER_NAMES[name] if _OTHER_NAMES.get(name) in known else None
    if likely is None and name not in _ADVICE:
        likely = nearest(name, known)
    help = f"did you mean {quoted(likely)}?" if likely else _ADVICE.get(name)
    message = f"unknown key {quoted(name)}" + (f" in {dotted(key[:-1])}" if key[:-1] else "")
    diagnostic = errors.UNKNOWN_KEY(message, help or suggestion(name, known), key, blames_name=True)
    return _Fault(diagnostic, key, likely)


def _choices(failure: ErrorDetails) -> list[str]:
    if failure["type"] == "unknown_choice":
        return list(failure["ctx"]["known"])
    if failure["type"] == "literal_error":
        return re.findall(r"'([^']*)'", failure["ctx"]["expected"])
    return []


def _wanted(failure: ErrorDetails, key: Key) -> str:
    if failure["type"] == "string_pattern_mismatch":
        is_layer = key[0] == "model"
        return (
            "a name of letters, digits, _ and -"
            if is_layer
            else _PATTERNS.get(str(key[-1]), failure["msg"])
        )
    said = re.sub(r"^Input should be (?=greater|less)", "a number ", failure["msg"])
    said = re.sub(r"^(\w+) should have", lambda match: f"a {match[1].lower()} with", said)
    said = said.removeprefix("Input should be ").removeprefix("Value error, ")
    return _EXPECTED.get(failure["type"], said.replace(" after validation", ""))


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "this table" if isinstance(value, dict) else "this list"
    return quoted(value) if isinstance(value, str) else str(value).lower()[:60]
