"""An OpenAPI document's references and servers, and lenient access to parts that may be of the wrong kind."""

import html
import re
from typing import Any
from urllib.parse import unquote, urljoin

from livectx.definition.values import as_text
from livectx.errors import UsageError
from livectx.exchange.offer import Unsupported
from livectx.shrink.tokens import well_formed

Node = dict[str, Any]

NO_ADDRESS = "The document does not say where the API is. Give its base URL."
_TAG = re.compile(
    r"</?(?:a|b|br|code|div|em|h[1-6]|i|li|ol|p|pre|span|strong|table|td|th|tr|tt|ul)\b[^<>]*>"
)
_ABSOLUTE = re.compile(r"https?://[^/]", re.IGNORECASE)


def node(value: Any) -> Node:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text(value: Any) -> str:
    return "" if value is None or isinstance(value, list | dict) else well_formed(as_text(value))


def flag(value: Any) -> bool:
    return text(value).lower() in ("true", "yes")


def prose(value: Any, limit: int) -> str:
    """A description on one line, without its markup, cut after a sentence where there is one."""
    plain = re.sub(
        r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*+\)",
        r"\1",
        _TAG.sub(" ", text(value)[: limit * 4]),
    )
    plain = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", html.unescape(plain)).split())
    if len(plain) <= limit:
        return plain
    end = plain.rfind(". ", limit // 3, limit)
    return plain[: end + 1] if end > 0 else plain[: limit - 1] + "…"


class Document:
    def __init__(self, root: Node, address: str = "", base_url: str = "") -> None:
        """`address` is where the document came from; `base_url` is where a person says that the API is."""
        self.root = root
        self.is_swagger = "openapi" not in root
        version = text(root.get("swagger" if self.is_swagger else "openapi"))
        if not version.startswith("2" if self.is_swagger else "3"):
            raise UsageError(
                f"OpenAPI {version[:20]} is not supported. Versions 2.0, 3.0 and 3.1 are."
            )
        self._address = re.sub(r"(?<=://)[^/?#]*@|[?#].*", "", address)
        self._base_url = base_url.strip()
        if self._base_url and not _ABSOLUTE.match(self._base_url):
            raise UsageError("The base URL must start with https:// or http:// and a host name.")
        self.title = prose(node(root.get("info")).get("title"), 100)

    def resolve(self, value: Any) -> Node:
        """The object behind any `$ref`, with the keys that stand beside the reference laid over it."""
        found, seen = node(value), set()
        while isinstance(reference := found.get("$ref"), str):
            beside = {key: item for key, item in found.items() if key != "$ref"}
            if reference in seen:
                return beside
            seen.add(reference)
            found = self._target(reference) | beside if beside else self._target(reference)
        return found

    def _target(self, reference: str) -> Node:
        if not reference.startswith("#"):
            raise Unsupported(
                f"It refers to {prose(reference, 200)}, outside the document, which is not followed. "
                "Bundle the document into one file."
            )
        value: Any = self.root
        try:
            for part in unquote(reference).partition("/")[2].split("/"):
                key = part.replace("~1", "/").replace("~0", "~")
                value = value[int(key) if isinstance(value, list) else key]
        except (LookupError, TypeError, ValueError):
            raise Unsupported(
                f"It refers to {prose(reference, 200)}, which the document does not hold."
            ) from None
        return node(value)

    def servers(self, *levels: Node) -> list[str]:
        """As the nearest of `levels` (an operation, then its path) or else the document gives them."""
        if self.is_swagger:
            host, path = (
                text(self.root.get("host")).rstrip("/"),
                "/" + text(self.root.get("basePath")).lstrip("/"),
            )
            schemes = next(
                filter(None, (listed(level.get("schemes")) for level in (*levels, self.root))), []
            )
            schemes = [scheme for scheme in ("https", "http") if scheme in schemes]
            schemes = schemes or [self._address.partition(":")[0] or "https"]
            urls = (
                [f"{scheme}://{host}{path}" for scheme in schemes]
                if host and "://" not in host
                else [host + path]
            )
        else:
            servers = next(
                filter(None, (listed(level.get("servers")) for level in (*levels, self.root))), []
            )
            urls = [_filled(node(server)) for server in servers] or ["/"]
        try:
            return [
                urljoin(self._address or ("https:" if url[:2] == "//" else ""), url) for url in urls
            ]
        except ValueError:
            return []

    def base(self, operation: Node, path: Node) -> str:
        """The address that an operation's path is added to."""
        servers = self.servers(operation, path)
        usable = [url for url in servers if is_usable(url)]
        if self._base_url:
            is_origin = self._base_url.rstrip("/").count("/") == 2
            relative = (
                next((url for url in servers if url.startswith("/")), "")
                if is_origin and not usable
                else ""
            )
            return (self._base_url.rstrip("/") + relative).rstrip("/")
        if not usable:
            raise Unsupported(NO_ADDRESS)
        return usable[0].rstrip("/")

    def absolute(self, url: str, base: str) -> str:
        return url if _ABSOLUTE.match(url) else urljoin(f"{base}/", url)


def is_usable(server: str) -> bool:
    return bool(_ABSOLUTE.match(server)) and not re.search(r"[{<]", server)


def _filled(server: Node) -> str:
    def default(found: re.Match[str]) -> str:
        variable = node(node(server.get("variables")).get(found[1]))
        choices = [*listed(variable.get("default")), *listed(variable.get("enum"))]
        return text(choices[0]) if choices else found[0]

    return re.sub(r"\{([^{}]*)\}", default, text(server.get("url")).strip()) or "/"
