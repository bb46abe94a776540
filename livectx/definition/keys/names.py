"""Names for secrets."""

import re
from collections.abc import Callable

from livectx.definition.address import URL
from livectx.definition.template import blanked


def suggested_name(url: str, field: str) -> str:
    """A secret's name from the host and the field, such as HR_EXAMPLE_API_KEY.

    Only a leading `api.` or `www.`, a closing `.com` and loopback are left out, so that two hosts
    rarely share a name, even in workspaces that know nothing of each other.
    """
    address = URL.match(blanked(url))
    assert address is not None  # every group may be empty
    host = address["host"].lower()
    if not host.isascii():
        host = host.encode("punycode").decode()
    site = re.sub(r"^(api|www)\.|\.com$|^(localhost|127\.0\.0\.1|\[::1\])(:.*)?$", "", host)
    field = re.sub("^[xX]-", "", field)
    name = "_".join(re.findall(r"[A-Za-z0-9]+", f"{site} {field}")).upper()
    if name[:1].isalpha():
        return name
    return f"KEY_{name}".rstrip("_")


def free_name(name: str, is_taken: Callable[[str], bool], joint: str = "_") -> str:
    """`name`, or the first of `name_2`, `name_3`, ... that is not taken."""
    candidate = name
    number = 1
    while is_taken(candidate):
        number += 1
        candidate = f"{name}{joint}{number}"
    return candidate
