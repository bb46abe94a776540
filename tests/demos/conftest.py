import pytest

from livectx.demos import Demo
from tests.model_server import calls, says


def looks_up_stock(body):
    last = body["messages"][-1]
    if last["role"] == "tool":
        return says("우산은 12개 있습니다.")
    return calls((None, {"item": last["content"].split()[0]}))(body)


@pytest.fixture
def demo(ws, api, model):
    """A Korean demo of one Pull context, whose model looks up a question's first word."""
    api.answer({"count": 12, "buyer": "a private name"})
    ws.add(name="재고", mode="pull", url=api.url + "/{item}")
    model.play(looks_up_stock)
    questions = ["우산 재고는?", "장화 재고는?"]
    return ws.demos.save(Demo("매장", ["재고"], questions, "Be polite.", "ko"))
