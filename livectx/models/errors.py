"""The failures of a model that a turn acts on."""

from livectx.errors import ModelError


class WindowError(ModelError):
    """The request was too long for the model. `window` is the limit that the server named, if it did."""

    def __init__(self, message: str, window: int | None) -> None:
        super().__init__(message)
        self.window = window


class NoToolsError(ModelError):
    def __init__(self, model: str) -> None:
        super().__init__(
            f"{model} cannot call tools, which Pull contexts need. "
            "Turn them off, make them Push, or choose another model."
        )
