"""What a form calls each key of a definition, and errors in those words."""

from livectx.errors import DefinitionError

_LABELS = {
    "url": "URL Endpoint",
    "method": "HTTP Method",
    "headers": "Request Headers",
    "body": "Request Body",
    "process": "Processing Function",
    "max_tokens": "Token limit",
    "timeout_seconds": "Timeout (seconds)",
    "cache_seconds": "Cache (seconds)",
    "price_per_call": "Price per call (USD)",
    "max_calls_per_day": "Most calls a day",
    "max_calls_per_month": "Most calls a month",
    "confirm": "Ask before each call",
    "local_only": "Local models only",
    "auth": "Sign-in",
    "token_url": "Token URL",
    "client_id": "Client ID",
    "pages": "Paging",
    "variable": "Paging variable",
    "max": "Most pages",
    "enum": "Allowed values",
    "auth.url": "Login URL",
    "auth.method": "Login method",
    "auth.headers": "Login headers",
    "auth.body": "Login body",
    "auth.form": "More form fields",
    "auth.send": "Headers to send",
    "auth.key": "Signing key",
    "auth.message": "Text to sign",
    "follow": "Follow-up",
    "follow.items": "Items to follow",
    "follow.url": "URL of an item",
    "follow.arguments": "Values from an item",
    "follow.max": "Most items to follow",
}


def label(path: str) -> str:
    """For `auth.token_url`, "Token URL"."""
    key = path.rpartition(".")[2]
    return _LABELS.get(path) or _LABELS.get(key) or key.replace("_", " ").capitalize()


def full_label(path: str) -> str:
    """For `variables.days.default`, "Default of days"."""
    match path.split("."):
        case ["variables", name]:
            return f"The variable {name}"
        case ["variables", name, key, *_]:
            return f"{label(key)} of {name}"
        case ["headers" | "checks" as key, *_]:
            return label(key)
    return label(path)


def labelled(error: DefinitionError) -> DefinitionError:
    """The error with its field's label in place of the file's key."""
    if not error.path:
        return error
    message = f"{full_label('.'.join(error.path))}: {error.problem}"
    return DefinitionError(message, error.path, error.problem)
