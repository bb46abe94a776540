import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livectx.shrink import jsontext
from livectx.shrink.fields import field_weights, shape_of
from livectx.shrink.picker import Picks, is_picker_code, read_picks, write_function
from tests.servers import Reply


def weights(value):
    return {weight.name: weight for weight in field_weights(shape_of(value), 1000)}


@pytest.fixture
def picked(ws, api, call):
    """Pick fields on one response, and run the function on it or on a `later` one."""

    def run(body, names, limit=0, later=None, read_as="auto"):
        api.answer(Reply(body, type="text/plain"))
        xml = read_as == "xml"
        shape = shape_of(jsontext.loads(call(read_as=read_as, max_tokens=0).text), xml=xml)
        paths = {weight.name: weight.path for weight in field_weights(shape, 1)}
        picks = Picks(frozenset(paths[name] for name in names), limit)
        run.code = write_function(shape, picks, xml=xml)
        if not any(inner.mixed for inner in shape.walk()):
            assert read_picks(run.code, shape).paths in (picks.paths, frozenset())
        api.answer(Reply(body if later is None else later, type="text/plain"))
        result = call(read_as=read_as, process=run.code)
        assert result.ok, result.error
        return json.loads(result.text)

    return run


def test_weights_name_each_field_once():
    found = weights(
        {
            "total": 2,
            "items": [{"user": {"bio": "word " * 200, "a.b": 1}, "tags": ["x"]}, {"id": None}],
        }
    )
    assert list(found) == [
        "total",
        "items[].user.bio",
        'items[].user["a.b"]',
        "items[].tags",
        "items[].id",
    ]
    assert found["items[].user.bio"].share > 0.85 and found["items[].user.bio"].sample.startswith(
        "word word"
    )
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


def test_the_function_is_short_and_readable(picked):
    body = {"total": 9, "repos": [{"name": "a", "owner": {"login": "b", "id": 1}, "size": 2}] * 9}
    assert picked(body, ["repos[].name", "repos[].owner.login"], 2) == {
        "repos": [{"name": "a", "owner": {"login": "b"}}] * 2
    }
    assert picked.code.split("\n")[1:] == [
        "const limit = 2;",
        "return {",
        "  repos: data.repos?.slice(0, limit).map((repo) => repo && {",
        "    name: repo.name,",
        "    owner: repo.owner && {",
        "      login: repo.owner.login,",
        "    },",
        "  }),",
        "};",
    ]


def test_an_edit_makes_it_hand_written(picked):
    picked({"a": 1, "b": 2}, ["a"])
    assert is_picker_code(picked.code) and is_picker_code(picked.code.replace("\n", "\r\n") + "\n")
    assert not is_picker_code(picked.code.replace("data.a", "data.a * 2")) and not is_picker_code(
        "return data"
    )


def test_missing_fields_and_nulls(picked):
    body = [{"id": 1, "user": {"name": "a", "x": 1}, "tags": [{"n": 1, "x": 1}], "x": 1}]
    later = [{"user": None, "tags": None}, None, {"id": 2**70, "user": {}}]
    names = ["[].id", "[].user.name", "[].tags[].n"]
    assert picked(body, names, later=later) == [{"user": None}, None, {"id": 2**70, "user": {}}]


def test_odd_keys(picked):
    odd = dict.fromkeys(
        [
            "a b",
            "",
            'q"\\',
            "__proto__",
            "1st",
            "a.b",
            "\n",
            "\u2028",
            "이름",
            "${x}",
            "*/",
            "class",
        ],
        1,
    )
    body = {"class": [odd | {"dropped": 1}]}
    assert picked(body, [name for name in weights(body) if "dropped" not in name]) == {
        "class": [odd]
    }


def test_a_map_is_picked_and_limited(picked):
    body = {"total": 40} | {f"u{n}": {"name": "a", "age": n} for n in range(40)}
    assert picked(body, ["total", "*.age"], 2) == {"total": 40, "u0": {"age": 0}, "u1": {"age": 1}}


def test_the_limit_alone_cuts_main_lists_only(picked):
    body = {"box": [1, 2, 3, 4], "hourly": {"time": list(range(24)), "rain": [0] * 24}}
    assert picked(body, [], 2) == {"box": [1, 2, 3, 4], "hourly": {"time": [0, 1], "rain": [0, 0]}}
    assert picked([{"point": [1, 2, 3]}] * 5, [], 2) == [{"point": [1, 2, 3]}] * 2


def feed(count):
    items = "".join(
        f"<item id='{n}'><title>t{n}</title><body>long</body></item>" for n in range(count)
    )
    return f"<rss><channel><title>Feed</title>{items}</channel></rss>"


@pytest.mark.parametrize(("seen", "item"), [(1, "item"), (3, "item[]")])
@pytest.mark.parametrize("count", [0, 1, 5])
def test_xml_lists_of_any_length(picked, seen, item, count):
    names = [f"rss.channel.{item}.title", f"rss.channel.{item}.@id"]
    items = picked(feed(seen), names, 2, feed(count), "xml")["rss"]["channel"].get("item", [])
    items = items if isinstance(items, list) else [items]
    assert items == [{"@id": str(n), "title": f"t{n}"} for n in range(min(count, 2))]


def test_xml_text_with_and_without_attributes(picked):
    body = "<r><e><t lang='en'>a</t></e><e><t>b</t></e><e/></r>"
    assert picked(body, ["r.e[].t.#text"], read_as="xml") == {
        "r": {"e": [{"t": {"#text": "a"}}, {"t": "b"}, None]}
    }


def test_csv(picked):
    body = "date,max temp,wind\n2026-01-01,3,9\n2026-01-02,4,8\n"
    assert picked(body, ['[]["max temp"]'], 1, read_as="csv") == [{"max temp": "3"}]


JSON = st.recursive(
    st.none() | st.integers(0, 9) | st.just("text"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "list", "b c", "12"]), inner)
    ),
)


def test_any_picks_run_on_any_json(picked):
    @settings(max_examples=60)
    @given(st.lists(JSON, min_size=1, max_size=3), st.randoms(), st.integers(0, 2))
    def check(value, rng, limit):
        names = list(weights(value))
        assert isinstance(picked(value, rng.sample(names, rng.randint(1, len(names))), limit), list)
        assert picked(value, names) == value

    check()
