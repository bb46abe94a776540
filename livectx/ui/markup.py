"""All that depends on Streamlit's own markup, which can change with any of its releases.

A widget's key can ask for a style. One that starts with "code" holds code, "row" is a line of a
list, "footer" stays at the foot of the window, "aside" stands in the header, and "unseen" takes no
room. Within "panes", "pane-result" stands beside "pane-form" if there is room, and else below it.
"""

MAIN = '[data-testid="stMainBlockContainer"]'
BOTTOM = '[data-testid="stBottomBlockContainer"]'
CHAT_INPUT = '[data-testid="stChatInputTextArea"]'

STYLE = """<style>
[class*="st-key-code"] textarea, [class*="st-key-code"] input {
  font-family: "Source Code Pro", monospace; font-size: 0.87rem;
}
[data-testid="stMarkdownContainer"] { word-break: keep-all; overflow-wrap: anywhere; }
[class*="st-key-row"] button > div { justify-content: flex-start; text-align: left; }
[class*="st-key-row"] button p span { font-size: 0.8em !important; }
[class*="st-key-row"] button[kind="primary"] { background: #0f766e; border-color: #0f766e; }
[data-testid="stButtonGroup"] button:is([aria-checked="true"], [aria-pressed="true"]) {
  color: color-mix(in srgb, #14b8a6 45%, currentColor) !important;
}
[data-testid="stMainBlockContainer"]:has(.st-key-contexts-page) {
  padding-inline: 1.75rem; padding-bottom: 0; max-width: 1700px;
}
.st-key-contexts-page { overflow: visible; }
@supports (field-sizing: content) {
  .st-key-pane-form textarea {
    field-sizing: content; height: auto !important; min-height: 2.4rem !important;
    max-height: 22rem; padding-block: 0.5rem;
  }
}
.st-key-panes > div:has(> .st-key-pane-form) { flex: 3 1 28rem; min-width: 0; }
.st-key-panes > div:has(> .st-key-pane-result) {
  flex: 2 1 18rem; min-width: 0; position: sticky; top: 4.5rem;
}
/* In a dialog, light-dark() is always light. A mix with the text's colour suits both themes. */
[data-testid="stCode"] .token.string {
  color: color-mix(in srgb, #16a34a 55%, currentColor) !important;
}
[data-testid="stCode"] .token.property {
  color: color-mix(in srgb, #0284c7 55%, currentColor) !important;
}
div:has(> .st-key-footer) {
  position: sticky; bottom: 0; z-index: 5; padding: 0.6rem 0;
  background: light-dark(#ffffff, #11171a); border-top: 1px solid #8884;
}
div:has(> .st-key-aside) {
  position: fixed; top: 0.55rem; right: 3.6rem; width: auto; z-index: 999991;
}
@media (max-width: 1100px) {
  div:has(> .st-key-aside [data-testid="stSelectbox"]) { position: static; }
}
.st-key-header-chosen [data-testid="stSelectbox"] > div > div:first-child {
  border-color: #d97706; background: light-dark(#fff3dc, #3d2c0c);
}
.st-key-no-toolbar [data-testid="stElementToolbar"] { display: none; }
div:has(> [class*="st-key-unseen"]) { display: none; }
</style>"""

# After the first click, another button may stand under the pointer: the next call's Approve.
NO_DOUBLE_CLICKS = """
window.oneClick ??= (event) => {
  const onButton = event.target.closest('[data-testid="stButton"]');
  if (onButton && event.detail > 1) event.stopImmediatePropagation();
};
window.addEventListener("click", window.oneClick, true);
"""

# A box sends its text only when it loses the focus. On a reload or Back that can be too late, so
# the tab keeps the text of an editor's box, and types it again if the server never got it.
KEEP_UNSENT_TYPING = """
const idle = '[data-test-script-state="notRunning"]';
let focused = {};
let leftBox;

function keep() {
  const {box, before} = focused;
  if (box !== document.activeElement || box.value === before) return;
  const classes = box.closest('[class*="st-key-"]')?.classList ?? [];
  const key = [...classes].find((name) => /^st-key-(code-)?editor-/.test(name));
  if (key && box.type !== "password") {
    sessionStorage.unsentTyping = JSON.stringify({key, before, text: box.value});
  }
  leftBox = box;
  box.blur();
}

function retype() {
  if (!sessionStorage.unsentTyping) return;
  const {key, before, text} = JSON.parse(sessionStorage.unsentTyping);
  const box = document.querySelector(`${idle} .${key} :is(input, textarea)`);
  if (!box || box === leftBox) return;
  delete sessionStorage.unsentTyping;
  if (box.value !== before) return;
  box.focus();
  box.select();
  document.execCommand("insertText", false, text);
  setTimeout(() => box.blur());
}

if (!window.keepsTyping) {
  window.keepsTyping = true;
  addEventListener("focusin", ({target}) => (focused = {box: target, before: target.value}));
  addEventListener("beforeunload", keep);
  window.navigation?.addEventListener("navigate", (event) => {
    if (event.navigationType === "traverse") keep();
  });
  setInterval(retype, 200);
}
"""

# A demo's page opens no dialog, so any is Streamlit's, and its title says enough.
HIDE_OWN_WORDS = """<style>
[data-testid="stMainMenu"], [data-testid="stStatusWidget"], [data-testid="InputInstructions"],
[data-testid="stDialog"] [role="dialog"] > h2 ~ div { display: none !important; }
[data-testid="stDialog"] h2 { padding: 1.5rem 3rem 1.5rem 1.5rem; font-size: 1rem; }
[data-testid="stDialog"] h2 * { font-size: inherit; }
</style>"""

# It needs `code`, the language, and `words`, the translations.
TRANSLATE_OWN_WORDS = """
document.documentElement.lang = code;
window.translateChrome = () => {
  for (const element of document.querySelectorAll("[aria-label]")) {
    const word = words[element.ariaLabel];
    if (word && word !== element.ariaLabel) element.ariaLabel = word;
  }
  const own = '[data-testid="stDialog"], [data-testid^="stSkip"]';
  for (const element of document.querySelectorAll(own)) {
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const word = words[texts.currentNode.data];
      if (word && word !== texts.currentNode.data) texts.currentNode.data = word;
    }
  }
};
if (!window.chromeWatcher) {
  window.chromeWatcher = new MutationObserver(() => window.translateChrome());
  const changes = {subtree: true, childList: true, attributeFilter: ["aria-label"]};
  window.chromeWatcher.observe(document.body, changes);
}
window.translateChrome();
"""


def keyed(prefix: str) -> str:
    """The selector of the widgets and containers whose key starts with `prefix`."""
    return f'[class*="st-key-{prefix}"]'
