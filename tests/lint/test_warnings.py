import numpy as np
import pytest
from helpers import SPECS, codes, dense, houses, invoke, price_spec, sold_spec, stack

from specnet.lint.running import all_rules

H = houses()
RANDOM = np.random.default_rng(1)
NOISE = RANDOM.normal(size=200).round(3)
BY_ACCURACY = {"callbacks": [{"type": "early_stopping", "monitor": "val_accuracy"}]}

SUSPECT = {
    "copy": ("W001", price_spec(), H.assign(extra=H.price)),
    "rescaling": ("W001", price_spec(), H.assign(extra=(H.price * -1.17 + 5).round(1))),
    "logarithm": ("W001", price_spec(), H.assign(extra=np.log(H.price))),
    "relabelling": ("W001", sold_spec(), H.assign(extra=H.sold.map({"yes": "paid", "no": "open"}))),
    "cut": (
        "W001",
        sold_spec(),
        H.assign(extra=np.abs(NOISE) * np.where(H.sold == "yes", 1, -1) + (H.sold == "yes")),
    ),
    "sum": ("W002", price_spec(), H.assign(land=NOISE * 90, building=H.price - NOISE * 90)),
    "long sum": (
        "W002",
        price_spec(),
        H.assign(a=NOISE * 90, b=H.price - NOISE * 90 - H.area + H.rooms),
    ),
    "product": ("W002", price_spec(), H.assign(rate=H.price / H.area)),
    "sorted file": ("W003 W004", sold_spec(), H.sort_values("sold").assign(n=range(200))),
    "id": ("W004", price_spec({"id": {}}), H),
    "numbered id": ("W004", price_spec(), H.assign(CustomerId=RANDOM.permutation(10**5)[:200])),
    "constant": ("W005", price_spec(), H.assign(extra=1)),
    "constant with a gap": ("W005", price_spec(), H.assign(extra=[None] * 9 + [1] * 191)),
    "empty": ("W006", price_spec(), H.assign(extra=None)),
    "mostly missing": ("W007", price_spec(), H.assign(extra=np.where(NOISE > 1, NOISE, np.nan))),
    "marker": ("W008", price_spec(), H.assign(area=H.area.mask(H.index % 20 == 0, -200))),
    "unscaled": ("W009", price_spec({"area": {"encoding": "none"}}), H),
    "wide": ("W010", price_spec(), houses(1000).assign(extra=[f"v{n % 150}" for n in range(1000)])),
    "rare": (
        "W011",
        sold_spec(model=stack(dense(3, "softmax"))),
        H.assign(sold=["odd", *H.sold[1:]]),
    ),
    "imbalance": (
        "W012",
        sold_spec(train=BY_ACCURACY),
        H.assign(sold=np.where(NOISE > 1.5, "yes", "no")),
    ),
    "tuning on imbalance": (
        "W012",
        sold_spec(tune={"metric": "accuracy"}),
        H.assign(sold=np.where(NOISE > 1.5, "yes", "no")),
    ),
    "few values": ("W013", price_spec(), H.assign(price=RANDOM.integers(1, 6, 200))),
    "rate": ("W014", price_spec(train={"optimizer": {"learning_rate": 1.0}}), H),
    "no test rows": ("W015", price_spec(split={"test": 0}), H),
    "misspelt keep": (
        "W017",
        price_spec({"town": {"keep": {"values": ["Ayr", "Bath", "Crok"]}}}),
        H,
    ),
    "telling gaps": ("W001", sold_spec(), H.assign(paid=H.listed.where(H.sold == "yes"))),
    "repeated subject": (
        "W018",
        price_spec(split={"method": "random"}),
        H.assign(street_id=H.index // 5 * 7 % 40, price=H.price + np.repeat(NOISE[:40], 5) * 500),
    ),
    "duplicates": (
        "W021",
        price_spec(split={"method": "random"}),
        H.assign(id=None).iloc[[*range(200)] * 2],
    ),
    "wild target": ("W023", price_spec(), H.assign(price=H.price.mask(H.index == 3, 90_000))),
    "quoted answer": (
        "W024",
        price_spec({"note": {"type": "text"}}),
        H.assign(note=H.price.map("sold at last for {}".format)),
    ),
    "trend": (
        "W022",
        price_spec(split={"method": "random"}),
        H.assign(price=H.price + H.listed.rank()),
    ),
    "gap as a class": (
        "W019",
        sold_spec(model=stack(dense(3, "softmax"))),
        H.assign(sold=H.sold.mask(H.index % 10 == 0, "NA")),
    ),
    **{
        name: ("W020", sold_spec(model=stack(*layers)), H)
        for name, layers in {
            "two sigmoids": [dense(1, "sigmoid"), {"type": "activation", "activation": "sigmoid"}],
            "lone softmax": [dense(1, "softmax"), dense(1, "sigmoid")],
            "lone normalised unit": [dense(1), "layer_normalization", dense(1, "sigmoid")],
            "zero start": [dense(4, "relu", kernel_initializer="zeros"), dense(1, "sigmoid")],
        }.items()
    },
    "last dropout": (
        "W020",
        price_spec(model=stack(dense(1), {"type": "dropout", "rate": 0.2})),
        H,
    ),
    "batches of one": (
        "W020",
        price_spec(model=stack("batch_normalization", dense(1)), train={"batch_size": 1}),
        H,
    ),
    "case": ("W016", price_spec(), H.assign(town=["bath"] * 20 + [*H.town[20:]])),
}


@pytest.mark.parametrize("name", SUSPECT)
def test_a_suspect_table_gets_exactly_its_own_warning(name):
    expected, spec, frame = SUSPECT[name]
    assert sorted(codes(spec, frame)) == expected.split()


def test_every_warning_is_tested_and_every_rule_has_its_own_code_and_name():
    rules = all_rules()
    assert {rule.code for rule in rules if rule.severity == "warning"} == {
        c for one in SUSPECT.values() for c in one[0].split()
    }
    assert len({rule.code for rule in rules}) == len({rule.name for rule in rules}) == len(rules)


@pytest.mark.parametrize(
    "frame",
    [
        H,
        H.assign(extra=H.price + NOISE * 10),
        H.assign(extra=RANDOM.integers(-5, 20, 200)),
        H.assign(extra=np.maximum(NOISE, -1)),
        H.assign(street_id=H.index // 5),
        H.assign(price_index=(H.price + NOISE * 10) // 10),
    ],
    ids=[
        "plain",
        "strong feature",
        "small negatives",
        "clipped at -1",
        "unrelated groups",
        "an index",
    ],
)
def test_an_honest_table_gets_none(frame):
    assert codes(price_spec(), frame) == codes(sold_spec(train=BY_ACCURACY), frame) == []


@pytest.mark.parametrize("name", ["W005", "constant-feature"])
def test_a_warning_is_ignored_by_code_or_name(name):
    assert codes(price_spec(lint={"ignore": [name]}), H.assign(extra=1)) == []


def test_the_projects_own_specs_pass_strictly():
    result = invoke("validate", "--strict", SPECS)
    assert (result.exit_code, result.stdout) == (0, "")
