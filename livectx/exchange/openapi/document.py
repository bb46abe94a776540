"""An OpenAPI document's references and servers, and lenient access to its parts."""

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
_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*+\)")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_ABSOLUTE = re.compile(r"https?://[^/]", re.IGNORECASE)


def node(value: Any) -> Node:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def text(value: Any) -> str:
    return "" if value is None or isinstance(value, list | dict) else well_formed(as_text(value))


def flag(value: Any) -> bool:
    return text(value).lower() in ("true", "yes")


def prose(value: Any, limit: int) -> str:
    """A description on one line, without its markup, cut after a sentence where there is one."""
    plain = _TAG.sub(" ", text(value)[: limit * 4])
    plain = html.unescape(_LINK.sub(r"\1", plain))
    plain = " ".join(_CONTROL_CHARACTER.sub(" ", plain).split())
    if len(plain) <= limit:
        return plain
    end = plain.rfind(". ", limit // 3, limit)
    return plain[: end + 1] if end > 0 else plain[: limit - 1] + "…"


class Document:
    def __init__(self, root: Node, address: str = "", base_url: str = "") -> None:
        """`address` is where the document came from. `base_url` is where the API is, if given."""
        self.root = root
        self.is_swagger = "openapi" not in root
        version = text(root.get("swagger" if self.is_swagger else "openapi"))
        if not version.startswith("2" if self.is_swagger else "3"):
            raise UsageError(f"OpenAPI {version[:20]} is not supported. Versions 2.0 to 3.2 are.")
        self._address = re.sub(r"(?<=://)[^/?#]*@|[?#].*", "", address)
        self._base_url = base_url.strip()
        if self._base_url and not _ABSOLUTE.match(self._base_url):
            raise UsageError("The base URL must start with https:// or http:// and a host name.")
        self.title = prose(node(root.get("info")).get("title"), 100)

    def resolve(self, value: Any) -> Node:
        """The object behind any `$ref`, overlaid with the keys beside the reference."""
        found = node(value)
        seen = set()
        while isinstance(found.get("$ref"), str):
            reference = found["$ref"]
            beside = {key: item for key, item in found.items() if key != "$ref"}
            if reference in seen:
                return beside
            seen.add(reference)
            target = self._target(reference)
            found = target | beside if beside else target
        return found

    def _target(self, reference: str) -> Node:
        if not reference.startswith("#"):
            raise Unsupported(
                f"It refers to {prose(reference, 200)}, outside the document, "
                "which is not followed. Bundle the document into one file."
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
        """Those of the first of `levels` that has any, or else the document's."""
        if self.is_swagger:
            urls = self._swagger_servers(self._nearest("schemes", levels))
        else:
            urls = [_filled(node(server)) for server in self._nearest("servers", levels)] or ["/"]
        try:
            return [self._resolved(url) for url in urls]
        except ValueError:
            return []

    def _nearest(self, key: str, levels: tuple[Node, ...]) -> list[Any]:
        for level in (*levels, self.root):
            if listed(level.get(key)):
                return listed(level[key])
        return []

    def _swagger_servers(self, declared: list[Any]) -> list[str]:
        host = text(self.root.get("host")).rstrip("/")
        path = "/" + text(self.root.get("basePath")).lstrip("/")
        if not host or "://" in host:
            return [host + path]
        schemes = [scheme for scheme in ("https", "http") if scheme in declared]
        fallback = self._address.partition(":")[0] or "https"
        return [f"{scheme}://{host}{path}" for scheme in schemes or [fallback]]

    def _resolved(self, url: str) -> str:
        if not self._address and url.startswith("//"):
            return f"https:{url}"
        return urljoin(self._address, url)

    def base(self, operation: Node, path: Node) -> str:
        """The address that an operation's path is added to."""
        servers = self.servers(operation, path)
        usable = [url for url in servers if is_usable(url)]
        if not self._base_url:
            if not usable:
                raise Unsupported(NO_ADDRESS)
            return usable[0].rstrip("/")
        base = self._base_url.rstrip("/")
        has_no_path = base.count("/") == 2
        relative = [url for url in servers if url.startswith("/")]
        if has_no_path and relative and not usable:
            return base + relative[0].rstrip("/")
        return base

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
