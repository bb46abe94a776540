"""Tokens and cookies. They live in memory, and every call with the same sign-in shares them."""

import asyncio
import json
import math
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from livectx.call.decode import asks_for_password, is_web_page, led_to_sign_in
from livectx.call.escaping import TemplateValues
from livectx.call.fetch import parse_url
from livectx.call.request import render_headers
from livectx.call.transport import Received
from livectx.errors import CallError, SignInError
from livectx.store.records import Request

REFUSAL_SECONDS = 60
"""How long refused credentials are not sent again, so that they cannot lock an account."""

_BAD_TOKEN = re.compile(
    r"(invalid|expired|revoked|bad)[\W_]*(access|auth\w*|bearer)?[\W_]*(token|jwt|session)"
    r"|(token|jwt|session)[\W_]*(is |has |was |been )*(invalid|expired|revoked)|unauthenticated"
    r"|invalid_auth\b|만료된 ?(token|토큰|세션)|(토큰|세션)이? ?만료",
    re.IGNORECASE,
)
_ERROR_FIELD = re.compile(
    r"err(ors?)?$|^err|(code|status|message|msg|detail|reason|request_?id|trace_?id)\d?$"
    r"|^(timestamp|path|version|jsonrpc|extensions)$",
    re.IGNORECASE,
)
_EXPIRED_STATUSES = (401, 419, 440, 498)


class CredentialsRefusedError(SignInError):
    """The server answered, and gave no token."""


@dataclass(frozen=True, eq=False, repr=False)
class Credential:
    token: str
    """What stands for `{token}`: an access token, or cookies."""
    secrets: dict[str, str]
    """What to mask, by name."""
    renew_at: float = math.inf
    client_in_form: bool = False
    """The OAuth2 server wants the client's credentials in the form, not as Basic auth."""


@dataclass
class _Session:
    credential: Credential | None = None
    renewal: asyncio.Task[Credential] | None = None
    refusal: str = ""
    refused_at: float = -math.inf


class Sessions:
    def __init__(self) -> None:
        self._sessions: defaultdict[bytes, _Session] = defaultdict(_Session)

    async def get(
        self,
        key: bytes,
        sign_in: Callable[[Credential | None], Awaitable[Credential]],
        seconds: float,
        rejected: Credential | None,
        by_hand: bool,
    ) -> Credential:
        """One that is neither about to expire nor `rejected`. Waiting calls share one attempt."""
        session = self._sessions[key]
        if not session.renewal or session.renewal.done():
            held = session.credential
            if held and held is not rejected and time.time() < held.renew_at:
                return held
            if not by_hand and time.monotonic() - session.refused_at < REFUSAL_SECONDS:
                raise SignInError(f"{session.refusal} It is tried again after a minute.")
            session.renewal = asyncio.create_task(_renew(session, sign_in, seconds))
            session.renewal.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(session.renewal)

    def refuse(self, key: bytes, words: str) -> None:
        """Hold off the next sign-in, as after a refusal. A credential in hand may still be used."""
        self._sessions[key].refusal = words
        self._sessions[key].refused_at = time.monotonic()


async def _renew(
    session: _Session, sign_in: Callable[[Credential | None], Awaitable[Credential]], seconds: float
) -> Credential:
    try:
        async with asyncio.timeout(seconds):
            session.credential = await sign_in(session.credential)
    except CredentialsRefusedError as error:
        session.credential = None
        session.refusal = f"Sign-in failed: {error}"
        session.refused_at = time.monotonic()
        raise SignInError(session.refusal) from None
    except CallError as error:
        raise SignInError(f"Sign-in failed: {error}") from None
    except TimeoutError:
        raise SignInError(f"Sign-in failed: it timed out after {seconds:g} seconds.") from None
    session.refused_at = -math.inf
    return session.credential


def failure(status: int, words: str) -> SignInError:
    """A server's own fault may pass, and says nothing of the credentials."""
    return SignInError(words) if status >= 500 else CredentialsRefusedError(words)


def renewal_time(asked_at: float, expires_in: Any) -> float:
    """Shortly before it expires. With no lifetime, a token is used until it is rejected."""
    try:
        lifetime = float(expires_in)
    except (TypeError, ValueError):
        return math.inf
    return asked_at + lifetime - min(30, lifetime / 5)


def is_token(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[ -~]+", value))


def auth_headers(
    templates: Mapping[str, str], values: Mapping[str, str], secrets: Mapping[str, str] | None
) -> dict[str, str]:
    return render_headers(templates, TemplateValues(values, {}, secrets))


def is_rejection(received: Received, request: Request, *, by_cookie: bool) -> bool:
    """Whether the API turned the credential down: by a 401, a sign-in page, or in words."""
    response = received.response
    if response.status_code in _EXPIRED_STATUSES or (by_cookie and response.status_code == 403):
        return True
    said = received.body[:4000].decode(errors="replace")
    if is_web_page(said) and led_to_sign_in(parse_url(request.url), response.request.url):
        return True
    if response.is_success:
        page = received.body[:200_000].decode(errors="replace") if by_cookie else ""
        return asks_for_password(page) or _is_only_about_the_token(json_object(said.encode()))
    if response.is_server_error and request.method == "POST":
        return False  # it may have been carried out
    return bool(_BAD_TOKEN.search(f"{response.headers.get('www-authenticate', '')} {said}"))


def _is_only_about_the_token(answer: dict[str, Any]) -> bool:
    """Data may mention a token too, and a POST that has worked must not be sent again."""
    for name, value in answer.items():
        has_content = any(value.values()) if isinstance(value, dict) else bool(value)
        if has_content and not _ERROR_FIELD.search(name):
            return False
    return bool(_BAD_TOKEN.search(str(answer)))


def json_object(body: bytes) -> dict[str, Any]:
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return answer if isinstance(answer, dict) else {}
