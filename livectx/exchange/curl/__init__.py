"""curl commands as contexts. No shell is run, and no file that a command names is read."""

import re
from typing import Any

from msgspec.structs import replace

from livectx.definition import Context, from_table, secret_names
from livectx.definition.address import split
from livectx.definition.keys import free_name, is_credential, may_hold_key, rename_secrets
from livectx.definition.model import name_key
from livectx.definition.template import escape
from livectx.errors import UsageError
from livectx.exchange.curl.request import CurlRequest, request_of
from livectx.exchange.curl.shell import VARIABLE, Command, commands, holds_curl
from livectx.exchange.names import secret_name, variable_name
from livectx.exchange.offer import Item, Offer, Unsupported

__all__ = ["holds_curl", "read_curl"]

_WORDS = r"[^\W\d][\w .-]*+"
_IN_URL = re.compile(
    r"\\(?P<escaped>[\[\]{}])"
    rf"|(?P<lead>[?&](?P<field>[\w.-]++)=)?(?:\{{\{{(?P<twice>{_WORDS})\}}\}}|\{{(?P<once>{_WORDS})\}})"
    rf"|(?<=/)<(?P<angled>{_WORDS})>"
    r"|(?P<glob>\{[\w.-]++(?:,[\w.-]++)+\}|\[(?:[0-9]+-[0-9]+|[a-z]-[a-z])(?::[0-9]+)?\])"
    r"|\{(?:[^{}]++|\{[^{}]*+\})*+\}|."
)
_PLAIN_SEGMENT = re.compile(r"[^\W\d_]{2,16}([-_.][^\W\d_]{1,16}){0,3}")
_AWS_HOST = re.compile(
    r"https?://(?:[\w-]+\.)*(?P<service>[\w-]+)\.(?P<region>[a-z]{2}-[a-z-]+-\d)\."
)
_AWS_TOKEN = "x-amz-security-token"
# What documentation writes where the reader's key belongs.
_PLACEHOLDER = re.compile(
    r"\$\{?(?P<name>[A-Z][A-Z0-9_]{2,})\}?"
    r"|<[^<>]+>|\{\{?[\w .-]+\}\}?|\[[A-Za-z _-]+\]|(?i:your[-_ ][a-z_ -]+)"
)


def read_curl(text: str) -> Offer:
    """An item for each curl command in `text`."""
    items: list[Item] = []
    names: set[str] = set()
    for number, command in enumerate(commands(text), 1):
        try:
            context, notices = _context(command)
        except UsageError as error:
            items.append(Item(str(number), f"curl command {number}", reason=str(error)))
        else:
            name = free_name(context.name, lambda name: name_key(name) in names, " ")
            names.add(name_key(name))
            items.append(
                Item(str(number), name, replace(context, name=name), notices=tuple(notices))
            )
    if not items:
        raise UsageError(
            "There is no curl command here. In a browser's Network tab, choose Copy as cURL."
        )
    return Offer("curl", items)


def _context(command: Command) -> tuple[Context, list[str]]:
    if command.problem:
        raise Unsupported(command.problem)
    request = request_of(command)
    url = _url_template(request)
    table: dict[str, Any] = {
        "name": _name(url),
        "url": url,
        "mode": "pull",
        "method": request.method,
    }
    table["headers"] = {name: _template(value) for name, value in request.headers.items()}
    table["body"] = _template(request.body)
    if request.aws_sigv4 is not None:
        table["auth"] = _aws(request, table["headers"])
    elif request.user is not None and "authorization" not in map(str.lower, request.headers):
        table["auth"] = _basic(request.user)
    if request.timeout.strip("0."):
        table["timeout_seconds"] = request.timeout
    context = from_table(table)
    keys = {name: value for name, value in command.keys.items() if name in secret_names(context)}
    context = _without_placeholders(replace(context, pasted=context.pasted | keys))

    notices = request.notices
    if command.piped:
        notices.append("What follows the | was left out. A processing function can do its job.")
    if may_hold_key(split(context.url).path):
        notices.append(
            "If the long code in the URL's path is a key, store it as a secret "
            "and write ${NAME} there."
        )
    return context, notices


def _template(text: str) -> str:
    """A template that sends exactly `text`, with a secret for each shell variable."""
    return VARIABLE.sub(r"${\1}", escape(text))


def _url_template(request: CurlRequest) -> str:
    def piece(found: re.Match[str]) -> str:
        if found["glob"] and request.globs:
            raise Unsupported(
                f"{found['glob']} makes curl send several requests, which is not supported. "
                "Add -g to send it as it is."
            )
        if found["escaped"] and request.globs:
            return found["escaped"].replace("{", "\\{")
        name = found["twice"] or found["angled"]
        if request.globs and not name:
            name = found["once"]
        if not name:
            return found[0].replace("{", "\\{")
        lead = found["lead"] or ""
        if is_credential(found["field"] or "") or is_credential(name, "short"):
            return f"{lead}${{{secret_name(name)}}}"
        slot = f"{{{variable_name(name)}}}"
        follows_dollar = not lead and found.string.endswith("$", 0, found.start())
        return f"{{{slot}}}" if follows_dollar else lead + slot

    url = re.sub(r"\$\{([A-Z_][A-Z0-9_]*)\}", "\x00\\1\x01", request.url)
    url = VARIABLE.sub(r"${\1}", _IN_URL.sub(piece, url))
    query = _template(request.query).replace("#", "%23").replace("\n", "%0A").replace("\t", "%09")
    if not query or ("?" in url and url.endswith(("?", "&"))):
        return url + query
    return f"{url}&{query}" if "?" in url else f"{url}?{query}"


def _basic(credentials: str) -> dict[str, str]:
    user, colon, password = credentials.partition(":")
    if not colon and VARIABLE.fullmatch(user):
        raise Unsupported(
            '-u with one variable for both parts is not supported. Write -u "$LOGIN:$PASSWORD".'
        )
    return {
        "type": "basic",
        "user": _template(user),
        "password": _template(password) if colon else "${PASSWORD}",
    }


def _aws(request: CurlRequest, headers: dict[str, str]) -> dict[str, str]:
    """The sign-in for `--aws-sigv4 aws:amz:REGION:SERVICE`. A session token leaves `headers`."""
    provider, prefix, region, service = f"{request.aws_sigv4}:::".split(":")[:4]
    if provider.lower() != "aws" or prefix.lower() != "amz":
        raise Unsupported("--aws-sigv4 is supported only as aws:amz:REGION:SERVICE.")
    in_host = _AWS_HOST.match(request.url)
    if in_host:
        region = region or in_host["region"]
        service = service or in_host["service"]
    if not (region and service and request.user):
        raise Unsupported(
            '--aws-sigv4 needs aws:amz:REGION:SERVICE, and -u "$ACCESS_KEY:$SECRET_KEY".'
        )
    keys = _basic(request.user)
    tokens = [headers.pop(name) for name in list(headers) if name.lower() == _AWS_TOKEN]
    return {
        "type": "aws",
        "access_key": keys["user"],
        "secret_key": keys["password"],
        "session_token": "".join(tokens),
        "region": _template(region),
        "service": _template(service),
    }


def _without_placeholders(context: Context) -> Context:
    """`<YOUR_KEY>` is no key, so its secret is left to be entered."""
    keys = {}
    names = {}
    for name, value in context.pasted.items():
        placeholder = _PLACEHOLDER.fullmatch(value)
        if not placeholder:
            keys[name] = value
        elif placeholder["name"]:
            names[name] = placeholder["name"]
    return rename_secrets(replace(context, pasted=keys), names)


def _name(url: str) -> str:
    """The site and the last plain words of the path, as in `Github search repositories`."""
    address = split(url)
    labels = re.findall(r"(?<![^./])[^\W\d_][\w-]*(?=\.)", address.origin)
    site = max((label for label in labels if label not in ("api", "www")), key=len, default="")
    segments = [re.sub(r"\.[a-z]{2,7}$", "", segment) for segment in address.path.split("/")]
    plain = [part for part in segments if _PLAIN_SEGMENT.fullmatch(part) and part != "api"]
    words = re.findall(r"[^\W_]+", " ".join([site, *plain[-2:]]))
    name = " ".join(words)[:120] or "Imported request"
    return name[0].upper() + name[1:]
