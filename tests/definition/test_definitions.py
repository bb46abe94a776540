"""Definition files, and the workspace that holds them."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from livectx import Workspace
from livectx.definition import dumps, from_table, loads, to_table
from livectx.errors import ConflictError, DefinitionError, NotFoundError

URL = "http://sample.invalid/rates"
START = f'name = "a"\nurl = "{URL}"\n'
HAND_WRITTEN = f"""\
# Why this exists
name = 'Mine'   # the name
url = "{URL}"
mode = "Pull"  # as typed

[headers]  # sent as they are
# the team
X-Team = "blue"

[variables.n]
type = "integer"  # a count
default = 3

[[checks]]  # the first
contains = "a"

[[checks]]  # the second
contains = "b"
"""


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (START + "[variables.n]\ntyp = 'integer'", ["typ", "'type'", "variables.n"]),
        (START + "[variables.n]\nnotes = 'x'", ["notes", "above"]),
        (START + "[headers]\nmode = 'pull'", ["mode", "above"]),
        (START + "method = 'PUT'", ["method", "GET, POST"]),
        (START + "max_tokens = -1", ["max_tokens", ">= 0"]),
        (START + "timeout_seconds = nan", ["timeout_seconds"]),
        (START + "notes = 3", ["notes", "text"]),
        (START + "id = 'other'", ["Unknown key 'id'"]),
        (START + "mode = “pull”", ["line 3", "straight quotes"]),
        (START + "[checks]\ncontains = 'x'", ["[[checks]]"]),
        (START + "[variables.n]\ntype = 'integer'\ndefault = 'x'", ["default of n"]),
        (START + "[variables.n]\nitems = 'int'", ["items", "integer"]),
        (START + "[auth]\ntype = 'oauth2'", ["token_url"]),
        (START + "[pages]\nitems = 'data'\nnext = '1'\nvariable = 'c'", ["{c?}"]),
        ("```toml\n" + START + "```", ["```"]),
        (START + "mode =\xa0'pull'", ["line 3", "no-break space"]),
        (START + "[variables.도시]", ["line 3", "quotes"]),
        ("name = 'a'", ["url"]),
        ("name = 'a'\nurl = 'example.com/a'", ["https://"]),
        ((START + "notes = '서울'").encode("cp949"), ["Line 3", "UTF-8"]),
    ],
)
def test_mistakes_are_named(text, parts):
    with pytest.raises(DefinitionError) as raised:
        loads(text)
    assert [part for part in parts if part not in str(raised.value)] == [], raised.value


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows(encoding):
    text = START + "notes = '''서울\n부산'''"
    assert (
        loads(text.replace("\n", "\r\n").encode(encoding))
        == loads(text)
        == loads(text.replace("\n", "\r"))
    )


@given(st.text(st.characters(codec="utf-8")) | st.text("'\"\\\n\r\t a#"))
def test_any_text_survives_the_file(text):
    context = from_table({"name": "a", "url": URL, "notes": text, "checks": [{"contains": text}]})
    assert loads(dumps(context)) == context
    assert loads(dumps(context, HAND_WRITTEN)) == context


def test_saving_keeps_comments_and_what_did_not_change(ws):
    file = ws.path / "contexts" / "mine.toml"
    file.write_text(HAND_WRITTEN)
    ws.save(ws.get("mine"))
    assert file.read_text() == HAND_WRITTEN
    changes = {"headers": {"X-Team": "red"}, "variables": {"n": {"type": "integer", "default": 4}}}
    saved = ws.update("Mine", name="Ours", notes="new", checks=[{"contains": "b"}], **changes)
    for comment in (
        "Why this exists",
        "the name",
        "as typed",
        "sent as they are",
        "the team",
        "a count",
        "the second",
    ):
        assert f"# {comment}" in file.read_text()
    assert to_table(loads(file.read_bytes())) == to_table(saved)
    assert saved.id == "mine"
    assert saved.notes == "new"
    assert saved.headers == {"X-Team": "red"}


def test_names_are_unique_in_any_case_and_unicode_form(ws):
    ws.add(name="날씨 Café", url=URL)
    other_form = unicodedata.normalize("NFD", "날씨 CAFÉ")
    assert ws.get(other_form).name == "날씨 Café"
    with pytest.raises(ConflictError):
        ws.add(name=other_form, url=URL)


@pytest.mark.parametrize("name", ["../../up", "CON", "???", "가" * 200, ".hidden"])
def test_any_name_makes_a_file_in_the_folder(ws, name):
    saved = ws.add(name=name, url=URL)
    assert (ws.path / "contexts" / f"{saved.id}.toml").is_file()
    assert Workspace().get(name).id == saved.id != "con"


def test_a_rename_keeps_the_history_and_a_deleted_id_is_not_given_out_again(ws):
    first = ws.add(name="a", url=URL)
    ws.call("a")
    ws.update("a", name="b")
    assert [result.context for result in ws.log("b")] == ["b"]
    ws.delete("b")
    assert len(ws.log("b")) == 1
    assert ws.add(name="a", url=URL).id != first.id
    assert ws.log("a") == []


def test_two_editors_do_not_overwrite_each_other(ws):
    ws.add(name="a", url=URL)
    one = replace(ws.get("a"), notes="first")
    two = replace(Workspace().get("a"), notes="second")
    ws.save(one)
    with pytest.raises(ConflictError, match="changed elsewhere"):
        ws.save(two)
    assert ws.get("a").notes == "first"
    assert ws.save(two, overwrite=True).notes == "second"


def test_edits_by_hand_are_seen_at_once_and_a_broken_file_hides_no_other(ws):
    file = ws.path / "contexts" / "mine.toml"
    for number in range(5):
        file.write_text(START + f"notes = '{number}'")
        assert ws.get("a").notes == str(number)
    file.with_name("mine copy.toml").write_text(START)
    file.with_name("bad.toml").write_text("name = 'Bad one'\nurl = 3")
    file.with_name("folder.toml").mkdir()
    contexts, broken = ws.scan()
    assert {"a", "City weather"} <= {context.name for context in contexts}
    assert {item.path.stem for item in broken} == {"mine copy", "bad", "folder"}
    with pytest.raises(DefinitionError, match=r"bad\.toml"):
        ws.get("bad one")
    with pytest.raises(NotFoundError, match="City weather"):
        ws.get("City wether")


def test_a_deleted_sample_stays_deleted(ws):
    ws.delete("City weather")
    assert "City weather" not in [context.name for context in Workspace().contexts()]


def test_a_duplicate_is_a_context_of_its_own(ws):
    copies = [ws.duplicate("City weather") for _ in range(2)]
    assert [copy.name for copy in copies] == ["City weather copy", "City weather copy 2"]
    assert ws.call(copies[1], {"city": "Paris"}).ok
    assert ws.log("City weather") == []
