"""From a file, a dict or a `Spec` to a checked spec that knows where it was written."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeGuard

from pydantic import BaseModel

from specnet.diagnostics import Diagnostic, Key, Problems, SpecnetError, errors
from specnet.diagnostics.problem import error_of
from specnet.spec import limits, origins, secrets
from specnet.spec.checking import check
from specnet.spec.origins import Origin, Override, SpecFile
from specnet.spec.root import Spec
from specnet.spec.tree import Tree, leaves, map_leaves, merge, override, parse_override

SpecLike = str | os.PathLike[str] | Mapping[str, Any] | Spec
Overrides = Iterable[str] | Mapping[str, Any]
"""`KEY=VALUE` strings as `--set` takes them, or values by dotted key."""


@dataclass(frozen=True)
class LoadedSpec:
    spec: Spec
    tree: Tree
    """As written, with `extends` and overrides applied and variables not filled in."""
    origins: tuple[Origin, ...]
    problems: list[Diagnostic]
    """Errors in the keys and values. With any, `spec` is a repaired spec, for checking only."""
    lost: list[Key]
    unset_variables: list[Diagnostic]
    scrub: secrets.Scrubber

    @property
    def files(self) -> list[Path]:
        return [origin.path for origin in self.origins if isinstance(origin, SpecFile)]

    @property
    def shareable_tree(self) -> Tree:
        return dict(secrets.shareable(self.tree))

    def locate(self, diagnostic: Diagnostic) -> Diagnostic:
        return origins.locate(self.scrub.diagnostic(diagnostic), self.origins)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Give any error raised inside its place in the spec, and hide secrets from it."""
        try:
            yield
        except SpecnetError as error:
            raise error_of([self.locate(found) for found in error.diagnostics]) from None

    def with_values(self, values: Mapping[str, Any]) -> LoadedSpec:
        tree = self.tree
        for key, value in values.items():
            tree, _ = override(tree, key, value)
        return _checked(tree, self.origins)


def load_spec(source: SpecLike, overrides: Overrides = ()) -> LoadedSpec:
    if isinstance(source, Spec | Mapping):
        tree, files = _extended(_anchored(as_tree(source), Path()), Path(), ())
    else:
        file = origins.read_spec_file(Path(source))
        tree, files = _from_file(file, ())
        if "name" not in file.tree:
            tree = {"name": ""} | tree | {"name": _name_from(file.path)}
    found: list[Origin] = list(files)
    if isinstance(overrides, Mapping):
        given = [(f"{key}={value}", key, value) for key, value in overrides.items()]
    else:
        given = [(text, *parse_override(text)) for text in overrides]
    for text, dotted_key, value in given:
        with _blaming(Override(text, ())):
            tree, key = override(tree, dotted_key, as_tree(value))
            if key == ("extends",):
                raise errors.BAD_OVERRIDE.error("`extends` cannot be set", "write it in the spec")
            tree = _anchored(tree, Path())
        found.append(Override(text, key))
    return _checked(tree, tuple(found))


def as_tree(value: Any) -> Any:
    """Plain tables and lists, holding what was written and no defaults."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        value = {
            (fields[name].alias if name in fields else None) or name: item
            for name, item in value
            if name in value.model_fields_set
        }
    if isinstance(value, Mapping):
        return {str(name): as_tree(item) for name, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [as_tree(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers and arrays


def is_spec_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether it names a spec, where a table or a run could stand too."""
    if not isinstance(source, str | os.PathLike):
        return False
    return os.fspath(source).lower().endswith(".toml") and not os.path.isdir(source)


def is_url(path: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", path) is not None


def to_toml(tree: Tree) -> str:
    from specnet.spec.writing import document  # Checking a spec never needs the writer.

    return document(tree)


def _checked(tree: Tree, found: tuple[Origin, ...]) -> LoadedSpec:
    filled, variables, unset = secrets.with_environment(tree)
    checked = check(filled)
    scrub = secrets.Scrubber(filled, variables)
    return LoadedSpec(checked.spec, tree, found, checked.problems, checked.lost, unset, scrub)


def _from_file(file: SpecFile, chain: tuple[Path, ...]) -> tuple[Tree, tuple[SpecFile, ...]]:
    with _blaming(file):
        folder = file.path.parent
        tree, files = _extended(_anchored(file.tree, folder), folder, (*chain, file.path.resolve()))
    return tree, (*files, file)


def _extended(
    tree: Tree, folder: Path, chain: tuple[Path, ...]
) -> tuple[Tree, tuple[SpecFile, ...]]:
    if not isinstance(tree.get("extends"), str):
        return tree, ()
    own = dict(tree)
    path = folder / own.pop("extends")
    if not os.path.isfile(path):
        message, help = f"there is no spec at {path}", "paths start at the file that wrote them"
    elif path.resolve() in chain:
        message, help = f"{path} extends itself", "remove one `extends` from the circle"
    elif len(chain) >= limits.EXTENDS_CHAIN:
        message, help = f"more than {limits.EXTENDS_CHAIN} specs extend each other", "merge some"
    else:
        base, files = _from_file(origins.read_spec_file(path), chain)
        return merge(base, own), files
    raise errors.BAD_EXTENDS.error(message, help, ("extends",))


def _anchored(tree: Tree, folder: Path) -> Tree:
    """The tree with its relative paths made absolute, starting from `folder`."""
    paths = {
        key: os.path.abspath(folder / os.path.expanduser(value))
        for key, value in leaves(tree)
        if _is_path(key, value)
    }
    return dict(map_leaves(tree, paths.get))


def _is_path(key: Key, value: Any) -> bool:
    names = tuple(part for part in key if isinstance(part, str))
    places = (("data", "path"), ("data", "files", "path"), ("train", "callbacks", "log_dir"))
    return names in places and isinstance(value, str) and not is_url(value) and "\0" not in value


def _name_from(path: Path) -> str:
    return re.sub(r'[\\:*?"<>|\x00-\x1f]', "_", path.stem)[:100].rstrip(". ") or "model"


@contextmanager
def _blaming(origin: Origin) -> Iterator[None]:
    problems = Problems()
    with problems.gathering():
        yield
    Problems(found if found.file else origin.place(found) for found in problems).raise_any()
