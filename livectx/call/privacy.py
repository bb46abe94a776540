"""Whether a context's data needs consent before it leaves for a hosted model."""

from itertools import islice, product
from urllib.parse import urlsplit

from livectx import network, samples
from livectx.definition import Context, Variable, secret_names
from livectx.definition.address import split
from livectx.definition.template import Slot
from livectx.definition.values import as_text


def host(context: Context) -> str:
    """The host and port as written, with any variable or secret in them by name."""
    return split(context.url).shown_origin().rpartition("://")[2].lower()


def is_private(context: Context) -> bool:
    """It uses a secret, or its address is not known to be public. May block on DNS."""
    if secret_names(context):
        return True
    return any(
        name != samples.HOST and network.is_private(name) is not False
        for name in _host_names(context)
    )


def _host_names(context: Context) -> set[str]:
    address = split(context.url)
    slots = [
        hole.name for hole in address.template.holes_in(address.origin) if isinstance(hole, Slot)
    ]
    choices = [context.variables.get(name, Variable()).enum or [""] for name in slots]
    names = set()
    for choice in islice(product(*choices), 64):
        values = dict(zip(slots, map(as_text, choice), strict=True))
        origin = address.template.fill(address.origin, lambda hole: values[hole.name] or "*")  # noqa: B023
        try:
            name = urlsplit(origin).hostname or ""
        except ValueError:
            name = ""
        names.add(
            name.rpartition("*")[2].partition(".")[2] if "*" in name else name
        )  # a free label: judge its parent
    return names
