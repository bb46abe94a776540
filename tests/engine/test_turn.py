"""A turn with no conversation: its events, its history, and the ways to call and to ask."""

import asyncio
import threading
from contextlib import aclosing

import pytest

from livectx import background
from livectx.call import CallOptions
from livectx.definition import from_table
from livectx.engine import Overhead, Permissions, Reply, StopTurn, Turn, answer, apply, events
from tests.chatting import messages, sent
from tests.model_server import Failure, calls, echoes, says


def unsaved(name, url, **keys):
    return from_table({"name": name, "url": url} | keys)


@pytest.fixture
def play(ws, model):
    """`play(turn)` runs a turn, and returns its events and the reply that they add up to."""

    async def collect(turn, path, permissions):
        seen, reply = [], Reply(question=turn.question)
        async for event in answer(turn, ws.models.get(), path, permissions):
            seen.append(event)
            reply = apply(reply, event)
        return seen, reply

    def run(turn, path=ws.pipeline, permissions=None):
        return background.run(collect(turn, path, permissions))

    return run


def test_a_whole_turn_stores_no_conversation(ws, model, api, play):
    api.answer(lambda request: {"path": request.path})
    contexts = [
        unsaved("Feed", api.url + "/{topic}"),
        unsaved("Stock", api.url + "/stock/{item}", mode="pull"),
    ]
    model.play(calls(("stock", {"item": "pens"})), says("There ", "are 3."))
    turn = Turn(
        "How many?",
        contexts,
        system="You are a clerk.",
        values={"Feed": {"topic": "news"}},
        options=CallOptions("eval"),
    )
    seen, reply = play(turn)

    assert reply.state == "done"
    assert reply.answer == "There are 3."
    assert [call.result.text for call in reply.calls] == [
        '{"path":"/news"}',
        '{"path":"/stock/pens"}',
    ]
    assert reply.usage.requests == 2
    assert messages(model, "system")[0]["content"].startswith("You are a clerk.")
    steps = (events.CallStarted, events.CallEnded, events.ModelAsked, events.Ended)
    assert [type(event).__name__ for event in seen if isinstance(event, steps)] == [
        *["CallStarted", "CallEnded", "ModelAsked"] * 2,
        "Ended",
    ]
    assert [call.caller for call in ws.log()] == ["eval", "eval"]
    with ws.store.db.read() as db:
        for table in ("chats", "replies", "model_requests", "model_usage"):
            assert db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] == 0


def test_a_reply_is_the_history_of_the_next_turn(ws, model, play):
    contexts = [ws.get("City weather")]
    model.play(calls((None, {"city": "Seoul"})), says("Wet."))
    _, first = play(Turn("Seoul?", contexts))
    play(Turn("Really?", contexts, [first]))
    roles = [message["role"] for message in model.requests[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert "light rain" in sent(model)


def test_calls_take_the_path_that_is_given_with_the_question_and_the_turn_before(ws, api, play):
    class Recording:
        options = None

        async def call(self, context, arguments, options):
            self.options = options
            return await ws.pipeline.call(context, arguments, options)

    path = Recording()
    earlier = Reply(question="Who is Kim?", answer="A clerk.", state="done")
    seen, _ = play(Turn("And her desk?", [unsaved("Staff", api.url)], [earlier]), path)
    assert path.options.message == "And her desk?"
    assert "Who is Kim?" in path.options.earlier
    [ended] = [event for event in seen if isinstance(event, events.CallEnded)]
    assert ended.result.response.status == 200


def test_whoever_is_asked_can_end_the_turn_at_a_confirm_context(model, api, play):
    async def stop(_):
        raise StopTurn

    order = unsaved("Order", api.url + "/{n}", mode="pull", method="POST", confirm=True)
    model.play(calls(("order", {"n": "3"})), says("Placed."))
    _, reply = play(Turn("Order 3", [order]), permissions=Permissions("visitor", stop))
    assert reply.state == "stopped"
    assert reply.calls[0].variables == {"n": "3"}
    assert not reply.actions
    assert not api.seen
    assert len(model.requests) == 1


def test_a_failure_is_the_last_event(model, play):
    model.play(Failure(404, "No such model"))
    seen, _ = play(Turn("Hi"))
    assert seen[-1].state == "failed"
    assert "No such model" in seen[-1].error


def test_leaving_the_events_ends_the_turn(ws, model):
    hold = threading.Event()
    model.play(says("It is", hold, " mild."))

    async def leave_early():
        async with aclosing(answer(Turn("Hi"), ws.models.get(), ws.pipeline)) as stream:
            async for event in stream:
                if isinstance(event, events.TextWritten):
                    break
        return [task.get_coro().__qualname__ for task in asyncio.all_tasks()]

    assert "_run" not in background.run(leave_early())
    hold.set()


def test_the_model_is_told_the_age_of_cached_data(model, api, play):
    model.play(echoes)
    turn = Turn("Go", [unsaved("Feed", api.url, cache_seconds=600)])
    play(turn)
    _, reply = play(turn)
    [caveat] = reply.calls[0].result.caveats
    assert caveat in reply.answer


def test_overhead_is_what_a_request_holds_of_a_context(ws, play):
    pushed, pulled = ws.get("Exchange rates"), ws.get("City weather")
    seen, _ = play(Turn("Go", [pushed, pulled]))
    [asked] = [event for event in seen if isinstance(event, events.ModelAsked)]
    assert {share.mode: share.description_tokens for share in asked.shares} == {
        "push": Overhead(pushed).push_tokens,
        "pull": Overhead(pulled).pull_tokens,
    }
