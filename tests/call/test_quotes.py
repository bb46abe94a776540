"""A value in a quoted string of the API's own language."""

import json
import re
import sqlite3
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livectx.call.escaping import TemplateValues
from livectx.call.request import render
from livectx.definition import from_table
from livectx.errors import ArgumentError

BASE = "https://a.example"
SQL = {"Content-Type": "application/sql"}
PIECES = ['"', "'", "\\", "`", "''", '"""', "%22", "%27", "%5C", "\n", " OR ", "{v}", "&", "é", "a"]
VALUES = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


def request(value, spec=None, url="/s", **keys):
    context = from_table({"name": "a", "url": BASE + url, "variables": {"v": spec or {}}} | keys)
    return render(context, TemplateValues({"v": value}, context.variables, {}))


def parameter(sent):
    [(_, value)] = parse_qsl(urlsplit(sent.url).query)
    return value


def member(sent):
    return json.loads(sent.body)["q"]


def double_quoted(code):
    """The one string of the code, read as JSON, JQL and GraphQL read it."""
    return json.loads(code[code.index('"') : code.rindex('"') + 1])


def single_quoted(code):
    """The one string of the code, as SQLite reads it. OData's rule is the same."""
    literal = code[code.index("'") : code.rindex("'") + 1]
    assert re.fullmatch("'([^']|'')*'", literal)
    return sqlite3.connect(":memory:").execute(f"SELECT {literal}").fetchone()[0]


def backslashed(code):
    inside = re.fullmatch(r"[^']*'((?:[^'\\]|\\.)*)'[^']*", code, re.DOTALL)[1]
    return re.sub(r"\\(.)", r"\1", inside)


DOUBLE = {"spec": {"escape": "double"}}
PLACES = {
    "JQL": ({"url": '/s?jql=text ~ "{v}"'}, [parameter, double_quoted]),
    "encoded JQL": ({"url": "/s?jql=text+~+%22{v}%22"}, [parameter, double_quoted]),
    "reserved": (
        {"url": '/s?q="{v}"', "spec": {"allow_reserved": True}},
        [parameter, double_quoted],
    ),
    "OData": ({"url": "/s?$filter=contains(Name,'{v}')"}, [parameter, single_quoted]),
    "encoded OData": ({"url": "/s?%24filter=N%20eq%20%27{v}%27"}, [parameter, single_quoted]),
    "OData key": ({"url": "/Staff('{v}')/Name"}, [lambda sent: unquote(sent.url), single_quoted]),
    "OData named key": (
        {"url": "/Staff(Site=1,Id=%27{v}%27)"},
        [lambda sent: unquote(sent.url), single_quoted],
    ),
    "JSON in a parameter": ({"url": '/s?where=["{v}"]'}, [parameter, double_quoted]),
    "JQL in JSON in a parameter": (
        {"url": r'/s?where=["text ~ \"{v}\""]'},
        [parameter, double_quoted, double_quoted],
    ),
    "SQL in JSON in a parameter": (
        {"url": "/s?where=[\"name = '{v}'\"]"} | DOUBLE,
        [parameter, double_quoted, single_quoted],
    ),
    "JSON in SQL": (
        {"url": "/s?q=SELECT '[\"{v}\"]'"} | DOUBLE,
        [parameter, single_quoted, double_quoted],
    ),
    "form": (
        {"body": "q=name:%22{v}%22"},
        [lambda sent: dict(parse_qsl(sent.body))["q"], double_quoted],
    ),
    "GraphQL": ({"body": r'{"q": "{ tree(name: \"{v}\") { id } }"}'}, [member, double_quoted]),
    "quotes as code points": ({"body": r'{"q": "a:\u0022{v}\u0022"}'}, [member, double_quoted]),
    "SQL in JSON": ({"body": '{"q": "SELECT\\n\'{v}\'"}'} | DOUBLE, [member, single_quoted]),
    "SQL body": (
        {"body": "SELECT N'{v}'", "headers": SQL} | DOUBLE,
        [lambda sent: sent.body, single_quoted],
    ),
    "SOQL": ({"url": "/s?q=Name='{v}'", "spec": {"escape": "backslash"}}, [parameter, backslashed]),
    "SQL in XML": (
        {"body": "<q a='b'>name = &apos;{v}&apos;</q>"} | DOUBLE,
        [lambda sent: ElementTree.fromstring(sent.body).text, single_quoted],
    ),
    "JSON in a header": (
        {"headers": {"X-Arg": '["{v}"]'}},
        [lambda sent: sent.headers["X-Arg"], double_quoted],
    ),
}


@pytest.mark.parametrize("place", PLACES)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(value=VALUES)
def test_a_value_never_ends_its_string(place, value):
    keys, readers = PLACES[place]
    arrived = request(value, **keys)
    for read in readers:
        arrived = read(arrived)
    assert arrived == value


@settings(derandomize=True, max_examples=60, deadline=None)
@given(value=VALUES)
def test_between_unknown_single_quotes_a_value_is_safe_by_both_rules_or_refused(value):
    if "'" in value or "\\" in value:
        with pytest.raises(ArgumentError, match="escape"):
            request(value, url="/s?q=name = '{v}'")
    else:
        code = parameter(request(value, url="/s?q=name = '{v}'"))
        assert single_quoted(code) == value
        assert backslashed(code) == value


@pytest.mark.parametrize(
    "code",
    [
        "name LIKE '%{v}%'",
        "name LIKE'Mc{v}'",
        "a = 'x' AND b = '{v}'",
        "a = 'O''Hara' AND b = 'to {v}'",
        "a = '' AND b = '{v}'",
        r"a = 'say \'hi\' to {v}'",
        r"a LIKE 'x' ESCAPE '\' AND b LIKE '%{v}%'",
        "a='{v}'LIMIT 1",
        "a='to {v} x'AND b=1",
        "at > datetime'{v}'",
        "-- the user's name\nb = '{v}'",
        "a = \"it's\" AND b = '{v}'",
        "size = 5\" AND b = '{v}' AND c = 6\"",
        '{app="x"} |= `{v}`',
        'search(text: """{v}""")',
    ],
)
def test_a_string_is_found_among_others(code):
    with pytest.raises(ArgumentError, match=r"^v stands between"):
        request("'`\"", body=json.dumps({"q": code}))


@pytest.mark.parametrize(
    "prose",
    [
        "What's new in {v}? Don't guess.",
        "{v}'s menu and the chefs' picks",
        "the users' view of {v} and the owners' view",
        "l'histoire de {v} et d'autres",
        "l'{v} et d'{v}",
        "rock 'n' roll by {v}, who's 'great'",
        "'90s songs like {v}, or '80s ones",
        "'90s songs like {v} that aren't sad",
        'a 5" screen like {v}, or a 6" one',
        'Say "hello" to {v} and "goodbye"',
        "a = 'x' AND b = {v} AND c = 'y'",
        "```{v}```",
    ],
)
def test_outside_a_string_a_value_is_left_alone(prose):
    value = 'O\'Hare "T\\1" `x`'
    expected = prose.replace("{v}", value)
    assert member(request(value, body=json.dumps({"q": prose}))) == expected
    assert parameter(request(value, url=f"/s?q={prose}")) == expected


def test_escape_none_sends_the_value_as_it_is():
    assert parameter(request('a"b', {"escape": "none"}, url='/s?q="{v}"')) == '"a"b"'


def test_each_item_is_escaped_and_the_separator_is_not():
    spec = {"type": "array", "separator": "','"}
    sent = request(["D'Arcy", "Oak"], spec, url="/s?$filter=Name in ('{v}')")
    assert parameter(sent) == "Name in ('D''Arcy','Oak')"


def test_one_variable_is_escaped_for_each_of_its_places():
    sent = request("D'Arcy", url="/s?$filter=Name eq '{v}'&note={v}")
    assert parse_qsl(urlsplit(sent.url).query) == [
        ("$filter", "Name eq 'D''Arcy'"),
        ("note", "D'Arcy"),
    ]


def test_a_refused_value_sends_nothing(call, api):
    result = call({"v": "x' OR '1'='1"}, url="BASE/s?where=name='{v}'")
    assert "escape" in result.error
    assert api.seen == []
