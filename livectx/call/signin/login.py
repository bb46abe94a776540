"""A sign-in by a request of the API's own design, which gives a token or cookies."""

import math
import re
import time
from collections.abc import Mapping
from typing import Any

import httpx2

from livectx.call import process
from livectx.call.decode import asks_for_password, decode, excerpt, is_sign_in_address
from livectx.call.escaping import TemplateValues
from livectx.call.fetch import Fetcher
from livectx.call.javascript import Engine
from livectx.call.mask import Mask
from livectx.call.read import read
from livectx.call.request import render
from livectx.call.signin.sessions import Credential, failure, is_token, renewal_time
from livectx.call.transport import Received
from livectx.definition import Auth
from livectx.definition.auth import login_request
from livectx.errors import CallError, SignInError
from livectx.shrink import jsontext
from livectx.store.records import Response

TOKEN = "LOGIN_TOKEN"
"""The name under which a token is masked."""

_WORDS_FIELD = re.compile(r"message|msg|error|detail|description|reason|title|status", re.I)
_PREFERENCE_COOKIE = re.compile(r"lang|locale|theme|timezone|currency|^user(name)?$|email", re.I)
_WORD = re.compile(r"[A-Za-z]{1,15}")
_SAYS_FAILURE = re.compile(r'"(ok|success|authenticated)"\s*:\s*false|"errors?"\s*:\s*"[^"]', re.I)


async def sign_in(
    auth: Auth, secrets: Mapping[str, str], fetcher: Fetcher, engine: Engine
) -> Credential:
    request = render(login_request(auth), TemplateValues({}, {}, secrets))
    asked_at = time.time()
    # A form's login sets its cookies on a redirect to a page that is of no use here.
    received = await (fetcher.fetch(request) if auth.token else fetcher.fetch_once(request))
    response = decode(received, Mask({}))  # it is neither stored nor shown as it is
    if response.status >= 500 or response.status == 429:
        raise _refusal(response, fetcher.mask, "", "Try again later.")
    if response.status >= 400:
        raise _refusal(response, fetcher.mask, "", "Check its URL, user and password.")
    cookies = httpx2.Cookies()
    cookies.extract_cookies(received.response)
    hidden = {
        f"LOGIN_COOKIE_{number}": cookie.value
        for number, cookie in enumerate(cookies.jar, 1)
        if cookie.value and not _PREFERENCE_COOKIE.search(cookie.name)
        if not _WORD.fullmatch(cookie.value)
    }
    if auth.token:
        token = await _evaluate(auth.token, "token", response, engine)
        if isinstance(token, str | int) and not isinstance(token, bool):
            token = str(token).strip()
        if not is_token(token):
            raise _refusal(response, fetcher.mask, " and no token", "Check it, and `token`.")
        if not auth.send:  # which adds the word itself
            token = token.removeprefix("Bearer ")
        hidden[TOKEN] = token
    else:
        _check_cookie_login(received, response, fetcher.mask, len(cookies))
        token = "; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies.jar)
    if not auth.expires_in:
        return Credential(token, hidden, math.inf)
    lifetime = await _evaluate(auth.expires_in, "expires_in", response, engine)
    return Credential(token, hidden, renewal_time(asked_at, lifetime))


async def _evaluate(code: str, label: str, response: Response, engine: Engine) -> Any:
    """None where it fails: a refusal has another shape than a success, and is quoted instead."""
    try:
        is_xml = "xml" in response.headers.get("content-type", "")
        data = read(response, "xml" if is_xml else "auto")
        return await engine.evaluate(code, label, process.scope(response, {}), data)
    except CallError:
        await engine.compile_expression(code, label)
        return None


def _check_cookie_login(received: Received, response: Response, mask: Mask, cookies: int) -> None:
    """A refused login often sets a cookie too."""
    location = received.response.headers.get("location", "")
    is_form_again = location.partition("?")[0].endswith(received.response.request.url.path)
    if is_sign_in_address(location) and (is_form_again or "error" in location.lower()):
        raise _refusal(response, mask, " and led back to its sign-in page", "Check the password.")
    if asks_for_password(response.text) or _SAYS_FAILURE.search(response.text):
        raise _refusal(response, mask, " and a refusal", "Check the password.")
    if not cookies:
        raise _refusal(response, mask, " and no cookie", "If it gives a token, set `token`.")


def _refusal(response: Response, mask: Mask, outcome: str, advice: str) -> SignInError:
    """The answer may hold a token that nobody has named, so only its words are quoted."""
    text = response.text
    if jsontext.is_json(text):
        text = jsontext.dumps(_words_only(jsontext.loads(text), ""))
    else:
        text = re.sub(r"[\w.~+/=-]{16,}", "…", excerpt(mask.error(text)))
    said = f": {excerpt(mask.error(text))}" if text.strip() else "."
    words = f"the login answered HTTP {response.status}{outcome}{said} {advice}"
    return failure(response.status, words)


def _words_only(value: Any, field: str) -> Any:
    if isinstance(value, dict):
        return {key: _words_only(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_words_only(item, field) for item in value]
    return "…" if isinstance(value, str) and not _WORDS_FIELD.search(field) else value
