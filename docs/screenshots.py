"""The README's screenshots, on the samples and the embedded model: `python -m docs.screenshots`."""

import tempfile
from pathlib import Path

from livectx import Workspace
from tests.browser import (
    Dashboard,
    ask,
    chromium,
    click,
    finished,
    new_page,
    settle,
    side_by_side,
    toggle,
    visit,
)

IMAGES = Path(__file__).parent / "images"


def shoot(page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)
    page.screenshot(path=IMAGES / f"{name}.png")


def chat(page, url: str) -> None:
    visit(page, f"{url}/chat")
    toggle(page, "Shop orders")
    side_by_side(page, "Without and with contexts")
    ask(page, "Who placed order ORD-11873?")
    finished(page, 2)
    shoot(page, "chat")


def playground(page, url: str) -> None:
    visit(page, f"{url}/playground?context=help-search")
    click(page, "Test Connection")
    click(page, "Pick fields", role="tab")
    for row in (7, 8):  # title and body
        page.get_by_test_id("stDataFrame").locator("canvas").first.wait_for()
        page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 50 + 30 * row})
        settle(page)
    shoot(page, "playground")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        with Workspace(home) as ws:
            ws.models.test(ws.models.current)  # downloads it
        with Dashboard(home) as site, chromium() as browser:
            for scene, height in ((chat, 700), (playground, 900)):
                scene(new_page(browser, 1280, height), site.url)


if __name__ == "__main__":
    main()
