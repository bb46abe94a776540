"""The failures of a model that a turn acts on."""

from livectx.errors import ModelError


class WindowError(ModelError):
    """The request was too long. `window` is the limit that the server named, if it did."""

    def __init__(self, message: str, window: int | None) -> None:
        super().__init__(message)
        self.window = window


class NoToolsError(ModelError):
    """`cause` is what the server said or lacks, in sentences, if that is known."""

    def __init__(self, model: str, cause: str = "") -> None:
        message = (
            f"{model} cannot call tools on this server, and Pull contexts need them. "
            f"Turn them off, make them Push, or choose another model. {cause}"
        )
        super().__init__(message.strip())
        self.cause = cause
