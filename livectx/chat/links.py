"""The addresses that an answer may link to: those that stand, whole, in a source's data.

Data can talk a model into writing an address with private text in it. Such an address is in no
source, so it stays text.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from livectx.store.chat_records import Call, Reply

Links = frozenset[str]

ADDRESS = re.compile(r"""https?://(?: [^\s"<>()\[\]\\`|] | \([^\s"<>()\\]*\) )+""", re.VERBOSE)
_SENTENCE_END = ".,;:!?'"
_JSON_ESCAPES = {r"\/": "/", r"\u0026": "&", r"\u003d": "="}


def in_sources(turns: Iterable[list[Reply]]) -> Links:
    calls = [call for replies in turns for reply in replies for call in reply.calls]
    return Links().union(*map(_of_call, calls))


def leading(text: str, links: Links) -> str:
    """The link that `text` is, but for punctuation or a Korean particle after it; else empty."""
    address = re.sub(rf"[{_SENTENCE_END}가-힣]+$", "", text)
    for length in range(len(text), len(address) - 1, -1):
        if text[:length] in links:
            return text[:length]
    return ""


def _of_call(call: Call) -> Links:
    """A query returns whatever the model's code makes, and an API may repeat the model's words."""
    if call.code or not call.result or not call.result.ok:
        return Links()
    found = _addresses(call.result.text)
    return found - _addresses(call.arguments) if call.mode == "pull" else found


@lru_cache(maxsize=64)
def _addresses(text: str) -> Links:
    for escaped, character in _JSON_ESCAPES.items():
        text = text.replace(escaped, character)
    found = ADDRESS.findall(text)
    return Links(found).union(address.rstrip(_SENTENCE_END) for address in found)
