"""The formula language gives pandas' answers, in NumPy and in ONNX."""

import operator
import random

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from specnet.columns.formula import computed
from specnet.diagnostics import SpecError
from specnet.formulas.binding import Kind, Operand, bind
from specnet.formulas.syntax import FUNCTIONS, parse
from specnet.onnx.backend import ONNX
from specnet.onnx.graph import Graph

ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"}
COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
EXACT = {
    **{f"({{}} {s} {{}})": getattr(operator, n) for s, n in (ARITHMETIC | COMPARISONS).items()},
    "(-{})": operator.neg,
    "({} and {})": lambda x, y: (x != 0) & (y != 0),
    "({} or {} or {})": lambda x, y, z: (x != 0) | (y != 0) | (z != 0),
    "(not {})": lambda x: x == 0,
    "abs({})": abs,
    "floor({})": np.floor,
    "min({}, {})": np.minimum,
    "max({}, {}, {})": lambda *columns: pd.concat(columns, axis=1).max(axis=1),
    "clip({}, {}, {})": lambda x, low, high: x.clip(lower=low).clip(upper=high),
    "is_gap({})": pd.isna,
    "where({}, {}, {})": lambda test, yes, no: yes.where(test != 0, no).where(test.notna()),
}
# Their last digit may differ, which a comparison would magnify, so they only come last.
ROUNDED = {f"{name}({{}})": getattr(np, name) for name in ("log", "log1p", "exp", "sqrt")}
ROUNDED["{} ** {}"] = operator.pow


def random_formula(choose, frame, depth, operations=EXACT):
    """A formula, and what pandas makes of it."""
    if not depth:
        leaf = choose.choice([*frame, *frame, 0, 1, 2, 0.1])
        is_name = isinstance(leaf, str)
        return (
            (f"`{leaf}`", frame[leaf])
            if is_name
            else (str(leaf), pd.Series(leaf, frame.index, float))
        )
    shape = choose.choice(list(operations))
    parts = [
        random_formula(choose, frame, choose.randrange(depth)) for _ in range(shape.count("{}"))
    ]
    texts, columns = zip(*parts, strict=True)
    result = operations[shape](*columns).astype(float)
    if not shape.startswith(("is_gap", "where")):
        result = result.mask(pd.concat(columns, axis=1).isna().any(axis=1))
    return shape.format(*texts), result.where(np.isfinite(result))


def by_both_backends(formulas, frame, kind=Kind.NUMBER):
    operands = {name: Operand(name, kind) for name in frame}
    terms = [bind(parse(formula), operands)[0] for formula in formulas]
    arrays, graph = {name: frame[name].to_numpy() for name in frame}, Graph("t")
    inputs = {name: graph.input(name, np.float64) for name in frame}
    for at, term in enumerate(terms):
        graph.output(f"result {at}", computed(term, inputs, ONNX))
    exported = onnxruntime.InferenceSession(graph.serialized()).run(None, arrays)
    return zip((computed(term, arrays) for term in terms), exported, strict=True)


def test_random_formulas_equal_pandas_in_numpy_and_onnx():
    cells = [np.nan, 0, 0, 1, -1, 2, 0.1, -2.5, 7, 800, -1e-3, 1e99]
    names = ["a", "1st floor", "größe"]
    frame = pd.DataFrame(np.random.default_rng(0).choice(cells, (200, 3)), columns=names)
    choose = random.Random(0)
    with np.errstate(all="ignore"):
        drawn = [random_formula(choose, frame, 3, kind) for kind in [EXACT, EXACT, ROUNDED] * 70]
    cases = {text: wanted.where(wanted.abs() < 1e100) for text, wanted in drawn if "`" in text}
    assert len(cases) > 150
    for (text, wanted), results in zip(cases.items(), by_both_backends(cases, frame), strict=True):
        for found in results:
            np.testing.assert_allclose(found, wanted, rtol=1e-11, atol=1e-15, err_msg=text)


def test_the_parts_of_dates_equal_pandas():
    edges = ["1900-02-28 23:59:59", "1900-03-01", "1969-12-31 23:59:59", "2000-02-29", None]
    drawn = np.random.default_rng(0).integers(-9e9, 9e9, 3000)
    moments = pd.Series([*map(pd.Timestamp, edges), *pd.to_datetime(drawn, unit="s")])
    since = moments - pd.Timestamp(0)
    cases = {f"{part}(d)": getattr(moments.dt, part) for part in ("year", "month", "hour")}
    cases["weekday(d)"] = moments.dt.day_of_week
    cases["days(d)"] = since / pd.Timedelta(days=1)
    frame = pd.DataFrame({"d": since.dt.total_seconds()})
    for wanted, results in zip(
        cases.values(), by_both_backends(cases, frame, Kind.DATE), strict=True
    ):
        for found in results:
            np.testing.assert_allclose(found, wanted, rtol=1e-12)


def test_a_step_that_overflows_leaves_a_gap_that_later_steps_keep():
    formulas = ["1 / (1 / (x - 1000))", "exp(x) > 0", "min(x ** x, 1)", "log(-x) ** 0", "x ** 40"]
    for results in by_both_backends(formulas, pd.DataFrame({"x": [1000.0]})):
        assert np.isnan(results).all()


def test_every_function_is_held_equal_to_pandas():
    tested = {shape.partition("(")[0] for shape in EXACT | ROUNDED}
    assert set(FUNCTIONS) - tested == {"days", "year", "month", "weekday", "hour"}


@pytest.mark.parametrize(
    ("formula", "code", "rest"),
    [
        ("größe + lg(a)", "S021", "lg(a)"),
        ("  `a b` + * 2", "S021", "* 2"),
        ("a +", "S021", ""),
        ("1 + (a", "S021", "(a"),
        ("1 + `a", "S021", "`a"),
        ("a # b", "S021", "# b"),
        ("a × b", "S021", "× b"),
        ("1 + a.real", "S021", "a.real"),
        ("1 + open('x')", "S021", "open('x')"),
        ("1 + clip(a, 1)", "S021", "clip(a, 1)"),
        ("-min(a)", "S021", "min(a)"),
        ("a + 1e999", "S021", "1e999"),
        ("not 1 < a < 2", "S021", "1 < a < 2"),
        ("a + 'b'", "S021", "'b'"),
        ("a + d", "S021", "d"),
        ("d - a", "S021", "a"),
        ("year(a)", "S021", "a)"),
        ("where(d, 1, 2)", "S021", "d, 1, 2)"),
        pytest.param("a" + " + a" * 500, "S018", "a" + " + a" * 500, id="long"),
        pytest.param("-" * 150 + "a", "S018", "-" * 50 + "a", id="deep"),
    ],
)
def test_an_error_points_at_its_cause(formula, code, rest):
    with pytest.raises(SpecError) as raised:
        bind(parse(formula), {"a": Operand("a", Kind.NUMBER), "d": Operand("d", Kind.DATE)})
    [problem] = raised.value.diagnostics
    assert (problem.code, formula[problem.offset :]) == (code, rest)
