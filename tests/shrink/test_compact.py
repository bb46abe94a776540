import json
import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livectx.errors import UsageError
from livectx.shrink import jsontext
from livectx.shrink.compact import compact, expand
from livectx.shrink.tokens import count_tokens
from tests.conftest import needs_recordings
from tests.recorded import RESPONSES

# Text that looks like the form's own marks.
TRICKY = [
    *(
        "",
        " ",
        " a",
        "a ",
        "1",
        "-0",
        "1e5",
        "007",
        "true",
        "null",
        "NaN",
        "cell",
        "key",
        "row",
        "a.b",
        "a",
        "b",
        "id",
    ),
    *(
        "$a1",
        "=1",
        "a+",
        'a+"b"',
        "a,b",
        "a:b",
        "(1)",
        "x (9 times)",
        "<same as a>",
        "table of 2 rows",
        "columns: a",
    ),
    *(
        "9 values from 1 to 9",
        "every 1",
        "each starts with ",
        "every row has:",
        "a if blank",
        "named values:",
        "url",
    ),
    *(
        "\n",
        "\r\n",
        "\\",
        '"',
        "\ud83d",
        "\u2028",
        "\xa0",
        "서울",
        "１２",
        "cell.a",
        "null-a",
        "-",
        "@id",
        "#text",
    ),
]
SCALARS = [*TRICKY, None, True, False, 0, 1, -1, 1.0, 0.0, -0.0, 1e16, 1e-7, 2**70, [], {}]


def exact(value):
    return json.dumps(value, sort_keys=True)


def round_trip(value):
    text = compact(value)
    assert exact(expand(text)) == exact(value)
    assert count_tokens(text) <= count_tokens(jsontext.dumps(value))
    text.encode()
    return text


def random_shape(rng, depth):
    """A function from a row number to a value, so that rows are alike as APIs' rows are."""
    kind = rng.randrange(14 if depth else 9)
    word, other = rng.choice(TRICKY), rng.choice(TRICKY)
    constant = rng.choice(SCALARS)
    if kind < 9:
        return [
            lambda n: rng.choice(SCALARS),
            lambda n: constant,
            lambda n: n * 1001,
            lambda n: f"https://example.com/things/{n * 1001}",
            lambda n: f"https://example.com/things/{n * 1001}/{word}",
            lambda n: f"a long shared start/{word}{rng.choice(TRICKY)}{other}",
            lambda n: f"{n % 2} {word} " + "a long value that is repeated " * 4,
            lambda n: f"2026-01-{n % 28 + 1:02}" + ("" if word < "a" else " 10:00:00+09:00"),
            lambda n: f"{word} usual for most of the rows" if n % 9 else constant,
        ][kind]
    inner = random_shape(rng, depth - 1)
    if kind == 9:
        return lambda n: [inner(n + i) for i in range(rng.choice([0, 1, 3, 9]))]
    if kind == 10:
        return lambda n: {f"{word}{i}": inner(i) for i in range(rng.choice([0, 2, 6]))}
    if kind == 11:
        return lambda n: inner(n % 3) if rng.random() < 0.8 else rng.choice(SCALARS)
    fields = {
        rng.choice(TRICKY): (random_shape(rng, depth - 1), rng.choice([1, 1, 1, 0.6, 0.1]))
        for _ in range(6)
    }
    return lambda n: {
        key: make(n) for key, (make, chance) in fields.items() if rng.random() < chance
    }


def test_round_trip_of_data_with_patterns():
    rng = random.Random(5)
    tables = 0
    for _ in range(600):
        shape = random_shape(rng, 3)
        rows = [shape(n) for n in range(rng.choice([2, 5, 12]))]
        tables += "table of" in round_trip(
            {"rows": rows, rng.choice(TRICKY): {"again": rows, "one": rows[0]}}
        )
    assert tables > 100


KEYS = st.sampled_from(TRICKY) | st.text(max_size=4)
JSON = st.recursive(
    st.sampled_from(SCALARS)
    | st.text()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(KEYS, inner, max_size=6),
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(JSON, JSON)
def test_round_trip_of_any_json(one, other):
    round_trip(one)
    round_trip([{"first": one, "second": other}, {"first": other, "second": one, "third": 1}] * 4)


def test_the_form_explains_itself():
    users = [
        {
            "login": login,
            "url": f"https://example.com/users/{login}",
            "admin": False,
            "address": {"city": city},
        }
        for login, city in [("ana", "Lisbon"), ("min", "Seoul"), ("sam", "Austin, TX")]
    ]
    assert round_trip({"total": 3, "items": users}).split("\n") == [
        "{total:3,items:[table of 3 rows",
        "every row has:",
        "admin=false",
        'url="https://example.com/users/"+login',
        "columns: login,address.city",
        "ana,Lisbon",
        "min,Seoul",
        'sam,"Austin, TX"',
        "]}",
    ]


@pytest.mark.parametrize(
    ("value", "part"),
    [
        ([f"2026-03-01T{hour:02}:00" for hour in range(24)], "to 2026-03-01T23:00, every 1 hour]"),
        (list(range(100, 0, -5)), "[20 values from 100 to 5, every -5]"),
        ([0] * 30 + [1], "[0 (30 times),1]"),
        (
            [f"https://example.com/films/{n * n}" for n in range(9)],
            'each starts with "https://example.com/films/"',
        ),
        ({f"u{n}": {"age": n, "rank": n % 4} for n in range(9)}, "columns: key,age,rank"),
        (
            [{"id": n, "tags": [{"name": f"t{n}", "uses": n * 7}]} for n in range(9)],
            "columns: id,tags(name,uses)",
        ),
        (
            {
                "url": "https://example.com/repos/a/b",
                "forks": "https://example.com/repos/a/b/forks",
            },
            'url+"/forks"',
        ),
    ],
)
def test_repetition_is_stated_once(value, part):
    assert part in round_trip(value)


def test_numbers_keep_their_digits():
    rows = ",".join(
        f'{{"price":{n}.10,"big":{n}2345678901234567890123,"tiny":{n}E-400}}' for n in range(1, 9)
    )
    assert "\n3.10,32345678901234567890123,3E-400\n" in compact(jsontext.loads(f"[{rows}]"))


@pytest.mark.parametrize(
    "wrap", [lambda v: [v], lambda v: {"key": v}, lambda v: {"key": v, "n": 1}]
)
def test_two_hundred_levels(wrap):
    one, other = "one", "other"
    for _ in range(199):
        one, other = wrap(one), wrap(other)
    round_trip([one, other])


def test_expanded_rows_share_nothing():
    rows = expand(compact([{"id": n, "tags": ["a", "b"]} for n in range(20)]))
    rows[0]["tags"].clear()
    assert rows[1]["tags"] == ["a", "b"]


@pytest.mark.parametrize("value", [[math.nan], {1: "a"}, [(1, 2)], {"a": b"x"}])
def test_what_is_not_json_is_refused(value):
    with pytest.raises(UsageError, match="Only JSON"):
        compact(value)


def test_damaged_text_is_refused():
    text = compact([{"id": n, "name": f"row {n}"} for n in range(20)])
    assert expand(text.replace("\n", "\r\n") + "\r\n") == expand(text)
    for end in range(len(text)):
        with pytest.raises(UsageError, match="line"):
            expand(text[:end])


@needs_recordings
def test_recorded_responses_shrink():
    values = [json.loads(path.read_bytes()) for path in RESPONSES.glob("*json")]
    ratios = [
        count_tokens(jsontext.dumps(value)) / count_tokens(round_trip(value)) for value in values
    ]
    assert math.prod(ratios) ** (1 / len(ratios)) >= 2.2
