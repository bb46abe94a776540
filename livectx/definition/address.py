"""The pieces of a URL template, and the rule that a variable cannot choose the server."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from livectx.definition.model import Variable
from livectx.definition.tables import KeyPath, key_error
from livectx.definition.template import MARK, Hole, Secret, Slot, Template, blanked, parse
from livectx.errors import DefinitionError

URL = re.compile(
    r"(?P<scheme>[^/?#]*://)?"
    r"(?:(?P<user>[^/?#]*)@)?"
    r"(?P<host>[^/?#]*)"
    r"(?P<path>[^?#]*)"
    r"(?:\?(?P<query>[^#]*))?"
)
_ANY_LABEL = "\x00"


@dataclass(frozen=True)
class Address:
    """Each piece is part of `template`'s skeleton."""

    template: Template
    origin: str
    user: str | None
    path: str
    query: str | None

    def shown_origin(self) -> str:
        """Scheme, host and port, with variables and secrets by name."""
        return self.template.fill(self.origin, _written)


def _written(hole: Hole) -> str:
    prefix = "$" if isinstance(hole, Secret) else ""
    return f"{prefix}{{{hole.name}}}"


@lru_cache(maxsize=4096)
def split(url: str) -> Address:
    template = parse(url)
    found = URL.match(template.skeleton)
    assert found is not None  # every group may be empty
    return Address(
        template,
        (found["scheme"] or "") + found["host"],
        found["user"],
        found["path"],
        found["query"],
    )


def is_relative(url: str) -> bool:
    return url.startswith(("/", "?"))


def joined(base: str, url: str) -> str:
    """A relative `url` after the path of `base`, with those parameters of `base` that it lacks."""
    if not is_relative(url):
        return url
    start, _, base_query = base.partition("#")[0].partition("?")
    if url.startswith("/"):
        start = start.rstrip("/")
    literal = blanked(url).partition("#")[0]
    own = {pair.partition("=")[0] for pair in literal.partition("?")[2].split("&")}
    pairs = [pair for pair in base_query.split("&") if pair and pair.partition("=")[0] not in own]
    if not pairs:
        return start + url
    joint = "&" if "?" in literal else "?"
    return start + url[: len(literal)] + joint + "&".join(pairs)


def check(url: str, variables: Mapping[str, Variable], path: KeyPath = ("url",)) -> None:
    address = split(url)
    if not re.match(r"https?://[^:]|\x00", address.origin, re.IGNORECASE):
        raise key_error(path, "A URL must start with https:// or http:// and a host name.")
    if re.search(r"[\r\n\t]", address.template.skeleton):
        raise key_error(path, "The URL holds a line break or a tab. Write it on one line.")
    for mark in MARK.finditer(address.origin):
        hole = address.template.holes[int(mark[1])]
        if not isinstance(hole, Slot) or variables.get(hole.name, Variable()).enum:
            continue
        is_after_scheme = "://" in address.origin[: mark.start()]
        if not (is_after_scheme and _has_one_owner(address.origin[mark.end() :])):
            raise DefinitionError(
                f"{{{hole.name}}} would let its value choose the server. In the host, a variable "
                "may fill one label under a domain with one owner, as in {lang}.wikipedia.org. "
                "Otherwise list its allowed values as its enum, or put a / before it.",
                path,
            )


def stays_in_domain(address: Address, origin: str) -> bool:
    """Whether a filled origin has the template's owner.

    `{a}.{b}.amazonaws.com` has one owner for most values, but not where `b` is `s3`.
    """
    written = _registered_domain(address.origin)
    filled = _registered_domain(origin)
    return filled is None or filled == written


def _has_one_owner(rest: str) -> bool:
    """Whether the labels after a variable's own end in a registered domain, written out."""
    domain = _registered_domain(_ANY_LABEL + rest)
    if domain is None or _ANY_LABEL in domain:
        return False
    is_ip_address = not domain.rpartition(".")[2][:1].isalpha()
    return not is_ip_address


def _registered_domain(origin: str) -> str | None:
    host = origin.rpartition("://")[2].partition(":")[0]
    domain: str | None = _public_suffixes().privatesuffix(host.rstrip("."))
    return domain


@cache
def _public_suffixes() -> Any:
    """The suffixes under which anyone can get a name, such as co.uk and github.io."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=False)
