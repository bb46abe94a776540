"""Replies as HTML, for the page and for exports. What a person, API or model wrote stays text."""

import re
from collections.abc import Sequence
from datetime import tzinfo
from functools import lru_cache
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict

from livectx import units
from livectx.chat import wording
from livectx.chat.links import ADDRESS, Links, leading
from livectx.chat.wording import Card
from livectx.shrink.tokens import well_formed
from livectx.store.chat_records import Part, Reply
from livectx.units import Money

STYLE = Path(__file__).with_name("replies.css").read_text("utf-8")

# Markdown does not end bold text between punctuation and a letter, as in **15%**입니다.
_BOLD_BEFORE_PARTICLE = re.compile(r"(\*\*[^*\n`]*[^\w\s*`])(\*\*[가-힣])")
_OPEN_CHARACTERS = 600
_OPEN_PARTS = 30
_ARGUMENTS_SHOWN = 300
_ROLES = {
    "system": "System",
    "tool": "Tool",
    "user": "User",
    "assistant": "Assistant",
    "call": "Tool call",
    "result": "Tool result",
}


class _Renderer(RendererHTML):
    """Only an address in `env["links"]` can be clicked. Any other is shown as text."""

    def link_open(
        self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType
    ) -> str:
        token = tokens[idx]
        address = str(token.attrGet("href"))
        is_bare = token.markup == "autolink" or tokens[idx + 1].content == address
        if address not in env["links"]:
            env["closing"] = "" if is_bare else escape(f" ({address})")
            return ""
        host = address.split("/")[2].rpartition("@")[2]
        env["closing"] = "</a>" if is_bare else f"</a> ({escape(host)})"
        return _anchor(address)

    def link_close(
        self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType
    ) -> str:
        return str(env.pop("closing", ""))

    def text(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        content = tokens[idx].content
        is_in_link = "closing" in env
        return escape(content) if is_in_link else _with_anchors(content, env["links"])

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return escape(f"![{tokens[idx].content}]({tokens[idx].attrGet('src')})")


class _Markdown(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """An address is compared with the sources' as it was written."""
        return url


_markdown = _Markdown("js-default", {"html": False, "breaks": True}, renderer_cls=_Renderer)
_markdown.disable("reference")


def _anchor(address: str) -> str:
    return f'<a href="{escape(address)}" target="_blank" rel="noopener noreferrer">'


def _with_anchors(text: str, links: Links) -> str:
    pieces = []
    done = 0
    for found in ADDRESS.finditer(text):
        address = leading(found[0], links)
        if address:
            pieces.append(escape(text[done : found.start()]))
            pieces.append(f"{_anchor(address)}{escape(address)}</a>")
            done = found.start() + len(address)
    return "".join(pieces) + escape(text[done:])


@lru_cache(maxsize=64)
def answer(text: str, links: Links = frozenset()) -> str:
    """A model's Markdown, with no raw HTML, image or formula, and no link but to `links`."""
    if not text:
        return ""
    text = _BOLD_BEFORE_PARTICLE.sub("\\1\u200b\\2", text)
    return f'<div class="lc-answer" dir="auto">{_markdown.render(text, {"links": links})}</div>'


def question(text: str) -> str:
    return f'<div class="lc"><div class="lc-question" dir="auto">{escape(text)}</div></div>'


def reply(
    shown: Reply, money: Money, zone: tzinfo | None, links: Links, data_limit: int | None = None
) -> str:
    """The sources, the answer, what went wrong, and the figures.

    `data_limit` is the most characters to show of each source's data. With 0, none of it is.
    """
    pieces = [div("lc-heading", shown.heading)]
    cards = wording.cards(shown, money, zone, data=data_limit != 0)
    if cards:
        drawn = "".join(_card(card, data_limit) for card in cards)
        pieces.append(f'<div class="lc-cards">{drawn}</div>')
    pieces.append(answer(shown.answer, links))
    pieces += [div("lc-notice lc-warning", notice) for notice in wording.notices(shown)]
    pieces.append(div("lc-notice lc-failed", shown.error or ""))
    pieces.append(div("lc-quiet", wording.remark(shown)))
    if shown.state != "running":
        pieces.append(_figures(shown, money))
    return f'<div class="lc lc-reply" data-state="{shown.state}">{"".join(pieces)}</div>'


def request(parts: Sequence[Part]) -> str:
    """What the model saw: each part under its source, with its share of the tokens."""
    total = sum(part.tokens for part in parts) or 1
    rows = []
    for part in parts:
        tone = ""
        if part.context_id:
            tone = "lc-push" if part.role == "user" else "lc-pull"
        text = f"{part.tool}({part.text})" if part.role == "call" else part.whole
        is_short = len(text) < _OPEN_CHARACTERS and len(parts) < _OPEN_PARTS
        rows.append(
            f'<details class="lc-card {tone}"{" open" if is_short else ""}><summary>'
            f'<span class="lc-tag">{_ROLES[part.role]}</span><b>{escape(part.source)}</b>'
            f"{span('lc-facts lc-quiet', units.tokens(part.tokens))}{span('lc-note', part.cut)}"
            f'<span class="lc-bar"><span style="width:{part.tokens / total:.1%}"></span></span>'
            f"</summary><pre>{escape(text)}</pre></details>"
        )
    return f'<div class="lc">{"".join(rows)}</div>'


def _figures(shown: Reply, money: Money) -> str:
    """A line, or a table where there is a column beside it to compare with."""
    if not shown.heading:
        return div("lc-quiet", wording.footer(shown, money))
    figures = wording.figures(shown, money)
    rows = "".join(div("lc-quiet", name) + div("", value) for name, value in figures.items())
    return f'<div class="lc-figures">{rows}</div>'


def _card(card: Card, data_limit: int | None) -> str:
    data = card.data[:data_limit]
    left_out = len(card.data) - len(data)
    if left_out:
        data += f"\n… and {left_out:,} more characters. What the model saw has the rest."
    if card.mode == "Query":
        arguments = span("lc-code", card.arguments)
    else:
        arguments = span("lc-quiet", card.arguments[:_ARGUMENTS_SHOWN])
    summary = (
        f"{span(f'lc-tag lc-{card.mode.lower()}', card.mode)}<b>{escape(card.title)}</b>"
        f'{arguments}<span class="lc-facts lc-quiet">{escape(card.facts)}</span>'
        f"{span(f'lc-tag lc-{card.state}', card.state)}{span('lc-note', card.note)}"
    )
    if data_limit == 0:
        return folded(summary, "")
    return folded(summary, f"<pre>{escape(data or 'No data.')}</pre>")


def folded(summary: str, details: str, classes: str = "") -> str:
    """A card that opens to its `details`, if it has any. Both are HTML."""
    if details:
        card = f'<details class="lc-card {classes}"><summary>{summary}</summary>{details}</details>'
    else:
        card = f'<div class="lc-card {classes}"><div class="lc-summary">{summary}</div></div>'
    return well_formed(card)


def div(classes: str, text: str) -> str:
    return f'<div class="{classes}">{escape(text)}</div>' if text else ""


def span(classes: str, text: str) -> str:
    return f'<span class="{classes}">{escape(text)}</span>' if text else ""
