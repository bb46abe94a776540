"""Turns whatever went wrong with a model into one sentence that names the cause and what to try."""

import re
import ssl
from collections.abc import Iterator

import httpx2
from pydantic_ai import exceptions as library

from livectx.errors import ModelError
from livectx.models.errors import NoToolsError, WindowError

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|too long|too many tokens|maximum.{0,30}tokens", re.I
)
_LIMIT = re.compile(
    r"(?:n_ctx\W+|context (?:length|size|window)(?: is| of| only)*\W+|tokens > )(\d[\d,]{2,})", re.I
)
_NO_TOOLS = re.compile(
    r"support.{0,20}(tool|function)|(tool|function).{0,40}(support|requires)", re.I
)


def explain(error: Exception, server: str, model: str, key: str) -> ModelError:
    """`error` as a ModelError that does not hold `key`."""
    chain = list(_causes(error))
    status = _status(error)
    said = _said(error)
    said = (said.replace(key, "•••") if key else said)[:400].rstrip(". ")
    quote = f" It said: {said}." if said else ""
    if status in (401, 403) or isinstance(error, library.ModelAuthenticationError):
        # What a server says here often repeats part of the key.
        return ModelError(
            f"{server} refused the API key (HTTP {status or 401}). Check the key in Settings."
        )
    if status == 402 or isinstance(error, library.ModelQuotaExceededError):
        return ModelError(
            f"{server} says that the account's quota or credit is spent (HTTP {status}).{quote}"
        )
    if status == 429 or isinstance(error, library.ModelRateLimitError):
        return ModelError(
            f"{server} is at its rate limit (HTTP 429). Wait a moment, then retry.{quote}"
        )
    if isinstance(error, library.ModelContextWindowExceededError) or _TOO_LONG.search(said):
        limit = _LIMIT.search(f"{getattr(error, 'body', '')} {said}")
        return WindowError(
            f"The request is too long for the context window of {model}. Turn a context off, start a new chat, "
            f"or give the window's size in Settings so that data is cut to fit.{quote}",
            int(limit[1].replace(",", "")) if limit else None,
        )
    if status and _NO_TOOLS.search(said):
        return NoToolsError(model)
    if status == 404:
        return ModelError(
            f"{server} does not know this model or path (HTTP 404). Check the model's name, and the server's URL, "
            f"which usually ends in /v1.{quote}"
        )
    if status:
        return ModelError(f"{server} answered HTTP {status}.{quote}")
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in chain):
        return ModelError(
            f"The certificate of {server} is not trusted. Add your company's CA file in Settings."
        )
    if any(
        isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
        for cause in chain
    ):
        return ModelError(
            f"{server} could not be reached. Check that it is running, and its URL in Settings."
        )
    if any(isinstance(cause, httpx2.TimeoutException) for cause in chain):
        return ModelError(f"{server} took too long to answer. Retry, or choose a quicker model.")
    if any(
        isinstance(cause, httpx2.TransportError | library.ModelConnectionError) for cause in chain
    ):
        return dropped(server)
    return ModelError(
        f"{server} gave an answer that could not be used: {said or type(error).__name__}."
    )


def dropped(server: str) -> ModelError:
    return ModelError(f"The connection to {server} dropped before the answer was complete. Retry.")


def _status(error: Exception) -> int | None:
    if isinstance(error, httpx2.HTTPStatusError):
        return error.response.status_code
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else None


def _said(error: Exception) -> str:
    body = (
        error.response.text
        if isinstance(error, httpx2.HTTPStatusError)
        else getattr(error, "body", None)
    )
    while isinstance(body, dict) and (
        inner := body.get("message") or body.get("error") or body.get("detail")
    ):
        body = inner
    return " ".join(str(body or getattr(error, "message", error)).split())


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
