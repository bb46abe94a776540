import pytest


@pytest.fixture
def draft(ws, api):
    """Of a saved context with a function, whose API answers `{"items": [1, 2]}`."""
    api.answer({"items": [1, 2]})
    saved = ws.add(name="Shop", url=f"{api.url}/items", process="return data.items.length")
    return ws.drafts.open(saved.id)


@pytest.fixture
def run_test():
    """`run_test(draft, **values)` presses Test Connection, and gives the result."""

    def run(draft, **values):
        draft.start_test(values)
        draft.wait()
        return draft.result()

    return run
