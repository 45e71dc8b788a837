"""Loading one plugin, and holding it to the hooks' contract."""

import importlib
import inspect
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import pluggy
from pydantic import BaseModel

from specnet import hooks
from specnet.diagnostics import Diagnostic, errors
from specnet.diagnostics.wording import listed, quoted, suggestion
from specnet.hooks import Block, Dataset, ReportFormat, Writer
from specnet.spec.base import keys_of, plain_name
from specnet.spec.layers import NAME_PATTERN, STOCK_LAYERS, Deferred

Addition = Dataset | ReportFormat | Block | Writer

HOOKS: dict[str, type[Addition]] = {
    "specnet_datasets": Dataset,
    "specnet_report_formats": ReportFormat,
    "specnet_layers": Block,
    "specnet_writers": Writer,
}
BUILT_IN: dict[type, str] = {
    Dataset: "specnet.datasets",
    ReportFormat: "specnet.reports",
    Block: "specnet.blocks",
}
KINDS: dict[type, str] = {
    Dataset: "dataset",
    ReportFormat: "report format",
    Block: "block",
    Writer: "writer",
}
_FUNCTIONS: dict[type[Addition], str] = {
    Dataset: "load",
    ReportFormat: "write",
    Block: "expand",
    Writer: "write",
}


@dataclass(frozen=True)
class Plugin:
    package: str
    version: str = ""
    entry: str = ""
    additions: list[Addition] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def offers[Kind: Addition](self, kind: type[Kind]) -> list[Kind]:
        return [addition for addition in self.additions if isinstance(addition, kind)]

    def names[Kind: Addition](self, kind: type[Kind]) -> list[str]:
        return [addition.name for addition in self.additions if isinstance(addition, kind)]

    @property
    def warning(self) -> Diagnostic | None:
        if not self.faults:
            return None
        message = f"the plugin {self.package} {'; it '.join(self.faults)}"
        return replace(
            errors.BROKEN_PLUGIN(message, f"upgrade or uninstall {self.package}"),
            severity="warning",
        )


def built_in(kind: type) -> Plugin:
    if kind not in BUILT_IN:
        return Plugin("specnet")
    return load_plugin(Plugin("specnet"), partial(importlib.import_module, BUILT_IN[kind]))


@cache
def installed() -> list[Plugin]:
    """Every other package's plugins. pluggy's own loader would stop at the first broken one."""
    from importlib.metadata import entry_points

    found = [
        load_plugin(Plugin(point.dist.name, point.dist.version, point.name), point.load)
        for point in entry_points(group=hooks.PROJECT)
        if point.dist
    ]
    found.sort(key=lambda plugin: (plugin.package, plugin.entry))
    return [with_repeats(plugin, found[:at]) for at, plugin in enumerate(found)]


def load_plugin(plugin: Plugin, load: Callable[[], object]) -> Plugin:
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    try:
        module = load()
        manager.register(module, name=plugin.package)
    except (Exception, SystemExit) as error:
        return replace(plugin, faults=[f"failed to load: {described(error)}"])
    called = {caller.name for caller in manager.get_hookcallers(module) or []}
    faults = [
        f"has no such hook as {quoted(name)} ({suggestion(name, HOOKS)})"
        for name in sorted(called - set(HOOKS))
    ]
    faults += [
        f"lacks @specnet.hookimpl on {name}"
        for name in HOOKS
        if hasattr(module, name) and name not in called
    ]
    if not called and not faults:
        faults.append(f"implements none of {listed(HOOKS)}")
    additions = []
    for name, kind in HOOKS.items():
        try:
            results = getattr(manager.hook, name)()
        except (Exception, SystemExit) as error:
            faults.append(f"failed in {name}: {described(error)}")
            continue
        if name in called and not (results and isinstance(results[0], list | tuple)):
            returned = type(results[0]).__name__ if results else "None"
            faults.append(f"returns {returned} from {name}, not a list of specnet.{kind.__name__}")
            continue
        for item in itertools.chain(*results):
            wrong = list(_faults_of(item, kind, name))
            faults += wrong
            additions += [] if wrong else [item]
    return replace(plugin, additions=additions, faults=faults)


def with_repeats(plugin: Plugin, earlier: list[Plugin]) -> Plugin:
    """The plugin, with a fault for each name that is already taken."""
    faults = list(plugin.faults)
    for kind, noun in KINDS.items():
        owners = {
            name: other.package
            for other in [*earlier, built_in(kind)]
            for name in other.names(kind)
        }
        for name in plugin.names(kind):
            if name in owners:
                faults.append(f"repeats the {noun} name {quoted(name)}, which {owners[name]} has")
            owners.setdefault(name, plugin.package)
    return replace(plugin, faults=faults)


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"[:1000].removesuffix(": ")


def _faults_of(item: Any, kind: type[Addition], hook: str) -> Iterator[str]:
    if not isinstance(item, kind):
        yield f"returns a {type(item).__name__} from {hook}, not a specnet.{kind.__name__}"
        return
    subject = f"has a {KINDS[kind]}, {quoted(item.name)},"
    if not (isinstance(item.name, str) and item.name.strip() and isinstance(item.description, str)):
        yield f"{subject} whose name or description is not text"
    if not callable(getattr(item, _FUNCTIONS[kind])):
        yield f"{subject} with nothing to call"
    if item.options is not None and not (
        inspect.isclass(item.options) and issubclass(item.options, BaseModel)
    ):
        yield f"{subject} whose options are not a pydantic model"
    elif isinstance(item, Block):
        yield from (f"{subject} {fault}" for fault in _clashes(item))
    elif isinstance(item, Writer) and not re.fullmatch("[a-z][a-z0-9.-]+", str(item.name)):
        yield f"{subject} whose name is not a URL's scheme in lower case"


def _clashes(block: Block) -> Iterator[str]:
    """What would keep a spec from writing the block, or one of its options."""
    if not re.fullmatch(NAME_PATTERN, str(block.name)):
        yield "whose name is not made of letters, digits, _ and -"
    elif plain_name(block.name) in map(plain_name, STOCK_LAYERS):
        yield "with the name of a stock layer"
    for key in keys_of(block.options) if block.options else ():
        if key in keys_of(Deferred):
            yield f"with an option `{key}`, which every layer has for itself"
