"""What to paste into a client that reaches a context through `livectx serve`, or into Msty."""

import json
import re
import shlex
from dataclasses import dataclass

from livectx import samples
from livectx.definition import Context, Variable, secret_names, to_table
from livectx.definition.tool import Tool
from livectx.paths import SERVE_PORT

SERVER = f"http://127.0.0.1:{SERVE_PORT}"
NOT_TRIED = "This has not been tried in Msty Studio itself."

_AUTHORIZATION = {"Authorization": "Bearer <KEY>"}
_IN_MSTY = {"name", "method", "url", "headers", "body", "mode", "prompt", "process", "notes"}
_NOT_LISTED = {"checks", "not_secrets", "tool_name", "variables"}
_PASS_ON = 'return typeof data === "string" ? data : JSON.stringify(data)'


@dataclass(frozen=True)
class MstyForm:
    fields: dict[str, str]
    """By the labels of Msty Studio's form for a Live Context."""
    advice: str

    def __str__(self) -> str:
        parts = [f"{label}:\n{value or '(empty)'}" for label, value in self.fields.items()]
        return "\n\n".join([*parts, self.advice])


def serve_commands(context: Context, environment: str) -> str:
    name = shlex.quote(context.name)
    if context.name.startswith("-"):
        name = shlex.quote(context.id)
    option = f" --env {shlex.quote(environment)}" if environment else ""
    return f"livectx key add my-client --context {name}\nlivectx serve {name}{option}"


def remote_mcp_config() -> str:
    server = {"type": "http", "url": f"{SERVER}/mcp", "headers": _AUTHORIZATION}
    return json.dumps({"mcpServers": {"livectx": server}}, indent=2)


def msty_form(tool: Tool, commands: str) -> MstyForm:
    """The API itself where Msty can do all that the context does, and else the served URL."""
    context = tool.context
    needs = _beyond_msty(context)
    if needs:
        request = _served_request(tool)
        advice = (
            f"Msty has no field for {', '.join(needs)}, so this goes through livectx. Run these, "
            f"and put the key in place of <KEY>:\n{commands}"
        )
        if context.confirm:
            advice += "\nMsty cannot ask for approval, so turn `confirm` off first."
    else:
        request = (context.method, context.url, context.headers, context.body, context.process)
        secrets = [f"<{name}>" for name in secret_names(context)]
        advice = "Msty calls the API itself, so livectx's log and token limit do not apply."
        if secrets:
            advice += f" Put each secret's value in place of {' and '.join(secrets)}."
    method, url, headers, body, process = request
    fields = {
        "Name": context.name,
        "HTTP Method": method,
        "URL Endpoint": _blank_secrets(url),
        "Request Headers": _blank_secrets(json.dumps(headers, ensure_ascii=False)),
        "Request Body": _blank_secrets(body),
        "Mode": context.mode.title(),
        "Prompt": context.prompt,
        "Processing Function": process,
        "Notes": context.notes,
    }
    return MstyForm(fields, f"{advice}\n{NOT_TRIED}")


def _beyond_msty(context: Context) -> list[str]:
    needs = [key for key in to_table(context) if key not in _IN_MSTY | _NOT_LISTED]
    if any(
        variable != Variable(example=variable.example) for variable in context.variables.values()
    ):
        needs.append("the details of variables")
    if re.search(r"(?<![.\w])response\b", context.process):
        needs.append("the function's `response`")
    if "\\{" in "".join([context.url, context.body, *context.headers.values()]):
        needs.append("an escaped brace")
    if f"//{samples.HOST}" in context.url:
        needs.append("the sample API")
    return needs


def _served_request(tool: Tool) -> tuple[str, str, dict[str, str], str, str]:
    required = tool.schema.get("required", ())
    slots = {
        name: _slot(name, schema.get("description", ""), optional=name not in required)
        for name, schema in tool.schema["properties"].items()
    }
    if tool.context.mode == "pull":
        slots.setdefault("_message", _slot("_message", "The question asked", optional=True))
    url = f"{SERVER}/contexts/{tool.name}"
    if tool.fits_a_query:
        query = "&".join(f"{name}={slot}" for name, slot in slots.items())
        return "GET", f"{url}?{query}" if query else url, _AUTHORIZATION, "", _PASS_ON
    headers = _AUTHORIZATION | {"Content-Type": "application/json"}
    return "POST", url, headers, json.dumps(slots, ensure_ascii=False), _PASS_ON


def _slot(name: str, description: str, *, optional: bool) -> str:
    hint = " ".join(re.sub(r"""['"‘’\\{}]""", " ", description).split())
    mark = "?" if optional else ""
    return f"{{{name}{mark}:'{hint}'}}" if hint else f"{{{name}{mark}}}"


def _blank_secrets(text: str) -> str:
    return re.sub(r"\$\{([A-Z_][A-Z0-9_]*)\}", r"<\1>", text)
