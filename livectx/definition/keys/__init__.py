"""Keys in a definition: what counts as one, moving pasted ones out, and where secrets are sent."""

from livectx.definition.keys.names import free_name, suggested_name
from livectx.definition.keys.origins import covers, parse_origin, secret_origins, url_origins
from livectx.definition.keys.pasted import (
    lift_keys,
    moved_keys,
    pasted_keys,
    rename_secrets,
    restore_key,
)
from livectx.definition.keys.rule import (
    SHORTEST,
    is_credential,
    is_recognisable,
    may_hold_key,
    user_is_key,
    user_names,
)

__all__ = [
    "SHORTEST",
    "covers",
    "free_name",
    "is_credential",
    "is_recognisable",
    "lift_keys",
    "may_hold_key",
    "moved_keys",
    "parse_origin",
    "pasted_keys",
    "rename_secrets",
    "restore_key",
    "secret_origins",
    "suggested_name",
    "url_origins",
    "user_is_key",
    "user_names",
]
