"""Signing a call in: by a token or cookies that calls share, or by a signature on each request."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from msgspec.json import encode
from msgspec.structs import replace

from livectx.call.decode import excerpt
from livectx.call.fetch import Fetcher, RequestCount
from livectx.call.javascript import Engine
from livectx.call.signin import login, oauth, signatures
from livectx.call.signin.sessions import Credential, Sessions, auth_headers, is_rejection
from livectx.call.transport import Received
from livectx.definition import Auth
from livectx.definition.auth import sent_headers
from livectx.errors import SignInError
from livectx.store.records import Request

__all__ = ["TOKEN", "Sessions", "SignIn", "shown_headers"]

TOKEN = oauth.TOKEN

_COOKIES_REJECTED = "Sign-in failed: the API rejected the login's cookies. Check the password."


def shown_headers(auth: Auth) -> dict[str, str]:
    """The headers that a sign-in adds, with names in place of their secret parts."""
    if auth.type == "aws":
        return {"Authorization": "AWS4-HMAC-SHA256 ***SIGNATURE***"}
    token = oauth.TOKEN if auth.type == "oauth2" else login.TOKEN
    values = {"token": f"***{token}***", "signature": "***SIGNATURE***", "timestamp": "<time>"}
    return auth_headers(sent_headers(auth), values, None)


@dataclass
class SignIn:
    """The sign-in of one call."""

    auth: Auth | None
    secrets: Mapping[str, str]
    fetcher: Fetcher
    sessions: Sessions
    engine: Engine
    by_hand: bool = False
    """A person is testing it, so credentials that were just refused are tried again."""

    async def fetch(self, request: Request, count: RequestCount) -> tuple[Received, dict[str, str]]:
        """The response, and the secrets that sign-in added. A rejected token is renewed once."""
        auth = self.auth
        if not auth or auth.type == "basic":
            return await self.fetcher.fetch(request, count), {}
        if auth.type == "aws":
            sign_aws = partial(signatures.sign_aws, auth, self.secrets)
            return await self.fetcher.fetch(request, count, sign_aws), {}
        if auth.type == "hmac":
            sign_hmac = partial(signatures.sign_hmac, auth, self.secrets, self.engine)
            return await self.fetcher.fetch(request, count, sign_hmac), {}
        by_cookie = auth.type == "login" and not auth.token
        credential = None
        for _ in range(2):
            credential = await self._credential(auth, rejected=credential)
            received = await self.fetcher.fetch(self._carrying(auth, credential, request), count)
            if not is_rejection(received, request, by_cookie=by_cookie):
                return received, credential.secrets
        if by_cookie and received.response.status_code != 403:  # a refused login sets cookies too
            self.sessions.refuse(self._key(auth), _COOKIES_REJECTED)
        if received.response.is_success:  # no later step would see a failure in it
            said = excerpt(self.fetcher.mask.error(received.body.decode(errors="replace")))
            raise SignInError(f"The API did not accept a new sign-in either. It says: {said}")
        assert credential
        return received, credential.secrets

    async def _credential(self, auth: Auth, rejected: Credential | None) -> Credential:
        async def sign_in(previous: Credential | None) -> Credential:
            fetcher = self.fetcher.apart()  # it serves other calls too, and may outlast this one
            if auth.type == "oauth2":
                return await oauth.sign_in(auth, self.secrets, fetcher, previous)
            return await login.sign_in(auth, self.secrets, fetcher, self.engine)

        credential = await self.sessions.get(
            self._key(auth), sign_in, self.fetcher.seconds, rejected, self.by_hand
        )
        for name, value in credential.secrets.items():
            self.fetcher.mask.add(name, value)
        return credential

    def _key(self, auth: Auth) -> bytes:
        used = sorted(item for item in self.secrets.items() if f"${{{item[0]}}}" in str(auth))
        return encode([auth, used])

    def _carrying(self, auth: Auth, credential: Credential, request: Request) -> Request:
        added = auth_headers(sent_headers(auth), {"token": credential.token}, self.secrets)
        headers = dict(request.headers)
        for name in list(headers):
            if name.lower() == "cookie" and "Cookie" in added:
                added["Cookie"] = f"{headers.pop(name)}; {added['Cookie']}"
        return replace(request, headers=headers | added)
