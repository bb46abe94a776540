import json

import pytest

from livectx.evals import Suite
from tests.chatting import hosted, model
from tests.servers import Reply

__all__ = ["hosted", "model"]

STOCK = {"item": "lamp", "count": 45, "shelf": "north wall"}


@pytest.fixture
def stock(ws, api):
    """The Pull context Stock, whose API knows only lamps and desks."""

    def respond(seen):
        item = dict(seen.query).get("item", "lamp")
        if item == "desk":
            return Reply({"item": "desk", "count": 7})
        return Reply(STOCK) if item == "lamp" else Reply(json.dumps({"error": item}), status=404)

    api.answer(respond)
    return ws.add(name="Stock", mode="pull", url=api.url + "/stock?item={item}", tool_name="stock")


@pytest.fixture
def suite_of():
    """`suite_of(*cases, **keys)` is an unsaved suite. A case's question has a default."""

    def build(*cases, contexts=("Stock",), **keys):
        cases = [{"question": "How many lamps are there?"} | case for case in cases]
        return Suite.from_table({"name": "Shop", "contexts": list(contexts), "cases": cases} | keys)

    return build
