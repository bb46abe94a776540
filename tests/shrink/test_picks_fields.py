import pytest

from livectx.shrink.fields import field_weights, shape_of


def weights(value):
    return {weight.name: weight for weight in field_weights(shape_of(value), 1000)}


def test_weights_name_each_field_once():
    first = {"user": {"bio": "word " * 200, "a.b": 1}, "tags": ["x"]}
    found = weights({"total": 2, "items": [first, {"id": None}]})
    assert list(found) == [
        "total",
        "items[].user.bio",
        'items[].user["a.b"]',
        "items[].tags",
        "items[].id",
    ]
    assert found["items[].user.bio"].share > 0.85
    assert found["items[].user.bio"].sample.startswith("word word")
    assert sum(weight.tokens for weight in found.values()) == pytest.approx(1000, abs=3)


@pytest.mark.parametrize(
    "key", ["{}", "user_{}", "2026-01-01T{}", "c0ffee00-0000-4000-8000-{:012}"]
)
def test_a_map_is_one_field(key):
    entries = {key.format(n): {"name": "a", "age": n} for n in range(3000)}
    assert list(weights({"users": entries})) == ["users.*.name", "users.*.age"]
    assert list(weights(entries | {"total": 3000})) == ["total", "*.name", "*.age"]


def test_the_columns_of_a_wide_table_are_fields():
    assert len(weights([{f"column_{n}": "x" for n in range(300)}] * 3)) == 300
