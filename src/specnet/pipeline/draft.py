"""The spec that `init` is putting together, and its text."""

from dataclasses import dataclass, field
from typing import Any

from specnet.diagnostics.wording import printable
from specnet.parsing.units import either_of
from specnet.records.plan import Plan, Target
from specnet.spec.writing import document, entry

SCHEMA_FILE = "specnet.schema.json"
_AUTO = """\
[model]
type = "auto"
preset = "balanced"  # or "fast", or "best"
"""


@dataclass
class Draft:
    data: dict[str, Any]
    columns: dict[str, dict[str, Any]]
    comments: dict[str, list[str]] = field(default_factory=dict)
    split: dict[str, Any] = field(default_factory=dict)
    split_comments: list[str] = field(default_factory=list)

    def say(self, name: str, comment: str, **settings: Any) -> None:
        column = self.columns.setdefault(name, {})
        markers = column.get("missing_values", []) + settings.get("missing_values", [])
        if "unit" in column and "unit" in settings:
            settings["unit"] = either_of([column["unit"], settings["unit"]])
        column |= settings | ({"missing_values": markers} if markers else {})
        if comment not in self.comments.setdefault(name, []):
            self.comments[name].append(comment)


def spec_text(draft: Draft, path: str, plan: Plan | None) -> str:
    """With a `plan`, a plain network for its targets; otherwise `auto`."""
    lines = [f"#:schema ./{SCHEMA_FILE}", "", "[data]", entry("path", path)]
    lines += [entry(key, value) for key, value in draft.data.items()]
    lines += ["", "# Every column that is not listed is a feature.", "[columns]"]
    previous: list[str] = []
    for name, settings in draft.columns.items():
        comments = draft.comments.get(name, [])
        lines += [f"# {printable(comment)}" for comment in comments if comment not in previous]
        lines += [entry(name, settings)] if settings else []
        previous = comments
    lines += ["", *(f"# {printable(comment)}" for comment in draft.split_comments), "[split]"]
    lines += [entry(*pair) for pair in draft.split.items()]
    return "\n".join([*lines, "", _plain_network(plan) if plan else _AUTO])


def _plain_network(plan: Plan) -> str:
    hidden = [{"type": "dense", "units": units, "activation": "relu"} for units in (128, 64)]
    model: dict[str, Any] = {
        "type": "sequential",
        "layers": [*hidden, _last_layer(plan.targets[0])],
    }
    if len(plan.targets) > 1:
        named = {f"output_{at}": target for at, target in enumerate(plan.targets)}
        heads = [{"name": name, "from": "shared"} | _last_layer(one) for name, one in named.items()]
        model = {
            "type": "functional",
            "layers": [hidden[0], {"name": "shared"} | hidden[1], *heads],
            "outputs": {name: {"targets": [target.name]} for name, target in named.items()},
        }
    train = {
        "optimizer": {"type": "adam", "learning_rate": 0.001},
        "epochs": 200,
        "batch_size": 32 if plan.rows.train < 20_000 else 256,
        "callbacks": [{"type": "early_stopping", "patience": 15}],
    }
    return document({"model": model, "train": train})


def _last_layer(target: Target) -> dict[str, Any]:
    if target.is_binary:
        return {"type": "dense", "units": 1, "activation": "sigmoid"}
    if target.has_classes:
        return {"type": "dense", "units": len(target.levels), "activation": "softmax"}
    return {"type": "dense", "units": 1}
