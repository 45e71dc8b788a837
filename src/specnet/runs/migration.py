"""Reading the documents of format 1 as those of format 2. The files themselves never change."""

from typing import Any

from specnet.diagnostics.wording import figure
from specnet.records.plan import MUON_ADAM

Document = dict[str, Any]

_WEIGHTS = {"embedding": ["embeddings"], "dense": ["kernel", "bias"], "einsum_dense": ["kernel"]}


def manifest_from_1(manifest: Document) -> Document:
    """Format 1 had one network and one schedule, and kept the inputs in the network."""
    plan = dict(manifest["plan"])
    network, schedule = dict(plan.pop("network")), dict(plan.pop("schedule"))
    plan |= {
        "inputs": network["inputs"],
        "class_weights": schedule.pop("class_weights"),
        "tempers": schedule.pop("tempers"),
        "is_grouped": plan["split_method"] == "group",
    }
    network["inputs"] = [entry["name"] for entry in network["inputs"]]
    network["nodes"] = [node | {"layer": _unwired(node["layer"])} for node in network["nodes"]]
    if schedule["optimizer"]["type"] == "paced":
        schedule["optimizer"] = _rates_by_name(schedule["optimizer"], network["nodes"])
    members = [member | {"network": 0, "schedule": schedule} for member in plan["members"]]
    return manifest | {"plan": plan | {"networks": [network], "members": members}}


def findings_from_1(report: Document) -> Document:
    """Format 1's verdicts included the duplicates, and gave the scores without them beside."""
    judging, verdicts = dict(report["judging"]), [dict(one) for one in report["verdicts"]]
    duplicates = judging.pop("twins")
    for verdict in verdicts:
        without = verdict.pop("without_twins")
        if duplicates:
            verdict["headline"] += f" {duplicates:,} of them duplicate a row that it learned from."
        if without:
            scores = ", ".join(f"{name} {figure(value)}" for name, value in without.items())
            verdict["headline"] += f" Without those: {scores}."
    return report | {"judging": judging | {"duplicates": 0}, "verdicts": verdicts}


def start_from_1(start: Document) -> Document:
    """Format 1 split its rows at random unless the spec gave a method."""
    settings = start["settings"]
    is_written = any(key.startswith("model.layers") for key in settings)
    return start | {
        "has_plain_split": "split.method" not in settings,
        "recipe": None if is_written else 1,
    }


def _unwired(layer: Document) -> Document:
    return {key: value for key, value in layer.items() if key not in ("name", "from")}


def _rates_by_name(optimizer: Document, nodes: list[Document]) -> Document:
    names = [
        f"{node['name']}/{weight}"
        for node in nodes
        for weight in _WEIGHTS.get(node["layer"]["type"], [])
        + (["bias"] if node["layer"].get("bias_axes") else [])
    ]
    rates = dict(zip(names, optimizer["paces"], strict=True))
    kept = {key: optimizer[key] for key in ("learning_rate", "steps")}
    return {"type": MUON_ADAM, **kept, "rates": rates}
