"""Whether a context's data needs consent before it leaves for a hosted model."""

from urllib.parse import urlsplit

from livectx import network, samples
from livectx.definition import Context, secret_names
from livectx.definition.address import split
from livectx.definition.keys import url_origins
from livectx.errors import DefinitionError


def host(context: Context) -> str:
    """The host and port as written, with any variable or secret in them by name."""
    return split(context.url).shown_origin().rpartition("://")[2].lower()


def is_private(context: Context) -> bool:
    """It uses a secret, or its address is not known to be public. May block on DNS."""
    if secret_names(context) or (context.connection and not _is_resolved(context)):
        return True
    try:
        names = {_host_name(origin) for origin in url_origins(context.url, context.variables)}
    except (DefinitionError, ValueError):
        return True
    return any(network.is_private(name) is not False for name in names - {samples.HOST})


def _is_resolved(context: Context) -> bool:
    return context.resolution is not None and not context.problem


def _host_name(origin: str) -> str:
    """For a host with a label that a variable fills, the name of its parent."""
    name = urlsplit(origin.encode().decode("unicode_escape")).hostname or ""
    if "*" in name:
        return name.rpartition("*")[2].partition(".")[2]
    return name
