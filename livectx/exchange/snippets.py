"""A context as text to paste: a curl command, Python, a tool schema or an MCP configuration."""

import json
import re
import shlex
import sys
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from pprint import pformat
from typing import Any, Literal

from msgspec.structs import replace

from livectx.call import Pipeline, Request
from livectx.call.escaping import TemplateValues, percent_once
from livectx.call.request import fill_plain, render_url
from livectx.call.signin import TOKEN
from livectx.definition import Auth, Context, Input, inputs, secret_names
from livectx.definition.address import split
from livectx.definition.body_kind import body_kind
from livectx.definition.keys import rename_secrets
from livectx.definition.tool import Tool
from livectx.shrink import jsontext

_SPECIAL = {"json": r'["\\\x00-\x1f]', "xml": "[&<>\"']"}
_STAND_INS: dict[str, Any] = {"integer": 1, "number": 1, "boolean": True, "object": {}}


def sample_arguments(context: Context, given: Mapping[str, Any]) -> dict[str, Any]:
    """What was given, else an example, else a stand-in for what is required."""
    samples = {item.name: _sample(item) for item in inputs(context)}
    return {name: value for name, value in (samples | dict(given)).items() if value is not None}


def _sample(item: Input) -> Any:
    value = item.sample
    if value is None and item.required:
        text = item.name.upper().replace("_", "-").strip("-")
        value = _STAND_INS.get(item.spec.items or item.spec.type, text)
    if item.spec.type == "array" and not isinstance(value, list | None):
        return [value]
    return value


class _Shell:
    """Words for a POSIX shell, in which only secrets expand.

    A secret's name is marked with a random word, which no value can imitate.
    """

    def __init__(self, held: Mapping[str, str]) -> None:
        self.held = held
        self.mark = f"S{uuid.uuid4().hex.upper()}_"
        self.secret = re.compile(rf"\$\{{{self.mark}(\w+)\}}")

    def quoted(self, text: str) -> str:
        word = ""
        for index, piece in enumerate(self.secret.split(text)):
            if index % 2:
                word += f'"${{{piece}}}"'
            elif piece:
                word += shlex.quote(piece)
        return word or "''"

    def needs_encoding(self, pair: str) -> bool:
        """Whether `name=value` has a secret that a URL or a form cannot hold as it is."""
        secret = self.secret.fullmatch(pair.partition("=")[2])
        value = self.held.get(secret[1], "") if secret else ""
        return percent_once(value) != value


async def as_curl(
    pipeline: Pipeline, context: Context, arguments: Mapping[str, Any], held: Mapping[str, str]
) -> str:
    shell = _Shell(held)
    context = rename_secrets(context, {name: shell.mark + name for name in secret_names(context)})
    # A stand-in for a value, such as CITY, need not fit its variable's pattern or schema.
    lenient = {
        name: replace(variable, pattern="", schema={})
        for name, variable in context.variables.items()
    }
    request = await pipeline.shown_request(replace(context, variables=lenient), arguments)
    headers = dict(request.headers)
    comments = []
    if context.auth and context.auth.type in ("login", "hmac"):
        comments.append(
            f"# Replace what stands in *** with the {context.auth.type} sign-in's value."
        )
    if context.auth and context.auth.type == "oauth2":
        comments += [f"# {TOKEN} is the access_token from:", f"# {_sign_in(context.auth, shell)}"]
        headers["Authorization"] = f"Bearer ${{{shell.mark}{TOKEN}}}"
    comments += _escaping_comments(request.body, body_kind(context), shell)

    url, _, query = request.url.partition("?")
    pairs = query.split("&")
    options = [("--url-query", pair) for pair in pairs if shell.needs_encoding(pair)]
    query = "&".join(pair for pair in pairs if not shell.needs_encoding(pair))
    if query:
        url += f"?{query}"
    basic = re.fullmatch("Basic <(.*)>", headers.get("Authorization", ""))
    if basic and not context.header("Authorization"):
        options.append(("-u", basic[1]))
        del headers["Authorization"]
    if context.auth and context.auth.type == "aws":
        options += _aws_options(context.auth)
        del headers["Authorization"]
    for name, value in headers.items():
        options.append(("-H", f"{name}: {value}" if value else f"{name};"))
    options += _body_options(request.body, body_kind(context), shell)

    start = ["curl", *_switches(request, shell.secret.sub("", url)), shell.quoted(url)]
    lines = [" ".join(start)] + [f"{option} {shell.quoted(value)}" for option, value in options]
    return "\n".join([*comments, " \\\n  ".join(lines)])


def _sign_in(auth: Auth, shell: _Shell) -> str:
    """The command that gets an OAuth2 token, on one line."""
    shown = TemplateValues({}, {}, None)
    url = render_url(split(auth.token_url.strip()), shown)
    client = f"{fill_plain(auth.client_id, shown)}:{fill_plain(auth.client_secret, shown)}"
    command = f"curl {shell.quoted(url)} -u {shell.quoted(client)}"
    if auth.scope:
        scope = f"scope={fill_plain(auth.scope, shown)}"
        command += f" --data-urlencode {shell.quoted(scope)}"
    for name, text in auth.form.items():
        command += f" --data-urlencode {shell.quoted(f'{name}={fill_plain(text, shown)}')}"
    if "grant_type" not in auth.form:
        command += " -d grant_type=client_credentials"
    return " ".join(command.split())


def _aws_options(auth: Auth) -> list[tuple[str, str]]:
    options = [
        ("--aws-sigv4", f"aws:amz:{auth.region}:{auth.service}"),
        ("-u", f"{auth.access_key}:{auth.secret_key}"),
    ]
    if auth.session_token:
        options.append(("-H", f"X-Amz-Security-Token: {auth.session_token}"))
    return options


def _escaping_comments(body: str, kind: str, shell: _Shell) -> list[str]:
    """A shell puts a variable into JSON or XML as it is."""
    if kind not in _SPECIAL:
        return []
    return [
        f"# Set {name} to its value as escaped for {kind.upper()}."
        for name in dict.fromkeys(shell.secret.findall(body))
        if re.search(_SPECIAL[kind], shell.held.get(name, ""))
    ]


def _body_options(body: str, kind: str, shell: _Shell) -> list[tuple[str, str]]:
    pairs = body.split("&")
    if kind == "form" and any(map(shell.needs_encoding, pairs)):
        return [
            ("--data-urlencode" if shell.needs_encoding(pair) else "--data-raw", pair)
            for pair in pairs
        ]
    return [("--data-raw", body)] if body else []


def _switches(request: Request, url: str) -> list[str]:
    switches = []
    if re.search(r"[\[\]{}]", url):
        switches.append("-g")
    implied_method = "POST" if request.body else "GET"
    if request.method != implied_method:
        switches += ["-X", request.method]
    return switches


def as_python(home: Path, env: str, context: Context, arguments: Mapping[str, Any]) -> str:
    values = pformat(json.loads(jsontext.dumps(dict(arguments))), width=200, sort_dicts=False)
    given = f"{context.name!r}, {values}" if arguments else repr(context.name)
    opening = f"{str(home)!r}, env={env!r}" if env else repr(str(home))
    return (
        "from livectx import Workspace\n\n"
        f"with Workspace({opening}) as ws:\n"
        f"    result = ws.call({given})\n"
        "print(result.text if result.ok else result.error)"
    )


def as_schema(tools: Sequence[Tool], style: Literal["openai", "anthropic"]) -> str:
    """The list that a provider's API takes as `tools`."""
    schemas = [tool.as_openai() if style == "openai" else tool.as_anthropic() for tool in tools]
    return json.dumps(schemas, indent=2, ensure_ascii=False)


def as_mcp_config(home: Path, env: str, names: Sequence[str]) -> str:
    """Clients start servers with their own PATH and folder, so everything in it is absolute."""
    arguments = ["-m", "livectx", "mcp"]
    if env:
        arguments += ["--env", env]
    if any(name.startswith("-") for name in names):
        arguments.append("--")
    arguments += names
    server = {"command": sys.executable, "args": arguments, "env": {"LIVECTX_HOME": str(home)}}
    return json.dumps({"mcpServers": {"livectx": server}}, indent=2, ensure_ascii=False)
