"""The parts of one operation's definition, as they are gathered."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from livectx.definition import Variable
from livectx.definition.values import as_text
from livectx.exchange.names import header_name, secret_name, variable_name, words

_EMPTY_WORDS = {"API", "APIS", "OPEN", "REST", "HTTP", "SWAGGER", "THE", "WEB"}


@dataclass
class RequestParts:
    """Every text in it is a template."""

    api_title: str
    query: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    cookies: dict[str, str] = field(default_factory=dict)
    variables: dict[str, dict[str, Any]] = field(default_factory=dict)
    auth: dict[str, str] = field(default_factory=dict)
    body: str = ""
    notices: list[str] = field(default_factory=list)

    def slot(self, wire_name: str, spec: Variable, *, required: bool) -> str:
        """Declare a variable, and give what stands for it in a template."""
        name = variable_name(wire_name, self.variables)
        self.variables[name] = msgspec.to_builtins(spec, enc_hook=as_text)
        return f"{{{name}}}" if required else f"{{{name}?}}"

    def secret(self, wanted: str) -> str:
        """`${PETSTORE_API_KEY}`: named after the API, so that two APIs do not share a key."""
        title = [
            word.upper()
            for word in words(self.api_title)
            if word[0].isalpha() and not word[1:].isdigit()
        ]
        prefix = [word for word in title if word not in _EMPTY_WORDS][:2]
        rest = [word for word in map(str.upper, words(wanted)) if word not in (*prefix, "X")]
        name = secret_name("_".join(prefix + (rest or ["KEY"])))
        return f"${{{name}}}"

    def has_header(self, name: str) -> bool:
        if name.lower() == "authorization" and self.auth:
            return True
        return name.lower() in map(str.lower, self.headers)

    def set_header(self, name: str, template: str) -> None:
        if not self.has_header(name):
            self.headers[header_name(name)] = template
