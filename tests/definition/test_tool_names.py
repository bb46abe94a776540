import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from livectx.definition import Context, from_table, tool_name
from livectx.definition.tool import tool, tools
from livectx.definition.tool_names import VALID
from livectx.errors import DefinitionError

URL = "https://a.example/"


@pytest.mark.parametrize(
    ("name", "stem", "expected"),
    [
        ("City weather", "other", "city_weather"),
        ("Today's café ☀", "", "todays_cafe"),
        ("기상청 실황", "kma", "kma"),
        ("기상청 실황", "기상청-실황", "gisangcheong_silhwang"),
        ("기상청 실황", "draft:1f3a", "gisangcheong_silhwang"),
        ("Straße", "a", "strasse"),
        ("Погода", "", "pogoda"),
        ("2 go", "", "context_2_go"),
        ("???", "", "context"),
        ("Query result", "", "context_query_result"),
        (
            "List the open pull requests of one repository",
            "",
            "list_the_open_pull_requests_of_one",
        ),
        ("x" * 70, "", "x" * 40),
    ],
)
def test_the_default_is_readable(name, stem, expected):
    assert tool_name(Context(name, URL, id=stem)) == expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text(min_size=1) | st.text("ab -가", min_size=1, max_size=60), max_size=6))
def test_names_are_valid_short_and_distinct(names):
    contexts = [Context(name, URL, id=f"c{number}") for number, name in enumerate(names)]
    made = [item.name for item in tools(contexts)]
    assert len(set(made)) == len(names)
    assert all(VALID.fullmatch(name) for name in made)
    assert all(len(name) <= 40 for name in made)


@pytest.mark.parametrize("name", ["City weather 2", "기상청 실황"])
@pytest.mark.parametrize("new_name", ["Forecast", "날씨"])
def test_a_rename_keeps_the_tool_name(ws, name, new_name):
    before = tool_name(ws.add(name=name, url=URL))
    ws.update(name, name=new_name)
    assert tool_name(ws.get(new_name)) == before
    assert tool_name(ws.update(new_name, name="Third")) == before


def test_clearing_the_key_gives_the_default_again(ws):
    ws.add(name="Old", url=URL)
    ws.update("Old", name="New")
    assert tool_name(ws.update("New", tool_name="")) == "new"


def test_a_written_name_wins_over_a_default_one():
    written = Context("Rain", URL, tool_name="weather", id="rain")
    first, second = tools([Context("Weather", URL, id="weather"), written])
    assert first.name.startswith("weather_")
    assert second.name == "weather"


def test_a_name_that_was_offered_alone_reaches_its_own_context(ws, api):
    ws.add(name="C++ docs", url=f"{api.url}/cpp", mode="pull")
    ws.add(name="C# docs", url=f"{api.url}/csharp")
    for name in ("C++ docs", "C# docs"):
        [schema] = ws.tool_schemas([name])
        assert ws.call_tool(schema["function"]["name"]).context == name


def test_the_description_gives_a_name_that_the_tool_name_does_not():
    context = Context("Weather", URL, notes="Now.")
    assert tool(context).description == "Now."
    assert tool(replace(context, name="날씨")).description == "날씨: Now."


@pytest.mark.parametrize("name", ["query_result", "날씨", "a b", "1a", "a" * 65])
def test_a_name_that_cannot_work_is_refused(name):
    with pytest.raises(DefinitionError) as raised:
        from_table({"name": "a", "url": URL, "tool_name": name})
    assert raised.value.path == ("tool_name",)


def test_a_duplicate_leaves_the_original_its_name(ws):
    ws.add(name="Rain", url=URL, tool_name="weather")
    ws.duplicate("Rain")
    [schema] = ws.tool_schemas(["Rain"])
    assert schema["function"]["name"] == "weather"
