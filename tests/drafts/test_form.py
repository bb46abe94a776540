"""What follows from an edit."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.definition import from_table
from livectx.drafts import Form
from livectx.drafts.merge import merge
from livectx.drafts.text import list_text, parse_list
from livectx.errors import DefinitionError

URL = "http://sample.invalid/weather"


@pytest.fixture
def form():
    table = {
        "name": "a",
        "url": URL + "/{city}",
        "process": "return placeholders.city",
        "variables": {"city": {"description": "Where", "default": "Seoul"}, "extra": {}},
        "checks": [{"variables": {"city": "Busan"}}],
    }
    return Form.of(from_table(table))


def test_a_renamed_variable_keeps_all_that_was_said_of_it(form):
    form.set("url", URL + "/{town}")
    context = form.context()
    assert list(context.variables) == ["town", "extra"]
    assert context.variables["town"].description == "Where"
    assert context.variables["town"].default == "Seoul"
    assert context.process == "return placeholders.town"
    assert context.checks[0].variables == {"town": "Busan"}


def test_a_removed_variable_leaves_with_its_details_and_returns_with_them(form):
    form.set("url", URL)
    assert list(form.context().variables) == ["extra"]
    form.set("body", "{city}")
    assert form.context().variables["city"].default == "Seoul"


def test_another_sign_in_is_set_aside(form):
    form.set("auth.type", "oauth2")
    form.set("auth.client_id", "me")
    form.set("auth.type", "basic")
    assert form.get("auth") == {"type": "basic"}
    form.set("auth.type", "")
    assert form.context().auth is None
    form.set("auth.type", "oauth2")
    assert form.get("auth.client_id") == "me"


@pytest.mark.parametrize(
    ("path", "text", "value"),
    [("price_per_call", "0,002", 0.002), ("max_tokens", "", 20_000), ("max_calls_per_day", "", 0)],
)
def test_a_number_is_what_was_typed_last(form, path, text, value):
    form.set(path, "7")
    form.set(path, text)
    assert getattr(form.context(), path) == value


@pytest.mark.parametrize(
    ("path", "value", "label"),
    [
        ("max_calls_per_day", "-5", "Most calls a day"),
        ("timeout_seconds", "99999999", r"Timeout \(seconds\)"),
        ("auth.type", "oauth2", "Token URL"),
        ("url", "example.com", "URL Endpoint"),
        ("tool_name", "two words", "Tool name"),
        ("variables.city.type", "integer", "Default of city"),
        ("variables.city.pattern", "(", "Pattern of city"),
    ],
)
def test_an_error_names_the_label(form, path, value, label):
    form.set(path, value)
    with pytest.raises(DefinitionError, match=f"^{label}") as raised:
        form.context()
    assert "_" not in str(raised.value)
    assert "regex" not in str(raised.value)


@pytest.mark.parametrize("line", ["audience=urn:x", "audience = https://a.example", "audience=x"])
def test_a_form_field_written_with_an_equals_sign_is_not_split_in_its_value(form, line):
    form.set("auth.type", "oauth2")
    form.set("auth.form", line)
    with pytest.raises(DefinitionError, match="Line 1 of More form fields needs a colon"):
        form.context()


@given(st.lists(st.text("a, [1]", min_size=1)))
def test_a_list_survives_its_text_box(values):
    assert parse_list(list_text(values)) == values


TABLES = st.dictionaries(st.sampled_from("abc"), st.integers(0, 2))


@given(TABLES, TABLES, TABLES)
def test_a_merge_drops_no_edit_without_naming_it(old, mine, theirs):
    merged, conflicts = merge(old, mine, theirs)
    for key in "abc":
        if mine.get(key) != old.get(key):
            assert merged.get(key) == mine.get(key)
        if theirs.get(key) != old.get(key) and key not in conflicts:
            assert merged.get(key) == theirs.get(key)
