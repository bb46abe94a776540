"""Timing clicks in Chromium."""

# From a click to the frame after the last visible change that it made to the page. What is inside a
# canvas is not visible: a table puts a copy of itself there for screen readers, 200 ms after it is
# drawn.
_STOPWATCH = """() => {
  window.lap = new Promise((resolve) => document.addEventListener("click", () => {
    const started = performance.now();
    const app = document.querySelector('[data-testid="stApp"]');
    let ended = started, quiet;
    const finish = () => {
      if (app.dataset.testScriptState !== "notRunning") return;
      watcher.disconnect();
      resolve((ended - started) / 1000);
    };
    const isVisible = ({type, target}) =>
      type === "attributes" ? target === app
        : !(target.closest ? target : target.parentElement)?.closest("canvas");
    const watcher = new MutationObserver((changes) => {
      if (changes.some(isVisible))
        requestAnimationFrame(() => (ended = performance.now()));
      clearTimeout(quiet);
      quiet = setTimeout(finish, 500);
    });
    const attributeFilter = ["data-test-script-state"];
    watcher.observe(app, {subtree: true, childList: true, characterData: true, attributeFilter});
  }, {once: true, capture: true}));
}"""


def lap(page, target) -> float:
    """The seconds that a click on `target` takes."""
    page.evaluate(_STOPWATCH)
    target.click()
    seconds = page.evaluate("window.lap")
    page.mouse.move(0, 0)
    return seconds


def clicking(page, *targets):
    """A measure: a click on the first target. The others are clicked after it, to get back."""
    return lambda: [lap(page, target) for target in targets][0]  # noqa: RUF015
