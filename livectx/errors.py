"""The exceptions of livectx. Each message is written for the person who will read it.

LivectxError
├── UsageError           the user's mistake (exit status 2)
│   ├── DefinitionError  a context's definition is not valid
│   ├── NotFoundError    no such context, call or chat
│   └── ConflictError    a name is taken, or a file changed since it was read
├── CallError            a call failed; `Workspace.call` returns this as a result
│   ├── ArgumentError    a missing, unknown or ill-typed value
│   ├── SignInError      no token, cookie or signature could be had
│   └── RefusedError     a cap, a person or a privacy rule said no
│       ├── CapError          a cap is used up
│       ├── DeclinedError     a person said no
│       └── NoRecordingError  Replay has nothing to serve
├── ModelError           the language model could not be reached or used
└── StorageError         the workspace could not be read or written
"""

from typing import Any


class LivectxError(Exception):
    """The base of every error that livectx raises on purpose."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Crosses to another process whatever a subclass's `__init__` takes."""
        return Exception.__new__, (type(self), *self.args), self.__dict__


class UsageError(LivectxError):
    """Something was asked for in a way that cannot work."""


class DefinitionError(UsageError):
    """A context's definition is not valid.

    `path` leads to the key at fault, as in `("variables", "days", "default")`, if there is one.
    `problem` says what is wrong without naming that key, for a form that has its own labels.
    """

    def __init__(self, message: str, path: tuple[str, ...] = (), problem: str = "") -> None:
        super().__init__(message)
        self.path = path
        self.problem = problem or message


class NotFoundError(UsageError):
    """The thing named does not exist."""


class ConflictError(UsageError):
    """Going on would overwrite something."""


class CallError(LivectxError):
    """A step of a call failed."""


class ArgumentError(CallError):
    """A variable's value is missing, unknown or unfit for its place."""


class SignInError(CallError):
    """No token, cookie or signature could be had."""


class RefusedError(CallError):
    """The call was not allowed."""


class CapError(RefusedError):
    """A cap on calls is used up."""


class DeclinedError(RefusedError):
    """A person was asked, and said no."""


class NoRecordingError(RefusedError):
    """Replay has nothing to serve."""


class ModelError(LivectxError):
    """The language model could not be reached or used."""


class StorageError(LivectxError):
    """The workspace could not be read or written."""
