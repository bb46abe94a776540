import pytest

from livectx.definition import from_table
from livectx.definition.tool import tool
from livectx.definition.values import convert
from livectx.errors import ArgumentError, DefinitionError

URL = "https://a.example/{key}"


def context(**keys):
    return from_table({"name": "a", "url": URL} | keys)


@pytest.mark.parametrize(
    ("keys", "path"),
    [
        ({"name": " "}, ("name",)),
        ({"url": "example.com"}, ("url",)),
        ({"body": "${lower}"}, ("body",)),
        ({"headers": {"A b": "c"}}, ("headers",)),
        ({"max_tokens": -1}, ("max_tokens",)),
        ({"charset": "klingon"}, ("charset",)),
        ({"charset": "base64"}, ("charset",)),
        ({"variables": {"key": {"pattern": "(a"}}}, ("variables", "key", "pattern")),
        ({"variables": {"key": {"escape": "twice"}}}, ("variables", "key", "escape")),
        ({"variables": {"key": {"pattern": "a", "default": "b"}}}, ("variables", "key", "default")),
        ({"variables": {"key": {"pattern": "a", "enum": ["b"]}}}, ("variables", "key", "enum")),
        ({"variables": {"key": {"schema": "{"}}}, ("variables", "key", "schema")),
        ({"variables": {"key": {"schema": {"$ref": "#"}}}}, ("variables", "key", "schema")),
        ({"pages": {"items": "data", "next": ""}}, ("pages", "next")),
        ({"auth": {"type": "oauth2"}}, ("auth", "token_url")),
    ],
)
def test_an_error_leads_to_its_key(keys, path):
    with pytest.raises(DefinitionError) as raised:
        context(**keys)
    assert raised.value.path == path
    assert "_" not in raised.value.problem


@pytest.mark.parametrize("charset", ["EUC-KR", "Shift_JIS", "x-sjis", "cp949", "utf-16"])
def test_a_charset_may_have_any_of_its_names(charset):
    assert context(charset=charset).charset == charset


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        ("^PAY-[0-9]+$", "PAY-7", "HR-7"),
        ("^PAY-[0-9]+$", "PAY-7", "PAY-7\n"),
        ("PAY-[0-9]+|HR", "HR", "x OR PAY-7"),
        ("^PAY-", "PAY-7", "x PAY-7"),
        (r"^[$]\$(?!0)\p{L}$", "$$가", "$$0"),
        ("^(a|aa)+$", "aaa", "a" * 80 + "b"),
    ],
)
def test_a_refusal_quotes_the_pattern(pattern, good, bad):
    variable = context(variables={"key": {"pattern": pattern}}).variables["key"]
    assert convert("key", variable, good) == good
    with pytest.raises(ArgumentError) as raised:
        convert("key", variable, bad)
    assert pattern in str(raised.value)


def test_the_schema_holds_the_pattern_as_it_is_enforced():
    variables = {"key": {"pattern": "^a$"}, "keys": {"type": "array", "pattern": "a|b"}}
    properties = tool(context(variables=variables)).schema["properties"]
    assert properties["key"]["pattern"] == "^a$"
    assert properties["keys"]["items"]["pattern"] == "^(?:a|b)$"


@pytest.mark.parametrize(
    "host",
    ["{x}.github.io", "{x}.herokuapp.com", "{x}.me.uk", "a.{x}.co.kr", "{x}.compute.amazonaws.com"],
)
def test_a_host_that_anyone_can_register_needs_an_enum(host):
    with pytest.raises(DefinitionError, match="enum"):
        context(url=f"https://{host}/")
    assert context(url=f"https://{host}/", variables={"x": {"enum": ["mine"]}})


@pytest.mark.parametrize("host", ["{x}.wikipedia.org", "{x}.me.github.io", "{x}.corp.internal:81"])
def test_a_host_with_one_owner_needs_none(host):
    assert context(url=f"https://{host}/")
