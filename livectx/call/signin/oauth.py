"""OAuth2 at a token URL (RFC 6749): client credentials, or the grant that `form` gives."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote_plus, urlencode

from livectx.call.decode import excerpt, is_web_page
from livectx.call.escaping import TemplateValues
from livectx.call.fetch import Fetcher
from livectx.call.request import basic_credentials, fill_plain, render_url
from livectx.call.signin.sessions import Credential, failure, is_token, json_object, renewal_time
from livectx.definition import Auth
from livectx.definition.address import split
from livectx.definition.body_kind import CONTENT_TYPES
from livectx.store.records import Request

TOKEN = "OAUTH_TOKEN"
"""The name under which an access token is masked."""

_REFRESH_TOKEN = "OAUTH_REFRESH_TOKEN"
_CLIENT_IS_KNOWN = ("invalid_scope", "invalid_grant", "invalid_target", "unsupported_grant_type")


@dataclass(repr=False)
class _Client:
    token_url: str
    id: str
    secret: str
    form: dict[str, str]

    @property
    def basic(self) -> str:
        return basic_credentials(quote_plus(self.id), quote_plus(self.secret))


async def sign_in(
    auth: Auth, secrets: Mapping[str, str], fetcher: Fetcher, previous: Credential | None
) -> Credential:
    client = _client(auth, TemplateValues({}, {}, secrets))
    hidden = {"OAUTH_CLIENT": client.basic}
    if previous and _REFRESH_TOKEN in previous.secrets:  # the server has replaced the first one
        client.form["refresh_token"] = hidden[_REFRESH_TOKEN] = previous.secrets[_REFRESH_TOKEN]
    for name, value in hidden.items():
        fetcher.mask.add(name, value)

    asked_at = time.time()
    in_form = previous.client_in_form if previous else not client.secret
    status, answer = await _ask(client, fetcher, in_form=in_form)
    if status in (400, 401) and client.secret and answer.get("error") not in _CLIENT_IS_KNOWN:
        other_status, other = await _ask(client, fetcher, in_form=not in_form)
        if other_status == 200:
            status, answer, in_form = other_status, other, not in_form
    if status != 200 or not is_token(answer.get("access_token")):
        words = [str(answer[key]) for key in ("error", "error_description") if key in answer]
        said = (
            f" ({fetcher.mask.error(': '.join(words))[:300]})" if words else " and no access token"
        )
        raise failure(
            status,
            f"the token URL answered HTTP {status}{said}. "
            "Check token_url, client_id, client_secret and scope.",
        )
    hidden[TOKEN] = answer["access_token"]
    if "refresh_token" in client.form and is_token(answer.get("refresh_token")):
        hidden[_REFRESH_TOKEN] = answer["refresh_token"]
    renew_at = renewal_time(asked_at, answer.get("expires_in"))
    return Credential(answer["access_token"], hidden, renew_at, in_form)


def _client(auth: Auth, values: TemplateValues) -> _Client:
    form = {"grant_type": "client_credentials"}
    if auth.scope:
        form["scope"] = auth.scope
    return _Client(
        render_url(split(auth.token_url.strip()), values),
        fill_plain(auth.client_id, values).strip(),
        fill_plain(auth.client_secret, values).strip(),
        {name: fill_plain(text, values).strip() for name, text in (form | auth.form).items()},
    )


async def _ask(client: _Client, fetcher: Fetcher, *, in_form: bool) -> tuple[int, dict[str, Any]]:
    form = dict(client.form)
    headers = {"Content-Type": CONTENT_TYPES["form"], "Accept": "application/json"}
    if in_form:
        form["client_id"] = client.id
        if client.secret:
            form["client_secret"] = client.secret
    else:
        headers["Authorization"] = f"Basic {client.basic}"
    received = await fetcher.fetch(Request("POST", client.token_url, headers, urlencode(form)))
    text = received.body.decode(errors="replace")
    if is_web_page(text):
        return received.response.status_code, {"error": excerpt(fetcher.mask.error(text))}
    return received.response.status_code, json_object(received.body)
