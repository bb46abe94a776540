"""When two calls count as the same: for the cache, and for Replay."""

import hashlib
import re

import msgspec

from livectx.call.state import CallState
from livectx.shrink import jsontext
from livectx.store.records import Request


def cache_key(call: CallState, request: Request) -> str:
    context = call.context
    parts = [context.id, request, call.secrets, context.auth, context.charset, context.redact]
    parts.append(context.environment)
    if context.pages or context.follow or context.redact:  # these steps are then part of the fetch
        parts += [
            context.pages,
            context.follow,
            context.read_as,
            context.fail_if,
            jsontext.dumps(call.values),
        ]
    return _digest(parts)


def replay_key(call: CallState) -> str:
    """The same for the same templates and values, leaving out values computed from the time."""
    context = call.context
    dated = [
        name
        for name, variable in context.variables.items()
        if re.search(r"\b(now|Date)\b", variable.compute)
    ]
    values = [
        (name, jsontext.dumps(value)) for name, value in call.values.items() if name not in dated
    ]
    templates: list[object] = [
        context.method,
        context.url,
        context.headers,
        context.body,
        context.pages,
    ]
    if context.follow:
        templates.append(context.follow)
    if context.environment:
        templates.append(context.environment)
    return _digest([*templates, sorted(values)])[:24]


def _digest(parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()
