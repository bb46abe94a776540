"""Demos as files, and the switches that they stand for."""

import pytest
from msgspec.structs import replace

from livectx.demos import Demo, values
from livectx.errors import ConflictError, DefinitionError
from tests.chatting import conversation, messages, say


def write(ws, name, text):
    path = ws.path / "demos" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return path


@pytest.fixture
def board(ws, api):
    return ws.add(name="Board", url=api.url + "/{team}")


def test_a_conversation_becomes_a_demo_that_asks_the_same(ws, model, board):
    chat = conversation(ws, "Board", "City weather", system="Be polite.", prompt="Be brief.")
    chat.setup.values = {board.id: {"team": "영업"}, "city-weather": {"city": "Busan"}}
    for question in ("오늘 공지는?", "내일은?", "오늘 공지는?"):
        say(ws, chat, question)
    assert messages(model, "system")[0]["content"].startswith("Be polite.")
    demo = ws.demos.save_conversation(chat)
    assert ws.demos.get("오늘 공지는?") == demo
    assert demo.contexts == ["Board", "City weather"]
    assert demo.questions == ["오늘 공지는?", "내일은?"]
    assert demo.language == "ko"
    assert demo.system == "Be polite.\n\nBe brief."
    assert ws.demos.setup(demo).values == {board.id: {"team": "영업"}}
    assert ws.demos.save_conversation(chat).name == "오늘 공지는? 2"


def test_an_edit_keeps_comments_and_notices_another_edit(ws):
    path = write(ws, "q3.toml", '# For the board.\nname = "Q3"  # short\nlanguage = "ko"\n')
    demo = ws.demos.get("q3")
    ws.demos.save(replace(demo, questions=["Why?"]))
    assert path.read_text("utf-8").startswith('# For the board.\nname = "Q3"  # short\n')
    assert ws.demos.get("Q3").questions == ["Why?"]
    with pytest.raises(ConflictError):
        ws.demos.save(replace(demo, system="Stale"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('name = "B"\nlanguage = "fr"', "one of: en, ko"),
        ('name = "B"\nquestion = ["Why?"]', "Did you mean 'questions'"),
        ('name = "B"\ncontexts = "Board"', "a list"),
        ('name = " "', "needs a name"),
        ("name = B", "Not valid TOML"),
    ],
)
def test_a_broken_file_hides_no_other(ws, text, cause):
    write(ws, "a.toml", 'name = "A"')
    write(ws, "b.toml", text)
    demos, (broken,) = ws.demos.scan()
    assert [demo.name for demo in demos] == ["A"]
    assert cause in broken.error


@pytest.mark.parametrize(
    "given",
    ['{ team = "a" }', '{ Board = { team = "a" } }', '{ team = "b", board = { team = "a" } }'],
)
def test_values_are_by_variable_or_by_context(ws, board, given):
    write(ws, "a.toml", f'name = "A"\ncontexts = ["board"]\nvalues = {given}')
    assert ws.demos.setup("A").values == {board.id: {"team": "a"}}


@pytest.mark.parametrize(
    ("contexts", "given", "cause"),
    [
        (["Bored"], {}, "Did you mean 'Board'"),
        (["Board"], {}, "Board needs a value for team"),
        (["Board"], {"team": "a", "taem": "b"}, "'taem'"),
        (["Board"], {"Board": {"team": "a", "taem": "b"}}, "'Board'"),
    ],
)
def test_a_demo_that_cannot_be_given_says_why_and_is_not_served(
    ws, board, cli, contexts, given, cause
):
    demo = ws.demos.save(Demo("A", contexts, values=given))
    with pytest.raises(DefinitionError, match=cause):
        ws.demos.setup(demo)
    done = cli("--demo", "A")
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_context_takes_its_values_with_it(ws, board):
    demo = values.with_value(Demo("A", ["Board"]), board, "team", "a")
    assert ws.demos.with_contexts(demo, ["Board"]).values == {"Board": {"team": "a"}}
    assert ws.demos.with_contexts(demo, []).values == {}


def test_a_secret_does_not_reach_the_file(ws, board):
    ws.secrets.set("KEY", "hunter2hunter2")
    given = {"Board": {"team": "hunter2hunter2"}}
    ws.demos.save(Demo("A", ["Board"], system="Use hunter2hunter2", values=given))
    assert "hunter2" not in (ws.path / "demos" / "a.toml").read_text("utf-8")
