"""Replies as HTML, for the page and for exports. Whatever a person, an API or a model wrote stays text."""

from collections.abc import Sequence
from datetime import tzinfo
from functools import lru_cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict

from livectx import units
from livectx.chat import wording
from livectx.chat.wording import Card, Money
from livectx.shrink.tokens import well_formed
from livectx.store.chat_records import Part, Reply

STYLE = """
.lc { --line: color-mix(in srgb, currentColor 16%, transparent);
  --wash: color-mix(in srgb, currentColor 5%, transparent);
  --quiet: color-mix(in srgb, currentColor 68%, transparent);
  display: grid; grid-template-columns: minmax(0, 1fr); gap: .6rem; overflow-wrap: anywhere; word-break: keep-all; }
.lc pre { margin: 0; padding: .6rem .75rem; border-radius: .4rem; background: var(--wash); font-size: .8rem;
  white-space: pre-wrap; max-height: 20rem; overflow: auto; }
.lc pre code { padding: 0; background: none; color: inherit; font-size: inherit; white-space: inherit; }
.lc-question { justify-self: end; max-width: 80%; padding: .55rem 1rem; border-radius: 1.1rem 1.1rem .3rem 1.1rem;
  background: color-mix(in srgb, currentColor 8%, transparent); white-space: pre-wrap; }
.lc-heading { font-weight: 600; font-size: .9rem; }
.lc-answer { line-height: 1.6; overflow-x: auto; }
.lc-answer > * { margin: 0 0 .6rem; }
.lc-answer > :last-child { margin-bottom: 0; }
.lc-answer :is(h1, h2, h3, h4, h5, h6) { font-size: 1.05rem; font-weight: 600; padding: 0; }
.lc-answer :is(ul, ol) { padding-left: 1.5rem; }
.lc-answer table { border-collapse: collapse; }
.lc-answer :is(td, th) { border: 1px solid var(--line); padding: .25rem .6rem; }
.lc-answer blockquote { border-left: 3px solid var(--line); padding-left: .75rem; }
.lc-cards { display: grid; grid-template-columns: minmax(0, 1fr); gap: .35rem; }
.lc-card { border: 1px solid var(--line); border-radius: .5rem; font-size: .85rem; }
.lc-card > summary { display: flex; flex-wrap: wrap; align-items: baseline; gap: .15rem .5rem; padding: .4rem .7rem;
  cursor: pointer; list-style: none; }
.lc-card > summary:hover { background: var(--wash); }
.lc-card > pre { margin: 0 .5rem .5rem; }
.lc-facts { margin-left: auto; }
.lc-note { flex-basis: 100%; }
.lc-quiet { color: var(--quiet); font-size: .82rem; }
.lc-tag { padding: 0 .45rem; border-radius: .6rem; font-size: .75rem; font-weight: 600; white-space: nowrap;
  color: color-mix(in srgb, var(--tone, gray) 62%, currentColor);
  background: color-mix(in srgb, var(--tone, gray) 16%, transparent); }
.lc-notice { padding: .45rem .75rem; border-radius: .5rem; font-size: .875rem;
  background: color-mix(in srgb, var(--tone) 14%, transparent); }
.lc-live { --tone: #16a34a; } .lc-cached, .lc-push { --tone: #2563eb; } .lc-pull { --tone: #8b5cf6; }
.lc-replayed, .lc-warning { --tone: #d97706; } .lc-failed, .lc-refused { --tone: #dc2626; }
.lc-figures { display: grid; grid-template-columns: auto 1fr; gap: .1rem .9rem; padding-top: .5rem;
  border-top: 1px solid var(--line); font-size: .85rem; }
.lc-bar { flex-basis: 100%; height: 3px; border-radius: 2px; background: var(--wash); }
.lc-bar > span { display: block; height: 100%; border-radius: 2px; background: var(--tone, gray); }
"""
_ROLES = {
    "system": "System",
    "tool": "Tool",
    "user": "User",
    "assistant": "Assistant",
    "call": "Tool call",
    "result": "Tool result",
}


class _Renderer(RendererHTML):
    """A link shows where it leads, and is not one to click: data can talk a model into writing any address."""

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
    """The sources, the answer, what went wrong, and the figures. `data_limit` shortens each source's data."""
    pieces = [_div("lc-heading", shown.heading)]
    if cards := wording.cards(shown, money, zone):
        pieces.append(
            f'<div class="lc-cards">{"".join(_card(card, data_limit) for card in cards)}</div>'
        )
    if shown.answer:
        pieces.append(f'<div class="lc-answer" dir="auto">{answer(shown.answer)}</div>')
    pieces += [_div("lc-notice lc-warning", notice) for notice in shown.notices]
    pieces.append(_div("lc-notice lc-failed", shown.error or ""))
    pieces.append(
        _div("lc-quiet", "Stopped." if shown.state == "stopped" else wording.no_calls(shown))
    )
    if shown.state != "running" and shown.heading:
        rows = (
            _div("lc-quiet", name) + _div("", value)
            for name, value in wording.figures(shown, money).items()
        )
        pieces.append(f'<div class="lc-figures">{"".join(rows)}</div>')
    elif shown.state != "running":
        pieces.append(_div("lc-quiet", wording.footer(shown, money)))
    return f'<div class="lc lc-reply" data-state="{shown.state}">{"".join(pieces)}</div>'


def request(parts: Sequence[Part]) -> str:
    """What the model saw: each part under its source, with its share of the tokens."""
    total = sum(part.tokens for part in parts) or 1
    rows = []
    for part in parts:
        tone = "" if not part.context_id else "lc-push" if part.role == "user" else "lc-pull"
        text = f"{part.tool}({part.text})" if part.role == "call" else part.whole
        rows.append(
            f'<details class="lc-card {tone}"{" open" if len(text) < 600 and len(parts) < 30 else ""}><summary>'
            f'<span class="lc-tag">{_ROLES[part.role]}</span><b>{escape(part.source)}</b>'
            f'<span class="lc-facts lc-quiet">{units.tokens(part.tokens)}</span>{_div("lc-note", part.cut, "span")}'
            f'<span class="lc-bar"><span style="width:{part.tokens / total:.1%}"></span></span>'
            f"</summary><pre>{escape(text)}</pre></details>"
        )
    return f'<div class="lc">{"".join(rows)}</div>'


def _card(card: Card, data_limit: int | None) -> str:
    data = card.data[:data_limit]
    if len(data) < len(card.data):
        data += f"\n… and {len(card.data) - len(data):,} more characters. What the model saw has the rest."
    return well_formed(
        f'<details class="lc-card"><summary><span class="lc-tag lc-{card.mode.lower()}">{card.mode}</span>'
        f"<b>{escape(card.title)}</b>{_div('lc-quiet', card.arguments[:300], 'span')}"
        f'<span class="lc-facts lc-quiet">{escape(card.facts)}</span>'
        f'<span class="lc-tag lc-{card.state}">{card.state}</span>{_div("lc-note", card.note, "span")}'
        f"</summary><pre>{escape(data or 'No data.')}</pre></details>"
    )


def _div(classes: str, text: str, tag: str = "div") -> str:
    return f'<{tag} class="{classes}">{escape(text)}</{tag}>' if text else ""
