"""A script's encodings: scikit-learn transformers, fitted on the training rows."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from specnet.columns.level_codes import label_code
from specnet.columns.table import Column
from specnet.compiler.network.written import WrittenBuilder
from specnet.compiler.prepare.rows import gap_rule, value_in
from specnet.diagnostics import Key
from specnet.diagnostics.wording import quoted
from specnet.encoding.inputs import FeatureInput
from specnet.encoding.numbers import median_and_spread
from specnet.records.plan import Input, Slot
from specnet.scripts.code import call, function, literal, mapping, number
from specnet.scripts.reading import ScriptTable
from specnet.scripts.script import Script
from specnet.scripts.support import refusal
from specnet.spec import columns as choices
from specnet.spec.model import Written

_WHY = {
    "standard": "Numbers on a common scale are learned faster.",
    "minmax": "Numbers on a common scale, 0 to 1, are learned faster.",
    "robust": "The median and the quartiles give a scale that outliers cannot stretch.",
    "quantile": "A rank is spread evenly, however skewed the numbers are.",
    "log": "A logarithm keeps a few large values from drowning the rest.",
    "none": "",
    "cyclic": "",
    "calendar": "A date is both a point in time and a place in its cycles.",
    "one_hot": "A category gets a flag for each level, since its levels have no order.",
    "ordinal": "An ordinal category becomes its position.",
    "embedding": "An embedding takes each level's number, and 0 for one never seen.",
}
"""The encodings that a script can write."""
_FILLS = {"median": "median", "mean": "mean", "mode": "most_frequent", "constant": "constant"}
_FLAG = 'MissingIndicator(features="all")'
_RANKS = 256


class _Part(NamedTuple):
    transformer: str
    column: str
    is_for_one_column: bool = False


def write_features(script: Script, table: ScriptTable) -> None:
    """Names the features, by those that are left out if that is shorter."""
    names = [feature.name for feature in table.compiled.plan.features]
    others = [name for name in script.variables["table"].columns if name not in names]
    code = f"table.columns.drop({literal(others)}).tolist()"
    is_shorter = len(code) < min(len(literal(names)), 77) and script.value_of(code) == names
    why = "# The network sees only these columns. A target among them would give itself away."
    script.add_and_run(
        why, f"features = {code if is_shorter else literal(names)}", part="the features"
    )


def write_encoders(script: Script, table: ScriptTable) -> None:
    """Defines `encode(rows)`."""
    prepared, plan = table.compiled.prepared, table.compiled.plan
    assert isinstance(prepared.spec.model, Written)
    uses = WrittenBuilder(prepared, prepared.spec.model).feature_inputs()
    kinds = {one.encoding.type: (name, one.key) for name, its in uses.items() for one in its}
    for kind, (name, key) in kinds.items():
        if kind not in _WHY:
            raise refusal(f"the {kind} encoding of {quoted(name)}", "choose another", key)
    encoders = {entry.name: _encoder(table, entry, uses) for entry in plan.inputs}
    reasons = [_WHY[kind] for kind in kinds]
    if any(feature.had_gaps for feature in plan.features):
        reasons.append("A missing value is filled in, and a flag says that it was.")
    heading = script.heading(
        "Encode the features. Fitting on the training rows alone keeps the others unseen. "
        + " ".join(filter(None, reasons))
    ).strip()
    if len(encoders) == 1:
        lines = [f"encoder = {encoders.popitem()[1]}", "encode = encoder.fit(train).transform"]
        script.add_and_run(heading, *lines, part="the encodings")
    else:
        lines = [f"encoders = {mapping(encoders)}", "for encoder in encoders.values():"]
        script.add_and_run(heading, *lines, "    encoder.fit(train)", part="the encodings")
        each = "return {name: encoder.transform(rows) for name, encoder in encoders.items()}"
        why = '"""An array for each of the inputs of the network."""'
        script.add_and_run(function("encode(rows)", why, each), part="the encodings")


def pipeline(steps: Sequence[str]) -> str:
    return call("make_pipeline", *steps) if steps[1:] else next(iter(steps), '"passthrough"')


def scaler_steps(
    table: ScriptTable, name: str, encoding: str, *, inverts: bool = False
) -> list[str]:
    """For the encodings of a number that give one number."""
    prepared = table.compiled.prepared
    if encoding == "robust":
        values = prepared.table[name].observed(prepared.parts.train)
        # Where the quartiles are equal, the standard deviation is the scale.
        has_spread = values.size and median_and_spread(values)[1]
        return ["RobustScaler()"] if has_spread else ["StandardScaler()", "RobustScaler()"]
    log = call("FunctionTransformer", "signed_log", *(["signed_exp"] if inverts else []))
    steps = {
        "standard": ["StandardScaler()"],
        "minmax": ["MinMaxScaler()"],
        "quantile": [f"QuantileTransformer(n_quantiles=min({_RANKS}, len(train)))"],
        "log": [log, "StandardScaler()"],
        "none": [],
    }
    if encoding not in steps:
        key = prepared.entries[name].key("encoding")
        raise refusal(f"the {encoding} encoding of {quoted(name)}", "choose another", key)
    return steps[encoding]


def _encoder(table: ScriptTable, entry: Input, uses: dict[str, list[FeatureInput]]) -> str:
    plan, parts = table.compiled.plan, list[_Part]()
    for name, slots in itertools.groupby(entry.slots, lambda slot: slot.column):
        use = next(
            one
            for one in uses[name]
            if isinstance(one.encoding, choices.Embedded) == entry.is_index
            and (entry.is_index or one.input == entry.name)
        )
        uses[name].remove(use)
        parts += _parts(table, table.compiled.prepared.table[name], use, list(slots))
    # The columns' order means nothing to a dense layer, unless it is lined up with another's.
    if not any(
        node.shares or node.layer.type in ("add", "multiply", "average")
        for node in plan.networks[0].nodes
    ):
        first = {part.transformer: at for at, part in reversed(list(enumerate(parts)))}
        parts.sort(key=lambda part: first[part.transformer])
    features, pairs = [feature.name for feature in plan.features], []
    for (transformer, _), alike in itertools.groupby(
        parts, lambda part: (part.transformer, part.is_for_one_column and part.column)
    ):
        names = [part.column for part in alike]
        others = [name for name in features if name not in names]
        code = f"[name for name in features if name not in {literal(others)}]"
        if (
            names != [name for name in features if name in names]
            or len(code) > 60
            or len(literal(names)) < 60
        ):
            code = literal(names)
        pairs.append(f"({transformer}, {'features' if names == features else code})")
    return call("make_column_transformer", *pairs)


def _parts(
    table: ScriptTable, column: Column, use: FeatureInput, slots: list[Slot]
) -> Iterator[_Part]:
    name, encoding, fill = column.name, use.encoding, _fill(table, column)
    if isinstance(encoding, choices.LevelEncoding):
        steps = _level_steps(
            table, column, encoding, use.key, has_gaps=table.has_gaps(name) and not fill
        )
        yield _Part(pipeline([*fill, *steps]), name, bool(getattr(encoding, "order", None)))
    else:
        waves = [step for slot in slots for step in slot.steps if step.kind == "wave"]
        periods = dict.fromkeys(number(step.args[0]) for step in waves)
        if slots[0].steps[-1].kind != "wave":
            scaler = "standard" if encoding.type == "calendar" else encoding.type
            yield _Part(pipeline([*fill, *scaler_steps(table, name, scaler)]), name)
        if periods:
            options = mapping({"periods": f"[{', '.join(periods)}]"})
            yield _Part(
                pipeline([*fill, call("FunctionTransformer", "waves", kw_args=options)]), name, True
            )
    if slots[-1].steps[-1].kind == "is_gap":
        yield _Part(_FLAG, name)


def _fill(table: ScriptTable, column: Column) -> list[str]:
    prepared = table.compiled.prepared
    entry = prepared.entries[column.name]
    rule = gap_rule(prepared.spec, entry, column)
    if not table.has_gaps(column.name) or isinstance(rule, choices.OwnLevel):
        return []
    if rule.type not in _FILLS:
        raise refusal(f"the gap rule {quoted(rule.type)}", "choose another", entry.key("missing"))
    value = None
    if isinstance(rule, choices.ConstantFill):
        value = table.code_for(column, value_in(column, rule.value, ()))
    is_blank = not column.observed(prepared.parts.train).size
    options = {"fill_value": value, "keep_empty_features": "True" if is_blank else None}
    return [call("SimpleImputer", strategy=literal(_FILLS[rule.type]), **options)]


def _level_steps(
    table: ScriptTable, column: Column, encoding: choices.LevelEncoding, at: Key, *, has_gaps: bool
) -> list[str]:
    labels = table.labels[column.name]
    count = np.count_nonzero(column.level_counts(table.rows))
    most = encoding.max_levels
    folding = {
        "min_frequency": literal(encoding.min_count) if encoding.min_count > 1 else None,
        "max_categories": literal(most + 1) if most and most < count else None,
    }
    if isinstance(encoding, choices.OneHot):
        unknown = "infrequent_if_exist" if any(folding.values()) else "ignore"
        drop = '"first"' if encoding.drop_first else None
        options = {"drop": drop, "handle_unknown": literal(unknown), "sparse_output": "False"}
        return [call("OneHotEncoder", **options, **folding)]
    numbering = {"handle_unknown": '"use_encoded_value"'}
    if isinstance(encoding, choices.Embedded):
        unseen, gap = ("-2", "-1") if has_gaps else ("-1", None)
        numbers = call(
            "OrdinalEncoder",
            **numbering,
            unknown_value=unseen,
            encoded_missing_value=gap,
            **folding,
        )
        return [numbers, f"FunctionTransformer(lambda codes: codes + {unseen[1:]})"]
    assert isinstance(encoding, choices.Ordinal)
    if encoding.order:
        codes = [label_code(column.levels, written) for written in encoding.order]
        order = [
            written if code is None else labels[column.levels[code]]
            for written, code in zip(encoding.order, codes, strict=True)
        ]
        folding = {"categories": literal([order])}
    elif (held := [labels[level] for level in column.levels if level in labels]) != sorted(held):
        part = f"the order of {quoted(column.name)}, which pandas sorts in another way"
        raise refusal(part, "give its encoding an `order`", at)
    numbers = call("OrdinalEncoder", **folding, **numbering, unknown_value="np.nan")
    return [numbers, 'SimpleImputer(strategy="mean")']
