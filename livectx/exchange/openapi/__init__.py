"""The operations of an OpenAPI 2 or 3 document, as Pull contexts."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from livectx.definition import Context, from_table
from livectx.definition.keys import free_name
from livectx.definition.model import name_key
from livectx.definition.template import escape
from livectx.errors import UsageError
from livectx.exchange.names import words
from livectx.exchange.offer import Item, Offer, Unsupported
from livectx.exchange.openapi.bodies import RequestBody, response_format
from livectx.exchange.openapi.document import (
    NO_ADDRESS,
    Document,
    Node,
    flag,
    is_usable,
    listed,
    node,
    prose,
    text,
)
from livectx.exchange.openapi.parameters import Parameters, cookie_header, gather, joined
from livectx.exchange.openapi.parts import RequestParts
from livectx.exchange.openapi.schemas import Schemas
from livectx.exchange.openapi.security import add_security
from livectx.exchange.openapi.servers import connection_of

__all__ = ["read_openapi"]

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "trace", "query")
_LONGEST_NAME = 48
_LONGEST_NOTES = 1000  # some providers refuse a longer description of a tool


@dataclass(frozen=True)
class _Operation:
    method: str
    path: str
    fields: Node
    shared: Node
    """What its path declares for all of its operations."""
    problem: str = ""

    @property
    def route(self) -> str:
        return prose(f"{self.method} {self.path}", 500)

    @property
    def summary(self) -> str:
        return prose(self.fields.get("summary"), 300).rstrip(".")


def read_openapi(root: Node, address: str = "", base_url: str = "") -> Offer:
    """An item for every operation.

    `address` is where the document came from, and `base_url` overrides its servers.
    """
    document = Document(root, address, base_url)
    schemas = Schemas(document)
    operations = list(_operations(document))
    if not operations:
        raise UsageError("The document describes no operations: it has nothing under paths.")
    summaries = Counter(name_key(operation.summary) for operation in operations)
    items: dict[str, Item] = {}
    names: set[str] = set()
    for operation in operations:
        given_id = prose(operation.fields.get("operationId"), 200)
        is_own_summary = summaries[name_key(operation.summary)] == 1
        name = _name(operation, given_id, is_own_summary=is_own_summary)
        name = free_name(name, lambda candidate: name_key(candidate) in names, " ")
        names.add(name_key(name))
        is_own_id = given_id and given_id not in items
        item_id = free_name(given_id if is_own_id else operation.route, items.__contains__)
        keywords = " ".join([operation.summary, *map(text, listed(operation.fields.get("tags")))])
        try:
            context, notices = _context(document, schemas, operation, name)
        except UsageError as error:
            items[item_id] = Item(item_id, name, None, str(error), (), operation.route, keywords)
        else:
            items[item_id] = Item(
                item_id, name, context, "", tuple(notices), operation.route, keywords
            )
    needs_base_url = any(item.reason == NO_ADDRESS for item in items.values())
    servers = tuple(filter(is_usable, document.servers()))
    connection = connection_of(document)
    return Offer(
        "openapi",
        list(items.values()),
        document.title,
        servers,
        needs_base_url,
        (connection,) if connection else (),
    )


def _operations(document: Document) -> Iterator[_Operation]:
    for path, value in node(document.root.get("paths")).items():
        if path.startswith("x-"):
            continue
        try:
            shared = document.resolve(value)
        except Unsupported as error:
            yield _Operation("", path, {}, {}, str(error))
            continue
        for method, fields in shared.items():
            if method.lower() in _METHODS:
                try:
                    yield _Operation(method.upper(), path, document.resolve(fields), shared)
                except Unsupported as error:
                    yield _Operation(method.upper(), path, {}, shared, str(error))
        for method, fields in node(shared.get("additionalOperations")).items():
            yield _Operation(method.upper(), path, node(fields), shared)


def _name(operation: _Operation, given_id: str, *, is_own_summary: bool) -> str:
    """A short summary, or else the id or the route in plain words."""
    if is_own_summary and 0 < len(operation.summary) <= _LONGEST_NAME:
        return operation.summary
    source = given_id or re.sub(r"\{([^{}]*)\}", r"by \1", operation.route)
    name = " ".join(words(source)).capitalize() if source.isascii() else source
    return name[:180] or "Operation"


def _context(
    document: Document, schemas: Schemas, operation: _Operation, name: str
) -> tuple[Context, list[str]]:
    if operation.method not in ("GET", "POST", ""):
        raise Unsupported(f"{operation.method} is not supported: a context sends GET or POST.")
    if operation.problem:
        raise Unsupported(operation.problem)
    fields = operation.fields
    request = RequestParts(document.title)
    declared = gather(document, operation.shared, fields)
    parameters = Parameters(request, document, schemas)
    path = parameters.path(text(operation.path).partition("#")[0], declared)
    base = document.base(fields, operation.shared)
    add_security(request, document, fields, base)
    for parameter in declared:
        parameters.add(parameter)
    RequestBody(request, document, schemas).add(fields, declared, operation.method)
    read_as = response_format(request, document, fields)
    if request.cookies:
        request.set_header("Cookie", cookie_header(request.cookies))
    url = f"{escape(base)}/{path.removeprefix('/')}"
    if request.query:
        url += ("&" if "?" in path else "?") + joined(request.query)
    table = {
        "name": name,
        "mode": "pull",
        "method": operation.method,
        "url": url,
        "notes": _notes(operation, name),
        "body": request.body,
        "headers": request.headers,
        "auth": request.auth,
        "read_as": read_as,
        "variables": {name: spec for name, spec in request.variables.items() if spec},
        "confirm": operation.method == "POST",
    }
    return from_table(table), request.notices


def _notes(operation: _Operation, name: str) -> str:
    summary = operation.summary or prose(operation.shared.get("summary"), 300).rstrip(".")
    written = operation.fields.get("description") or operation.shared.get("description")
    description = prose(written, _LONGEST_NOTES)
    sentences = []
    if flag(operation.fields.get("deprecated")):
        sentences.append("Deprecated.")
    if not description.casefold().startswith(summary.casefold()):
        sentences.append(f"{summary}.")
    sentences.append(description)
    return prose(" ".join(sentences), _LONGEST_NOTES) or f"{name} ({operation.route})."
