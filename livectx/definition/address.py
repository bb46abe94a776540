"""The pieces of a URL template, and the rule that a variable cannot choose where a request goes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from livectx.definition.model import Variable
from livectx.definition.template import MARK, Hole, Secret, Slot, Template, parse
from livectx.errors import DefinitionError

URL = re.compile(
    r"(?P<scheme>[^/?#]*://)?(?:(?P<user>[^/?#]*)@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?"
)
# Anyone can register a name under these, so they are no fixed parent: co.kr, com.au, ...
_REGISTRY = re.compile(r"(ac|co|com|edu|go|gov|ne|net|or|org|pe|re)\.[a-z]{2}")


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
    return ("$" if isinstance(hole, Secret) else "") + f"{{{hole.name}}}"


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


def check(url: str, variables: Mapping[str, Variable], key: str = "url") -> None:
    address = split(url)
    if not re.match(r"https?://[^:]|\x00", address.origin, re.IGNORECASE):
        raise DefinitionError(f"{key} must start with https:// or http:// and a host name.")
    if re.search(r"[\r\n\t]", address.template.skeleton):
        raise DefinitionError(f"{key} holds a line break or a tab. Write it on one line.")
    for mark in MARK.finditer(address.origin):
        hole = address.template.holes[int(mark[1])]
        if not isinstance(hole, Slot) or variables.get(hole.name, Variable()).enum:
            continue
        if "://" not in address.origin[: mark.start()] or not _under_fixed_parent(
            address.origin[mark.end() :]
        ):
            raise DefinitionError(
                f"{{{hole.name}}} would let its value choose the server. In the host, a variable may fill one label "
                f"under a fixed domain, as in {{lang}}.wikipedia.org. Otherwise list its allowed values as its enum, "
                f"or put a / before it."
            )


def _under_fixed_parent(rest: str) -> bool:
    labels = rest.partition(":")[0].lower().rstrip(".").split(".")[1:]
    needed = 3 if _REGISTRY.fullmatch(".".join(labels[-2:])) else 2
    return (
        len(labels) >= needed
        and "\x00" not in "".join(labels[-needed:])
        and labels[-1][:1].isalpha()
    )
