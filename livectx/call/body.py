"""A request body from its template."""

import json
import re
from dataclasses import replace

from livectx.call.escaping import TemplateValues
from livectx.definition import Context, quotes
from livectx.definition.body_kind import body_kind, charset_of
from livectx.definition.template import Hole, Secret, Template
from livectx.errors import ArgumentError
from livectx.shrink import jsontext

_JSON_TOKEN = re.compile(
    r'\s*(?:"(?:[^"\\]|\\.)*+"|\x00[0-9]+\x01|[^"\x00\s{}\[\]:,]+|\S)|\s+', re.DOTALL
)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_ESCAPES = {
    ord("&"): "&amp;",
    ord("<"): "&lt;",
    ord(">"): "&gt;",
    ord('"'): "&quot;",
    ord("'"): "&apos;",
}
_XML_ESCAPES |= {code: f"&#{code};" for code in b"\t\n\r"}
_CDATA = re.compile(r"(<!\[CDATA\[.*?\]\]>)", re.DOTALL)


def render_body(context: Context, values: TemplateValues) -> str:
    if not context.body.strip():
        return ""
    kind = body_kind(context)
    template = quotes.in_text(context.body, kind)
    charset = charset_of(context.header("Content-Type"))
    if charset != "utf-8":
        values = replace(values, charset=charset)
        _check_charset("The body", template.skeleton, charset)
        for hole in template.holes:
            _check_charset(hole.name, values.text(hole), charset)
    if not template.holes:
        return template.skeleton
    if kind == "json":
        return _json(template, values)
    if kind == "form":
        return "&".join(values.pairs(template, template.skeleton.strip(), values.percent))
    if kind == "xml":
        return _xml(template, values)
    boundary = re.search(r'boundary="?([^";]+)', context.header("Content-Type"))

    def plain(hole: Hole) -> str:
        text = values.text(hole)
        if boundary and f"--{boundary[1]}" in text:
            raise ArgumentError(f"{hole.name} holds the body's multipart boundary.")
        return text

    return template.fill(template.skeleton, plain)


def _check_charset(name: str, text: str, charset: str) -> None:
    try:
        text.encode(charset)
    except UnicodeError:
        raise ArgumentError(
            f"{name} holds a character that the body's charset, {charset}, lacks."
        ) from None


def _json(template: Template, values: TemplateValues) -> str:
    def in_string(hole: Hole) -> str:
        return values.text(hole, lambda text: json.dumps(text, ensure_ascii=False)[1:-1])

    def as_string(hole: Hole) -> str:
        return f'"{in_string(hole)}"'

    def as_value(hole: Hole) -> str:
        if isinstance(hole, Secret):
            return as_string(hole)
        return jsontext.dumps(values.by_name[hole.name])

    def is_left_out(word: str) -> bool:
        hole = template.whole(word.strip('"'))
        is_null = hole is not None and hole.name in values.by_name and not word.startswith('"')
        return values.is_unset(hole) and not is_null

    kept: list[str] = []
    skip_comma = False
    tokens = _JSON_TOKEN.findall(template.skeleton)
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        word = token.strip()
        is_key = following.strip() == ":"
        if skip_comma and word == ",":
            skip_comma = False
            continue
        skip_comma = False
        if not is_key and is_left_out(word):
            if kept and kept[-1].strip() == ":":
                del kept[-2:]
            if kept and kept[-1].strip() == ",":
                kept.pop()
            else:
                skip_comma = True
        elif word.startswith('"'):
            kept.append(template.fill(token, in_string))
        else:
            kept.append(template.fill(token, as_string if is_key else as_value))
    return "".join(kept)


def _xml(template: Template, values: TemplateValues) -> str:
    def escaped(hole: Hole) -> str:
        text = values.text(hole)
        if _NOT_IN_XML.search(text):
            raise ArgumentError(f"{hole.name} holds a control character, which XML cannot carry.")
        return text.translate(_XML_ESCAPES)

    def outside_cdata(hole: Hole) -> str:
        return f"]]>{escaped(hole)}<![CDATA["

    pieces = _CDATA.split(template.skeleton)
    pieces[0::2] = [template.fill(piece, escaped) for piece in pieces[0::2]]
    pieces[1::2] = [template.fill(piece, outside_cdata) for piece in pieces[1::2]]
    return "".join(pieces)
