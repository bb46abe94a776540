"""The fields of a definition and their defaults. `from_table` and `loads` build a checked one."""

import unicodedata
import zlib
from functools import lru_cache
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from livectx.shrink.picker_code import Picks, read_picker_code

DEFAULT_PROMPT = "Live data follows. Use it where it helps to answer."
DEFAULT_PROCESS = "return JSON.stringify(data)"

Mode = Literal["push", "pull"]
Format = Literal["auto", "text", "xml", "csv", "html"]
VariableType = Literal["string", "integer", "number", "boolean", "array", "object", "any"]
QuoteEscape = Literal["backslash", "double", "none"]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Amount = Annotated[float, Meta(ge=0, le=1e12)]


class Table(Struct, frozen=True, omit_defaults=True):
    """A TOML table."""


class Variable(Table, frozen=True):
    type: VariableType = "string"
    description: str = ""
    default: Any = None
    example: Any = None
    enum: list[Any] = []
    items: VariableType | None = None
    separator: str = ""
    compute: str = ""
    pattern: str = ""
    escape: QuoteEscape | None = None
    schema: dict[str, Any] = {}
    nullable: bool = False
    allow_reserved: bool = False
    as_json: bool = False


class Auth(Table, frozen=True):
    """The module `auth` says which of these keys each type takes."""

    type: Literal["basic", "oauth2", "login", "hmac", "aws"]
    user: str = ""
    password: str = ""
    token_url: str = ""
    client_id: str = ""
    client_secret: str = ""
    scope: str = ""
    form: dict[str, str] = {}
    url: str = ""
    method: Literal["GET", "POST"] = "POST"
    headers: dict[str, str] = {}
    body: str = ""
    token: str = ""
    expires_in: str = ""
    send: dict[str, str] = {}
    key: str = ""
    message: str = ""
    timestamp: str = ""
    digest: Literal["sha1", "sha256", "sha384", "sha512"] = "sha256"
    encoding: Literal["base64", "hex"] = "base64"
    access_key: str = ""
    secret_key: str = ""
    session_token: str = ""
    region: str = ""
    service: str = ""


class Follow(Table, frozen=True):
    items: str
    url: str
    arguments: str = ""
    max: Annotated[int, Meta(ge=1, le=50)] = 3


class Pages(Table, frozen=True):
    items: str
    next: str
    variable: str = ""
    max: Annotated[int, Meta(ge=1, le=10_000)] = 5


class Check(Table, frozen=True):
    variables: dict[str, Any] = {}
    contains: str = ""
    max_tokens: Count = 0


class Resolution(Struct, frozen=True):
    """What a flat context knows of the connection that it was resolved with."""

    environment: str
    """Empty if none was chosen, or the connection has no environments."""
    counted_as: str = ""
    """The id under which the requests of all the connection's contexts are counted."""
    max_calls_per_day: int = 0
    max_calls_per_month: int = 0
    fingerprint: int = 0
    """That of the context as it is written."""
    problem: str = ""
    """Why the context cannot be called."""


class Context(Table, frozen=True):
    """One live context. It never changes: `msgspec.structs.replace` makes an edited copy."""

    name: str
    url: str
    connection: str = ""
    mode: Mode = "push"
    method: Literal["GET", "POST"] = "GET"
    body: str = ""
    notes: str = ""
    tool_name: str = ""
    prompt: str = DEFAULT_PROMPT
    process: str = DEFAULT_PROCESS
    charset: str = ""
    read_as: Format = "auto"
    fail_if: str = ""
    picks: list[str] = []
    most_items: Count = 0
    compact: bool = False
    max_tokens: Count = 20_000
    timeout_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 20
    cache_seconds: Amount = 0
    price_per_call: Amount = 0
    max_calls_per_day: Count = 0
    max_calls_per_month: Count = 0
    confirm: bool = False
    local_only: bool = False
    not_secrets: list[str] = []
    redact: list[str] = []
    headers: dict[str, str] = {}
    variables: dict[str, Variable] = {}
    auth: Auth | None = None
    pages: Pages | None = None
    follow: Follow | None = None
    checks: list[Check] = []

    # The rest is not written in the file.
    id: str = ""
    """The file's stem. Empty for a draft that was never saved."""
    revision: str = ""
    """A digest of the file as it was read, by which a save notices someone else's edit."""
    pasted: dict[str, str] = {}
    """Keys that stood in the templates as plain text, by the secret name that now stands there."""
    resolution: Resolution | None = None
    """Set on a flat context: one that has been given its connection's keys, to be called."""

    def __repr__(self) -> str:
        return f"<Context {self.name!r}: {self.mode}, {self.method} {self.url}>"

    @property
    def environment(self) -> str:
        return self.resolution.environment if self.resolution else ""

    @property
    def problem(self) -> str:
        """Why a flat context cannot be called, such as a missing connection or environment."""
        return self.resolution.problem if self.resolution else ""

    @property
    def has_own_timeout(self) -> bool:
        """The default is an int. A timeout that is written, even as 20, is read as a float."""
        return isinstance(self.timeout_seconds, float) or self.timeout_seconds != 20

    @property
    def has_function(self) -> bool:
        """Whether `process` needs the JavaScript engine: it is neither the default nor picks."""
        is_default = self.process.strip().rstrip(";") in ("", DEFAULT_PROCESS)
        return not is_default and read_picker_code(self.process) is None

    @property
    def all_picks(self) -> Picks:
        """`picks` and `most_items`, or those of a function that version 0.1's picker wrote."""
        written = read_picker_code(self.process) or Picks()
        return Picks(tuple(self.picks) or written.fields, self.most_items or written.most_items)

    @property
    def fingerprint(self) -> int:
        """A digest of the keys that decide how large a result is."""
        if self.resolution:
            return self.resolution.fingerprint
        keys = (self.url, self.body, self.pages, self.read_as, self.process, self.compact)
        picks = (self.picks, self.most_items) if self.picks or self.most_items else ()
        later = (self.follow, self.redact) if self.follow or self.redact else ()
        return zlib.crc32(repr((keys, self.max_tokens, *picks, *later)).encode())

    def header(self, name: str) -> str:
        """The template of a header, in any letter case; empty if there is none."""
        for key, value in self.headers.items():
            if key.lower() == name.lower():
                return value
        return ""


UNWRITTEN = ("id", "revision", "pasted", "resolution")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What two names share if they differ only in case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())
