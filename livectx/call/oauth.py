"""OAuth2 client credentials (RFC 6749, section 4.4). Tokens live in memory only."""

import asyncio
import json
import math
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus, urlencode

from livectx.call.decode import excerpt, is_web_page
from livectx.call.escaping import TemplateValues
from livectx.call.fetch import Fetcher
from livectx.call.request import basic_credentials, fill_plain, render_url
from livectx.call.transport import Received
from livectx.definition import Auth
from livectx.definition.address import split
from livectx.definition.body_kind import CONTENT_TYPES
from livectx.errors import CallError
from livectx.store.records import Request

TOKEN = "OAUTH_TOKEN"
"""The name under which an access token is masked."""

_BAD_TOKEN = re.compile(
    r"(invalid|expired|revoked|bad)[\W_]*(access|auth\w*|bearer)?[\W_]*(token|jwt)"
    r"|(token|jwt)[\W_]*(is |has |was |been )*(invalid|expired|revoked)|unauthenticated",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Client:
    token_url: str = field(repr=False)
    id: str
    secret: str = field(repr=False)
    scope: str

    @classmethod
    def of(cls, auth: Auth, filling: TemplateValues) -> "Client":
        texts = (
            fill_plain(text, filling).strip()
            for text in (auth.client_id, auth.client_secret, auth.scope)
        )
        return cls(render_url(split(auth.token_url.strip()), filling), *texts)

    @property
    def basic(self) -> str:
        return basic_credentials(quote_plus(self.id), quote_plus(self.secret))


@dataclass
class _Grant:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    token: str = field(default="", repr=False)
    renew_at: float = 0
    in_body: bool = False
    """The server wants the client's credentials in the form, not as Basic auth."""


class Tokens:
    def __init__(self) -> None:
        self._grants: defaultdict[Client, _Grant] = defaultdict(_Grant)

    async def get(self, client: Client, fetcher: Fetcher, rejected: str = "") -> str:
        """A token that is neither about to expire nor `rejected`. Concurrent calls share it."""
        grant = self._grants[client]
        fetcher.mask.add("OAUTH_CLIENT", client.basic)
        async with grant.lock:
            if grant.token:
                fetcher.mask.add(TOKEN, grant.token)
            if grant.token == rejected or time.time() >= grant.renew_at:
                await _renew(client, grant, fetcher)
                fetcher.mask.add(TOKEN, grant.token)
            return grant.token


def rejects_token(received: Received) -> bool:
    """Whether the API turned the token down: by a 401, or in words in a 403 or even a 200."""
    response = received.response
    if response.status_code == 401:
        return True
    said = received.body[:4000].decode(errors="replace")
    if response.is_success:
        answer = _json_object(received.body[:4000])
        said = str(answer.get("error") or answer.get("errors") or "")
    elif not response.is_client_error:
        return False
    return bool(_BAD_TOKEN.search(f"{response.headers.get('www-authenticate', '')} {said}"))


async def _renew(client: Client, grant: _Grant, fetcher: Fetcher) -> None:
    asked_at = time.time()
    status, answer = await _ask(client, fetcher, in_body=grant.in_body)
    knows_client = answer.get("error") in ("invalid_scope", "unsupported_grant_type")
    if status in (400, 401) and not knows_client:
        other_status, other = await _ask(client, fetcher, in_body=not grant.in_body)
        if other_status == 200:
            status, answer, grant.in_body = other_status, other, not grant.in_body
    token = answer.get("access_token")
    if status != 200 or not isinstance(token, str) or not re.fullmatch(r"[ -~]+", token):
        reason = ": ".join(
            str(answer[key]) for key in ("error", "error_description") if key in answer
        )
        said = f" ({fetcher.mask.error(reason)[:300]})" if reason else " and no access token"
        raise CallError(
            f"Sign-in failed: the token URL answered HTTP {status}{said}. "
            "Check token_url, client_id, client_secret and scope."
        )
    try:
        lifetime = float(answer["expires_in"])
    except (KeyError, TypeError, ValueError):
        lifetime = math.inf  # used until the API rejects it
    grant.token, grant.renew_at = token, asked_at + lifetime - min(30, lifetime / 5)


async def _ask(client: Client, fetcher: Fetcher, *, in_body: bool) -> tuple[int, dict[str, Any]]:
    form = {"grant_type": "client_credentials"} | ({"scope": client.scope} if client.scope else {})
    headers = {"Content-Type": CONTENT_TYPES["form"], "Accept": "application/json"}
    if in_body:
        form |= {"client_id": client.id, "client_secret": client.secret}
    else:
        headers["Authorization"] = f"Basic {client.basic}"
    try:
        received = await fetcher.fetch(Request("POST", client.token_url, headers, urlencode(form)))
    except CallError as error:
        raise CallError(f"Sign-in failed. {error}") from None
    text = received.body.decode(errors="replace")
    if is_web_page(text):
        return received.response.status_code, {"error": excerpt(fetcher.mask.error(text))}
    return received.response.status_code, _json_object(received.body)


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return answer if isinstance(answer, dict) else {}
