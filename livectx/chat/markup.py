"""Replies as HTML, for the page and for exports. What a person, API or model wrote stays text."""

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
from livectx.chat.wording import Card
from livectx.shrink.tokens import well_formed
from livectx.store.chat_records import Part, Reply
from livectx.units import Money

STYLE = Path(__file__).with_name("replies.css").read_text("utf-8")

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
    """A link shows its address and cannot be clicked: data can talk a model into writing any."""

    def link_open(
        self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType
    ) -> str:
        token = tokens[idx]
        env["address"] = "" if token.markup == "autolink" else f" ({token.attrGet('href')})"
        return ""

    def link_close(
        self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType
    ) -> str:
        return escape(env["address"])

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return escape(f"![{tokens[idx].content}]({tokens[idx].attrGet('src')})")


_markdown = MarkdownIt(
    "js-default", {"html": False, "breaks": True}, renderer_cls=_Renderer
).disable("reference")


@lru_cache(maxsize=64)
def answer(text: str) -> str:
    """A model's Markdown, with no raw HTML, image, link or formula."""
    return str(_markdown.render(text))


def question(text: str) -> str:
    return f'<div class="lc"><div class="lc-question" dir="auto">{escape(text)}</div></div>'


def reply(shown: Reply, money: Money, zone: tzinfo | None, data_limit: int | None = None) -> str:
    """The sources, the answer, what went wrong, and the figures.

    `data_limit` is the most characters to show of each source's data.
    """
    pieces = [_div("lc-heading", shown.heading)]
    cards = "".join(_card(card, data_limit) for card in wording.cards(shown, money, zone))
    if cards:
        pieces.append(f'<div class="lc-cards">{cards}</div>')
    if shown.answer:
        pieces.append(f'<div class="lc-answer" dir="auto">{answer(shown.answer)}</div>')
    pieces += [_div("lc-notice lc-warning", notice) for notice in wording.notices(shown)]
    pieces.append(_div("lc-notice lc-failed", shown.error or ""))
    pieces.append(_div("lc-quiet", wording.remark(shown)))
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
            f"{_span('lc-facts lc-quiet', units.tokens(part.tokens))}{_span('lc-note', part.cut)}"
            f'<span class="lc-bar"><span style="width:{part.tokens / total:.1%}"></span></span>'
            f"</summary><pre>{escape(text)}</pre></details>"
        )
    return f'<div class="lc">{"".join(rows)}</div>'


def _figures(shown: Reply, money: Money) -> str:
    """A line, or a table where there is a column beside it to compare with."""
    if not shown.heading:
        return _div("lc-quiet", wording.footer(shown, money))
    figures = wording.figures(shown, money)
    rows = "".join(_div("lc-quiet", name) + _div("", value) for name, value in figures.items())
    return f'<div class="lc-figures">{rows}</div>'


def _card(card: Card, data_limit: int | None) -> str:
    data = card.data[:data_limit]
    left_out = len(card.data) - len(data)
    if left_out:
        data += f"\n… and {left_out:,} more characters. What the model saw has the rest."
    if card.mode == "Query":
        arguments = _span("lc-code", card.arguments)
    else:
        arguments = _span("lc-quiet", card.arguments[:_ARGUMENTS_SHOWN])
    return well_formed(
        f'<details class="lc-card"><summary>{_span(f"lc-tag lc-{card.mode.lower()}", card.mode)}'
        f"<b>{escape(card.title)}</b>{arguments}"
        f'<span class="lc-facts lc-quiet">{escape(card.facts)}</span>'
        f"{_span(f'lc-tag lc-{card.state}', card.state)}{_span('lc-note', card.note)}"
        f"</summary><pre>{escape(data or 'No data.')}</pre></details>"
    )


def _div(classes: str, text: str) -> str:
    return f'<div class="{classes}">{escape(text)}</div>' if text else ""


def _span(classes: str, text: str) -> str:
    return f'<span class="{classes}">{escape(text)}</span>' if text else ""
