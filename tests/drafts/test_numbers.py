import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.drafts.numbers import number_text, parse_number
from livectx.errors import UsageError


@pytest.mark.parametrize(
    ("text", "whole", "number"),
    [
        (" ", False, None),
        ("0,002", False, 0.002),
        ("1385,5", False, 1385.5),
        ("1,385.5", False, 1385.5),
        (".5", False, 0.5),
        ("2e-05", False, 0.00002),
        ("20,000", True, 20_000),
        ("１２ ", True, 12),
    ],
)
def test_a_number_is_read_as_it_was_meant(text, whole, number):
    assert parse_number(text, "Price", whole=whole) == number


@pytest.mark.parametrize(
    ("text", "whole", "message"),
    [
        ("1,300", False, "Write 1300 or 1.300"),
        ("20.000", True, "Price must be a whole number"),
        ("1,5", True, "Price must be a whole number"),
        ("-5", True, "Price must be 0 or more"),
        ("nan", False, "Price must be a number"),
        ("1.385,5", False, "Price must be a number"),
    ],
)
def test_a_doubtful_number_is_refused(text, whole, message):
    with pytest.raises(UsageError, match=message):
        parse_number(text, "Price", whole=whole)


@given(st.floats(0, 1e12))
def test_a_number_is_shown_with_every_digit(number):
    assert parse_number(number_text(number), "Price") == number
