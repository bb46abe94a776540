import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.evals import missing_from_data
from livectx.evals.matching import allows, holds, normal


@pytest.mark.parametrize(
    ("wanted", "answer"),
    [
        ("rain", "It is RAINING."),
        ("straße", "STRASSE"),
        ("서울", unicodedata.normalize("NFD", "서울은 맑음")),
        ("45", "４５일"),
        ("45", "It is 45."),
        ("45", "$45.00"),
        ("45", "30-45 days"),
        ("45", "Days:\n- 45"),
        ("45 days", "**45**\u00a0days"),
        ("3 pm", "at 3PM"),
        ("1240000", "1,240,000 won"),
        ("1,240,000", "1240000"),
        ("1240000", "1 240 000"),
        ("1240000", "1.240.000"),
        ("1240000", "1\u202f240\u202f000"),
        ("1385.5", "1,385.50원"),
        ("-5", "It is −5 °C"),
        ("today's", "Today’s"),
        ("ORD-11873", "order ord‑11873,"),
        ("no", "No, it is not."),
        (["snow", "rain"], "rain"),
        ("a.b (c)", "a.b (c)"),
    ],
)
def test_found(wanted, answer):
    assert holds(normal(answer), wanted)


@pytest.mark.parametrize(
    ("wanted", "answer"),
    [
        *[("45", text) for text in ("450", "145", "45.5", "0.45", "1,450", "45,000", "3:45")],
        *[("45", text) for text in ("-45", "It is −45", "(-45)", "45.000", "45\u00a0000")],
        ("240", "1,240,000"),
        ("45 days", "145 days"),
        ("room 4", "room 402"),
        ("0.9", "0.92"),
        ("3.10", "3.1"),
        ("1.2", "1.2.3"),
        ("-5", "3-5 days"),
        ("4 5", "45"),
        ("rain", "a train in Ukraine"),
        ("no", "I do not know"),
        ("a.b", "axb"),
        (["snow", "rain"], "sun"),
    ],
)
def test_not_found(wanted, answer):
    assert not holds(normal(answer), wanted)


@pytest.mark.parametrize(
    ("fact", "data"),
    [
        ("서울", '{"city":"\\uc11c\\uc6b8"}'),
        ("😀", '"\\ud83d\\ude00"'),
        ("rain", '"light\\nrain"'),
        ("a/b", '"a\\/b"'),
        ("450", "[1,450]"),
        ("450", "[7,1,450]"),
        ("18", "Seoul,18,720"),
        ("720", "18,720,Seoul"),
        ("1450", '{"price":"1,450","n":2}'),
        ('"count": 45', '{"count":45}'),
        ("12.50", '{"price":12.5}'),
    ],
)
def test_data_holds(fact, data):
    assert missing_from_data([fact], data) == []


@given(st.integers(0, 10**12), st.integers(0, 10**12))
def test_a_number_is_found_only_in_itself(wanted, said):
    assert holds(normal(f"It is {said:,}, I think."), str(wanted)) == (wanted == said)


@given(st.text().filter(normal))
def test_any_text_is_found_in_itself(text):
    assert holds(normal(text), text)


@pytest.mark.parametrize(
    ("allowed", "value", "is_allowed"),
    [
        ("Seoul", " seoul", True),
        ("Seoul", "Seoul, Korea", False),
        (["Seoul", "서울"], "서울", True),
        (3, "3", True),
        (3, 3.0, True),
        (3, 30, False),
        ("007", "7", False),
        (True, 1, False),
        (["a", "b"], ["a", "b"], True),
        (["a", "b"], ["a"], False),
        ("None", None, False),
    ],
)
def test_arguments(allowed, value, is_allowed):
    assert allows(allowed, value) == is_allowed
