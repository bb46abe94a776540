"""From received bytes to masked text, and from a failing status to advice."""

import re
import time

from httpx import codes
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from livectx.call.mask import Mask
from livectx.call.transport import Received
from livectx.errors import CallError
from livectx.store.records import Response

_BINARY_TYPE = re.compile(
    r"(image|audio|video|font)/(?!svg)|application/(pdf|zip|gzip|x-protobuf|vnd\.openxml)"
)
_BINARY_TEXT = re.compile(r"[\x00-\x06]|^%PDF-")
_JSON_START = re.compile(rb"\s*[{\[]")
_ADVICE = {
    400: "Check the values and the body.",
    401: "The API did not accept the credentials. Check the key or sign-in, and that it has not expired.",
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


def decode(received: Received, mask: Mask) -> Response:
    response, body = received.response, received.body
    headers = {
        mask(name): mask(value) for name, value in response.headers.items() if name != "set-cookie"
    }
    charset = http_content_type_encoding(headers.get("content-type"))
    if not charset and not _JSON_START.match(body):
        charset = html_body_declared_encoding(body)
    _, text = html_to_unicode(f"text/plain; charset={charset or 'utf-8'}", body)
    kind = media_type(headers)
    if body and (_BINARY_TYPE.match(kind) or _BINARY_TEXT.search(text, 0, 4096)):
        if response.is_success:
            raise CallError(
                f"The response is binary ({kind or 'of no stated type'}, {len(body):,} bytes), which a model cannot "
                "read. Ask the API for JSON or text, perhaps with an Accept header."
            )
        text = ""
    return Response(response.status_code, headers, mask(text), len(body), time.time())


def check_status(response: Response) -> None:
    if 200 <= response.status < 300:
        return
    start = " ".join(response.text[:2000].split())
    said = f": {start[:500]}{'…' if len(start) > 500 else ''}" if start else ""
    advice = _ADVICE.get(
        response.status,
        "The fault is the API's; try again later." if response.status >= 500 else "",
    )
    status = f"HTTP {response.status} {codes.get_reason_phrase(response.status)}".strip()
    raise CallError(f"{status}{said}\n{advice}".strip())
