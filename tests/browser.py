"""The real dashboard in a process of its own, and Chromium to use it with."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parent.parent
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)

# On a busy machine, a page looks idle between a click and the server's first word on it.
_WATCH_THE_SOCKET = """{
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) {
    window.unansweredSince = performance.now();
    this.addEventListener("message", () => (window.unansweredSince = undefined), {once: true});
    send.call(this, data);
  };
}"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Dashboard:
    """`livectx ARGS` on a free port. `command` replaces it, with `{port}` filled in."""

    def __init__(self, home, *args, env=None, command=None, cwd=ROOT):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = command or [sys.executable, "-m", "livectx", "--port", "{port}", *args]
        self.process = subprocess.Popen(
            [str(word).replace("{port}", str(self.port)) for word in command],
            env=os.environ
            | {"LIVECTX_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"}
            | (env or {}),
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )
        deadline = time.monotonic() + 90
        with httpx2.Client(trust_env=False) as client:
            while time.monotonic() < deadline and self.process.poll() is None:
                try:
                    client.get(f"{self.url}/_stcore/health")
                    return
                except httpx2.TransportError:
                    time.sleep(0.03)
        self.stop()
        raise RuntimeError(f"The dashboard did not start:\n{self.output()}")

    def output(self):
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


@contextmanager
def chromium():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        yield browser
        browser.close()


def new_page(browser, width=1280, height=900, **options):
    """A new visitor. `page.requested` lists every URL that the browser asked for."""
    page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    page.add_init_script(_WATCH_THE_SOCKET)
    page.requested = []
    page.on("request", lambda request: page.requested.append(request.url))
    return page


def settle(page):
    """Wait until the page has finished running."""
    for _ in range(2):
        page.wait_for_timeout(100)
        page.wait_for_function("() => !(performance.now() - window.unansweredSince < 5000)")
        page.wait_for_selector(
            '[data-testid="stApp"][data-test-script-state="notRunning"]', timeout=90_000
        )


def visit(page, url):
    page.goto(url)
    page.wait_for_selector(
        '[data-testid="stMainBlockContainer"] [data-testid="stElementContainer"] >> visible=true'
    )
    settle(page)


def fill(page, label, text):
    """Type into the text box of this label, and leave it."""
    box = page.get_by_label(label, exact=True).and_(page.locator("input, textarea"))
    box.fill(text)
    box.blur()
    settle(page)


def click(page, name, role="button"):
    page.get_by_role(role, name=name).last.click()
    settle(page)


def choose(page, label, option):
    """Pick from the select box of this label."""
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).first.click()
    settle(page)


def toggle(page, label):
    page.locator('[data-testid="stCheckbox"]').get_by_text(label, exact=True).click()
    settle(page)


def ask(page, question):
    page.get_by_placeholder("Ask a question").fill(question)
    page.keyboard.press("Enter")


def finished(page, count):
    """The latest of `count` replies, once all have ended."""
    replies = page.locator('.lc-reply:not([data-state="running"])')
    expect(replies).to_have_count(count, timeout=180_000)
    expect(
        page.get_by_role("button", name="Stop", exact=False).and_(page.locator("[kind=primary]"))
    ).to_have_count(0)
    settle(page)
    return replies.last


def side_by_side(page, kind):
    click(page, "Side by side")
    page.get_by_text(kind).click()
    settle(page)
    page.keyboard.press("Escape")
