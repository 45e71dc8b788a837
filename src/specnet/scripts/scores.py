"""What a script does with its trained model: test scores, curves and one new row."""

from specnet.diagnostics.wording import quoted
from specnet.records.plan import ErrorCosts, Feature, LeastRecall
from specnet.scripts.code import WIDTH, call, literal, mapping, number
from specnet.scripts.reading import ScriptTable
from specnet.scripts.script import Script
from specnet.scripts.support import refusal
from specnet.scripts.targets import ScriptTarget

_OF_PREDICTIONS = {
    "rmse": "root_mean_squared_error",
    "mae": "mean_absolute_error",
    "mse": "mean_squared_error",
    "r2": "r2_score",
    "accuracy": "accuracy_score",
    "balanced_accuracy": "balanced_accuracy_score",
}
_BY_LABEL = {"f1": "f1_score", "precision": "precision_score", "recall": "recall_score"}


def predictions(one: ScriptTarget, rows: str, threshold: str) -> list[str]:
    """The lines that define `predicted` and, for a category, `probability`."""
    estimate = call(one.variable("predict"), rows)
    if not one.labels:
        return [f"predicted = {estimate}"]
    if one.target.is_binary:
        return [f"probability = {estimate}", f"predicted = probability >= {threshold}"]
    labels, odds = one.variable("labels"), "probability"
    if one.target.class_weights:
        odds = f"(probability * {one.variable('class_weights')}.loc[{labels}].to_numpy())"
    return [f"probability = {estimate}", f"predicted = {labels}[{odds}.argmax(axis=1)]"]


def score(one: ScriptTarget, metric: str, predicted: str = "predicted") -> str:
    """From `truth` and what `predictions` defines."""
    labels = None if one.target.is_binary else one.variable("labels")
    if metric in _OF_PREDICTIONS:
        return call(f"metrics.{_OF_PREDICTIONS[metric]}", "truth", predicted)
    if metric in _BY_LABEL:
        return call(
            f"metrics.{_BY_LABEL[metric]}", "truth", predicted, average=labels and '"macro"'
        )
    known = (labels or "[False, True]") if one.lacks_a_label else None
    against = labels and '"ovr"'
    others = {
        "mape": "100 * metrics.mean_absolute_percentage_error(truth, predicted)",
        "rmsle": "metrics.root_mean_squared_log_error(truth, predicted.clip(0))",
        "pinball": f"metrics.mean_pinball_loss(truth, predicted, alpha={one.target.aims_at})",
        "log_loss": call("metrics.log_loss", "truth", "probability", labels=known),
        "auc": call("metrics.roc_auc_score", "truth", "probability", multi_class=against),
    }
    if labels and one.lacks_a_label:
        each = f"metrics.roc_auc_score(truth == x, probability[:, {labels} == x])"
        others["auc"] = f"np.mean([{each} for x in truth.unique()])"
    if metric not in others:
        raise refusal(
            f"the metric {quoted(metric)} of {quoted(one.name)}", "choose another", ("train",)
        )
    return others[metric]


def fixed_threshold(table: ScriptTable, one: ScriptTarget) -> str:
    """The threshold for two classes, until validation rows have chosen one."""
    settings = table.compiled.prepared.entries[one.name].settings
    if one.target.class_weights and not settings.says("threshold"):
        weights = one.variable("class_weights")
        return f"{weights}.loc[{one.negative}] / {weights}.sum()"
    return "0.5" if one.target.tunes_threshold else literal(one.target.threshold)


def write_scores(script: Script, table: ScriptTable, targets: list[ScriptTarget]) -> None:
    for one in targets:
        if one.target.tunes_threshold:
            script.add(
                "# Choose the threshold on the validation rows, so that the test stays fair.",
                f"truth = {one.truth('validation')}",
                f"probability = {one.variable('predict')}(validation)",
                *_threshold_search(one),
            )
    if not table.compiled.plan.rows.test:
        return
    heading = script.heading("Score the test rows, which have had no say in anything so far.")
    for one in targets:
        prefix = f"{one.name} " if targets[1:] else ""
        scores = {prefix + name: score(one, name) for name in one.target.metrics if name != "loss"}
        prints = [f'print(f"test {name}: {{{code}:.4g}}")' for name, code in scores.items()]
        # Only our own words may stand in an f-string, and no double quote.
        if prefix or any(len(line) > WIDTH or line.count('"') > 2 for line in prints):
            prints = [f"scores = {mapping(scores)}", "for name, score in scores.items():"]
            prints.append('    print(f"test {name}: {score:.4g}")')
        script.add(
            heading if one is targets[0] else "",
            f"truth = {one.truth('test')}",
            *predictions(one, "test", _threshold(table, one)),
            *prints,
        )


def _threshold_search(one: ScriptTarget) -> list[str]:
    goal, name = one.target.threshold, one.variable("threshold")
    if isinstance(goal, LeastRecall):
        return [
            "# The highest that still catches this share of the positive rows.",
            "_, recalls, cuts = metrics.roc_curve(truth, probability, drop_intermediate=False)",
            f"{name} = cuts[np.argmax(recalls >= {literal(goal.recall)})]",
        ]
    if isinstance(goal, ErrorCosts):
        return [
            "alarms, recalls, cuts = metrics.roc_curve(truth, probability)",
            f"cost = {number(goal.false_positive)} * alarms * (~truth).sum()",
            f"cost += {number(goal.false_negative)} * (1 - recalls) * truth.sum()",
            f"{name} = cuts[np.argmin(cost)]",
        ]
    if not isinstance(goal, str):
        raise refusal(f"the threshold of {quoted(one.name)}", "give it as a number")
    return [
        "cuts = metrics.roc_curve(truth, probability)[2]",
        f"quality = [{score(one, goal, 'probability >= cut')} for cut in cuts]",
        f"{name} = cuts[np.argmax(quality)]",
    ]


def write_curves(script: Script, table: ScriptTable) -> None:
    validates = table.compiled.plan.rows.validation
    why = " A validation loss that turns upwards shows overfitting." if validates else ""
    losses = literal(["loss", "val_loss"] if validates else ["loss"])
    script.add(
        script.heading(f"Draw the curves.{why}"),
        "curves = pd.DataFrame(history.history).rename(lambda epoch: epoch + 1)",
        f'curves.plot(y={losses}, xlabel="epoch")',
        'plt.savefig(Path(__file__).with_suffix(".curves.png"))',
    )


def write_new_row(script: Script, table: ScriptTable, targets: list[ScriptTarget]) -> None:
    row = {feature.name: _typical(table, feature) for feature in table.compiled.plan.raw_features}
    frame = "derive(pd.DataFrame([row]))" if table.derives_features else "pd.DataFrame([row])"
    heading = script.heading("Predict for a new row. This one is made up, from typical values.")
    lines = [heading, f"row = {mapping(row)}"]
    for one in targets:
        answer = "predicted[0]" if one.labels else 'f"{predicted[0]:.4g}"'
        if one.target.is_binary:
            choice = f"{one.positive} if predicted[0] else {one.negative}"
            answer = {"True": "predicted[0]", "False": "not predicted[0]"}.get(one.positive, choice)
        lines += predictions(one, frame, _threshold(table, one))
        lines.append(call("print", literal(f"predicted {one.name}:"), answer))
    script.add(*lines)


def _typical(table: ScriptTable, feature: Feature) -> str:
    """The training rows' median, or their commonest level."""
    prepared = table.compiled.prepared
    column = prepared.table[feature.name]
    if not column.type.has_levels:
        value = feature.typical if column.type.is_moment else float(f"{feature.typical:.6g}")
        return table.code_for(column, value)
    counts = column.level_counts(prepared.parts.train)
    return table.code_for(column, float(counts.argmax())) if counts.any() else "np.nan"


def _threshold(table: ScriptTable, one: ScriptTarget) -> str:
    if one.target.tunes_threshold:
        return one.variable("threshold")
    return fixed_threshold(table, one) if one.target.is_binary else ""
