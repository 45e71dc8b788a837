"""What a script does before its network: reading, choosing rows, splitting and encoding."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import compiled, dense, houses, price_spec, sold_spec

import specnet
from specnet.api.exporting import export
from specnet.encoding.features import Encoder

ENCODING, NETWORK = "# 3. Encode", "# 5. Build"
PARTS = ("train", "validation", "test")


def with_gaps():
    frame = houses().assign(at=[f"{row % 24:02}:{row % 60:02}" for row in range(200)])
    frame["mostly_zero"] = np.where(frame.index % 9, 0, frame.area)
    for step, name in enumerate(["area", "town", "listed", "rooms"], 7):
        frame[name] = frame[name].mask(frame.index % step == 3)
    return frame


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {
            "area": {"encoding": "log", "missing": "mean"},
            "rooms": {"encoding": {"type": "cyclic", "period": 7}, "missing": "drop"},
            "town": {"encoding": {"type": "one_hot", "drop_first": True}, "missing": "mode"},
            "mostly_zero": {"encoding": "robust"},
        },
        {
            "area": {"encoding": "robust", "missing": {"type": "constant", "value": 5}},
            "town": {"encoding": {"type": "ordinal", "order": ["Cork", "Ely", "Ayr", "Bath"]}},
            "rooms": {
                "type": "category",
                "encoding": {"type": "one_hot", "max_levels": 3},
                "missing": "mode",
            },
            "listed": {"keep": {"max": datetime.date(2022, 1, 1)}},
        },
        {
            "town": {"encoding": "ordinal", "keep": {"values": ["Ayr", "Cork"]}},
            "share": {"formula": "-(area - 1) / (rooms - 2) ** 2 + 2 ** 3"},
            "is_big": {"formula": "area > 100 and not town == 'Ayr' or is_gap(rooms)"},
            "when": {"formula": "where(listed < '2021-01-01', month(listed), hour(at) % 5)"},
            "size": {"formula": "clip(log(share), 0, max(rooms, 2))"},
        },
    ],
)
def test_on_the_same_training_rows_a_script_encodes_as_specnet_does(columns, script_for, run_until):
    spec, frame = price_spec(columns), with_gaps()
    made = compiled(spec, frame)
    parts = made.prepared.parts
    same_rows = f"train = table.loc[{parts.train.tolist()}]\n{ENCODING}"
    names = run_until(script_for(spec, frame).replace(ENCODING, same_rows), NETWORK)
    found = names["encode"](names["table"].loc[parts.test])
    wanted = Encoder(made.plan.features, made.plan.inputs)(made.features(parts.test))
    assert found.shape == wanted.shape
    # The script may give the columns in another order.
    differences = np.abs(found[:, :, None] - wanted[:, None, :]).max(axis=0)
    assert max(differences.min(axis=0).max(), differences.min(axis=1).max()) < 1e-4


def test_nothing_is_fitted_on_other_rows_than_the_scripts_training_rows(script_for, run_until):
    names = run_until(script_for(price_spec()), NETWORK)
    train = names["train"]
    assert [len(names[part]) for part in PARTS] == [128, 32, 40]
    assert sorted(np.concatenate([names[part].index for part in PARTS])) == list(range(200))
    assert names["scaler"].mean_ == pytest.approx(train.price.mean())
    assert names["encoder"].transformers_[0][1].mean_[0] == pytest.approx(train.area.mean())
    assert "price" not in names["features"]


@pytest.mark.parametrize(
    ("split", "is_kept"),
    [
        ({"method": "group", "by": "agent"}, lambda a, b: not {*a.agent} & {*b.agent}),
        (
            {"method": "group", "by": "agent", "stratify": True},
            lambda a, b: not {*a.agent} & {*b.agent},
        ),
        ({"group_duplicates": True}, lambda a, b: a.merge(b, on=["area", "listed"]).empty),
        ({"method": "time", "by": "listed"}, lambda a, b: a.listed.max() < b.listed.min()),
        (
            {"method": "time", "by": "listed", "test": datetime.date(2022, 1, 1)},
            lambda a, b: a.listed.max() < b.listed.min(),
        ),
        ({"method": "time"}, lambda a, b: a.index.max() < b.index.min()),
        ({"method": "column", "by": "part"}, lambda a, b: not {*a.part} & {*b.part}),
    ],
)
def test_a_scripts_split_keeps_apart_what_the_method_says(split, is_kept, script_for, run_until):
    frame = pd.concat([houses(100)] * 2, ignore_index=True).assign(id=range(200))
    frame["agent"] = [f"agent {row % 25}" for row in range(200)]
    frame["part"] = np.resize(["train", "Train", "test", "validation"], 200)
    columns = {"agent": {"role": "ignore"}, "part": {"role": "ignore"}}
    names = run_until(script_for(sold_spec(columns, split=split), frame), ENCODING)
    train, validation, test = (names[part] for part in PARTS)
    assert len(train) > len(test) > 20 and len(validation) > 20
    assert is_kept(train, validation) and is_kept(train, test) and is_kept(validation, test)


def test_a_script_reads_an_untidy_file_as_specnet_does(run_until):
    rows = [
        f"{row},5;{['None', 'Ünna'][row % 2]};{row % 28 + 1}/01/2024;{row}" for row in range(60)
    ]
    rows[:2] = "?;None;13/01/2024;0", "-999;Ünna;14/01/2024;1"
    Path("table.txt").write_text("\n".join([" size ;pool;day;price", *rows]), encoding="cp1252")
    columns = {"price": {"role": "target"}, "size": {"missing_values": [-999, "?"]}}
    model = {"type": "sequential", "layers": [dense(1)]}
    data = {"path": "table.txt", "text_encoding": "cp1252"}
    script = export({"data": data, "columns": columns, "model": model}, "script.py")
    table = run_until(script.read_text(encoding="utf-8"), ENCODING)["table"]
    np.testing.assert_array_equal(table["size"][:4], [np.nan, np.nan, 2.5, 3.5])
    assert table.pool[:2].tolist() == ["None", "Ünna"]
    assert table.day[2] == datetime.datetime(2024, 1, 3, tzinfo=datetime.UTC).timestamp()


def test_a_column_that_pandas_would_misread_is_refused_by_name(script_for):
    frame = houses().assign(area=[f"{row + 1}{'k' * (row % 2)}" for row in range(200)])
    with pytest.raises(specnet.SpecnetError, match='reading of "area"'):
        script_for(price_spec(), frame)
    assert not Path("script.py").exists()
