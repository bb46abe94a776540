"""Addresses that a response leads to: its next page, or the detail of an item."""

from collections.abc import Mapping
from dataclasses import dataclass

import httpx2

from livectx.call.escaping import TemplateValues, percent_once
from livectx.call.fetch import parse_url, stays_with
from livectx.call.mask import unmask
from livectx.definition import Context
from livectx.definition.address import split
from livectx.definition.template import Secret
from livectx.errors import CallError
from livectx.store.records import Request, Response


@dataclass(frozen=True)
class Fetched:
    """A response, with what a request that follows it needs to know."""

    response: Response
    url: httpx2.URL
    """Where it came from, after redirects."""
    sent_secrets: dict[str, str]
    """The secrets that this API has been sent, and so may be sent back to it."""


def resolve(
    link: str, fetched: Fetched, request: Request, context: Context, secrets: Mapping[str, str]
) -> str:
    """The URL of a link, on the origin of `request`, with the keys of the context's own URL."""
    encoded = {name: percent_once(value) for name, value in fetched.sent_secrets.items()}
    try:
        url = fetched.url.join(unmask(link, encoded)).copy_with(fragment=None)
    except (httpx2.InvalidURL, ValueError):
        raise CallError("The link is no URL. For a cursor, name its variable in [pages].") from None
    if not stays_with(parse_url(request.url), url):
        raise CallError(
            f"The link leads to {url.scheme}://{url.netloc.decode()}, not to the API's own origin."
        )
    # An API that is careful with keys leaves them out of its links.
    address, values = split(context.url), TemplateValues({}, {}, secrets)
    keys = []
    for parameter in (address.query or "").split("&"):
        name, _, value = parameter.partition("=")
        if isinstance(address.template.whole(value), Secret) and name not in url.params:
            keys.append(values.in_url(address.template, parameter))
    if not keys:
        return str(url)
    return str(url) + ("&" if url.query else "?") + "&".join(keys)
