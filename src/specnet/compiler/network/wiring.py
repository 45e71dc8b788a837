"""The graph of a written network: what feeds what, and in which order."""

import graphlib
from collections.abc import Iterable, Mapping
from dataclasses import replace

from specnet.compiler.network.blocks import find_block
from specnet.compiler.network.sharing import as_sharer
from specnet.compiler.network.wired import Wired
from specnet.diagnostics import Problems, errors
from specnet.diagnostics.wording import listed, quoted, suggestion
from specnet.spec.layers import Deferred, Merge
from specnet.spec.model import Functional, Written

FEATURES = "features"


class Namer:
    """Hands out names that no other layer or input has."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def __call__(self, stem: str) -> str:
        name, count = stem, 0
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name


def input_names(model: Written, first: str = FEATURES) -> list[str]:
    return list(dict.fromkeys([*getattr(model, "inputs", {}), first]))


def output_names(model: Written, wired: list[Wired]) -> list[str]:
    last = ("model", "layers", len(model.layers) - 1)
    return list(getattr(model, "outputs", {})) or [one.name for one in wired if one.key == last]


def wire(model: Written, first: str = FEATURES) -> list[Wired]:
    """The layers, each after those that feed it. The input `first` feeds the first by default."""
    problems, inputs = Problems(), input_names(model, first)
    names = [layer.name for layer in model.layers if layer.name]
    namer = Namer([*inputs, *names])
    wired: dict[str, Wired] = {}
    previous = first
    for at, layer in enumerate(model.layers):
        key, name = ("model", "layers", at), layer.name or namer(layer.type)
        if name in wired or name in inputs:
            message = f"{quoted(name)} already names {'an input' if name in inputs else 'a layer'}"
            problems.append(errors.BAD_GRAPH(message, "choose another name", (*key, "name")))
            name = namer(name)
        if layer.sources is not None and not isinstance(model, Functional):
            message = "in a sequential model each layer is fed by the one before"
            help = 'remove `from`, or use type = "functional"'
            problems.append(errors.BAD_GRAPH(message, help, (*key, "from"), blames_name=True))
        sources = (previous,) if layer.sources is None else tuple(layer.sources)
        wired[name], previous = Wired(name, layer, sources, key), name
        with problems.gathering():
            wired[name] = _resolved(wired[name], wired, names)
    for one in wired.values():
        _check_sources(one, [*inputs, *wired], problems)
    for name in getattr(model, "outputs", {}):
        if name not in wired:
            message, at_name = f"no layer is named {quoted(name)}", ("model", "outputs", name)
            help = suggestion(name, names)
            problems.append(errors.BAD_GRAPH(message, help, at_name, blames_name=True))
    problems.raise_any()
    ordered = _in_order(wired)
    _check_all_used(model, ordered)
    return ordered


def _resolved(one: Wired, wired: Mapping[str, Wired], names: list[str]) -> Wired:
    if not isinstance(one.layer, Deferred):
        return one
    if one.layer.share is None:
        return replace(one, block=find_block(one.layer, one.key))
    return as_sharer(one, {name: x for name, x in wired.items() if x is not one}, names)


def _check_sources(one: Wired, known: list[str], problems: Problems) -> None:
    for at, source in enumerate(one.sources):
        if source not in known:
            message = f"no layer or input is named {quoted(source)}"
            problems.append(
                errors.BAD_GRAPH(message, suggestion(source, known), (*one.key, "from", at))
            )
    if one.is_unresolved:
        return
    merges = isinstance(one.layer, Merge)
    if not one.sources or merges != (len(one.sources) > 1):
        problems.append(
            errors.SHAPE_MISMATCH(
                f"{one.layer.type} takes {'two or more inputs' if merges else 'one input'}, "
                f"but has {len(one.sources)}",
                'list them in a functional model: from = ["a", "b"]'
                if merges
                else "join several with a concatenate layer first",
                (*one.key, "from"),
            )
        )


def _in_order(wired: dict[str, Wired]) -> list[Wired]:
    sorter = graphlib.TopologicalSorter({name: one.sources for name, one in wired.items()})
    for one in wired.values():
        if one.shares:
            sorter.add(one.name, one.shares)
    try:
        return [wired[name] for name in sorter.static_order() if name in wired]
    except graphlib.CycleError as error:
        circle = error.args[1]
        raise errors.BAD_GRAPH.error(
            f"layers feed each other in a circle: {' → '.join(circle)}",
            "feed one of them from an input or an earlier layer",
            (*wired[circle[0]].key, "from"),
        ) from None


def _check_all_used(model: Written, ordered: list[Wired]) -> None:
    outputs = output_names(model, ordered)
    fed = {source for one in ordered for source in one.sources}
    help = (
        f"feed it to another layer with `from`, or remove it; the model ends at {listed(outputs)}"
    )
    unused = [(one.name, one.key, "layer") for one in ordered]
    unused += [(name, ("model", "inputs", name), "input") for name in getattr(model, "inputs", {})]
    Problems(
        errors.BAD_GRAPH(
            f"the {kind} {quoted(name)} leads to no output", help, key, blames_name=True
        )
        for name, key, kind in unused
        if name not in fed and name not in outputs
    ).raise_any()
