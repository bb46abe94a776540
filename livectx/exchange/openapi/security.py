"""An operation's security requirement, as secrets in the right places."""

from livectx.definition.template import escape
from livectx.exchange.offer import Unsupported
from livectx.exchange.openapi.document import Document, Node, listed, node, prose, text
from livectx.exchange.openapi.draft import Draft

_Need = tuple[str, Node, list[str]]


def add_security(draft: Draft, document: Document, operation: Node, base: str) -> None:
    """Of several ways to sign in, the first that needs no person at a browser is taken."""
    root = document.root
    choices = [node(choice) for choice in listed(operation.get("security", root.get("security")))]
    if not all(choices):
        return  # an empty one means that no sign-in is needed
    schemes = node(
        root.get("securityDefinitions") or node(root.get("components")).get("securitySchemes")
    )
    usable, problems = [], []
    for choice in choices:
        try:
            usable.append(
                [_need(document, schemes, name, scopes) for name, scopes in choice.items()]
            )
        except Unsupported as error:
            problems.append(error)
    if problems and not usable:
        raise problems[0]
    for name, scheme, scopes in min(
        usable, key=lambda needs: sum(_kind(n[1]) == "token" for n in needs), default=[]
    ):
        _add(draft, name, scheme, scopes, document.absolute(_token_url(scheme), base))


def _need(document: Document, schemes: Node, name: str, scopes: object) -> _Need:
    if name not in schemes:
        raise Unsupported(
            f"It signs in with {prose(name, 60)}, which the document does not describe."
        )
    scheme = document.resolve(schemes[name])
    if (kind := _kind(scheme)) not in ("apikey", "basic", "bearer", "client", "token"):
        raise Unsupported(f"It signs in with {prose(kind or name, 60)}, which is not supported.")
    return name, scheme, list(map(text, listed(scopes)))


def _kind(scheme: Node) -> str:
    kind = text(scheme.get("type")).lower()
    if kind in ("oauth2", "openidconnect"):
        return "client" if _token_url(scheme) else "token"
    return text(scheme.get("scheme")).lower() if kind == "http" else kind


def _token_url(scheme: Node) -> str:
    """That of the client credentials flow, which Swagger 2 calls `application`."""
    flow = (
        scheme
        if scheme.get("flow") == "application"
        else node(node(scheme.get("flows")).get("clientCredentials"))
    )
    return text(flow.get("tokenUrl"))


def _add(draft: Draft, name: str, scheme: Node, scopes: list[str], token_url: str) -> None:
    kind = _kind(scheme)
    if kind == "apikey":
        field, place = text(scheme.get("name")) or name, text(scheme.get("in")).lower()
        secret = draft.secret(field)
        if place in ("query", "cookie"):
            (draft.query if place == "query" else draft.cookies)[field] = secret
        elif not draft.has_header(field):
            draft.set_header(field, secret)
            if field.lower() == "authorization":
                draft.notices.append(
                    f"{secret} is the whole Authorization header: include any word such as Bearer."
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
            "scope": escape(" ".join(scopes)),
        }
        draft.auth |= {key: draft.secret(key) for key in ("client_id", "client_secret")}
    else:
        secret = draft.secret("token")
        draft.set_header("Authorization", f"Bearer {secret}")
        if kind == "token":
            draft.notices.append(
                f"The API signs people in through a browser. Store an access token as {secret}."
            )
