"""Where each key and value of a TOML text stands."""

from collections.abc import Iterator
from dataclasses import dataclass

import tree_sitter
import tree_sitter_toml

from specnet.diagnostics import Key
from specnet.spec.tree import parse_key


@dataclass(frozen=True)
class Position:
    """Byte offsets of an entry's name and of its value."""

    name: int
    value: int


def positions(text: str) -> dict[Key, Position]:
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_toml.language()))
    found: dict[Key, Position] = {}
    array_lengths: dict[Key, int] = {}
    for node in _children(parser.parse(text.encode()).root_node):
        if node.type in ("table", "table_array_element"):
            header, *pairs = _children(node)
            key = _header_key(header, node.type == "table_array_element", array_lengths)
            entries = [(key, Position(header.start_byte, header.start_byte))]
        else:
            key, pairs, entries = (), [node], []
        for entry, position in [*entries, *(e for pair in pairs for e in _pair(pair, key))]:
            for length in range(1, len(entry)):
                found.setdefault(entry[:length], Position(position.name, position.name))
            found[entry] = position
    return found


def _header_key(header: tree_sitter.Node, appends: bool, array_lengths: dict[Key, int]) -> Key:
    key: Key = ()
    for part in _key_parts(header):
        if key in array_lengths:
            key = (*key, array_lengths[key] - 1)
        key = (*key, part)
    if appends:
        array_lengths[key] = array_lengths.get(key, 0) + 1
        return (*key, array_lengths[key] - 1)
    return key


def _pair(pair: tree_sitter.Node, parent: Key) -> Iterator[tuple[Key, Position]]:
    if pair.type == "pair":
        name, *_, value = _children(pair)
        yield from _value(value, (*parent, *_key_parts(name)), name.start_byte)


def _value(value: tree_sitter.Node, key: Key, name_at: int) -> Iterator[tuple[Key, Position]]:
    yield key, Position(name_at, value.start_byte)
    for index, child in enumerate(_children(value)):
        if value.type == "array":
            yield from _value(child, (*key, index), child.start_byte)
        else:
            yield from _pair(child, key)


def _key_parts(name: tree_sitter.Node) -> list[str]:
    return parse_key((name.text or b"").decode())


def _children(node: tree_sitter.Node) -> list[tree_sitter.Node]:
    return [child for child in node.named_children if child.type != "comment"]
