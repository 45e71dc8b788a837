import pytest

from specnet.serve.form.notation import Notation


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0.9996, "over 99.9%"),
        (1.0, "over 99.9%"),
        (0.996, "99.6%"),
        (0.614, "61%"),
        (0.01, "1%"),
        (0.004, "0.4%"),
        (0.0004, "under 0.1%"),
    ],
)
def test_a_chance_is_never_rounded_to_certainty(share, text):
    assert Notation().chance(share) == text


@pytest.mark.parametrize(
    ("notation", "value", "error", "text"),
    [
        (Notation(), 2015, None, "2015"),
        (Notation(), 2015.37, 4.2, "2015.4"),
        (Notation(), 2778.367, 310, "2778"),
        (Notation(), 1_000_000_001, None, "1,000,000,001"),
        (Notation(), 37.77491, 0.002, "37.7749"),
        (Notation(), 0.00312, 50, "0.0031"),
        (Notation(), 0, 50, "0"),
        (Notation(), -3.2e138, 50, "−3.2e+138"),
        (Notation(unit="$"), -25_000, None, "−$25,000"),
        (Notation(unit="CC"), 1248, None, "1,248 CC"),
        (Notation(unit="%"), 0.72, 0.1, "72%"),
        (Notation(unit="percent"), 72, None, "72%"),
        (Notation(decimal=","), 12_345.5, None, "12\N{NO-BREAK SPACE}345,5"),
    ],
)
def test_an_amount_has_its_unit_and_the_digits_that_mean_something(notation, value, error, text):
    assert notation.amount(value, error) == text
