import json
import tomllib
from datetime import UTC

import pytest
from helpers import SPECS, both_spec, compiled, houses, price_spec
from hypothesis import example, given
from hypothesis import strategies as st

import specnet
from specnet.spec.layers import Dense
from specnet.spec.loading import load_spec, to_toml

DUMPS = {
    "python": lambda spec: spec.model_dump(),
    "json": lambda spec: spec.model_dump(mode="json"),
    "text": lambda spec: json.loads(spec.model_dump_json()),
}
WRITTEN = {
    "auto": {"columns": price_spec()["columns"]},
    "auto with a default written out": price_spec(model="auto", train={"batch_size": 32}),
    "functional": both_spec(),
    "objects": price_spec(model={"type": "sequential", "layers": [Dense(units=1)]}),
}


@pytest.mark.parametrize("dump", DUMPS)
@pytest.mark.parametrize("name", WRITTEN)
def test_a_dumped_spec_compiles_to_the_same_plan(name, dump):
    dumped = DUMPS[dump](specnet.Spec.model_validate(WRITTEN[name]))
    assert specnet.validate(dumped, houses()) == specnet.validate(WRITTEN[name], houses())
    assert compiled(dumped).plan == compiled(WRITTEN[name]).plan


@pytest.mark.parametrize("path", sorted(SPECS.glob("*.toml")), ids=lambda path: path.stem)
def test_a_reference_spec_survives_dumping(path):
    spec = load_spec(path).spec
    again = load_spec(spec.model_dump(mode="json"))
    assert (again.problems, again.spec) == ([], spec)


@given(
    st.text()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.dates()
    | st.times()
    | st.datetimes(timezones=st.sampled_from([None, UTC]))
)
@example('\x7f\x1b"\\\n')
def test_every_kind_of_value_is_written_as_toml_reads_it(value):
    tree = {"data": {"options": {str(value): [value]}}}
    assert json.dumps(tomllib.loads(to_toml(tree)), default=str) == json.dumps(tree, default=str)
