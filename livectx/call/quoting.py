"""Writing a value so that it cannot end the inner strings that it stands in."""

import json

from livectx.definition.model import QuoteEscape
from livectx.definition.template import Quote, Slot
from livectx.errors import ArgumentError

_MARKS = {
    Quote.DOUBLE: '"',
    Quote.JSON: '"',
    Quote.BLOCK: '"',
    Quote.SINGLE: "'",
    Quote.ODATA: "'",
    Quote.BACKTICK: "`",
}
# Languages differ on the other quotes, so those have no default.
_DEFAULTS: dict[Quote, QuoteEscape] = {
    Quote.DOUBLE: "backslash",
    Quote.JSON: "backslash",
    Quote.ODATA: "double",
}


def within_quotes(text: str, slot: Slot, escape: QuoteEscape | None) -> str:
    """`escape` is the variable's own. It is for the innermost string, and any without a default."""
    for depth, quote in enumerate(slot.quotes):
        default = _DEFAULTS.get(quote)
        style = (escape or default) if depth == 0 else (default or escape)
        if quote is Quote.JSON and style == "double":
            style = "backslash"  # JSON has no other way; `escape` is for the SQL around it
        mark = _MARKS[quote]
        if style == "backslash" and mark == '"':
            text = json.dumps(text, ensure_ascii=False)[1:-1]
        elif style == "backslash":
            text = text.replace("\\", "\\\\").replace(mark, f"\\{mark}")
        elif style == "double":
            text = text.replace(mark, mark + mark)
        elif style is None and _could_end(quote, text):
            raise ArgumentError(
                f"{slot.name} stands between {mark} quotes, so it cannot hold a {mark} or a "
                "backslash. To allow them, the definition must set the variable's escape to "
                '"backslash", "double" or "none".'
            )
    return text


def _could_end(quote: Quote, text: str) -> bool:
    if quote is Quote.BLOCK:
        return '"""' in text or text.endswith(('"', "\\"))
    return _MARKS[quote] in text or "\\" in text
