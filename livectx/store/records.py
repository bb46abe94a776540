"""What a call leaves behind. Secrets are masked in all of it."""

from datetime import UTC, datetime
from typing import Any, Literal, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from livectx.shrink import jsontext

Caller = Literal["playground", "chat", "cli", "python", "mcp", "check"]
Outcome = Literal["ok", "cached", "replayed", "failed", "refused"]

_JSON_FIELDS = "ok text error status raw_bytes raw_tokens tokens ms requests cached truncated cost"


class Request(Struct, frozen=True):
    """A request as it was sent, with `${NAME}` where a secret stood."""

    method: str
    url: str
    headers: dict[str, str]
    body: str

    def __str__(self) -> str:
        lines = [
            f"{self.method} {self.url}",
            *(f"{name}: {value}" for name, value in self.headers.items()),
        ]
        return "\n".join([*lines, "", self.body] if self.body else lines)


class Response(Struct, frozen=True):
    """A response as text, before it is read or processed."""

    status: int
    headers: dict[str, str]
    text: str
    size: int
    """Bytes after decompression, over all pages."""
    at: float
    pages: int = 0
    """With `[pages]`, how many were fetched; `text` is then their lists, joined as JSON."""
    more: bool = False
    """Paging stopped at its `max` while pages remained."""
    caveats: tuple[str, ...] = ()
    """What the model must know of how it was fetched or decoded."""
    variables: str = "{}"
    """The values that it was fetched for, as JSON."""
    replay_key: str = ""

    def packed(self) -> tuple[str, bytes]:
        """For the database: everything but the text as JSON, and the text."""
        return msgspec.json.encode(replace(self, text="")).decode(), self.text.encode()

    @classmethod
    def unpacked(cls, fields: str, raw: bytes) -> Self:
        return replace(msgspec.json.decode(fields, type=cls), text=raw.decode())


class Result(Struct, kw_only=True):
    """One call. `text` is what the model gets; after a failure it is empty, and `error` says why."""

    context: str
    context_id: str
    mode: str
    caller: Caller
    at: float
    id: int = 0
    """The call's number in the log."""
    outcome: Outcome = "ok"
    text: str = ""
    error: str | None = None
    status: int | None = None
    variables: dict[str, Any] = {}
    raw_bytes: int = 0
    raw_tokens: int = 0
    bytes: int = 0
    tokens: int = 0
    ms: float = 0
    requests: int = 0
    truncated: bool = False
    cost: float = 0
    """USD charged by the API: `requests` times `price_per_call`."""
    chat_id: str | None = None
    notice: str = ""
    """What the person should know of a good result: what was cut, or what a recording was made for."""
    console: list[str] = []
    minified: bool = False
    """`text` is the response's JSON minified and no more, so it need not be stored beside it."""
    request: Request | None = None
    response: Response | None = None

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def cached(self) -> bool:
        return self.outcome == "cached"

    @property
    def replayed(self) -> bool:
        return self.outcome == "replayed"

    @property
    def age(self) -> float | None:
        """How many seconds old the data was, if it came from the cache or a recording."""
        return (
            max(self.at - self.response.at, 0)
            if self.response and (self.cached or self.replayed)
            else None
        )

    @property
    def recording(self) -> str:
        """For a replayed call, a sentence that says when and for which values its data was recorded."""
        if not (self.replayed and self.response):
            return ""
        when = datetime.fromtimestamp(self.response.at, UTC).strftime("%Y-%m-%d %H:%M UTC")
        if self.response.variables == jsontext.dumps(self.variables):
            return f"This is a recording from {when}, not live data."
        return f"This is a recording from {when}, made for {self.response.variables}, not for the values asked for."

    @property
    def for_model(self) -> str:
        """`text`, or a failure in words that a model can act on."""
        if not self.ok:
            return f"The call failed, so there is no data. {self.error}"
        return f"{self.recording}\n{self.text}" if self.replayed else self.text

    def as_json(self) -> dict[str, Any]:
        """The fields of `livectx call --json`. `text` is None for a logged call whose body is no longer stored."""
        fields = {name: getattr(self, name) for name in ("context", *_JSON_FIELDS.split())}
        if self.bytes and not self.text:
            fields["text"] = None
        return fields | {
            "id": self.id,
            "at": datetime.fromtimestamp(self.at, UTC).isoformat(timespec="milliseconds"),
            "caller": self.caller,
            "outcome": self.outcome,
            "variables": self.variables,
            "bytes": self.bytes,
            "notice": self.notice,
        }

    def __repr__(self) -> str:
        outcome = f"{self.tokens:,} tokens: {self.text[:60]!r}" if self.ok else repr(self.error)
        return f"<Result of {self.context!r}, {self.outcome}, {outcome}>"
