"""Headers of several rows, of none, and with a field too few; in training and in new rows."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import read

import specnet
from specnet.io.formats.expected import Expected
from specnet.io.reader import open_like
from specnet.spec.data import Reading

NUMBERS = [f"{['red', 'blue'][n % 2]},{n}.5,{n % 7},{n % 5},{n * 3}" for n in range(12)]
ANSWERS = [
    f"{100 + n},{['No', 'Yes'][n % 2]},{'Apples' * (n % 2)},{'Pears' * (n % 3 == 0)}"
    for n in range(12)
]
QUALTRICS = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(5))
HEADERS = {
    "groups": (
        "Colour,Size,,,Price\n,long,wide,high,",
        NUMBERS,
        ["Colour", "Size long", "Size wide", "Size high", "Price"],
    ),
    "one group, below a title": (
        "Stock,,,,\nColour,Size,,,\n,long,wide,high,deep",
        NUMBERS,
        ["Colour", "Size long", "Size wide", "Size high", "Size deep"],
    ),
    "years": (
        "Colour,Sales,,Cost,\n,2019,2020,2019,2020",
        NUMBERS,
        ["Colour", "Sales 2019", "Sales 2020", "Cost 2019", "Cost 2020"],
    ),
    "three rows": (
        "Colour,In,,Out,\n,Box,,Box,\n,min,max,min,max",
        NUMBERS,
        ["Colour", "In Box min", "In Box max", "Out Box min", "Out Box max"],
    ),
    "Qualtrics": (
        f"Q1,Q2,Q3,Q4,Q5\n1. Colour?,2. Age?,3. Hours?,4. Days?,5. Pay?\n{QUALTRICS}",
        NUMBERS,
        ["Q1", "Q2", "Q3", "Q4", "Q5"],
    ),
    "SurveyMonkey": (
        "Respondent ID,Happy?,Fruit?,\n,Response,Apples,Pears",
        ANSWERS,
        ["Respondent ID", "Happy?", "Fruit? Apples", "Fruit? Pears"],
    ),
    "SurveyMonkey, single choices": (
        "Respondent ID,Happy?,Apples?,Pears?\n,Response,Response,Open-Ended Response",
        ANSWERS,
        ["Respondent ID", "Happy?", "Apples?", "Pears?"],
    ),
}
LEVELS = {"red", "blue", "No", "Yes", "Apples", "Pears"}


def saved(*lines, name="t.csv"):
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def new_rows(path, features, *, strict=True):
    expected = Expected(features, [], Reading(), (), LEVELS.__contains__, strict)
    with open_like(path, None, expected) as cells:
        return cells.names, sum(map(len, cells.batches))


@pytest.mark.parametrize("kind", HEADERS)
def test_a_headers_rows_are_joined_and_are_not_data(kind):
    header, rows, names = HEADERS[kind]
    table = read(saved(header, *rows))
    assert (table.names, table.row_count) == (names, 12)
    again = read("t.csv", skip_rows=table.detected.get("skip_rows", 0))
    assert (again.names, again.row_count) == (names, 12)


@pytest.mark.parametrize("count", [1, 2, 12])
@pytest.mark.parametrize("kind", HEADERS)
def test_new_rows_under_such_a_header_are_all_kept(kind, count):
    header, rows, names = HEADERS[kind]
    assert new_rows(saved(header, *rows[:count]), names[1:]) == (names, count)
    gaps = "," * (len(names) - 1)
    assert new_rows(saved(header, gaps, *rows[:count]), names[1:]) == (names, count + 1)


def test_a_run_may_know_grouped_columns_by_their_own_names():
    path = saved(HEADERS["groups"][0], *NUMBERS)
    assert new_rows(path, ["Size", "wide"]) == (["Colour", "Size", "wide", "high", "Price"], 12)


@pytest.mark.parametrize("first", ["red,,,,", "green,1,,,", "red,?,?,?,?"])
@pytest.mark.parametrize("header", ["c,a,,b,d", ",a,x,b,d"])
def test_a_first_row_with_gaps_does_not_complete_a_header(header, first):
    assert read(saved(header, first, *NUMBERS)).row_count == 13


def test_a_level_called_response_is_data():
    assert read(saved("arm,result", *["a,Response", "b,None"] * 3)).row_count == 6


def test_a_first_row_of_levels_is_no_header():
    rows = [f"{'ab'[n % 2]},{'xyz'[n % 3]},{['oak', 'ash'][n % 5 == 0]}" for n in range(30)]
    assert read(saved(*rows)).row_count == 30
    assert read(saved("p,q,r", *rows, "p,q,r", *rows)).names == ["p", "q", "r"]
    assert read(saved("Tea,Milk", "Tea,", ",Milk", "Tea,")).names == ["Tea", "Milk"]


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("quote", ['"', ""])
def test_rs_row_names_are_a_first_unnamed_column(separator, quote):
    lines = ["'x'|'site'|'y'", *(f"'{n + 1}'|{n}.5|'{'ab'[n % 2]}'|{n * 2}" for n in range(12))]
    lines = [line.replace("|", separator).replace("'", quote) for line in lines]
    table, names = read(saved(*lines, name="t.txt")), ["column_1", "x", "site", "y"]
    assert (table.names, list(table["y"].values[:3])) == (names, [0, 2, 4])
    assert new_rows("t.txt", ["x", "site"], strict=bool(quote)) == (names, 12)
    if quote:
        assert new_rows(saved(*lines[:2]), ["x", "site"]) == (names, 1)


def test_a_stray_separator_or_a_title_is_not_taken_for_row_names():
    with pytest.raises(specnet.SpecnetError, match="has 3 fields, but the header has 2"):
        new_rows(saved("pay,colour", "1,250,red"), ["pay", "colour"])
    rows = [f"r{n},{n},{n % 3}" for n in range(12)]
    assert read(saved("Saved by,Ann", "id,a,b", *rows)).names == ["id", "a", "b"]


def test_a_lone_column_with_spaces_stays_one():
    assert read(saved("full name", "Ann Lee", "Bo Ek", name="t.txt")).names == ["full name"]
    assert read(saved("net weight", "12 kg", "7 kg")).names == ["net weight"]


def test_new_rows_are_found_on_their_sheet_however_few():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"column": list("abc"), "is": list("xyz")}).to_excel(book, sheet_name="about")
        pd.DataFrame({"a": [1], "b": [2]}).to_excel(book, sheet_name="data", index=False)
    assert new_rows("t.xlsx", ["a", "b"]) == (["a", "b"], 1)
