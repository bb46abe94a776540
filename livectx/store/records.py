"""What a call leaves behind. Secrets are masked in all of it."""

import zlib
from datetime import UTC, datetime
from typing import Any, Literal, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from livectx.errors import CallError
from livectx.shrink import jsontext
from livectx.shrink.fit import Fitted, Kept, Question, fit

Caller = Literal["playground", "chat", "cli", "python", "mcp", "check", "eval", "serve"]
Outcome = Literal["ok", "cached", "replayed", "failed", "refused"]

_JSON_FIELDS = (
    *("context", "ok", "text", "error", "status", "raw_bytes", "raw_tokens", "tokens", "ms"),
    *("requests", "cached", "truncated", "cost", "id", "caller", "outcome", "variables", "bytes"),
    *("notice", "caveats", "environment"),
)


class Request(Struct, frozen=True):
    """A request as it was sent, with `${NAME}` where a secret stood."""

    method: str
    url: str
    headers: dict[str, str]
    body: str

    def __str__(self) -> str:
        lines = [f"{self.method} {self.url}"]
        lines += [f"{name}: {value}" for name, value in self.headers.items()]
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
    is_read: bool = False
    """`text` is the JSON that reading it gave, to which follow-ups or redaction were applied."""
    has_gaps: bool = False
    """A follow-up request failed."""
    redacted: tuple[str, ...] = ()
    """The `redact` that has been applied."""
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


class Processed(Struct, frozen=True):
    """The whole of a result, before it is fitted to a number of tokens."""

    text: str
    is_json: bool
    """`text` is a JSON object or array."""
    max_tokens: int
    """The context's own limit."""
    compact: bool = False
    partial: bool = False
    """The API has records that `text` lacks."""
    note: str = ""
    """What is said of that in the result itself."""

    @property
    def handle(self) -> str:
        """What a model calls this result. The same data always has the same handle."""
        return f"r{zlib.crc32(self.text.encode()):08x}"

    def fit(
        self,
        max_tokens: int,
        *,
        question: Question,
        handle: str = "",
        plain: bool = False,
        tokens: int | None = None,
    ) -> Fitted:
        return fit(
            self.text,
            max_tokens,
            is_json=self.is_json,
            question=question,
            handle=handle,
            compacted=self.compact,
            tokens=tokens,
            note=self.note,
            partial=self.partial,
            plain=plain,
        )


class Result(Struct, frozen=True, kw_only=True):
    """One call. `text` is its data as the model gets it; after a failure, `error` says why."""

    context: str
    context_id: str
    mode: str
    """`push` or `pull`; `query` for a query of another call's result."""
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
    environment: str = ""
    client: str = ""
    caveats: tuple[str, ...] = ()
    """What changes the meaning of `text`, such as its age. The model is told these."""
    notice: str = ""
    """What the person should know of a good result, such as what was cut."""
    console: list[str] = []
    request: Request | None = None
    response: Response | None = None

    # The log does not keep these.
    processed: Processed | None = None
    kept: tuple[Kept, ...] = ()
    """The parts of a result that was cut, and why each is there."""
    exception: CallError | None = None
    """The failure, for code that acts on its kind. Show `error`, in which secrets are masked."""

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
    def handle(self) -> str:
        """What `query_result` knows this result by, if it was cut."""
        return self.processed.handle if self.processed and self.truncated else ""

    @property
    def age(self) -> float | None:
        """How many seconds old the data was, if it came from the cache or a recording."""
        if self.response and (self.cached or self.replayed):
            return max(self.at - self.response.at, 0)
        return None

    @property
    def recording(self) -> str:
        """For a replayed call, a sentence on when and for which values its data was recorded."""
        if not (self.replayed and self.response):
            return ""
        when = datetime.fromtimestamp(self.response.at, UTC).strftime("%Y-%m-%d %H:%M UTC")
        if self.response.variables == jsontext.dumps(self.variables):
            return f"This is a recording from {when}, not live data."
        return (
            f"This is a recording from {when}, made for {self.response.variables}, "
            "not for the values asked for."
        )

    @property
    def for_model(self) -> str:
        """The caveats and then `text`, or a failure in words that a model can act on."""
        if not self.ok:
            return f"The call failed, so there is no data. {self.error}"
        return "\n".join([*self.caveats, self.text])

    def as_json(self) -> dict[str, Any]:
        """The fields of `livectx call --json`. `text` is None once it is no longer stored."""
        fields = {name: getattr(self, name) for name in _JSON_FIELDS}
        if self.bytes and not self.text:
            fields["text"] = None
        fields["at"] = datetime.fromtimestamp(self.at, UTC).isoformat(timespec="milliseconds")
        return fields

    def __repr__(self) -> str:
        outcome = f"{self.tokens:,} tokens: {self.text[:60]!r}" if self.ok else repr(self.error)
        return f"<Result of {self.context!r}, {self.outcome}, {outcome}>"
