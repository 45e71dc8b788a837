"""Rules of the source's shape that no linter holds."""

import ast
import inspect
import re
from collections import Counter

from helpers import ROOT

import specnet
from specnet.spec.column_types import COLUMN_TYPES

SOURCE = ROOT / "src/specnet"
TREES = {path.relative_to(SOURCE): ast.parse(path.read_text()) for path in SOURCE.rglob("*.py")}


def test_nothing_outside_the_column_types_tests_a_types_name():
    def names_a_type(node):
        return any(getattr(part, "value", None) in [*COLUMN_TYPES] for part in ast.walk(node))

    found = [
        f"{path}:{node.lineno}"
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
        and path.parts[0] != "columns"
        and names_a_type(node)
        and not re.search(r"\bmethod\b", ast.unparse(node))  # A split may be by "time" too.
    ]
    assert found == []


def test_no_two_public_classes_share_a_name():
    classes = (node for tree in TREES.values() for node in tree.body if type(node) is ast.ClassDef)
    counts = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in counts.items() if count > 1] == []


def test_editors_and_mocks_can_read_every_public_signature():
    """Python evaluates annotations for that, and some name types that are imported late."""
    unreadable = []
    for public in (getattr(specnet, name) for name in specnet.__all__):
        for name, function in [(str(public), public), *inspect.getmembers(public)]:
            try:
                if inspect.isfunction(function) and not name.startswith("_"):
                    inspect.signature(function)
            except NameError:
                unreadable.append(function.__qualname__)
    assert unreadable == []


def test_public_functions_document_their_parameters():
    functions = [
        one for name in specnet.__all__ if inspect.isfunction(one := getattr(specnet, name))
    ]
    methods = ("predict", "explain", "evaluate", "encode", "export", "report")
    for function in [*functions, *(getattr(specnet.Run, name) for name in methods)]:
        named = set(inspect.signature(function).parameters) - {"self", "options"}
        assert named <= set(re.findall(r"^\s*(\w+) : ", function.__doc__, re.MULTILINE)), function
