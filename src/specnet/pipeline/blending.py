"""Joining a fit's members and parts into one model, by their errors on validation rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from specnet.blending.weights import blend_temperature, blend_weights
from specnet.compiler.planning import Compiled
from specnet.encoding.targets import Head, heads_of
from specnet.evaluation.temperature import tempered
from specnet.records.arrays import Floats, Rows
from specnet.records.plan import BlendPart, Plan


def by_design(compiled: Compiled, outputs: Sequence[Floats], rows: Rows) -> list[Floats]:
    """Each design's outputs for these validation rows, from its members that held them out."""
    plan, parts = compiled.plan, compiled.prepared.parts
    totals = np.zeros((len(plan.networks), len(parts.validation), plan.output_width))
    counts = np.zeros((*totals.shape[:2], 1))
    for member, fold, own in zip(plan.members, parts.folds, outputs, strict=True):
        at = np.searchsorted(parts.validation, parts.fitting[fold.validation])
        totals[member.network, at] += own
        counts[member.network, at] += 1
    return list((totals / counts)[:, parts.validation.searchsorted(rows)])


def weighed(
    compiled: Compiled,
    designs: list[Floats],
    rows: Rows,
    of_parts: Mapping[tuple[str, str], Floats],
) -> tuple[Plan, Floats, dict[str, float]]:
    """The Plan with its weights, its outputs for the rows, and further temperatures."""
    plan, outputs = compiled.plan, np.mean(designs, axis=0)
    if not rows.size or not (plan.parts or designs[1:]):
        return plan, outputs, {}
    members = [member.network for member in plan.members]
    weights: list[dict[str, float]] = [{} for _ in members]
    parts: list[BlendPart] = []
    temperatures, row_weights = {}, compiled.weights(rows)
    for head in heads_of(plan):
        node, truth = head.output.node, compiled.values(head.target, rows)
        own = [one for one in plan.parts if one.output == node and (one.kind, node) in of_parts]
        left = (1 - sum(part.weight for part in own)) / len(designs)
        prior = np.array([*[left] * len(designs), *(part.weight for part in own)])
        given = [design[:, head.units] for design in designs]
        given += [of_parts[part.kind, node] for part in own]
        trend = of_parts.get(("trend", node))
        has_trend = bool(own) and _gains_by(head, truth, np.tensordot(prior, given, 1), trend)
        given = [one + trend for one in given] if has_trend and trend is not None else given
        shares = blend_weights(head, given, truth, row_weights, prior)
        if plan.tempers and head.target.has_classes:
            networks, others = given[: len(designs)], given[len(designs) :]
            found = blend_temperature(head, networks, others, shares, truth, row_weights)
            temperatures[head.target.name] = found
            given = [tempered(head, design, found) for design in designs] + others
        outputs[:, head.units] = np.tensordot(shares, given, 1)
        for by_node, network in zip(weights, members, strict=True):
            by_node[node] = float(shares[network] / members.count(network))
        for part, share in zip(own, shares[len(designs) :].tolist(), strict=True):
            parts += [part.model_copy(update={"weight": share})] if share else []
        parts += [BlendPart(kind="trend", output=node, weight=1)] if has_trend else []
    weighted = [
        member.model_copy(update={"weights": by_node})
        for member, by_node in zip(plan.members, weights, strict=True)
    ]
    plan = plan.model_copy(update={"members": tuple(weighted), "parts": tuple(parts)})
    return plan, outputs, temperatures


def _gains_by(head: Head, truth: Floats, given: Floats, trend: Floats | None) -> bool:
    """Whether to go on past the training range. Only later rows can speak against it."""
    if head.output.task != "regression" or trend is None:
        return head.output.task == "regression"
    misses = head.taught(truth) - given
    return bool(np.sum((misses - trend) ** 2) < np.sum(misses**2))
