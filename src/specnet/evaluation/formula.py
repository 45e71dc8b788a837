"""A linear network as a formula in the columns' own units."""

from collections.abc import Callable

import numpy as np

from specnet.columns.registry import type_named
from specnet.encoding.targets import Head
from specnet.records.arrays import Floats, Matrix
from specnet.records.plan import Plan, Step
from specnet.records.report import Formula

_LINEAR_LAYERS = {"dense", "activation", "dropout", "gaussian_noise", "batch_normalization"}
_LINEAR_LAYERS |= {"concatenate", "add", "average", "rescaling"}
_MOST_TERMS = 2_500


def formula(
    plan: Plan, head: Head, forward: Callable[[Matrix], Floats], truth: Floats
) -> Formula | None:
    """None unless the target, or a two-class target's log-odds, is linear in the inputs."""
    slots, target = plan.slots, head.target
    bends = {
        node.name: node.activation if node.layer.type in _LINEAR_LAYERS else "other"
        for node in plan.networks[0].nodes
    }
    is_logistic = head.output.task == "binary" and bends[head.output.node] == "sigmoid"
    if is_logistic:
        bends[head.output.node] = "linear"
    if (
        set(bends.values()) != {"linear"}
        or head.output.task == "multiclass"
        or len(plan.networks) > 1
        or any(entry.transform for entry in plan.inputs)
        or any(feature.vocabulary for feature in plan.features)
        or len(slots) > _MOST_TERMS
    ):
        return None
    # The network at zero, and one unit along each input.
    probes = forward(np.eye(len(slots) + 1, len(slots), k=-1, dtype=np.float32))[:, head.units[0]]
    with np.errstate(all="ignore"):
        probes = np.log(probes / (1 - probes)) if is_logistic else probes
    intercept, terms = probes[0], dict[str, float]()
    features = {feature.name: feature for feature in plan.features}
    for slot, weight in zip(slots, probes[1:] - probes[0], strict=True):
        feature = features[slot.column]
        term, shift, factor = _unscaled(slot.label, slot.steps, feature.low)
        kind = type_named(feature.type)
        if kind.values_are and (slot.label if kind.has_levels else term) == feature.name:
            term = f"{feature.name} ({kind.values_are})"
        terms[term] = terms.get(term, 0) + weight * factor
        intercept -= weight * factor * shift
    subject, shift, factor = _unscaled(target.name, target.steps, truth.min())
    if target.has_classes:
        subject = f"log-odds({target.name} = {target.levels[target.positive]})"
    if not np.isfinite(probes).all():
        return None
    scaled = {term: float(weight / factor) for term, weight in terms.items()}
    return Formula(subject=subject, intercept=float(intercept / factor + shift), terms=scaled)


def _unscaled(label: str, steps: tuple[Step, ...], lowest: float) -> tuple[str, float, float]:
    """A name for the value before its last scaling, and that scaling's shift and factor."""
    kinds = [step.kind for step in steps]
    if "log" in kinds:
        label = f"log1p({label})" if lowest >= 0 else f"sign({label}) × log1p(|{label}|)"
    elif "interpolate" in kinds:
        label = f"rank({label})"
    shift, factor = steps[-1].args if kinds[-1:] == ["affine"] else (0.0, 1.0)
    return label, shift, factor
