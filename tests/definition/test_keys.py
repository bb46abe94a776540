"""What counts as a key, what it is named, and where a definition sends it."""

import pytest

from livectx.definition import from_table
from livectx.definition.keys import covers, is_credential, secret_origins, suggested_name

RANDOM = "fakeQ7vX2mLp9RtK4sWz8NbY3cHd6JgA1eUo5iTf0w"
HEXADECIMAL = "0a1b2c3d4e5f60718293a4b5c6d7e8f9"
UUID = "123e4567-e89b-12d3-a456-426614174000"


def in_each_place(field, value):
    """The keys that are found when this stands in a query, a header, JSON and a form."""
    places = [
        {"url": f"https://a.example/?{field}={value}"},
        {"headers": {field.title() if field.islower() else field: value}},
        {"method": "POST", "body": f'{{"{field}": "{value}"}}'},
        {"method": "POST", "body": f"{field}={value}"},
    ]
    contexts = [from_table({"name": "a", "url": "https://a.example"} | place) for place in places]
    return [list(context.pasted.values()) for context in contexts]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("password", "oak"),
        ("key", HEXADECIMAL),
        ("key", UUID),
        ("key", "dev-key-1234"),
        ("appid", HEXADECIMAL),
        ("token", "letmein123"),
        ("X-Project-Token", "proj-abcdefgh1234567"),
        ("X-Project-Key", "proj-abcdefgh1234567"),
        ("X-Shop-Key", "oak-tree-2024"),
        ("code", RANDOM),
        ("code", HEXADECIMAL),
        ("k", RANDOM),
        ("k", "sk-" + HEXADECIMAL),
    ],
)
def test_a_key_is_one_wherever_it_stands(field, value):
    assert in_each_place(field, value) == [[value]] * 4


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("key", "name"),
        ("key", "PROJ-1234"),
        ("key", "reports/2026-q1.pdf"),
        ("key", "customerName"),
        ("dateKey", "20240101"),
        ("session", "2026-fall"),
        ("appid", "12456200"),
        ("token", "ethereum"),
        ("sortKey", "created_at"),
        ("projectKey", UUID),
        ("pageToken", RANDOM),
        ("cursor", RANDOM),
        ("spreadsheetId", RANDOM),
        ("Idempotency-Key", UUID),
        ("commit", HEXADECIMAL),
        ("code", "KR7005930003"),
        ("max_tokens", "100000000"),
        ("keyword", "something"),
        ("view", "QuarterlyRevenueByRegion2024AndProductLine"),
    ],
)
def test_ordinary_data_is_no_key_wherever_it_stands(field, value):
    assert in_each_place(field, value) == [[]] * 4


def test_a_key_of_a_known_format_is_found_in_a_path():
    context = from_table({"name": "a", "url": f"https://a.example/bot123456789:AA{RANDOM}/me"})
    assert context.url == "https://a.example/${A_EXAMPLE_PATH}/me"


def test_without_a_value_the_name_decides():
    keys = ["appid", "api_key", "key", "X-Shop-Key", "SHOP_KEY", "token"]
    others = ["pageToken", "dateKey", "session", "code", "q"]
    assert [name for name in keys + others if is_credential(name)] == keys


def test_names_tell_hosts_apart():
    hosts = {
        "api.github.com": "GITHUB_API_KEY",
        "hr.examplecorp.com": "HR_EXAMPLECORP_API_KEY",
        "status.examplecorp.com": "STATUS_EXAMPLECORP_API_KEY",
        "hr.examplecorp.dev": "HR_EXAMPLECORP_DEV_API_KEY",
        "ab.atlassian.net": "AB_ATLASSIAN_NET_API_KEY",
        "10.0.0.5:8080": "KEY_10_0_0_5_8080_API_KEY",
        "localhost:8080": "API_KEY",
    }
    assert {host: suggested_name(f"https://{host}/x", "X-API-Key") for host in hosts} == hosts


@pytest.mark.parametrize(
    ("url", "enum", "origins"),
    [
        ("HTTPS://A.example:443/x", [], ["https://a.example"]),
        ("http://a.example:8080", [], ["http://a.example:8080"]),
        ("https://a.example@b.example/", [], ["https://b.example"]),
        ("https://{x}.a.example/", [], ["https://*.a.example"]),
        ("https://{x?}.a.example/", [], ["https://*.a.example", "https://a.example"]),
        ("https://{x}/", ["a.example", "b.example/v1"], ["https://a.example", "https://b.example"]),
        ("https://{x?}b.example/", ["a.example/"], ["https://a.example", "https://b.example"]),
        ("{x}/b.example/", ["https:/"], ["https://b.example"]),
        ("${BASE_URL}/x", [], ["${BASE_URL}"]),
    ],
)
def test_every_origin_that_a_url_can_reach(url, enum, origins):
    table = {
        "name": "a",
        "url": url,
        "headers": {"X-K": "${K}"},
        "variables": {"x": {"enum": enum}},
    }
    assert secret_origins(from_table(table))["K"] == origins


@pytest.mark.parametrize(
    ("origin", "is_covered"),
    [
        ("https://ko.a.example", True),
        ("https://*.a.example", True),
        ("https://a.example", False),
        ("http://ko.a.example", False),
        ("https://b.example@ko.a.example", False),
        ("https://x.ko.a.example", False),
        ("https://ko.a.example.b.example", False),
    ],
)
def test_a_free_label_covers_one_label(origin, is_covered):
    assert covers("https://*.a.example", origin) == is_covered
