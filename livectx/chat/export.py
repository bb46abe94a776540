"""A conversation as a file to pass on, with the sources of each answer."""

import re
from collections.abc import Iterable
from datetime import tzinfo
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

from livectx.chat import links, markup, wording
from livectx.store.chat_records import Conversation, Reply
from livectx.units import Money

_ACTIVE = re.compile(r"(?P<kept>```.*?```|`[^`\n]*`|\\.)|[<\[$]", re.DOTALL)
_PAGE = """<!doctype html>
<html lang="{language}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>{style}</style></head><body>
<header class="lc"><h1>{title}</h1><div class="lc-quiet">{subtitle}</div></header>
{body}
</body></html>
"""
_STYLE = markup.STYLE + Path(__file__).with_name("page.css").read_text("utf-8")


def page(title: str, subtitle: str, body: str, language: str = "en") -> str:
    """One page that needs no other file, and runs no script. `body` is HTML."""
    return _PAGE.format(
        title=escape(title), subtitle=escape(subtitle), body=body, language=language, style=_STYLE
    )


def turn(question: str, columns: Iterable[str]) -> str:
    """A question, over the HTML of its replies."""
    replies = f'<div class="columns">{"".join(columns)}</div>'
    return f"<article>{markup.question(question)}{replies}</article>"


def as_html(
    chat: Conversation, turns: list[list[Reply]], money: Money, zone: tzinfo | None, data: bool
) -> str:
    known = links.in_sources(turns)
    data_limit = None if data else 0
    sections = []
    for replies in turns:
        columns = [markup.reply(reply, money, zone, known, data_limit) for reply in replies]
        sections.append(turn(replies[0].question, columns))
    subtitle = f"A livectx conversation, {wording.moment(chat.updated, zone)}"
    return page(chat.title, subtitle, "\n".join(sections))


def as_markdown(
    chat: Conversation, turns: list[list[Reply]], money: Money, zone: tzinfo | None, data: bool
) -> str:
    when = wording.moment(chat.updated, zone)
    blocks = [f"# {_plain(chat.title)}", f"A livectx conversation, {when}"]
    for replies in turns:
        blocks.append(f"## {_plain(replies[0].question)}")
        for reply in replies:
            blocks += _reply_blocks(reply, money, zone, data)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _reply_blocks(reply: Reply, money: Money, zone: tzinfo | None, data: bool) -> list[str]:
    blocks = [f"### {_plain(reply.heading)}"] if reply.heading else []
    blocks.append(_inert(reply.answer))
    notes = [*wording.notices(reply), reply.error, wording.remark(reply)]
    blocks += [f"> {_plain(note)}" for note in notes if note]
    for card in wording.cards(reply, money, zone, data=data):
        details = filter(None, [card.mode, card.state, card.arguments, card.facts, card.note])
        blocks.append(f"**Source: {_plain(card.title)}** · {_plain(' · '.join(details))}")
        if card.data:
            blocks.append(_fenced(card.data))
    return [*blocks, f"*{_plain(wording.footer(reply, money))}*"]


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&#|~$])", r"\\\1", " ".join(text.split()))


def _fenced(text: str) -> str:
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(longest_run + 1, 3)
    return f"{fence}\n{text}\n{fence}"


def _inert(answer: str) -> str:
    """The model's Markdown, with HTML, images, links and formulas escaped.

    If any of them survives, the whole answer becomes a block of code.
    """
    text = _ACTIVE.sub(lambda found: found["kept"] or "\\" + found[0], answer.strip())
    blocks = MarkdownIt().enable("table").parse(f"{text}\n\nend")
    kinds = {token.type for block in blocks for token in (block, *(block.children or []))}
    is_closed = blocks[-1].type == "paragraph_close"
    if is_closed and kinds.isdisjoint({"html_block", "html_inline", "image", "link_open"}):
        return text
    return _fenced(answer)
