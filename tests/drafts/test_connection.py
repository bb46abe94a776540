import pytest

from livectx import Workspace
from livectx.errors import ConflictError, DefinitionError

FILE = """name = "Api"  # ours
url = "https://a.example"
timeout_seconds = 60
auth = { type = "basic", user = "svc", password = "${ONE}" }

[environments.qa]
auth = { password = "${TWO}" }
local_only = false
"""


@pytest.fixture
def path(ws, home):
    (home / "connections").mkdir()
    path = home / "connections" / "api.toml"
    path.write_text(FILE)
    return path


def change(draft, environment, key, value):
    with draft.part(environment).editing() as form:
        form.set(key, value)


def test_what_was_not_edited_stays_as_written(ws, path):
    draft = ws.drafts.connection("api")
    change(draft, "qa", "timeout_seconds", "20")
    ws.connections.save(draft.connection())
    assert path.read_text() == FILE + "timeout_seconds = 20.0\n"


def test_edits_outlive_a_restart_and_belong_to_one_person(ws, home, path):
    change(ws.drafts.of("one").connection("api"), "", "charset", "euc-kr")
    with Workspace(home) as reopened:
        assert reopened.drafts.of("one").connection("api").part("").get("charset") == "euc-kr"
        assert not reopened.drafts.of("another").connection("api").changed


def test_a_change_made_elsewhere_is_noticed(ws, path):
    change(ws.drafts.connection("api"), "", "charset", "euc-kr")
    ws.connections.update("Api", max_calls_per_day=5)
    draft = ws.drafts.connection("api")
    assert draft.is_stale
    with pytest.raises(ConflictError):
        ws.connections.save(draft.connection())


def test_a_mistake_names_its_field_and_environment(ws, path):
    draft = ws.drafts.connection("api")
    change(draft, "qa", "url", "qa.example")
    with pytest.raises(DefinitionError, match=r"Base URL of qa: .*https://"):
        draft.connection()


def test_a_context_that_joins_and_leaves_keeps_its_url(ws, path):
    draft = ws.drafts.new()
    draft.set("url", "https://a.example/s?q={q}")
    with draft.editing() as form:
        form.connect("Api", "https://a.example", "")
    assert draft.get("url") == "/s?q={q}"
    with draft.editing() as form:
        form.connect("", "", "https://a.example")
    assert draft.get("url") == "https://a.example/s?q={q}"


def test_redacting_needs_no_new_response_and_undoing_it_does(ws, api):
    api.answer({"by": "min@example.test"})
    draft = ws.drafts.open(ws.add(name="One", url=api.url, redact=["card"]).id)
    draft.start_test()
    draft.wait()
    draft.set("redact", ["card", "email"])
    assert not draft.out_of_date
    assert "min@" not in draft.result().text
    draft.set("redact", None)
    assert draft.out_of_date
