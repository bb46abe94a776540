import pytest

from livectx.definition import connection_from
from livectx.errors import ConflictError, DefinitionError


def write(home, name, text):
    path = home / "connections" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def test_pasted_keys_move_to_the_secrets_of_their_own_server(ws, home, tracker, staging):
    assert "fake-" not in (home / "connections" / "tracker.toml").read_text()
    name = tracker.secret_names[1]
    assert ws.secrets.get(name) == "fake-staging-key-2"
    assert ws.secrets.origins(name) == [staging.url]


def test_a_key_in_a_file_is_named_and_moved(ws, home, cli, api):
    text = f'name = "Api"\nurl = "{api.url}"  # ours\n[headers]\nX-Api-Key = "fake-key-12345"\n'
    path = write(home, "api.toml", text)
    ws.add(name="One", connection="Api", url="/one")
    assert "api.toml holds a key" in cli("call", "One").stderr
    cli("secret", "move")
    assert "fake-key" not in path.read_text()
    assert "# ours" in path.read_text()
    ws.call("One")
    assert [seen.headers["X-Api-Key"] for seen in api.seen] == ["fake-key-12345"] * 2


def test_a_broken_file_hides_no_other_and_fails_its_own_contexts(ws, home, tracker):
    write(home, "wiki.toml", 'name = "Wiki"\nurl = ')
    ws.add(name="Page", connection="Wiki", url="/page")
    assert "wiki.toml: Not valid TOML" in ws.call("Page").error
    assert ws.call("Search").ok


def test_a_missing_connection_is_named(ws, cli, tracker):
    ws.add(name="Page", connection="Trackr", url="/page")
    assert "Did you mean 'Tracker'?" in ws.call("Page").error
    assert "No connection is named 'Trackr'" in cli("list").stderr


def test_a_rename_takes_its_contexts_and_counts_along(ws, tracker):
    ws.call("Search")
    renamed = ws.connections.update("Tracker", name="Jira")
    assert ws.get("Search").connection == "Jira"
    assert ws.call("Search").ok
    assert ws.connections.requests_sent(renamed) == (2, 2)


def test_one_in_use_cannot_be_deleted(ws, tracker):
    with pytest.raises(ConflictError, match="Search"):
        ws.connections.delete("Tracker")
    ws.delete("Search")
    ws.connections.delete("Tracker")
    assert ws.connections.all() == []


def test_an_edit_made_elsewhere_is_not_overwritten(ws, tracker):
    ws.connections.update("Tracker", charset="euc-kr")
    with pytest.raises(ConflictError, match="changed elsewhere"):
        ws.connections.save(tracker)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "needs an address"),
        ({"url": "/api"}, "must start with https://"),
        ({"url": "https://a.test/{tenant}"}, "no variable"),
        ({"url": "https://a.test", "mode": "pull"}, "Unknown key 'mode'"),
        ({"url": "https://a.test", "headers": "x"}, "must be a table"),
        ({"url": "https://a.test", "environments": {"qa": 1}}, "must be a table"),
        ({"url": "https://a.test", "environments": {"qa": {}, "QA": {}}}, "name of its own"),
        ({"url": "https://a.test", "environments": {"qa": {"url": 1}}}, "In the environment qa"),
        ({"environments": {"qa": {}}}, "address is needed"),
    ],
)
def test_mistakes_are_named(keys, words):
    with pytest.raises(DefinitionError, match=words):
        connection_from({"name": "Api"} | keys)


def test_gathering_leaves_each_request_as_it_was(ws, api):
    ws.secrets.set("KEY", "fake-key-12345")
    shared = {"X-Api-Key": "${KEY}", "Accept": "application/json"}
    ws.add(name="A", url=f"{api.url}/a?q={{q?}}", headers=shared | {"X-Own": "1"})
    ws.add(name="B", url=f"{api.url}/b", headers=shared)
    ws.add(name="Another sign-in", url=f"{api.url}/c")
    before = [ws.call(name).request for name in "AB"]
    (group,) = ws.connections.gatherings()
    connection = ws.connections.gather(group.contexts)
    assert connection.table["headers"] == shared
    assert ws.get("A").url == "/a?q={q?}"
    assert [ws.call(name).request for name in "AB"] == before
    assert ws.connections.gatherings() == []
