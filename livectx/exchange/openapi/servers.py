"""A document's servers, as a connection and its environments."""

from urllib.parse import urlsplit

from livectx.definition import Connection, connection_from
from livectx.definition.keys import free_name
from livectx.definition.template import escape
from livectx.errors import UsageError
from livectx.exchange.names import words
from livectx.exchange.openapi.document import Document, is_usable, listed, node, prose

_EMPTY_WORDS = ("the", "server", "environment", "api", "url", "endpoint")
_USUAL_NAMES = ("production", "staging", "sandbox", "development", "test", "local")


def connection_of(document: Document) -> Connection | None:
    """Its URL is the first server, or the base URL that was given. None if there is neither."""
    try:
        base = document.base({}, {})
        table = {"name": document.title or urlsplit(base).hostname, "url": escape(base)}
        return connection_from(table | {"environments": _environments(document)})
    except (UsageError, ValueError):
        return None


def _environments(document: Document) -> dict[str, dict[str, str]]:
    described = [node(server).get("description") for server in listed(document.root.get("servers"))]
    servers = dict(zip(document.servers(), described, strict=False))
    # The same server without TLS is no environment.
    urls = [url for url in servers if is_usable(url) and not _has_secure_twin(url, list(servers))]
    environments: dict[str, dict[str, str]] = {}
    if len(urls) > 1:
        for url in urls:
            name = free_name(_name(url, prose(servers[url], 200)), environments.__contains__, "-")
            environments[name] = {"url": escape(url.rstrip("/"))}
    return environments


def _has_secure_twin(url: str, urls: list[str]) -> bool:
    return url.startswith("http:") and url.replace("http:", "https:", 1) in urls


def _name(url: str, description: str) -> str:
    """`staging` for "Staging server (uses test data)". With no description, the host."""
    said = [word for word in map(str.lower, words(description)) if word not in _EMPTY_WORDS]
    if said and said[0] in _USUAL_NAMES:
        return said[0]
    return "-".join(said[:3]) or urlsplit(url).hostname or "server"
