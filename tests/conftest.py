import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from livectx import Workspace
from livectx.definition import from_table
from tests.browser import CHROMIUM, ROOT, Dashboard, chromium, new_page
from tests.recorded import RECORDED, WITHOUT
from tests.servers import Server

pytest_plugins = ["tests.chatting"]

needs_recordings = pytest.mark.skipif(not RECORDED.is_dir(), reason=WITHOUT)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the browser and the model")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: needs the browser or the embedded model")
    if config.getoption("--quick"):
        config.option.markexpr = "not slow"


def pytest_itemcollected(item):
    if {"browser", "embedded_model"} & set(item.fixturenames):
        item.add_marker("slow")


def need(condition, reason):
    """Skip for want of something that CI installs; in CI, fail."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a workspace of its own, and none of the developer's secrets."""
    for name in [
        name for name in os.environ if name.startswith("LIVECTX_") and name != "LIVECTX_CACHE"
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LIVECTX_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def ws(home):
    with Workspace(home) as workspace:
        yield workspace


@pytest.fixture
def serve():
    """`serve(*replies, tls=None)` starts a `Server`."""
    with ExitStack() as stack:
        yield lambda *replies, **options: stack.enter_context(Server(*replies, **options))


@pytest.fixture
def api(serve):
    return serve()


@pytest.fixture
def call(ws, api):
    """`call(arguments, **keys)` calls an unsaved context. BASE in its URL is `api`."""

    def run(arguments=None, message="", **keys):
        keys["url"] = keys.get("url", "BASE/s").replace("BASE", api.url)
        return ws.call(from_table({"name": "Case"} | keys), arguments, message=message)

    return run


@pytest.fixture
def cli():
    """`cli(*args)` runs the real command. With --json, the result has `.json`."""

    def run(*args, input=None, env=None, **options):
        command = [sys.executable, "-m", "livectx", *map(str, args)]
        environment = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {})
        done = subprocess.run(
            command,
            input=input or "",
            env=environment,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        if "--json" in args:
            done.json = json.loads(done.stdout)
        return done

    return run


@pytest.fixture
def browser():
    """Per test, because Playwright keeps an event loop running in this thread while it is open."""
    need(CHROMIUM, "Chromium is not installed")
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    return new_page(browser)


@pytest.fixture
def dashboard(home):
    """`dashboard(*args, env=None)` starts a `Dashboard` on the test's workspace."""
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(Dashboard(home, *args, **options))
