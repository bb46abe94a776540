"""The origins to which a definition can send each of its secrets.

An origin is written `https://host` or `https://host:port`. A `*` stands for a part of one label
that a variable fills, and a secret in the host is written by its name.
"""

import math
import re
from collections.abc import Mapping
from itertools import product

from livectx.definition.address import is_relative, split
from livectx.definition.auth import sign_in_url
from livectx.definition.model import Context, Variable
from livectx.definition.template import MARK, Hole, Secret
from livectx.definition.values import as_text
from livectx.definition.variables import auth_holes, request_holes
from livectx.errors import DefinitionError, UsageError

_MOST_ORIGINS = 10_000
_ORIGIN = re.compile(r"([^/?#]*://)?[^/?#]*")
_DEFAULT_PORT = re.compile(r"(http://.*):80|(https://.*):443")
_SECRET_OR_TEXT = re.compile(r"(\$\{\w+\})|[^$]+")


def secret_origins(context: Context) -> dict[str, list[str]]:
    """By the name of each secret that the context uses, pasted keys included."""
    in_request = [hole.name for hole in request_holes(context) if isinstance(hole, Secret)]
    in_auth = [hole.name for hole in auth_holes(context) if isinstance(hole, Secret)]
    if not in_request and not in_auth:
        return {}
    api = url_origins(context.url, context.variables)
    sign_in = []
    if context.auth and sign_in_url(context.auth):
        sign_in = url_origins(sign_in_url(context.auth), {})
    # The token that a secret earns is as good as the secret, and it goes to the API.
    both = list(dict.fromkeys(sign_in + api))
    return dict.fromkeys(in_request, api) | dict.fromkeys(in_auth, both)


def covers(allowed: str, origin: str) -> bool:
    """Whether a secret that may go to `allowed` may go to `origin`."""
    if "*" not in allowed:
        return allowed == origin
    pattern = "[a-z0-9*-]+".join(re.escape(part) for part in allowed.split("*"))
    return bool(re.fullmatch(pattern, origin))


def parse_origin(text: str) -> str:
    """The origin of an address that a person typed. A bare host name means HTTPS."""
    text = text.strip()
    if "://" not in text and not text.startswith("${"):
        text = f"https://{text}"
    origin = _origin_of(text)
    if not re.fullmatch(r"(https?://|\$\{)\S+", origin):
        raise UsageError(f"'{text}' is not an origin, such as https://api.example.com.")
    return origin


def url_origins(url: str, variables: Mapping[str, Variable]) -> list[str]:
    """Every origin that a URL template can reach. Raises DefinitionError if there is no telling."""
    if not url or is_relative(url):  # only its connection can tell
        return []
    address = split(url)
    holes = list(dict.fromkeys(address.template.holes_in(address.origin)))
    choices = [_choices(hole, variables) for hole in holes]
    if math.prod(map(len, choices)) > _MOST_ORIGINS:
        raise DefinitionError(
            f"A URL can lead to at most {_MOST_ORIGINS:,} hosts. Shorten its enums."
        )
    # An enum value may stop short of the host, which the path would then supply.
    path = MARK.sub("*", address.path)
    origins = []
    for choice in product(*choices):
        texts = dict(zip(holes, choice, strict=True))
        start = address.template.fill(address.origin, texts.__getitem__)
        origins.append(_origin_of(start.replace("://.", "://") + path))
    return list(dict.fromkeys(origins))


def _choices(hole: Hole, variables: Mapping[str, Variable]) -> list[str]:
    """Each text that can stand in this part of a host."""
    if isinstance(hole, Secret):
        return [f"${{{hole.name}}}"]
    variable = variables.get(hole.name, Variable())
    if variable.enum and variable.type == "array":
        raise DefinitionError(f"{hole.name} is part of the host name, so it cannot be a list.")
    texts = [as_text(value) for value in variable.enum] or ["*"]
    return [*texts, ""] if hole.optional else texts


def _origin_of(url: str) -> str:
    start = _ORIGIN.match(url)
    assert start is not None  # it may be empty
    origin = _SECRET_OR_TEXT.sub(lambda part: part[1] or part[0].lower(), start[0])
    with_port = _DEFAULT_PORT.fullmatch(origin)
    if with_port:
        origin = with_port[1] or with_port[2]
    # Letters that could pass for others are written as escapes.
    return origin if origin.isascii() else origin.encode("unicode_escape").decode()
