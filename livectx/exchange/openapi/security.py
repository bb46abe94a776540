"""An operation's security requirement, as secrets in the right places."""

from typing import NamedTuple

from livectx.definition.template import escape
from livectx.exchange.offer import Unsupported
from livectx.exchange.openapi.document import Document, Node, listed, node, prose, text
from livectx.exchange.openapi.parts import RequestParts


class _Need(NamedTuple):
    """One scheme that a way to sign in calls for."""

    name: str
    scheme: Node
    scopes: list[str]


def add_security(draft: RequestParts, document: Document, operation: Node, base: str) -> None:
    """Of several ways to sign in, the first that needs no person at a browser is taken."""
    root = document.root
    choices = [node(choice) for choice in listed(operation.get("security", root.get("security")))]
    if not any(choices):
        return
    if not all(choices):  # an empty one means that signing in is optional
        draft.notices.append(
            "The optional sign-in was left out, so the API may give only its public data. "
            "To sign in, add your key in the editor."
        )
        return
    components = node(root.get("components"))
    schemes = node(root.get("securityDefinitions") or components.get("securitySchemes"))
    usable = []
    problems = []
    for choice in choices:
        try:
            needs = [_need(document, schemes, name, scopes) for name, scopes in choice.items()]
            usable.append(needs)
        except Unsupported as error:
            problems.append(error)
    if not usable:
        raise problems[0]
    for need in min(usable, key=_browser_sign_ins):
        token_url = document.absolute(_token_url(need.scheme), base)
        _add(draft, need, token_url)


def _browser_sign_ins(needs: list[_Need]) -> int:
    return [_kind(need.scheme) for need in needs].count("token")


def _need(document: Document, schemes: Node, name: str, scopes: object) -> _Need:
    if name not in schemes:
        raise Unsupported(
            f"It signs in with {prose(name, 60)}, which the document does not describe."
        )
    scheme = document.resolve(schemes[name])
    kind = _kind(scheme)
    if kind not in ("apikey", "basic", "bearer", "client", "token"):
        raise Unsupported(f"It signs in with {prose(kind or name, 60)}, which is not supported.")
    return _Need(name, scheme, [text(scope) for scope in listed(scopes)])


def _kind(scheme: Node) -> str:
    kind = text(scheme.get("type")).lower()
    if kind in ("oauth2", "openidconnect"):
        return "client" if _token_url(scheme) else "token"
    return text(scheme.get("scheme")).lower() if kind == "http" else kind


def _token_url(scheme: Node) -> str:
    """That of the client credentials flow, which Swagger 2 calls `application`."""
    if scheme.get("flow") == "application":
        return text(scheme.get("tokenUrl"))
    flows = node(scheme.get("flows"))
    return text(node(flows.get("clientCredentials")).get("tokenUrl"))


def _add(draft: RequestParts, need: _Need, token_url: str) -> None:
    kind = _kind(need.scheme)
    if kind == "apikey":
        field = text(need.scheme.get("name")) or need.name
        place = text(need.scheme.get("in")).lower()
        secret = draft.secret(field)
        if place == "query":
            draft.query[field] = secret
        elif place == "cookie":
            draft.cookies[field] = secret
        elif not draft.has_header(field):
            draft.set_header(field, secret)
            if field.lower() == "authorization":
                draft.notices.append(
                    f"{secret} is the whole Authorization header: include any Bearer or the like."
                )
    elif draft.has_header("Authorization"):
        return
    elif kind == "basic":
        draft.auth = {
            "type": "basic",
            "user": draft.secret("user"),
            "password": draft.secret("password"),
        }
    elif kind == "client":
        draft.auth = {
            "type": "oauth2",
            "token_url": escape(token_url),
            "scope": escape(" ".join(need.scopes)),
            "client_id": draft.secret("client_id"),
            "client_secret": draft.secret("client_secret"),
        }
    else:
        secret = draft.secret("token")
        draft.set_header("Authorization", f"Bearer {secret}")
        if kind == "token":
            draft.notices.append(
                f"The API signs people in through a browser. Store an access token as {secret}."
            )
