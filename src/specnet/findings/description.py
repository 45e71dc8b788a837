"""A Plan as `plan` and reports show it."""

from collections import Counter, defaultdict
from typing import Any

from specnet.diagnostics.figures import in_hundredths
from specnet.diagnostics.wording import listed
from specnet.records.plan import Node, Plan
from specnet.records.report import Layer, Share

_PARTS = {"linear": "linear model", "trees": "boosted trees"}


def layers_of(plan: Plan) -> list[Layer]:
    """The inputs and layers of the first member."""
    network = plan.network_of(plan.members[0])
    predicted = {output.node: output.targets for output in network.outputs}
    inputs = [
        Layer(
            name=entry.name,
            type="input",
            detail=listed(dict.fromkeys(slot.column for slot in entry.slots), most=3),
            sources=[],
            shape=[len(entry.slots)],
            parameters=0,
        )
        for entry in plan.inputs_of(plan.members[0]).values()
    ]
    return inputs + [
        Layer(
            name=node.name,
            type=node.layer.type,
            detail=_detail(node, predicted.get(node.name, ())),
            sources=list(node.sources),
            shape=list(node.shape),
            parameters=node.parameters,
        )
        for node in network.nodes
    ]


def shares_of(plan: Plan) -> list[Share]:
    """In whole percents, or nothing for one design alone. Before training, it starts from these."""
    if not plan.parts and not plan.networks[1:]:
        return []
    shares = []
    for output in plan.outputs:
        parts = [part for part in plan.parts if part.output == output.node and part.kind in _PARTS]
        designs: dict[str, float] = defaultdict(float)
        for member, weight in zip(plan.members, plan.shares(output.node), strict=True):
            designs[f"{plan.network_of(member).design} networks"] += weight
        left = (1 - sum(part.weight for part in parts)) / (sum(designs.values()) or 1)
        by_name = {name: weight * left for name, weight in designs.items()}
        by_name |= {_PARTS[part.kind]: part.weight for part in parts}
        shares += [
            Share(name=name, target=output.targets[0], share=share)
            for name, share in zip(by_name, in_hundredths(list(by_name.values())), strict=True)
        ]
    return shares


def describe_plan(plan: Plan) -> dict[str, Any]:
    inputs = plan.inputs_of(plan.members[0]).values()
    widths = Counter(slot.column for entry in inputs for slot in entry.slots)
    columns = [
        {
            "name": c.name,
            "role": "target",
            "type": c.type,
            "encoding": c.encoding,
            "missing": "drop",
            "inputs": 0,
        }
        for c in plan.targets
    ] + [
        {
            "name": c.name,
            "role": "feature",
            "type": c.type,
            "encoding": c.encoding,
            "missing": c.missing,
            "inputs": widths[c.name],
        }
        for c in plan.features
    ]
    return {
        "name": plan.name,
        "parameters": plan.parameters,
        "rows": plan.rows.model_dump(),
        "left_out": plan.left_out,
        "split": plan.split_method,
        "split_reason": plan.split_reason,
        "members": len(plan.members),
        "blend": [share.model_dump() for share in shares_of(plan)],
        "columns": columns,
        "formulas": {one.name: one.formula for one in plan.formulas},
        "ids": list(plan.ids),
        "layers": [layer.model_dump() for layer in layers_of(plan)],
        "outputs": [output.model_dump(mode="json") for output in plan.outputs],
        "schedule": plan.members[0].schedule.model_dump(mode="json"),
    }


def _detail(node: Node, targets: tuple[str, ...]) -> str:
    arguments = node.layer.arguments
    parts = [str(arguments[key]) for key in ("activation", "rate", "stddev") if key in arguments]
    parts += [f"shares {listed([node.shares])}"] if node.shares else []
    parts += [f"→ {listed(targets, most=3)}"] if targets else []
    return " ".join(part for part in parts if part != "linear")
