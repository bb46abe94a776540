"""The Chat page's styles, and what only the browser can do for it."""

import json

import streamlit as st

from livectx.chat import markup
from livectx.ui import session
from livectx.ui.markup import BOTTOM, CHAT_INPUT, MAIN, keyed
from livectx.ui.shell import run_script

_STYLE = f"""
{keyed("chat-actions")} button {{ min-height: 1.6rem; opacity: .72; }}
{keyed("chat-actions")} button:hover {{ opacity: 1; }}
{keyed("chat-actions")} button p {{ font-size: .82rem; }}
/* A menu chooses its side before its widget has loaded. */
{keyed("chat-menu")} {{ min-height: 6.5rem; }}
{keyed("chat-menu-prompt")} {{ min-height: 17rem; }}
{keyed("chat-list")} button {{ min-height: 2rem; }}
{MAIN} {{ padding-bottom: 1rem; }}
{BOTTOM} {{ padding-top: .5rem; padding-bottom: .75rem; }}
{BOTTOM} > div {{ gap: .4rem; }}
"""

# The server never hears of a question that is not sent, so the browser keeps it through a change
# of page. It also keeps the last one typed, to put back if the server refuses it.
_KEEP_UNSENT = """
const box = () => document.querySelector(selector);
window.typeQuestion ??= (text) => {
  if (!text || box().value) return;
  Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(box(), text);
  box().dispatchEvent(new Event("input", {bubbles: true}));
};
window.keepTyped ??= ({target}) => { if (target === box()) window.lastTyped = target.value; };
window.addEventListener("input", window.keepTyped, true);
window.keepUnsent ??= () => { if (box()) window.unsent = box().value; };
window.addEventListener("click", window.keepUnsent, true);
window.addEventListener("popstate", window.keepUnsent, true);
const text = window.unsent;
const restore = (tries) => {
  if (!box()) return tries && setTimeout(restore, 50, tries - 1);
  if (box().seen) return;
  box().seen = true;
  window.typeQuestion(text);
};
restore(100);
"""

_PUT_BACK = """
if (refusal && window.lastRefusal !== refusal) {
  window.lastRefusal = refusal;
  window.typeQuestion(window.lastTyped);
}
"""

# Streamlit makes a step of history for every change of the address. Naming the conversation that
# is already on the page is not one. A name that arrives after Back has left the page is dropped.
_NAME_IN_PLACE = """
if (!window.namesChatInPlace) {
  window.namesChatInPlace = true;
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const next = new URL(address, location.href);
    if (!isOnlyPage && !next.pathname.endsWith("/chat") && next.searchParams.has("chat")) return;
    const samePage = next.pathname === location.pathname;
    const named = next.searchParams.has("chat") && !new URL(location.href).searchParams.has("chat");
    if (samePage && named) history.replaceState(state, title, address);
    else push(state, title, address);
  };
}
"""

# Streamlit follows the end of the page only until the reader scrolls up.
_SHOW_THE_END = """
if (window.lastShown !== news) {
  window.lastShown = news;
  const scroll = () => {
    let box = document.querySelector(selector);
    while (box && !/auto|scroll/.test(getComputedStyle(box).overflowY)) box = box.parentElement;
    box?.scrollTo({top: box.scrollHeight, behavior: "instant"});
  };
  for (const delay of [0, 100, 300, 600]) setTimeout(scroll, delay);
}
"""


def prepare(*, wide: bool) -> None:
    """A column that is easy to read on a screen of any width, and the page's scripts."""
    width = 88 if wide else 64
    column = f"{MAIN}, {BOTTOM} {{ max-width: {width}rem; padding-inline: min(3rem, 4vw); }}"
    st.html(f"<style>{markup.STYLE}{_STYLE}{column}</style>")
    run_script("unsent", f"const selector = '{CHAT_INPUT}';{_KEEP_UNSENT}")
    run_script("address", f"const isOnlyPage = {json.dumps(session.chat_only())};{_NAME_IN_PLACE}")


def show_the_end(name: str, news: str) -> None:
    """Scroll to the end of the page, once for each `news`, which is made of livectx's own ids."""
    code = _SHOW_THE_END.replace("lastShown", f"lastShown_{name}")
    run_script(f"end-{name}", f"const selector = '{MAIN}', news = '{news}';{code}")


def put_back(refusal: str) -> None:
    """Type the last question again, once for each `refusal`, which is an id of livectx's own.

    A value that the server gave the box would be lost if a newer run cut this one short.
    """
    run_script("put-back", f"const refusal = '{refusal}';{_PUT_BACK}")
