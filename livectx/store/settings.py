"""`settings.toml`."""

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from livectx.errors import StorageError, UsageError
from livectx.store.disk import Folder, Watched, toml_file

_FILE = "settings.toml"
_CURRENCY_CODE = "^[A-Za-z]{3}$"


class ModelChoice(Struct, frozen=True, omit_defaults=True):
    provider: str = "embedded"
    name: str = ""
    base_url: str = ""
    inside_network: bool = False
    window: int = 0
    """The model's context window in tokens; 0 if not set."""
    input_price: float | None = None
    """USD per million tokens, in place of the price table's."""
    output_price: float | None = None


class Settings(Struct, frozen=True, omit_defaults=True):
    model: ModelChoice = ModelChoice()
    local_servers: dict[str, bool] = {}
    """Whether each model server on loopback runs its models on this machine, as the user said."""
    ca_file: str = ""
    currency: Annotated[str, Meta(pattern=_CURRENCY_CODE)] = "USD"
    currency_rate: Annotated[float, Meta(gt=0)] = 1
    """How much of `currency` one US dollar buys."""
    store_bodies: bool = True
    bodies_per_context: Annotated[int, Meta(ge=0)] = 50
    bodies_megabytes: Annotated[int, Meta(ge=0)] = 200


_DEFAULTS = Settings()


class SettingsFile:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._path = folder.path / _FILE
        self._file = Watched(self._path, self._parse)

    def get(self) -> Settings:
        return self._file.get() or _DEFAULTS

    def update(self, **changes: Any) -> None:
        """Change the named fields of `Settings`, and no more of the file. None resets a field."""
        values = {
            name: value for name, value in msgspec.to_builtins(changes).items() if value is not None
        }
        try:
            msgspec.convert(values, Settings)
        except msgspec.ValidationError as error:
            raise UsageError(f"That setting is not valid: {error}.") from None
        with self._folder.editing(_FILE) as table:
            table.update(values)
            for name in changes.keys() - values.keys():
                table.pop(name, None)

    def set_currency(self, code: str, rate: float | None) -> None:
        """Show costs in this currency, of which one US dollar buys `rate`. No code means USD."""
        code = code.strip().upper() or "USD"
        if not re.fullmatch(_CURRENCY_CODE, code):
            raise UsageError("A currency is a code of three letters, such as KRW or EUR.")
        if code == "USD":
            rate = 1
        elif not rate:
            raise UsageError(f"Enter how many {code} one US dollar buys.")
        self.update(currency=code, currency_rate=rate)

    def _parse(self, data: bytes) -> Settings:
        try:
            return msgspec.convert(toml_file(self._path, data), Settings, strict=False)
        except msgspec.ValidationError as error:
            raise StorageError(f"{self._path}: {error}.") from None
