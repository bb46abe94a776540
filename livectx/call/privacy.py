"""Whether a context's data needs consent before it leaves for a hosted model."""

from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlsplit

from livectx import network, samples
from livectx.definition import Context, secret_names
from livectx.definition.address import split
from livectx.definition.keys import url_origins
from livectx.errors import DefinitionError
from livectx.shrink.personal import KINDS, count_personal
from livectx.store import Store

_SEARCHED_CHARACTERS = 300_000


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


def personal_values(text: str) -> Mapping[str, int]:
    """How many values of each kind look personal, in the start of a text."""
    return _counted(text[:_SEARCHED_CHARACTERS])


_counted = lru_cache(maxsize=4)(count_personal)


def personal_words(counts: Mapping[str, int]) -> str:
    """As in "e-mail addresses (3), card numbers (1)"."""
    return ", ".join(f"{KINDS[kind]} ({count:,})" for kind, count in counts.items())


def personal_in_last_result(store: Store, context_id: str) -> str:
    """`personal_words` for the context's latest stored result, less what it now redacts."""
    context = store.contexts.by_id(context_id)
    good = [call for call in store.log.history(context_id) if call.ok]
    if not (context and good):
        return ""
    redacted = store.resolved(context).redact
    found = personal_values(store.bodies.filled(good[0]).text)
    return personal_words({kind: count for kind, count in found.items() if kind not in redacted})


def _is_resolved(context: Context) -> bool:
    return context.resolution is not None and not context.problem


def _host_name(origin: str) -> str:
    """For a host with a label that a variable fills, the name of its parent."""
    name = urlsplit(origin.encode().decode("unicode_escape")).hostname or ""
    if "*" in name:
        return name.rpartition("*")[2].partition(".")[2]
    return name
