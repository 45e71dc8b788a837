import datetime
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import compiled, houses, price_spec, read
from hypothesis import given
from hypothesis import strategies as st

import specnet
from specnet.columns.level_codes import LevelCodes
from specnet.columns.registry import type_named
from specnet.parsing.dates import parse_date
from specnet.parsing.levels import typed_labels
from specnet.parsing.numbers import parse_number, parse_numbers
from specnet.records.plan import UNSEEN


def column(*cells, separator=",", **options):
    rows = "".join(f'{at}{separator}"{cell}"\n' for at, cell in enumerate(cells))
    Path("t.csv").write_text(f"n{separator}x\n{rows}")
    return read("t.csv", **options)["x"]


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1 234,5", ",", 1234.5),
        ("1'234", ".", 1234),
        (" $4,53,375.00 ", ".", 453375),
        ("$(4,533.75)", ".", -4533.75),
        ("($12)", ".", -12),
        (" $-  ", ".", 0),
        ("-€3", ".", -3),
        ("3,5 €", ",", 3.5),
        ("12.5%", ".", 0.125),
        ("−7", ".", -7),
        ("7-", ".", -7),
        ("1E3", ".", 1000),
        ("12kg", ".", None),
        ("1,23", ".", None),
        ("1.2.3", ".", None),
        ("(3", ".", None),
        ("--3", ".", None),
        ("$", ".", None),
    ],
)
def test_numbers_are_read_as_people_write_them(text, decimal, value):
    assert parse_number(text, decimal) == value


@given(st.lists(st.text("0123456789.,e-+ %$naNA", max_size=6), min_size=1), st.sampled_from(".,"))
def test_the_quick_and_the_careful_parsers_agree(texts, decimal):
    values, _ = parse_numbers(pa.array(texts), decimal)
    np.testing.assert_array_equal(
        values, np.array([parse_number(text, decimal) for text in texts], dtype=float)
    )


@given(st.floats(-1e12, 1e12))
def test_any_amount_survives_formatting(amount):
    assert parse_number(f"${amount:,.2f}") == float(f"{amount:.2f}")


@pytest.mark.parametrize("marker", ["", " ", "NA", "n/a", "NaN", "NULL", "?", "#N/A"])
def test_gap_markers_are_gaps_among_numbers(marker):
    np.testing.assert_array_equal(column(1.5, marker, 3).values, [1.5, math.nan, 3])


def test_only_a_blank_is_a_gap_in_a_category():
    found = column("NA", "None", "", "FR")
    assert (found.levels, np.isnan(found.values).sum()) == (("FR", "NA", "None"), 1)


def test_levels_are_trimmed_and_numbers_in_them_normalised_but_zeros_kept():
    assert column("cat ", "cat", "1", "1.0", "007").levels == ("007", "1", "cat")
    assert column("01234", "90210").levels == ("01234", "90210")


def test_a_word_among_numbers_is_an_error_with_its_line_and_value():
    found = column(3, "12kg", 5, 7)
    assert (found.type.name, found.problem.code) == ("number", "D003")
    assert '"12kg" on line 3 of t.csv' in found.problem.message


def test_many_copies_of_one_word_do_not_turn_numbers_into_levels():
    assert column(*range(60), *["unknown"] * 40).strays == ("unknown",)


def test_a_few_repeated_codes_with_a_word_are_a_category():
    assert column(*["0", "1", "2", "3+"] * 9).levels == ("0", "1", "2", "3+")


@pytest.mark.parametrize("text", ["inf", "-Infinity", "1e400", "1e200"])
def test_infinity_is_an_error(text):
    assert column(1, 2, text, 4).strays == (text,)
    assert read(pd.DataFrame({"x": [1, float(text)]}))["x"].problem.code == "D003"


def test_a_number_that_reads_two_ways_asks_for_the_decimal_mark():
    with pytest.raises(specnet.DataError, match=r"could be 1\.234 or 1234"):
        column("1,234", "5,678", separator=";")
    assert column("1,234", separator=";", decimal=",").values[0] == 1.234
    assert column("1,234", "5,678").values[0] == 1234
    assert column("1.234", "5,6", separator=";").values[0] == 1234


def test_numeric_markers_match_by_value():
    Path("t.csv").write_text("a;b\n-200,0;1,5\n3;-200\n5;2\n")
    Path("s.toml").write_text('[data]\npath = "t.csv"\nmissing_values = [-200]')
    assert [found.missing for found in specnet.inspect("s.toml").columns] == [1, 1]


def test_an_ambiguous_date_is_reported_and_one_later_day_settles_it():
    assert column("01/02/2024", "03/04/2024").problem.code == "D004"
    assert column("01/02/2024", "13/04/2024").format == "%d/%m/%Y"
    assert column("01/02/2024", "04/13/2024").format == "%m/%d/%Y"


@pytest.mark.parametrize("odd", ["31/02/2024", "04/13/2024", "soon"])
def test_a_date_that_does_not_fit_the_others_is_an_error(odd):
    assert column("13/04/2024", "14/04/2024", "15/04/2024", odd).strays == (odd,)


@given(
    st.datetimes(datetime.datetime(1970, 1, 1), datetime.datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%B %d, %Y"]),
    st.sampled_from([" %H:%M:%S", " %I:%M:%S %p", "T%H:%M:%SZ"]),
)
def test_any_moment_survives_formatting(moment, day, time):
    expected = moment.replace(microsecond=0, tzinfo=datetime.UTC).timestamp()
    assert parse_date(moment.strftime(day + time), day) == expected


def test_zones_become_utc():
    assert len(set(column("2024-01-01T02:00+02:00", "2024-01-01").values)) == 1


def test_long_ids_do_not_lose_digits():
    assert (
        len(column(2**62, 2**62 + 1).levels)
        == len(read(pd.DataFrame({"x": [2**62, 2**62 + 1]}))["x"].levels)
        == 2
    )


def test_decimals_that_differ_in_their_zeros_stay_two_levels():
    assert column("3.1", "3.10", "beta", "beta").levels == ("3.1", "3.10", "beta")
    assert list(typed_labels(["3.1", "3.10"])) == ["3.1", "3.10"]


@pytest.mark.parametrize(
    ("levels", "text", "code"),
    [
        (["90210", "01234"], "1234", 1),
        (["0.25", "1.50"], "1.5", 1),
        (["basic", "plus"], "PLUS", 1),
        (["basic", "plus"], "plus.", 1),
        (["False", "True"], "t", 1),
        (["0", "1"], "FALSE", 0),
        (["007", "07"], "7", UNSEEN),
        (["ab", "AB"], "Ab", UNSEEN),
        (["F", "M"], "no", UNSEEN),
        (["10", "20"], "1", UNSEEN),
    ],
)
def test_a_respelt_cell_finds_its_level_if_just_one_fits(levels, text, code):
    assert LevelCodes(levels).code(text) == code


def test_several_words_among_many_prices_are_strays():
    words = ["POA", "tbc", "ask", "sold", "free", "soon"]
    assert column(*range(140), *words * 10).strays == tuple(words)


@pytest.mark.parametrize("format", ["%m.%Y", "%m/%Y", "%m-%Y"])
def test_months_are_dates(format):
    months = pd.date_range("2020-01", periods=30, freq="MS")
    expected = [month.timestamp() for month in months]
    assert list(column(*months.strftime(format), separator=";").values) == expected
    assert list(read(pd.DataFrame({"x": months.to_period()}))["x"].values) == expected


DAYS = pd.date_range("2022-01-01", periods=200, freq="3D")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (DAYS.strftime("%y/%m/%d"), "day-first and year-first"),
        (pd.date_range("1945", "1999", 99).strftime("%d/%m/%y"), "either century"),
        ([day.strftime("%d/%m/%Y" if day.day > 12 else "%Y-%d-%m") for day in DAYS], "swapped"),
    ],
)
def test_dates_that_parse_but_may_mean_others_are_refused_and_init_copes(cells, cause):
    assert cause in column(*cells).problem.message
    pd.DataFrame({"x": cells, "a": np.cos(range(len(cells)))}).eval("y = a ** 3 - a").to_csv(
        "u.csv", index=False
    )
    assert specnet.validate(specnet.init("u.csv", ["y"])) == []


def test_two_digit_years_that_leave_no_doubt_are_read():
    found = column(*DAYS.strftime("%d/%m/%y"))
    assert (found.problem, list(found.values)) == (None, [day.timestamp() for day in DAYS])


@pytest.mark.parametrize(
    ("days", "format"),
    [(DAYS, "%y/%m/%d"), (pd.date_range("2001", periods=280, freq="ME"), "%d/%m/%y")],
)
def test_init_guesses_the_order_in_which_dates_lie_evenly(days, format):
    frame = pd.DataFrame({"x": days.strftime(format), "y": np.cos(range(len(days)))})
    frame.to_csv("t.csv", index=False)
    assert f'format = "{format}"' in specnet.init("t.csv", ["y"]).read_text()


@pytest.mark.parametrize(
    "cells",
    [
        [f"{quarter}/{year}" for year in (2022, 2023) for quarter in range(1, 5)],
        [f"{week:02}/2024" for week in range(1, 17)],
        [*range(100, 500), *[f"V{code}" for code in range(18)] * 30],
    ],
    ids=["quarters", "weeks", "codes"],
)
def test_what_only_resembles_months_or_amounts_is_a_category(cells):
    assert column(*cells).type.name == "category"


def test_a_request_is_not_told_to_send_iso_dates_where_they_would_be_misread():
    frame = houses().assign(listed="2021-04-03")
    feature = compiled(price_spec({"listed": {"format": "%Y-%d-%m"}}), frame).plan.features[-1]
    assert "ISO" not in type_named("date").json_schema(feature)["description"]
    assert type_named("date").example(feature) == "2021-04-03"


@pytest.mark.parametrize("code", ["007", " 007", "00", "1234567890123456"])
def test_one_code_among_the_first_numbers_makes_a_category(code):
    assert column(*range(-5, 300), 0.5, code).type.name == "category"
    assert column(*range(-5, 300), 0.5, " 7").type.name == "number"
