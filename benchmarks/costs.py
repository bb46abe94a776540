"""The Costs page in Chromium, on logs of 1,000 and 1,000,000 calls over 200 contexts."""

import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.filled import populate
from benchmarks.stopwatch import lap
from livectx import Workspace
from tests.browser import Dashboard, chromium, new_page, visit

SIZES = (1_000, 1_000_000)
ROUNDS = 5


def _visitor(browser, dashboard: Dashboard):
    """On another page, so that loading Streamlit itself is not counted."""
    page = new_page(browser)
    visit(page, f"{dashboard.url}/settings")
    return page


def _open(page, name: str = "Costs") -> float:
    return lap(page, page.get_by_role("link", name=name).first)


def _round(page) -> dict[str, float]:
    times = {"Open the page": _open(page)}
    page.get_by_role("combobox", name="Caller").click()
    times["Change a filter"] = lap(page, page.get_by_role("option", name="Chat"))
    page.keyboard.press("Escape")
    lap(page, page.get_by_role("button", name="Clear all"))
    page.keyboard.press("Escape")
    for tab in ("Size and latency", "By context", "Log", "Forecast", "Overview"):
        times[f"Open the tab {tab}"] = lap(page, page.get_by_role("tab", name=tab))
    _open(page, "Settings")
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        homes = [Path(folder) / str(size) for size in SIZES]
        for home, size in zip(homes, SIZES, strict=True):
            with Workspace(home) as ws:
                populate(ws, size, 200)
        browser = stack.enter_context(chromium())
        results: list[dict[str, list[float]]] = [{} for _ in SIZES]
        for home, result in zip(homes, results, strict=True):
            for name in ("First draw, log never added up", "First draw after a restart"):
                with Dashboard(home) as dashboard:
                    page = _visitor(browser, dashboard)
                    result[name] = [_open(page)]
                    page.close()
        dashboards = [stack.enter_context(Dashboard(home)) for home in homes]
        pages = [_visitor(browser, dashboard) for dashboard in dashboards]
        for number in range(ROUNDS + 1):  # the sizes take turns, and the first round only warms up
            for page, result in zip(pages, results, strict=True):
                for name, took in _round(page).items():
                    if number:
                        result.setdefault(name, []).append(took)
        print(f"| | {SIZES[0]:,} calls | {SIZES[1]:,} calls | Ratio |\n|---|--:|--:|--:|")
        for name in results[0]:
            small, large = (statistics.median(result[name]) * 1000 for result in results)
            print(f"| {name} | {small:,.0f} ms | {large:,.0f} ms | {large / small:.2f} |")
        small, large = (
            psutil.Process(dashboard.process.pid).memory_info().rss / 1e6
            for dashboard in dashboards
        )
        memory = f"{small:,.0f} MB | {large:,.0f} MB | {large / small:.2f}"
        print(f"| The server's memory afterwards | {memory} |")


if __name__ == "__main__":
    main()
