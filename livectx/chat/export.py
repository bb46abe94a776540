"""A conversation as a file to pass on, with the sources of each answer."""

import re
from datetime import tzinfo
from html import escape

from markdown_it import MarkdownIt

from livectx.chat import markup, wording
from livectx.store.chat_records import Conversation, Reply
from livectx.units import Money

_ACTIVE = re.compile(r"(?P<kept>```.*?```|`[^`\n]*`|\\.)|[<\[$]", re.DOTALL)
_PAGE = """<!doctype html>
<html><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }}
body {{ max-width: 56rem; margin: 2.5rem auto; padding: 0 1rem; display: grid; gap: 1.25rem; }}
h1 {{ margin: 0; font-size: 1.5rem; }}
.columns {{ display: grid; gap: 1.5rem; align-items: start;
  grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)); }}
{style}</style></head><body>
<header class="lc"><h1>{title}</h1>
<div class="lc-quiet">A livectx conversation, {when}</div></header>
{turns}
</body></html>
"""


def as_html(chat: Conversation, turns: list[list[Reply]], money: Money, zone: tzinfo | None) -> str:
    """One page that needs no other file, and runs no script."""
    sections = []
    for replies in turns:
        columns = "".join(markup.reply(reply, money, zone) for reply in replies)
        sections += [markup.question(replies[0].question), f'<div class="columns">{columns}</div>']
    when = wording.moment(chat.updated, zone)
    return _PAGE.format(
        title=escape(chat.title), style=markup.STYLE, when=when, turns="\n".join(sections)
    )


def as_markdown(
    chat: Conversation, turns: list[list[Reply]], money: Money, zone: tzinfo | None
) -> str:
    when = wording.moment(chat.updated, zone)
    blocks = [f"# {_plain(chat.title)}", f"A livectx conversation, {when}"]
    for replies in turns:
        blocks.append(f"## {_plain(replies[0].question)}")
        for reply in replies:
            blocks += _reply_blocks(reply, money, zone)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _reply_blocks(reply: Reply, money: Money, zone: tzinfo | None) -> list[str]:
    blocks = [f"### {_plain(reply.heading)}"] if reply.heading else []
    blocks.append(_inert(reply.answer))
    notes = [*wording.notices(reply), reply.error, wording.remark(reply)]
    blocks += [f"> {_plain(note)}" for note in notes if note]
    for card in wording.cards(reply, money, zone):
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
