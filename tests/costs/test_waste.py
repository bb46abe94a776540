import pytest

from livectx.costs.waste import waste
from livectx.engine import Share
from tests.logs import record
from tests.servers import Reply


def test_waste_is_what_the_log_proves(ws, api):
    ws.add(name="Same", url=api.url, price_per_call=0.5)
    ws.add(name="Fresh", url=api.url)
    ws.add(name="Broken", url=api.url, price_per_call=0.1)
    replies = {"Same": "[1]", "Fresh": lambda _: [len(api.seen)], "Broken": Reply(status=404)}
    for name, reply in replies.items():
        api.answer(reply)
        for _ in range(17):
            ws.call(name)
    same, broken = waste(ws.costs.report())
    assert same.finding == "94% of its 17 live responses were the same as the one before."
    assert same.cost == 8
    assert broken.finding == "100% of its 17 calls failed."
    assert broken.cost == pytest.approx(1.7)


def test_a_tool_that_is_never_called(ws):
    for turn in range(10):
        record(ws, chat_id="c", turn=turn, shares=[Share("idle", "pull", 40, 40)])
    [found] = waste(ws.costs.report())
    assert found.finding == "It was offered to the model with 10 messages, and never called."
