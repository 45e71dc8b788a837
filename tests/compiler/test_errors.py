import pandas as pd
import pytest
from helpers import both_spec, codes, compiled, dense, houses, price_spec, sold_spec, stack

import specnet


def graph(*layers, **more):
    return {"type": "functional", "layers": list(layers), **more}


def fed(source, layer):
    return layer | {"from": source}


def stopping(**options):
    return {"callbacks": [{"type": "early_stopping", **options}]}


SCHEDULE = {
    "learning_rate": {"type": "cosine_decay", "initial_learning_rate": 0.01, "decay_steps": 9}
}
WRONG = {
    "no target": ("S008", price_spec({"price": {}})),
    "no feature": ("S008", price_spec(defaults={"role": "ignore"})),
    "unknown column": ("S007", price_spec({"aera": {}})),
    "unknown pattern": ("S007", price_spec({"some": {"match": ["z*"]}})),
    "unknown split column": ("S007", price_spec(split={"method": "group", "by": "twon"})),
    "two roles": ("S009", price_spec({"PRICE": {"role": "id"}})),
    "two groups": (
        "S009",
        price_spec({"a": {"match": "ro*", "role": "ignore"}, "b": {"match": "*ms", "role": "id"}}),
    ),
    "target as input": (
        "S009",
        price_spec(model=graph(fed("own", dense(1)), inputs={"own": ["price"]})),
    ),
    "one-hot number": ("S010", price_spec({"area": {"encoding": "one_hot"}})),
    "median category": ("S010", price_spec({"town": {"missing": "median"}})),
    "threshold on a number": ("S010", price_spec({"price": {"role": "target", "threshold": 0.3}})),
    "class weights on a number": ("S010", price_spec(train={"class_weight": "balanced"})),
    "unknown positive": ("S003", sold_spec({"sold": {"role": "target", "positive": "yse"}})),
    "weightless classes": ("D005", sold_spec(train={"class_weight": {"yes": 0, "no": 0}})),
    "weightless output": (
        "D005",
        price_spec(
            model=graph(dense(1, name="o"), outputs={"o": {"targets": "price", "loss_weight": 0}})
        ),
    ),
    "unknown class": ("S003", sold_spec(train={"class_weight": {"maybe": 2}})),
    "short order": (
        "S003",
        price_spec({"town": {"encoding": {"type": "ordinal", "order": ["Ayr"]}}}),
    ),
    "bad date format": ("S003", price_spec({"listed": {"format": "dd/mm/yyyy"}})),
    "unknown warning": ("S003", price_spec(lint={"ignore": ["S001"]})),
    "cycle": (
        "S011",
        price_spec(model=graph(fed("b", dense(2, name="a")), dense(2, name="b"), dense(1))),
    ),
    "unknown layer": ("S011", price_spec(model=graph(fed("feature", dense(1))))),
    "unused layer": ("S011", price_spec(model=graph(dense(2), fed("features", dense(1))))),
    "unused features": (
        "S011",
        price_spec(model=graph(fed("own", dense(1)), inputs={"own": ["area"]})),
    ),
    "repeated name": ("S011", price_spec(model=stack(dense(2, name="a"), dense(1, name="a")))),
    "widths": (
        "S013",
        price_spec(
            model=graph(
                dense(2, name="a"), dense(3, name="b"), fed(["a", "b"], {"type": "add"}), dense(1)
            )
        ),
    ),
    "lone merge": ("S013", price_spec(model=stack({"type": "add"}, dense(1)))),
    "too wide": ("S012", price_spec(model=stack(dense(3)))),
    "softmax on a number": ("S012", price_spec(model=stack(dense(1, "softmax")))),
    "relu on a standardised target": ("S012", price_spec(model=stack(dense(1, "relu")))),
    "softmax of one": ("S012", sold_spec(model=stack(dense(1, "softmax")))),
    "no sigmoid": ("S012", sold_spec(model=stack(dense(1)))),
    "mixed targets": ("S012", price_spec({"sold": {"role": "target"}}, model=stack(dense(2)))),
    "squared error on labels": ("S014", sold_spec(train={"loss": "mse"})),
    "cross-entropy on a number": ("S014", price_spec(train={"loss": "bce"})),
    "accuracy on a number": ("S015", price_spec(train={"metrics": ["accuracy"]})),
    "unknown monitor": ("S016", price_spec(train=stopping(monitor="val_los"))),
    "unsuited monitor": ("S016", price_spec(train=stopping(monitor="val_auc"))),
    "monitor without its target": ("S016", both_spec(train=stopping(monitor="val_mae"))),
    "wrong direction": ("S016", price_spec(train=stopping(mode="max"))),
    "no validation rows": ("S016", price_spec(train=stopping(), split={"validation": 0})),
    "plateau beside a schedule": (
        "S016",
        price_spec(train={"optimizer": SCHEDULE, "callbacks": ["reduce_lr_on_plateau"]}),
    ),
    "plateau under auto": (
        "S016",
        price_spec(model={}, train={"callbacks": ["reduce_lr_on_plateau"]}),
    ),
    "no training rows": ("S017", price_spec(split={"validation": 0.999})),
    "huge network": ("S018", price_spec(model=stack(dense(10**6), dense(10**6), dense(1)))),
    "tuning the split": ("S020", price_spec(tune={"space": {"split.seed": {"low": 0, "high": 9}}})),
    "tuning out of range": (
        "S003",
        price_spec(tune={"space": {"model.layers.0.units": {"low": 0, "high": 9}}}),
    ),
    "tuning the output's width": (
        "S012",
        price_spec(tune={"space": {"model.layers.1.units": {"choices": [1, 2]}}}),
    ),
    "unknown format": ("P002", price_spec(report={"formats": ["htm"]})),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_mistake_gets_exactly_its_own_error(name):
    code, spec = WRONG[name]
    assert [found for found in codes(spec) if found[0] != "W"] == [code]


@pytest.mark.parametrize(
    "name", ["no target", "cycle", "widths", "unknown monitor", "plateau beside a schedule"]
)
def test_it_shows_without_the_data_too(name):
    code, spec = WRONG[name]
    assert codes(spec, use_data=False) == [code]


def test_the_output_error_says_what_to_write():
    [found] = specnet.validate(
        price_spec({"price": {}, "town": {"role": "target"}}, model=stack(dense(1, "sigmoid"))),
        houses(),
    )
    assert found.message == 'the last layer has 1 unit, but "town" has 3 classes'
    assert found.help == 'use units = 3, activation = "softmax"'


def test_a_network_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("specnet.io.memory.available_bytes", lambda: 100_000_000)
    assert codes(price_spec(model=stack(dense(3000), dense(3000), dense(1)))) == ["S018"]


@pytest.mark.parametrize(
    ("code", "frame"),
    [
        ("D005", houses().assign(price=3.0)),
        ("D005", houses()[:0]),
        ("D005", houses().assign(price=None)),
        ("D004", houses().assign(listed=["01/02/2024", "03/04/2024"] * 100)),
        ("D006", pd.concat([houses(), houses().area], axis=1)),
    ],
    ids=["one value", "no rows", "no targets", "ambiguous date", "repeated column"],
)
def test_an_unusable_table_is_refused(code, frame):
    assert code in codes(price_spec(), frame)


def test_an_id_cannot_have_a_predictions_name():
    assert codes(price_spec({"price_pred": {"role": "id"}}), houses().assign(price_pred=1)) == [
        "S009"
    ]


def test_faults_in_ignored_columns_do_not_matter():
    frame = pd.concat([houses(), houses().sold], axis=1).assign(
        odd=["1", "2", "3", "x", *range(196)]
    )
    assert codes(price_spec({"odd": {"role": "ignore"}}), frame) == []


@pytest.mark.parametrize("weight", [-1.0, None])
def test_a_weight_must_be_there_and_not_negative(weight):
    assert codes(
        price_spec({"w": {"role": "weight"}}), houses().assign(w=[weight] + [1.0] * 199)
    ) == ["D003"]


def test_rows_left_out_are_counted_by_reason():
    frame = houses()
    frame.loc[:2, "price"] = frame.loc[10:13, "area"] = None
    spec = price_spec(
        {"area": {"missing": "drop"}, "id": {"role": "id", "type": "number", "keep": {"max": 189}}}
    )
    assert compiled(spec, frame).plan.left_out == {
        'outside `keep` of "id"': 10,
        'with no target in "price"': 3,
        'with a gap in "area"': 4,
    }


def test_an_entry_beats_its_group_and_listing_opts_in():
    columns = {
        "sizes": {"match": ["A*", "rooms"], "encoding": "log"},
        "ROOMS": {"encoding": "minmax"},
    }
    features = compiled(price_spec(columns, defaults={"role": "ignore"})).plan.features
    assert {feature.name: feature.encoding for feature in features} == {
        "area": "log",
        "rooms": "minmax",
    }


def test_two_values_make_a_category_target():
    assert compiled(sold_spec(), houses().assign(sold=[0, 1] * 100)).plan.targets[0].levels == (
        "0",
        "1",
    )
