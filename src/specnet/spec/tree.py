"""Specs as plain nested tables: dotted keys, merging and overriding."""

import datetime
import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from specnet.diagnostics import Key, errors
from specnet.diagnostics.wording import counted, nearest, quoted
from specnet.spec import limits
from specnet.spec.base import plain_name
from specnet.spec.data import SOURCE_KEYS

Tree = dict[str, Any]

_IMPLIED_TYPES: dict[Key, str] = {("model",): "auto", ("train", "optimizer"): "adam"}
_OVERRIDE = re.compile(r"""((?:"(?:[^"\\]|\\.)*"|'[^']*'|[^="'])+)=(.*)""", re.DOTALL)
_KEY_PART = re.compile(r"""\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^."']+?)\s*(?:\.(?!$)|$)""")


def dotted(key: Key) -> str:
    return ".".join(
        part if re.fullmatch(r"[A-Za-z0-9_-]+", part) else toml_string(part)
        for part in map(str, key)
    )


def toml_string(text: str) -> str:
    """A JSON string is one of TOML's too, but for the delete character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def parse_key(text: str) -> list[str]:
    """A TOML dotted key. Bare parts may hold spaces, since shells strip the quotes."""
    parts = list(_KEY_PART.finditer(text))
    if not parts or "".join(part[0] for part in parts) != text:
        raise errors.BAD_OVERRIDE.error(
            f"{quoted(text)} is not a dotted key", "write it like train.optimizer.learning_rate"
        )
    return [str(_parse_value(part[1])) if part[1][0] in "\"'" else part[1] for part in parts]


def parse_override(text: str) -> tuple[str, Any]:
    match = _OVERRIDE.fullmatch(text)
    if match is None:
        raise errors.BAD_OVERRIDE.error(
            f"{quoted(text)} is not KEY=VALUE", "write it like --set train.epochs=50"
        )
    return match[1], _parse_value(match[2].strip())


def _parse_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError, RecursionError:
        return text


def merge(base: Any, over: Any, key: Key = ()) -> Any:
    """Tables merge, anything else replaces, and a changed `type` replaces its table."""
    if isinstance(over, str) and isinstance(base, dict) and _type_of(base, key) == plain_name(over):
        return base  # A bare "adam" is short for { type = "adam" }.
    if not isinstance(over, dict):
        return over
    if isinstance(base, str) and key[:1] != ("data",):
        base = {"type": base}
    if not isinstance(base, dict) or _changes_type(base, over, key):
        return over
    if key == ("data",) and any(name in over and name not in base for name in SOURCE_KEYS):
        base = {k: v for k, v in base.items() if k not in (*SOURCE_KEYS, "options", "sha256")}
    if key == ("split",) and "method" in base and over.get("method") not in (None, base["method"]):
        base = {k: v for k, v in base.items() if k not in ("group_duplicates", "stratify")}
    if key == ("split",) and over.get("method") in ("random", "stratified"):
        base = {k: v for k, v in base.items() if k != "by" and not isinstance(v, datetime.date)}
    if key == ("tune", "space"):
        return base | over
    return base | {name: merge(base.get(name), over[name], (*key, name)) for name in over}


def _changes_type(base: Tree, over: Tree, key: Key) -> bool:
    old, new = _type_of(base, key), over.get("type")
    return old is not None and isinstance(new, str) and old != plain_name(new)


def _type_of(table: Tree, key: Key) -> str | None:
    # A column's `type` is one setting among others: changing it must not lose the column's role.
    if key == ("defaults",) or (key[:1] == ("columns",) and len(key) <= 2):
        return None
    name = table.get("type", _IMPLIED_TYPES.get(key))
    return plain_name(name) if isinstance(name, str) else None


def override(tree: Tree, dotted_key: str, value: Any) -> tuple[Tree, Key]:
    """The tree with one value set, and the key that was set, with list items by index."""
    key: list[str | int] = []
    node: Any = tree
    for part in parse_key(dotted_key)[: limits.SPEC_DEPTH + 1]:
        step = _index_of(part, node, tuple(key)) if isinstance(node, list) else part
        key.append(step)
        node = node[step] if has(node, step) else None
    return _with_value(tree, tuple(key), value, ()), tuple(key)


def _with_value(node: Any, rest: Key, value: Any, key: Key) -> Any:
    index_at = next((at for at, part in enumerate(rest) if isinstance(part, int)), None)
    if index_at is None:
        return merge(node, nested(rest, value), key)
    items = list(value_at(node, rest[:index_at]))
    index, below = int(rest[index_at]), index_at + 1
    items[index] = _with_value(items[index], rest[below:], value, key + rest[:below])
    return merge(node, nested(rest[:index_at], items), key)


def _index_of(part: str, items: list[Any], key: Key) -> int:
    if re.fullmatch(r"-?[0-9]{1,9}", part):
        if -len(items) <= int(part) < len(items):
            return int(part) % len(items)
        raise errors.BAD_OVERRIDE.error(
            f"{dotted(key)} has {counted(len(items), 'item')}, so there is no item {part}",
            "count items from 0",
        )
    names = [
        str(item.get("name", item.get("type")) if isinstance(item, dict) else item)
        for item in items
    ]
    if names.count(part) != 1:
        unique = [name for name in names if names.count(name) == 1]
        near = nearest(part, unique)
        raise errors.BAD_OVERRIDE.error(
            f"{dotted(key)} has {counted(names.count(part), 'item')} called {quoted(part)}",
            f"did you mean {quoted(near)}?" if near else "use the item's index, counted from 0",
        )
    return names.index(part)


def nested(key: Key, value: Any) -> Any:
    return {key[0]: nested(key[1:], value)} if key else value


def has(node: Any, part: str | int) -> bool:
    if isinstance(node, list):
        return isinstance(part, int) and part < len(node)
    return isinstance(node, dict) and part in node


def value_at(node: Any, key: Key) -> Any:
    for part in key:
        node = node[part]
    return node


def present_part(node: Any, key: Key) -> Key:
    """The longest start of `key` that exists in the tree."""
    if key and has(node, key[0]):
        return (key[0], *present_part(node[key[0]], key[1:]))
    return ()


def leaves(node: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    if len(key) > limits.SPEC_DEPTH:
        raise errors.TOO_LARGE.error(
            f"the spec nests more than {limits.SPEC_DEPTH} levels deep", "flatten it", key[:2]
        )
    if isinstance(node, dict | list):
        for part, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, (*key, part))
    else:
        yield key, node


def map_leaves(node: Any, change: Callable[[Key, Any], Any], key: Key = ()) -> Any:
    """A copy of the tree, in which each value is what `change` makes of its key and itself."""
    if isinstance(node, dict):
        return {name: map_leaves(child, change, (*key, name)) for name, child in node.items()}
    if isinstance(node, list):
        return [map_leaves(child, change, (*key, at)) for at, child in enumerate(node)]
    return change(key, node)


def settings(tree: Tree) -> dict[str, Any]:
    """Every value by its dotted key, with a bare `"adam"` and `{ type = "adam" }` made alike."""
    return {
        dotted(key[:-1] if key[-1] == "type" and key[0] in ("model", "train") else key): value
        for key, value in leaves(tree)
    }
