"""The request that curl would send for a command's options. Shell variables stay marked."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote_plus

from livectx.definition.body_kind import CONTENT_TYPES
from livectx.exchange.curl.options import read_options
from livectx.exchange.curl.shell import VARIABLE, Command
from livectx.exchange.names import header_name
from livectx.exchange.offer import Unsupported

_TRANSFER_HEADERS = ("accept-encoding", "connection", "content-length", "transfer-encoding")


@dataclass
class CurlRequest:
    url: str
    query: str = ""
    """What -G and --url-query add to the URL."""
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""
    user: str | None = None
    aws_sigv4: str | None = None
    timeout: str = ""
    globs: bool = True
    notices: list[str] = field(default_factory=list)


def request_of(command: Command) -> CurlRequest:
    options = read_options(command.words)
    last = dict(options)
    request = CurlRequest(_url(options), user=last.get("user"), timeout=last.get("max-time", ""))
    request.globs = "globoff" not in last
    request.aws_sigv4 = last.get("aws-sigv4")

    data = [(name, value) for name, value in options if name.startswith(("data", "json"))]
    body = ""
    for index, (name, value) in enumerate(data):
        if index and name != "json":
            body += "&"
        body += _data(name, value, command.stdin)
    query = [_url_query(value) for name, value in options if name == "url-query"]
    has_body = bool(data) and "get" not in last
    if has_body:
        request.body = body
    else:
        query.insert(0, body)
    request.query = "&".join(filter(None, query))
    request.method = last.get("request", "POST" if has_body else "GET").upper()
    if request.method not in ("GET", "POST"):
        method = VARIABLE.sub(r"$\1", request.method)[:20]
        raise Unsupported(f"-X {method} is not supported: a context sends GET or POST.")

    lines = [value for name, value in options if name == "header"]
    _set_headers(request, lines, _implied_headers(options, has_body=has_body))
    if "path-as-is" in last and re.search(r"/\.\.?(/|$)", request.url.partition("?")[0]):
        raise Unsupported("--path-as-is is not supported: . and .. in a path are always resolved.")
    return request


def _implied_headers(options: list[tuple[str, str]], *, has_body: bool) -> dict[str, str]:
    """Those that options other than -H add. An empty one is not sent."""
    last = dict(options)
    cookies = [_cookie(value) for name, value in options if name == "cookie" and value]
    headers = {
        "User-Agent": last.get("user-agent", ""),
        "Referer": last.get("referer", "").removesuffix(";auto"),
        "Cookie": "; ".join(cookies),
    }
    if "oauth2-bearer" in last:
        headers["Authorization"] = f"Bearer {last['oauth2-bearer']}"
    if "range" in last:
        headers["Range"] = f"bytes={last['range']}"
    if "json" in last:
        headers["Content-Type"] = CONTENT_TYPES["json"]
        headers["Accept"] = CONTENT_TYPES["json"]
    elif has_body:
        headers["Content-Type"] = CONTENT_TYPES["form"]
    return headers


def _url_query(value: str) -> str:
    return value[1:] if value.startswith("+") else _encoded(value, None)


def _url(options: list[tuple[str, str]]) -> str:
    urls = [value.strip() for name, value in options if name == "url" and value.strip()]
    if not urls:
        raise Unsupported("The command has no URL.")
    if len(urls) > 1:
        raise Unsupported(
            f"curl would read {len(urls)} URLs in this command, and a context has one. "
            "If it has only one, a value with spaces in it lacks its quotes."
        )
    url = re.sub(r"^<(https?://.*)>$", r"\1", urls[0]).partition("#")[0]
    scheme = re.match(r"([A-Za-z][A-Za-z0-9+.-]*)://", url)
    if scheme:
        if scheme[1].lower() not in ("http", "https"):
            raise Unsupported(
                f"{scheme[0]} is not supported: a context's URL starts with https:// or http://."
            )
        return url
    if re.match(r"[{<\[/]", url) and not re.match(r"\[[0-9a-fA-F:]+\]", url):
        raise Unsupported(
            "The URL does not start with an address. Write the API's own there, from https:// on."
        )
    is_host = re.match(r"\x00\w*(HOST|HOSTNAME|DOMAIN)\x01|\x00\w+\x01[.:]", url)
    return url if VARIABLE.match(url) and not is_host else f"http://{url}"


def _from_file(option: str, name: str, stdin: str | None) -> str:
    if name != "-" or stdin is None:
        shown = VARIABLE.sub(r"$\1", name)[:60]
        raise Unsupported(
            f"{option} @{shown} is not supported: an import reads no file. "
            "Paste what the file holds."
        )
    return stdin


def _data(option: str, value: str, stdin: str | None) -> str:
    if option == "data-urlencode":
        return _encoded(value, stdin)
    if option == "data-raw" or not value.startswith("@"):
        return value
    text = _from_file("-d" if option == "data" else f"--{option}", value[1:], stdin)
    return text if option in ("data-binary", "json") else text.replace("\n", "")


def _encoded(value: str, stdin: str | None) -> str:
    """`name=content`, `=content`, `content` or `name@file`, as --data-urlencode reads them."""
    name, mark, content = value.partition("=" if "=" in value else "@")
    if not mark:
        content = value
        name = ""
    elif mark == "@":
        content = _from_file("--data-urlencode", content, stdin)
    encoded = quote_plus(content, safe="\x00\x01")
    return f"{name}={encoded}" if name else encoded


def _cookie(value: str) -> str:
    if "=" not in value and not VARIABLE.fullmatch(value):
        raise Unsupported(
            "-b (--cookie) with a file is not supported: an import reads no file. "
            "Paste the cookies."
        )
    return value


def _set_headers(request: CurlRequest, lines: list[str], implied: dict[str, str]) -> None:
    """`Name:` takes away a header that curl would add, and `Name;` sends an empty one."""
    given: dict[str, tuple[str, list[str]]] = {}
    for line in lines:
        if line.startswith("@"):
            _from_file("-H", line[1:], None)
        name, colon, value = (part.strip() for part in line.partition(":"))
        if VARIABLE.search(name):
            raise Unsupported(
                "A shell variable in a header's name is not supported. "
                'Write it as -H "Name: $VALUE".'
            )
        if name and (colon or name.endswith(";")):
            name = name.rstrip(";")
            _, values = given.setdefault(name.lower(), (header_name(name), []))
            if value or not colon:
                values.append(value)
        elif name:
            request.notices.append("A header without a colon was left out, as curl leaves it out.")
    for name, value in implied.items():
        if value:
            given.setdefault(name.lower(), (name, [value]))
    for key, (name, values) in given.items():
        is_always_sent = key in ("accept", "user-agent") or (key == "content-type" and request.body)
        if values and key not in _TRANSFER_HEADERS:
            separator = "; " if key == "cookie" else ", "
            request.headers[name] = separator.join(dict.fromkeys(values))
        elif not values and is_always_sent:
            request.notices.append(
                f"The command takes away {name}, which is not supported: livectx sends its own."
            )
        if values and key in ("if-none-match", "if-modified-since"):
            request.notices.append(
                f"With {name}, the API may answer 304 and send no data. Remove that header."
            )
