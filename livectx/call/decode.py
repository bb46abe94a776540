"""From received bytes to masked text, and from a failing status to advice."""

import re
import time

from httpx2 import URL, codes
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from livectx.call.mask import Mask
from livectx.call.transport import Received
from livectx.errors import CallError
from livectx.shrink import jsontext
from livectx.store.records import Response

_BINARY_TYPE = re.compile(
    r"(image|audio|video|font)/(?!svg)|application/(pdf|zip|gzip|x-protobuf|vnd\.openxml)"
)
_CONTROL = re.compile(r"[\x00-\x07\x0e-\x1a]")
_WEB_PAGE = re.compile(r"\s*(<[?!][^>]*>\s*)*<(!doctype html|html|head|body)[\s>]", re.IGNORECASE)
_NOT_WORDS = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.IGNORECASE | re.DOTALL)
_SIGN_IN_ADDRESS = re.compile(r"\b(log-?[io]n|sign-?in|sso|saml2?|oauth2?|auth(orize)?)\b")
_PASSWORD_FIELD = re.compile(r"""type=["']?password""", re.IGNORECASE)
_QUOTED_LENGTH = 500
_GARBLED = (
    "Some characters could not be decoded, and stand as \ufffd: "
    "the API's text is not in the charset that it was read in."
)
_ASKS_PASSWORD = "This web page asks for a password, so it may stand in place of the data."
_PARTIAL = "The API sent only a part of the content (HTTP 206)."
_ADVICE = {
    400: "Check the values and the body.",
    401: "The API did not accept the credentials. "
    "Check the key or sign-in, and that it has not expired.",
    403: "The API refused access. Check the key and its permissions.",
    404: "Check the URL's path and the values.",
    405: "Check the HTTP method.",
    407: "The proxy wants a sign-in. Put the user and password in the proxy's URL.",
    415: "Check the Content-Type header.",
    422: "Check the values and the body.",
    429: "The API is limiting calls. Wait, or set a cache.",
}


def media_type(headers: dict[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def decode(received: Received, mask: Mask, default_charset: str = "") -> Response:
    response, body = received.response, received.body
    headers = {
        mask(name): mask(value) for name, value in response.headers.items() if name != "set-cookie"
    }
    charset = http_content_type_encoding(headers.get("content-type"))
    if not charset and not jsontext.starts_as_json(body[:200].decode("latin-1")):
        charset = html_body_declared_encoding(body)
    _, text = html_to_unicode(f"text/plain; charset={charset or default_charset or 'utf-8'}", body)
    kind = media_type(headers)
    if body and _is_binary(kind, text):
        if response.is_success:
            raise CallError(
                f"The response is binary ({kind or 'of no stated type'}, {len(body):,} bytes), "
                "which a model cannot read. "
                "Ask the API for JSON or text, perhaps with an Accept header."
            )
        text = ""
    caveats = []
    if "\ufffd" in text:
        caveats.append(_GARBLED)
    if response.status_code == codes.PARTIAL_CONTENT:
        caveats.append(_PARTIAL)
    if asks_for_password(text):
        caveats.append(_ASKS_PASSWORD)
    text = mask(text) if response.is_success else mask.error(text)
    return Response(
        response.status_code, headers, text, len(body), time.time(), caveats=tuple(caveats)
    )


def _is_binary(kind: str, text: str) -> bool:
    if _BINARY_TYPE.match(kind) or text.startswith("%PDF-"):
        return True
    start = text[:4096]
    strays_allowed = 2 + len(start) / 50  # compressed bytes hold four times as many
    return len(_CONTROL.findall(start)) > strays_allowed


def is_web_page(text: str) -> bool:
    return bool(_WEB_PAGE.match(text, 0, 4096))


def excerpt(text: str) -> str:
    """The start of a response on one line, for a message. Of a web page, only the words."""
    if is_web_page(text):
        text = _NOT_WORDS.sub(" ", text[:500_000]).strip() or "(a web page with no text)"
    line = " ".join(text[:20_000].split())
    return line if len(line) <= _QUOTED_LENGTH else f"{line[:_QUOTED_LENGTH]}…"


def asks_for_password(text: str) -> bool:
    return is_web_page(text) and bool(_PASSWORD_FIELD.search(text))


def is_sign_in_address(address: str) -> bool:
    return bool(_SIGN_IN_ADDRESS.search(address.lower().replace("_", "-")))


def led_to_sign_in(asked: URL, reached: URL) -> bool:
    began_there = is_sign_in_address(asked.host + asked.path)
    return is_sign_in_address(reached.host + reached.path) and not began_there


def check_not_sign_in(response: Response, asked: URL, reached: URL) -> None:
    """Fail if redirects led from the API's address to a sign-in page."""
    if is_web_page(response.text) and led_to_sign_in(asked, reached):
        raise CallError(
            f"The API redirected to a sign-in page at {reached.host}. Check the key or sign-in. "
            f"The page says: {excerpt(response.text)}"
        )


def check_status(response: Response) -> None:
    if codes.is_success(response.status):
        return
    message = f"HTTP {response.status} {codes.get_reason_phrase(response.status)}".strip()
    if response.text.strip():
        message += f": {excerpt(response.text)}"
    if response.status in _ADVICE:
        message += f"\n{_ADVICE[response.status]}"
    elif codes.is_server_error(response.status):
        message += "\nThe fault is the API's, and may pass."
    raise CallError(message)
