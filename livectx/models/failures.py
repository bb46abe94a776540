"""Turns whatever went wrong with a model into words that name the cause and what to try."""

import json
import re
import ssl
from collections.abc import Iterator
from contextlib import suppress

import httpx2
from pydantic_ai import exceptions as library

from livectx.errors import ModelError
from livectx.models.errors import NoToolsError, WindowError

_LONGEST_QUOTE = 500

# What pydantic-ai's own classifier misses: llama.cpp, LM Studio and others behind a gateway.
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|n_ctx|(context|prompt|input)( is)? too long"
    r"|too many (input )?tokens|maximum (prompt|model) length|number of tokens allowed",
    re.IGNORECASE,
)
_WINDOW_SIZES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"n_ctx\W+(\d{3,})",
        r"(?:context|prompt|model) (?:length|size|window)(?: is| of| only)*\W+(\d[\d,]{2,})",
        r"(?:tokens > |tokens allowed\W+)(\d[\d,]{2,})",
        r"(\d[\d,]{2,}) maximum context",
    )
]
_NO_TOOLS = re.compile(
    r"support.{0,20}(tool|function)"
    r"|(tools|tool.(use|choice|call\w*)|functions|function.call\w*)\W.{0,30}(support|requires)",
    re.IGNORECASE,
)


def explain(error: Exception, server: str, model: str, key: str) -> ModelError:
    """`error` as a ModelError that quotes the server, and holds no part of `key`."""
    status = _status(error)
    said = _without_key(_said(error), key)
    quoted = said[:_LONGEST_QUOTE].rstrip(". ")
    quote = f"It said: {quoted}." if quoted else ""

    refusal = _account_problem(error, status)
    if refusal:
        return ModelError(f"{server} {refusal} {quote}".strip())
    if isinstance(error, library.ModelContextWindowExceededError) or _TOO_LONG.search(said):
        return WindowError(
            f"The request is too long for the context window of {model}. Turn a context off, "
            "start a new chat, or give the window's size in Settings so that data is cut to fit. "
            f"{quote}",
            _named_window(f"{_body(error)} {said}"),
        )
    if status == 400 and "/responses" in said:
        return ModelError(
            f"{server} takes this request only on its Responses API. "
            f"Choose the provider OpenAI, with this server's URL. {quote}"
        )
    if status and _NO_TOOLS.search(said):
        return NoToolsError(model, quote)
    if status == 404:
        return ModelError(
            f"{server} does not know this model or path (HTTP 404). Check the model's name, "
            f"and the server's URL, which usually ends in /v1. {quote}".strip()
        )
    if status:
        return ModelError(f"{server} answered HTTP {status}. {quote}".strip())
    return _network_problem(error, server) or ModelError(
        f"{server} gave an answer that could not be used: {quoted or type(error).__name__}."
    )


def dropped(server: str) -> ModelError:
    return ModelError(f"The connection to {server} dropped before the answer was complete. Retry.")


def _account_problem(error: Exception, status: int | None) -> str:
    if status == 402 or isinstance(error, library.ModelQuotaExceededError):
        return f"says that the account's quota or credit is spent (HTTP {status})."
    if status == 403:  # a region, a permission, a firewall or moderation, as often as a key
        return "refused the request (HTTP 403)."
    if status == 401 or isinstance(error, library.ModelAuthenticationError):
        return f"refused the API key (HTTP {status or 401}). Check the key in Settings."
    if status == 429 or isinstance(error, library.ModelRateLimitError):
        return "is at its rate limit (HTTP 429). Wait a moment, then retry."
    return ""


def _network_problem(error: Exception, server: str) -> ModelError | None:
    def caused_by(*kinds: type[Exception]) -> bool:
        return any(isinstance(cause, kinds) for cause in _causes(error))

    if caused_by(ssl.SSLCertVerificationError):
        return ModelError(
            f"The certificate of {server} is not trusted. Add your company's CA file in Settings."
        )
    if caused_by(httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
        return ModelError(
            f"{server} could not be reached. Check that it is running, and its URL in Settings."
        )
    if caused_by(httpx2.TimeoutException):
        return ModelError(f"{server} took too long to answer. Retry, or choose a quicker model.")
    if caused_by(httpx2.TransportError, library.ModelConnectionError):
        return dropped(server)
    return None


def _named_window(text: str) -> int | None:
    for pattern in _WINDOW_SIZES:
        found = pattern.search(text)
        if found:
            return int(found[1].replace(",", ""))
    return None


def _status(error: Exception) -> int | None:
    if isinstance(error, httpx2.HTTPStatusError):
        return error.response.status_code
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else None


def _body(error: Exception) -> object:
    """The server's answer, from the innermost error that has it, which is the most complete."""
    if isinstance(error, httpx2.HTTPStatusError):
        return error.response.text
    bodies = [getattr(cause, "body", None) for cause in _causes(error)]
    return next(filter(None, reversed(bodies)), None)


def _said(error: Exception) -> str:
    body = _body(error)
    if body is None and _status(error) is None:
        body = getattr(error, "message", error)
    return " ".join(_message(body).split())


def _message(body: object) -> str:
    """The sentence in an error's body, which servers nest in many ways."""
    if isinstance(body, str) and body.startswith(("{", "[")):
        with suppress(ValueError):
            body = json.loads(body)
    if isinstance(body, list):
        return " ".join(_message(item) for item in body)
    if not isinstance(body, dict):
        return str(body or "")
    inner = body.get("message") or body.get("error") or body.get("detail")
    if not inner:
        return json.dumps(body, ensure_ascii=False) if body else ""
    metadata = body.get("metadata")  # OpenRouter puts the upstream provider's words here
    if isinstance(metadata, dict) and metadata.get("raw"):
        return f"{_message(inner)}: {_message(metadata['raw'])}"
    return _message(inner)


def _without_key(text: str, key: str) -> str:
    """Servers repeat a refused key, often as its first and last characters around stars."""
    if not key:
        return text
    ends = (key[:6], key[-4:])
    words = text.replace(key, "•••").split()
    return " ".join("•••" if any(end in word for end in ends) else word for word in words)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
