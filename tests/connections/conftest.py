import pytest

from tests.servers import Reply


@pytest.fixture
def production(serve):
    return serve(Reply({"from": "production"}))


@pytest.fixture
def staging(serve):
    return serve(Reply({"from": "staging"}))


@pytest.fixture
def tracker(ws, production, staging):
    """The connection Tracker, with a key for each environment, and its context Search."""
    connection = ws.connections.add(
        name="Tracker",
        url=f"{production.url}/api",
        headers={"X-Api-Key": "fake-production-key-1", "X-Team": "blue"},
        environments={
            "staging": {"url": f"{staging.url}/v2/", "headers": {"x-api-key": "fake-staging-key-2"}}
        },
    )
    ws.add(name="Search", connection="Tracker", url="/search?q={q?}", mode="pull")
    return connection
