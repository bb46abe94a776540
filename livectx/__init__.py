"""Build, test, demo and cost live contexts: HTTP endpoints that feed a language model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from livectx.definition import Context
    from livectx.errors import LivectxError
    from livectx.shrink.compact import compact, expand
    from livectx.shrink.tokens import count_tokens
    from livectx.store.records import Result
    from livectx.workspace import Workspace

__all__ = ["Context", "LivectxError", "Result", "Workspace", "compact", "count_tokens", "expand"]

_MODULES = {
    "Context": "definition",
    "LivectxError": "errors",
    "Result": "store.records",
    "Workspace": "workspace",
    "compact": "shrink.compact",
    "count_tokens": "shrink.tokens",
    "expand": "shrink.compact",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Each name is imported on first use, so a command loads only what it needs."""
        if name not in _MODULES:
            raise AttributeError(f"module 'livectx' has no attribute {name!r}")
        return getattr(import_module(f"livectx.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
