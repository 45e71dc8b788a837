"""Trees as TOML, laid out as people write specs."""

from typing import Any

from specnet.spec.tree import Tree, dotted, toml_string

_OWN_HEADINGS = {("model", "inputs"), ("model", "outputs"), ("tune", "space")}


def document(tree: Tree) -> str:
    return "\n".join(_table(tree, ())).strip() + "\n"


def entry(name: str, value: Any) -> str:
    is_long_list = isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict)
    if is_long_list:
        return "\n".join([f"{dotted((name,))} = [", *(f"  {_inline(v)}," for v in value), "]"])
    return f"{dotted((name,))} = {_inline(value)}"


def _table(table: Tree, key: tuple[str, ...]) -> list[str]:
    headed = [
        name
        for name, value in table.items()
        if isinstance(value, dict) and (not key or (*key, name) in _OWN_HEADINGS)
    ]
    lines = ["", f"[{dotted(key)}]"] if key else []
    lines += [entry(name, value) for name, value in table.items() if name not in headed]
    return lines + [line for name in headed for line in _table(table[name], (*key, name))]


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{dotted((name,))} = {_inline(item)}" for name, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, str):
        return toml_string(value)
    return str(value).lower() if isinstance(value, int | float) else str(value.isoformat())
