"""A failed call, told to a client that must learn nothing of the network behind this server."""

import re

from livectx.call import Result, privacy
from livectx.definition import Context
from livectx.errors import ArgumentError, CapError, RefusedError, SignInError
from livectx.store.origins import OriginRefusedError

_ADDRESS = re.compile(
    r"""
      [a-z][a-z0-9+.-]{0,20}:\\?/\\?/[^\s"'<>]+            # a URL, perhaps JSON-escaped
    | \b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?                   # IPv4
    | \[?(?:[0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}\]?(?::\d+)?  # IPv6
    | \[?[0-9a-f]{0,4}::[0-9a-f]{1,4}\]?(?::\d+)?
    | \b(?:[a-z0-9-]{1,63}\.){1,9}[a-z]{2,63}\b(?::\d+)?   # a name with a domain
    | \b[a-z][a-z0-9-]{0,62}:\d{2,5}\b(?!:)                # a name with a port
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SIGN_IN_STATUSES = (401, 403, 407)


def public_failure(result: Result, context: Context) -> str:
    """The caller's own mistakes in full. Of the API's words, those that a model can act on."""
    error, status = result.exception, result.status
    is_callers = isinstance(error, ArgumentError | RefusedError)
    if is_callers and not isinstance(error, OriginRefusedError):
        return result.for_model
    advice = "Try again later."
    if context.method == "POST":
        advice = "It may have acted on the request: do not repeat it."
    if isinstance(error, SignInError):
        reason = "The server could not sign in to the API. Other arguments will not help."
    elif context.problem:
        reason = "The server's connection to this API is not set up. Other arguments will not help."
    elif status is None and not result.requests:
        reason = "The API could not be reached, or the server is not set up to call it."
    elif status is None:
        reason = f"The API did not answer. {advice}"
    elif status >= 500:
        reason = f"The API answered with HTTP {status}. {advice}"
    elif status in _SIGN_IN_STATUSES:
        reason = f"The API answered with HTTP {status}. Other arguments will not help."
    else:
        host = re.escape(privacy.host(context).partition(":")[0])
        reason = re.sub(rf"\b{host}\b", "[address]", _ADDRESS.sub("[address]", result.error or ""))
    return f"The call failed, so there is no data. {reason} (Call {result.id} in the server's log.)"


def http_status(error: Exception | None) -> int:
    if isinstance(error, ArgumentError):
        return 400
    return 429 if isinstance(error, CapError) else 502
