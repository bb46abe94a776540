"""A request from a context's templates."""

import base64
import re
from urllib.parse import unquote

from livectx.call.body import render_body
from livectx.call.escaping import TemplateValues
from livectx.definition import Context, Variable
from livectx.definition.address import Address, split
from livectx.definition.body_kind import CONTENT_TYPES, body_kind
from livectx.definition.template import Hole, Secret, Slot, parse
from livectx.errors import ArgumentError
from livectx.store.records import Request

_LABEL = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?")
_NOT_IN_HEADER = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
_LONGEST_URL = 65_000
# These describe the transfer, which is livectx's own business: a copied `Accept-Encoding: br` would garble it.
_NOT_THE_AUTHORS = ("accept-encoding", "connection", "content-length", "transfer-encoding")


def render(context: Context, values: TemplateValues) -> Request:
    address = split(context.url)
    headers = _headers(context, values)
    body = render_body(context, values)
    if body and not context.header("Content-Type"):
        headers["Content-Type"] = CONTENT_TYPES[body_kind(context)]
    if context.auth and context.auth.type == "basic":
        user, password = (
            fill_plain(context.auth.user, values),
            fill_plain(context.auth.password, values),
        )
        headers["Authorization"] = _basic(user, password, values)
    elif address.user and not context.header("Authorization"):
        user, _, password = address.user.partition(":")
        user, password = (
            unquote(values.in_url(address.template, piece)) for piece in (user, password)
        )
        headers["Authorization"] = _basic(user, password, values)
    return Request(context.method, render_url(address, values), headers, body)


def fill_plain(text: str, values: TemplateValues) -> str:
    template = parse(text)
    return template.fill(template.skeleton, values.text)


def basic_credentials(user: str, password: str) -> str:
    return base64.b64encode(f"{user}:{password}".encode()).decode()


def _basic(user: str, password: str, values: TemplateValues) -> str:
    return (
        f"Basic <{user}:{password}>"
        if values.secrets is None
        else f"Basic {basic_credentials(user, password)}"
    )


def render_url(address: Address, values: TemplateValues) -> str:
    query = "&".join(values.pairs(address.template, address.query)) if address.query else ""
    url = _origin(address, values) + _path(address, values) + (f"?{query}" if query else "")
    if len(url) > _LONGEST_URL:
        longest = max(
            values.by_name, key=lambda name: len(str(values.by_name[name])), default="The URL"
        )
        raise ArgumentError(f"{longest} is too long for a URL. Send it in the body of a POST.")
    return url


def _origin(address: Address, values: TemplateValues) -> str:
    def fill(hole: Hole) -> str:
        text = values.text(hole)
        if isinstance(hole, Secret):
            return text.rstrip("/") if address.path else text
        if (
            values.variables.get(hole.name, Variable()).enum
            or values.is_unset(hole)
            or _LABEL.fullmatch(text)
        ):
            return text
        raise ArgumentError(
            f"{hole.name} is part of the host name, so it can hold only letters, digits and dashes."
        )

    return address.template.fill(address.origin, fill).replace("://.", "://")


def _path(address: Address, values: TemplateValues) -> str:
    template, segments = address.template, []
    for piece in address.path.split("/"):
        text = values.in_url(template, piece)
        slots = [hole for hole in template.holes_in(piece) if isinstance(hole, Slot)]
        if slots and not text and all(slot.optional for slot in slots):
            continue
        if slots and unquote(text) in ("", ".", ".."):
            raise ArgumentError(
                f"{slots[0].name} is part of the URL's path, so it cannot be empty, '.' or '..'."
            )
        segments.append(text)
    return "/".join(segments)


def _headers(context: Context, values: TemplateValues) -> dict[str, str]:
    headers = {}
    for name, text in context.headers.items():
        template = parse(text)
        if name.lower() in _NOT_THE_AUTHORS or values.is_unset(template.whole(template.skeleton)):
            continue
        filled = template.fill(template.skeleton, values.text)
        value = filled.strip(" \t")
        for hole in template.holes:
            part = values.text(hole)
            if _NOT_IN_HEADER.search(part):
                raise ArgumentError(
                    f"{hole.name} holds a line break or a control character, which no header can."
                )
            at_start = part.startswith((" ", "\t")) and filled.startswith(part)
            if at_start or (part.endswith((" ", "\t")) and filled.endswith(part)):
                raise ArgumentError(
                    f"{hole.name} starts or ends with a space, which a header would lose."
                )
        if _NOT_IN_HEADER.search(value):
            raise ArgumentError(f"The header {name} holds a line break. Write it on one line.")
        headers[name] = value
    return headers
