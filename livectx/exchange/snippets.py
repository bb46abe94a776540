"""A context as text to paste elsewhere: a curl command, Python, a tool schema, an MCP client's configuration."""

import json
import re
import shlex
import sys
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from pprint import pformat
from typing import Any, Literal

from livectx.call import Pipeline, Request
from livectx.call.escaping import TemplateValues, percent_once
from livectx.call.oauth import TOKEN
from livectx.call.request import fill_plain, render_url
from livectx.definition import Context, Input, inputs, secret_names
from livectx.definition.address import split
from livectx.definition.body_kind import body_kind
from livectx.definition.keys import rename_secrets
from livectx.definition.tool import tools
from livectx.shrink import jsontext

_SPECIAL = {"json": r'["\\\x00-\x1f]', "xml": "[&<>\"']"}
_STAND_INS: dict[str, Any] = {"integer": 1, "number": 1, "boolean": True, "object": {}}


def sample_arguments(context: Context, given: Mapping[str, Any]) -> dict[str, Any]:
    """What was given, else an example, else a stand-in for what is required."""

    def sample(item: Input) -> Any:
        value = item.sample
        if value is None and item.required:
            value = _STAND_INS.get(
                item.spec.items or item.spec.type, item.name.upper().replace("_", "-").strip("-")
            )
        return (
            [value] if item.spec.type == "array" and not isinstance(value, list | None) else value
        )

    samples = {item.name: sample(item) for item in inputs(context)}
    return {name: value for name, value in (samples | dict(given)).items() if value is not None}


async def as_curl(
    pipeline: Pipeline, context: Context, arguments: Mapping[str, Any], held: Mapping[str, str]
) -> str:
    """For a POSIX shell. Only secrets expand: they are marked with a random word that no value can imitate."""
    mark = f"S{uuid.uuid4().hex.upper()}_"
    marked = rename_secrets(context, {name: mark + name for name in secret_names(context)})
    request = await pipeline.shown_request(marked, arguments)
    secret = re.compile(rf"\$\{{{mark}(\w+)\}}")

    def quoted(text: str) -> str:
        pieces = secret.split(text)
        words = (
            f'"${{{piece}}}"' if i % 2 else piece and shlex.quote(piece)
            for i, piece in enumerate(pieces)
        )
        return "".join(words) or "''"

    def needs_encoding(pair: str) -> bool:
        found = secret.fullmatch(pair.partition("=")[2])
        return bool(found and percent_once(value := held.get(found[1], "")) != value)

    lines, headers = [], dict(request.headers)
    if (auth := marked.auth) and auth.type == "oauth2":
        shown = TemplateValues({}, {}, None)
        client = f"{fill_plain(auth.client_id, shown)}:{fill_plain(auth.client_secret, shown)}"
        scope = (
            f" --data-urlencode {quoted('scope=' + fill_plain(auth.scope, shown))}"
            if auth.scope
            else ""
        )
        ask = f"curl {quoted(render_url(split(auth.token_url.strip()), shown))} -u {quoted(client)}{scope}"
        lines += [
            f"# {TOKEN} is the access_token from:",
            f"# {' '.join(ask.split())} -d grant_type=client_credentials",
        ]
        headers["Authorization"] = f"Bearer ${{{mark}{TOKEN}}}"

    address, _, query = request.url.partition("?")
    kept = "&".join(pair for pair in query.split("&") if not needs_encoding(pair))
    url = f"{address}?{kept}" if kept else address
    options = [("--url-query", pair) for pair in query.split("&") if needs_encoding(pair)]
    if not marked.header("Authorization") and (
        basic := re.fullmatch("Basic <(.*)>", headers.get("Authorization", ""))
    ):
        options.append(("-u", basic[1]))
        del headers["Authorization"]
    options += [
        ("-H", f"{name}: {value}" if value else f"{name};") for name, value in headers.items()
    ]
    pairs = request.body.split("&")
    if body_kind(marked) == "form" and any(map(needs_encoding, pairs)):
        options += [
            ("--data-urlencode" if needs_encoding(pair) else "--data-raw", pair) for pair in pairs
        ]
    elif request.body:
        options.append(("--data-raw", request.body))
    if (kind := body_kind(marked)) in _SPECIAL:  # a shell puts a variable in as it is
        names = [
            name
            for name in secret.findall(request.body)
            if re.search(_SPECIAL[kind], held.get(name, ""))
        ]
        lines += [
            f"# Set {name} to its value as escaped for {kind.upper()}."
            for name in dict.fromkeys(names)
        ]
    start = " ".join(["curl", *_switches(request, secret.sub("", url)), quoted(url)])
    return "\n".join(
        [
            *lines,
            " \\\n  ".join([start, *(f"{option} {quoted(value)}" for option, value in options)]),
        ]
    )


def _switches(request: Request, url: str) -> list[str]:
    implied = "POST" if request.body else "GET"
    return ["-g"] * bool(re.search(r"[\[\]{}]", url)) + ["-X", request.method] * (
        request.method != implied
    )


def as_python(home: Path, context: Context, arguments: Mapping[str, Any]) -> str:
    values = pformat(json.loads(jsontext.dumps(dict(arguments))), width=200, sort_dicts=False)
    return (
        "from livectx import Workspace\n\n"
        f"with Workspace({str(home)!r}) as ws:\n"
        f"    result = ws.call({context.name!r}{f', {values}' if arguments else ''})\n"
        "print(result.text if result.ok else result.error)"
    )


def as_schema(contexts: Sequence[Context], style: Literal["openai", "anthropic"]) -> str:
    """The list that a provider's API takes as `tools`."""
    schemas = [
        tool.as_openai() if style == "openai" else tool.as_anthropic() for tool in tools(contexts)
    ]
    return json.dumps(schemas, indent=2, ensure_ascii=False)


def as_mcp_config(home: Path, names: Sequence[str]) -> str:
    """Clients start servers with their own PATH and folder, so everything in it is absolute."""
    arguments = [
        "-m",
        "livectx",
        "mcp",
        *["--"] * any(name.startswith("-") for name in names),
        *names,
    ]
    server = {"command": sys.executable, "args": arguments, "env": {"LIVECTX_HOME": str(home)}}
    return json.dumps({"mcpServers": {"livectx": server}}, indent=2, ensure_ascii=False)
