"""Signing a request just before each attempt to send it."""

import base64
import hmac
import time
from collections.abc import Mapping

import httpx2

from livectx.call.escaping import TemplateValues
from livectx.call.javascript import Engine
from livectx.call.request import fill_plain
from livectx.call.signin.sessions import auth_headers
from livectx.definition import Auth
from livectx.definition.values import as_text
from livectx.errors import SignInError

_SIGNED_FOR_AWS = ("host", "content-type", "range", "x-amz-")  # a proxy may change the others


async def sign_hmac(
    auth: Auth, secrets: Mapping[str, str], engine: Engine, request: httpx2.Request
) -> None:
    now = int(time.time() * 1000)
    timestamp = now
    if auth.timestamp:
        timestamp = await engine.evaluate(auth.timestamp, "timestamp", {"now": now})
    values = {"timestamp": as_text(timestamp)}
    unsigned = {name: text for name, text in auth.send.items() if "{signature" not in text}
    request.headers.update(auth_headers(unsigned, values, secrets))
    described = {
        "method": request.method,
        "target": request.url.raw_path.decode(),
        "headers": dict(request.headers),
        "body": request.content.decode(errors="replace"),
    }
    code = f"(({{request, timestamp}}) => ( {auth.message.rstrip().rstrip(';')}\n))(placeholders)"
    scope = {"placeholders": {"request": described, "timestamp": timestamp}, "now": now}
    message = await engine.evaluate(code, "message", scope)
    if timestamp is None or not isinstance(message, str):
        raise SignInError("To sign a request, `timestamp` must give a value and `message` text.")
    key = fill_plain(auth.key, TemplateValues({}, {}, secrets))
    digest = hmac.digest(key.encode(), message.encode(), auth.digest)
    values["signature"] = (
        digest.hex() if auth.encoding == "hex" else base64.b64encode(digest).decode()
    )
    request.headers.update(auth_headers(auth.send, values, secrets))


async def sign_aws(auth: Auth, secrets: Mapping[str, str], request: httpx2.Request) -> None:
    """Signature Version 4."""
    from botocore.auth import S3SigV4Auth, SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    def filled(text: str) -> str:
        return fill_plain(text, TemplateValues({}, {}, secrets)).strip()

    signed = AWSRequest(
        request.method,
        str(request.url.copy_with(query=None)),
        headers={
            name: v for name, v in request.headers.items() if name.startswith(_SIGNED_FOR_AWS)
        },
        data=request.content,
        params=request.url.params.multi_items(),
    )
    credentials = Credentials(*map(filled, (auth.access_key, auth.secret_key, auth.session_token)))
    service = filled(auth.service)
    signer = S3SigV4Auth if service == "s3" else SigV4Auth
    signer(credentials, service, filled(auth.region)).add_auth(signed)
    request.headers.update(dict(signed.headers.items()))
