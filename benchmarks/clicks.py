"""The dashboard in Chromium, full of data, against a one-line Streamlit app."""

import itertools
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.api import api
from benchmarks.filled import populate
from benchmarks.stopwatch import clicking
from benchmarks.timing import compare, heading
from livectx import Workspace
from livectx.store.settings import ModelChoice
from tests.browser import Dashboard, chromium, new_page, settle, visit
from tests.model_server import ModelServer, says

DRAWN = '[data-testid="stApp"][data-test-script-state="notRunning"] [data-testid="stButton"]'


def fill_workspace(home: Path, url: str) -> str:
    """500 contexts, a million calls, a 1 MB response, and a long chat, whose id is returned."""
    with Workspace(home) as ws, ModelServer(says("The harbour report is **ready**. " * 8)) as model:
        populate(ws, 1_000_000, 200)
        for number in range(500 - len(ws.contexts()) - 1):
            (home / "contexts" / f"filler-{number}.toml").write_text(
                f'name = "Filler {number}"\nurl = "{url}/items/2000"'
            )
        ws.add(name="A large one", url=f"{url}/items/1000000")
        ws.models.choose(ModelChoice("compatible", "scripted", model.url))
        chat = ws.chat.new(ws.chat.setup(["Today's notices"]))
        for number in range(100):
            ws.chat.send(chat, f"What about report {number}?").wait()
        return chat.id


def starting(browser, home: Path, **options):
    def measure() -> float:
        page = new_page(browser)
        started = time.perf_counter()
        with Dashboard(home, **options) as site:
            page.goto(site.url)
            page.wait_for_selector(DRAWN)
            seconds = time.perf_counter() - started
        page.context.close()
        return seconds

    return measure


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, api() as url:
        home, script = Path(folder, "home"), Path(folder, "one_line.py")
        script.write_text('import streamlit as st, time; st.button("Go"); st.text(time.time())')
        flags = [
            "--server.port",
            "{port}",
            "--server.address",
            "127.0.0.1",
            "--browser.gatherUsageStats",
            "false",
        ]
        one_line = {
            "command": [sys.executable, "-m", "streamlit", "run", script, *flags],
            "cwd": folder,
        }
        chat_id = fill_workspace(home, url)
        with chromium() as browser:
            heading("One-line app")
            compare(
                "Start to first page drawn",
                starting(browser, home),
                starting(browser, home, **one_line),
                rounds=3,
            )
            with Dashboard(home) as site, Dashboard(home, **one_line) as bare:
                page, other = new_page(browser), new_page(browser)
                visit(other, bare.url)
                against = partial(
                    compare,
                    theirs=clicking(other, other.get_by_role("button", name="Go")),
                    rounds=5,
                )
                tour(page, site.url, chat_id, against)


def tour(page, url: str, chat_id: str, against) -> None:
    def role(kind: str, name: str):
        return page.get_by_role(kind, name=name).first

    button, tab, link = (partial(role, kind) for kind in ("button", "tab", "link"))
    visit(page, url)
    against("Contexts: open another", clicking(page, button("City weather"), button("A large one")))
    against("Contexts: Test Connection, 1 MB", clicking(page, button("Test Connection")))
    against(
        "Contexts: unfold options",
        clicking(page, *[page.get_by_text("Limits and safety").first] * 2),
    )
    against("Contexts: Save", clicking(page, button("Save")))
    visit(page, f"{url}/playground?context=a-large-one")
    against("Playground: Test Connection, 1 MB", clicking(page, button("Test Connection")))
    for name in ("Where the tokens go", "Pick fields"):
        against(f"Playground: {name}", clicking(page, tab(name), tab("Raw response")))
    visit(page, f"{url}/costs")
    for name in ("Size and latency", "By context", "Log", "Forecast"):
        against(f"Costs: {name}", clicking(page, tab(name), tab("Overview")))
    visit(page, f"{url}/chat?chat={chat_id}")
    against(
        "Chat: a toggle",
        clicking(page, page.get_by_test_id("stCheckbox").get_by_text("City weather")),
    )
    for name, other in itertools.pairwise(
        ["Contexts", "Playground", "Chat", "Costs", "Settings", "Costs"]
    ):
        link(other).click()
        settle(page)
        against(f"Go to {name}", clicking(page, link(name), link(other)))


if __name__ == "__main__":
    main()
