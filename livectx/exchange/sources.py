"""Getting a source's text from a file or a URL, and telling what kind it is."""

import asyncio
import re
from pathlib import Path
from typing import BinaryIO

from livectx.definition import Context
from livectx.definition.files import decode
from livectx.definition.template import escape
from livectx.errors import CallError, DefinitionError, NotFoundError, UsageError
from livectx.exchange.curl import holds_curl, read_curl
from livectx.exchange.documents import read_document
from livectx.exchange.files import read_definitions
from livectx.exchange.offer import MAX_BYTES, TOO_LARGE, Offer
from livectx.exchange.openapi import read_openapi

_SECONDS = 60
_OPENAPI = re.compile(
    r"""^["']?(?:openapi|swagger)["']?[ \t]*:|\A\s*[{\[]\s*["'{\]}]""", re.MULTILINE
)
_DEFINITION = re.compile(
    r"""^[ \t]*(?:["']?(?:name|url|mode)["']?[ \t]*=|\[\[?(?:contexts|connections)\])""",
    re.MULTILINE,
)
_FIRST_LINE = re.compile(r"^[^\S\n]*+[^#\s].{0,2000}", re.MULTILINE)
_UNKNOWN = "This is not a curl command, an OpenAPI document or a livectx file."


def read_source(source: str | bytes, address: str = "", base_url: str = "") -> Offer:
    if len(source) > MAX_BYTES:
        raise UsageError(TOO_LARGE)
    text = decode(source) if isinstance(source, bytes) else source.removeprefix("\ufeff")
    is_fenced = text.lstrip().startswith("```") and text.count("```") == 2
    if is_fenced:
        text = text.lstrip().partition("\n")[2].rpartition("```")[0] or text.replace("```", "")
    if not text.strip():
        raise UsageError("There is nothing to import: it is empty.")
    if re.match(r"\s*<(!doctype|html)", text, re.IGNORECASE):
        raise UsageError(
            "This is a web page. Look on it for the link to the document itself, "
            "such as openapi.json."
        )
    # Notes and descriptions may quote a curl command, and a command's body may look like anything.
    line = _FIRST_LINE.search(text)
    first = line[0].strip() if line else ""
    if holds_curl(first) and not first.startswith("{"):
        return read_curl(text)
    if _OPENAPI.search(text) and not re.match(r"\[\[?\w|[\w.\"']+\s*=", first):
        return _read_api(text, address, base_url)
    if _DEFINITION.search(text):
        try:
            return read_definitions(text)
        except DefinitionError:
            if not holds_curl(text) or re.search(r"^(name|url) = [\"'“]", text, re.MULTILINE):
                raise
    if holds_curl(text):
        return read_curl(text)
    if re.search(r"(?i)\bInvoke-(WebRequest|RestMethod)\b|^fetch\(", text):
        raise UsageError(f"{_UNKNOWN} In a browser's Network tab, choose Copy as cURL.")
    if re.search(r"\b(openapi|swagger)\W{0,2}:", text):
        return _read_api(text, address, base_url)
    raise UsageError(_UNKNOWN)


def _read_api(text: str, address: str, base_url: str) -> Offer:
    root = read_document(text)
    if isinstance(root, dict) and ("openapi" in root or "swagger" in root):
        return read_openapi(root, address, base_url)
    raise UsageError(f"{_UNKNOWN} An OpenAPI document has the key openapi or swagger at its top.")


def read_stream(stream: BinaryIO) -> bytes:
    """No more is read than shows that the limit is passed."""
    return stream.read(MAX_BYTES + 1)


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return read_stream(file)
    except OSError as error:
        raise NotFoundError(f"Cannot read {path}: {error.strerror}.") from None


async def download(url: str, ca_file: str) -> tuple[bytes, str]:
    """The document and its final address, under a call's rules for proxies, redirects and size."""
    from livectx.call.escaping import TemplateValues
    from livectx.call.fetch import Fetcher
    from livectx.call.mask import Mask
    from livectx.call.request import render
    from livectx.call.transport import Pools

    request = render(Context("Import", escape(url.strip())), TemplateValues({}, {}, {}))
    pools = Pools()
    try:
        async with asyncio.timeout(_SECONDS):
            received = await Fetcher(pools, ca_file, Mask({}), _SECONDS).fetch(request)
    except TimeoutError:
        raise CallError(f"The document did not arrive within {_SECONDS} seconds.") from None
    finally:
        await pools.close()
    if not received.response.is_success:
        raise CallError(
            f"The address answered HTTP {received.response.status_code}. "
            "If the document needs a sign-in, download it and import the file."
        )
    return received.body, str(received.response.request.url)
