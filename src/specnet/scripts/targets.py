"""A script's targets both ways: to what the network is taught, and back from its outputs."""

from dataclasses import dataclass
from typing import Any

from specnet.diagnostics.wording import quoted
from specnet.encoding.targets import heads_of
from specnet.records.plan import Output, Target
from specnet.scripts.code import call, cells, function, literal, mapping, number
from specnet.scripts.encoding import pipeline, scaler_steps
from specnet.scripts.reading import ScriptTable
from specnet.scripts.script import Script
from specnet.scripts.support import refusal


@dataclass(frozen=True)
class ScriptTarget:
    target: Target
    output: Output
    suffix: str
    """Sets its variables apart from those of other targets."""
    labels: list[Any]
    """As pandas holds them, in the order of the target's levels."""
    scaler: str | None
    lacks_a_label: bool
    """Whether one of the script's parts has no row of some label."""

    @property
    def name(self) -> str:
        return self.target.name

    @property
    def positive(self) -> str:
        return literal(self.labels[self.target.positive])

    @property
    def negative(self) -> str:
        return literal(self.labels[1 - self.target.positive])

    @property
    def units(self) -> list[Any]:
        """The label of each unit. scikit-learn's metrics want them sorted."""
        return sorted(self.labels)

    def variable(self, name: str) -> str:
        return name + self.suffix

    def truth(self, rows: str) -> str:
        """Numbers, labels or, for two classes, whether the label is the positive one."""
        code = cells(self.name, rows)
        return f"{code}.eq({self.positive})" if self.target.is_binary else code


def targets_of(script: Script, table: ScriptTable) -> list[ScriptTarget]:
    prepared, plan, found = table.compiled.prepared, table.compiled.plan, []
    for at, head in enumerate(heads_of(plan), 1):
        target, name = head.target, head.target.name
        if target.has_classes and (table.compiled.values(target, table.rows) < 0).any():
            part = f"the labels of {quoted(name)} that only test rows have"
            raise refusal(part, "leave them out with `keep`", prepared.entries[name].key())
        labels = [table.labels[name][level] for level in target.levels]
        steps = [] if labels else scaler_steps(table, name, target.encoding, inverts=True)
        suffix = f"_{at}" if plan.targets[1:] else ""
        parts = (script.variables.get(part) for part in ("train", "validation", "test"))
        lacks = any(rows[name].nunique() < len(labels) for rows in parts if rows is not None)
        scaler = pipeline(steps) if steps else None
        found.append(ScriptTarget(target, head.output, suffix, labels, scaler, lacks))
    return found


def write_answers(script: Script, table: ScriptTable, targets: list[ScriptTarget]) -> None:
    """Defines `answers(rows)`."""
    plan, reasons, lines, taught = table.compiled.plan, [], [], {}
    for one in targets:
        column = f"rows[{literal([one.name])}]"
        if one.scaler:
            reasons.append("A number is scaled for training, and scaled back afterwards.")
            scaler = one.variable("scaler")
            lines += [
                f"{scaler} = {one.scaler}",
                f"{scaler}.fit(train[{literal([one.name])}].to_numpy())",
            ]
            taught[one.name] = f"{scaler}.transform({column}.to_numpy())"
        elif not one.labels:
            reasons.append("A number is learned in its own units.")
            taught[one.name] = f"{column}.to_numpy(float)"
        elif one.output.task == "binary":
            reasons.append("One unit learns 1 for the positive label, and 0 for the other.")
            taught[one.name] = f"{column}.eq({one.positive}).to_numpy(float)"
        else:
            reasons.append("Each label has a unit: 1 for the row's own, and 0 for the rest.")
            lines.append(f"{one.variable('labels')} = np.array({literal(one.units)})")
            taught[one.name] = f"({column}.to_numpy() == {one.variable('labels')}).astype(float)"
    by_output = {
        output.node: call("np.hstack", f"[{', '.join(taught[name] for name in output.targets)}]")
        if output.targets[1:]
        else taught[output.targets[0]]
        for output in plan.outputs
    }
    heading = script.heading(f"Encode the answers. {' '.join(dict.fromkeys(reasons))}")
    answers = function("answers(rows)", f"return {by_name(by_output)}")
    for paragraph in ([heading, *lines], [answers]) if lines else ([heading, answers],):
        script.add_and_run(*paragraph, part="the targets' encodings")


def by_name(codes: dict[str, str]) -> str:
    """Keras takes several inputs or outputs as a dict, and one by itself."""
    return mapping(codes) if len(codes) > 1 else next(iter(codes.values()))


def class_weights(script: Script, table: ScriptTable, one: ScriptTarget) -> str:
    """The line that defines them, by label."""
    weights, at = table.compiled.plan.class_weights[one.name], ("train", "class_weight")
    if not all(weights):
        raise refusal("a class weight of zero", "leave that label out with `keep`", at)
    code = call("pd.Series", literal(dict(zip(one.labels, weights, strict=True))))
    if isinstance(table.compiled.prepared.spec.train.class_weight, str):
        if script.variables["train"][one.name].nunique() < len(weights):
            raise refusal("balanced weights for a label that training lacks", "give numbers", at)
        code = f"len(train) / ({len(weights)} * {cells(one.name, 'train')}.value_counts())"
    return f"{one.variable('class_weights')} = {code}"


def predictor(table: ScriptTable, one: ScriptTarget) -> str:
    """Defines `predict(rows)`."""
    target, output = one.target, one.output
    pick = f"[{literal(output.node)}]" if table.compiled.plan.outputs[1:] else ""
    body = [f"outputs = model.predict(encode(rows), verbose=0){pick}"]
    unit, weights = output.targets.index(one.name), one.variable("class_weights")
    if not target.has_classes:
        why, result = "The prediction, in the target's own units.", f"outputs[:, {unit}]"
        if one.scaler:
            result = f"{one.variable('scaler')}.inverse_transform(outputs[:, [{unit}]])[:, 0]"
        if (target.min, target.max) != (None, None):
            bounds = ("None" if x is None else number(x) for x in (target.min, target.max))
            result = call("np.clip", result, *bounds)
        return function(
            f"{one.variable('predict')}(rows)", f'"""{why}"""', *body, f"return {result}"
        )
    if output.gives_logits:
        activation = "sigmoid" if output.task == "binary" else "softmax"
        body.append(f"outputs = ops.convert_to_numpy(ops.{activation}(outputs))")
    why, result = "The probability of each label.", "outputs"
    if target.is_binary:
        unit = unit if output.task == "binary" else one.units.index(one.labels[target.positive])
        why, result = "The probability of the positive label.", f"outputs[:, {unit}]"
    if target.class_weights:
        body.append("# A weight makes its label look that many times as common. Undo that.")
        if target.is_binary:
            body.append(f"yes = {result} / {weights}.loc[{one.positive}]")
            body.append(f"no = (1 - {result}) / {weights}.loc[{one.negative}]")
            result = "yes / (yes + no)"
        else:
            body.append(f"odds = outputs / {weights}.loc[{one.variable('labels')}].to_numpy()")
            result = "odds / odds.sum(axis=1, keepdims=True)"
    return function(f"{one.variable('predict')}(rows)", f'"""{why}"""', *body, f"return {result}")
