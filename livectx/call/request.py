"""A request from a context's templates."""

import base64
import re
from collections.abc import Mapping
from urllib.parse import unquote

from livectx.call.body import render_body
from livectx.call.escaping import TemplateValues
from livectx.definition import Context, quotes
from livectx.definition.address import Address, stays_in_domain
from livectx.definition.body_kind import CONTENT_TYPES, body_kind
from livectx.definition.template import Hole, Secret, Slot, parse
from livectx.errors import ArgumentError
from livectx.store.records import Request

_LABEL = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?")
_NOT_IN_HEADER = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
_LONGEST_URL = 65_000
# livectx sets these itself. A copied `Accept-Encoding: br` would garble the response.
_TRANSFER_HEADERS = ("accept-encoding", "connection", "content-length", "transfer-encoding")


def render(context: Context, values: TemplateValues) -> Request:
    address = quotes.in_url(context.url)
    headers = render_headers(context.headers, values)
    body = render_body(context, values)
    if body and not context.header("Content-Type"):
        headers["Content-Type"] = CONTENT_TYPES[body_kind(context)]
    if context.auth and context.auth.type == "basic":
        user = fill_plain(context.auth.user, values)
        password = fill_plain(context.auth.password, values)
        headers["Authorization"] = _basic(user, password, values)
    elif address.user and not context.header("Authorization"):
        user, _, password = address.user.partition(":")
        user = unquote(values.in_url(address.template, user))
        password = unquote(values.in_url(address.template, password))
        headers["Authorization"] = _basic(user, password, values)
    return Request(context.method, render_url(address, values), headers, body)


def fill_plain(text: str, values: TemplateValues) -> str:
    template = parse(text)
    return template.fill(template.skeleton, values.text)


def basic_credentials(user: str, password: str) -> str:
    return base64.b64encode(f"{user}:{password}".encode()).decode()


def _basic(user: str, password: str, values: TemplateValues) -> str:
    if values.secrets is None:
        return f"Basic <{user}:{password}>"
    return f"Basic {basic_credentials(user, password)}"


def render_url(address: Address, values: TemplateValues) -> str:
    url = _origin(address, values) + _path(address, values)
    pairs = values.pairs(address.template, address.query) if address.query else []
    if any(pairs):
        url += "?" + "&".join(pairs)
    if len(url) > _LONGEST_URL:
        lengths = {name: len(str(value)) for name, value in values.by_name.items()}
        longest = max(lengths, key=lengths.__getitem__, default="The URL")
        raise ArgumentError(f"{longest} is too long for a URL. Send it in the body of a POST.")
    return url


def _origin(address: Address, values: TemplateValues) -> str:
    free_labels = []

    def fill(hole: Hole) -> str:
        text = values.text(hole)
        if isinstance(hole, Secret):
            return text.rstrip("/") if address.path else text
        if values.spec(hole).enum or values.is_unset(hole):
            return text
        if not _LABEL.fullmatch(text):
            raise ArgumentError(
                f"{hole.name} is part of the host name, "
                "so it can hold only letters, digits and dashes."
            )
        free_labels.append(hole.name)
        return text

    origin = address.template.fill(address.origin, fill).replace("://.", "://")
    if free_labels and not stays_in_domain(address, origin):
        raise ArgumentError(
            f"{free_labels[0]} is part of the host name, and {origin} may be anyone's. "
            "The definition must list the allowed values as its enum."
        )
    return origin


def _path(address: Address, values: TemplateValues) -> str:
    template = address.template
    segments = []
    for piece in address.path.split("/"):
        text = values.in_url(template, piece, in_path=True)
        slots = [hole for hole in template.holes_in(piece) if isinstance(hole, Slot)]
        if slots and not text and all(slot.optional for slot in slots):
            continue
        # An array whose separator is a slash fills several segments.
        if slots and any(unquote(segment) in ("", ".", "..") for segment in text.split("/")):
            raise ArgumentError(
                f"{slots[0].name} is part of the URL's path, so it cannot be empty, '.' or '..'."
            )
        segments.append(text)
    return "/".join(segments)


def render_headers(templates: Mapping[str, str], values: TemplateValues) -> dict[str, str]:
    headers = {}
    for name, text in templates.items():
        template = quotes.in_text(text)
        if name.lower() in _TRANSFER_HEADERS or values.is_unset(template.whole(template.skeleton)):
            continue
        filled = template.fill(template.skeleton, values.text)
        for hole in template.holes:
            _check_header_part(hole.name, values.text(hole), filled)
            is_one_cookie = name.lower() == "cookie" and "=" in template.skeleton
            if is_one_cookie and isinstance(hole, Slot) and ";" in values.text(hole):
                raise ArgumentError(f"{hole.name} is a cookie's value, so it cannot hold a ';'.")
        if _NOT_IN_HEADER.search(filled):
            raise ArgumentError(f"The header {name} holds a line break. Write it on one line.")
        headers[name] = filled.strip(" \t")
    return headers


def _check_header_part(name: str, part: str, header: str) -> None:
    if _NOT_IN_HEADER.search(part):
        raise ArgumentError(
            f"{name} holds a line break or a control character, which no header can."
        )
    space_at_start = part.startswith((" ", "\t")) and header.startswith(part)
    space_at_end = part.endswith((" ", "\t")) and header.endswith(part)
    if space_at_start or space_at_end:
        raise ArgumentError(f"{name} starts or ends with a space, which a header would lose.")
