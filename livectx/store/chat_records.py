"""What a turn and a conversation are made of. These are plain values, and know no table."""

from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from livectx.definition.model import Mode
from livectx.shrink import jsontext
from livectx.store.records import Caller, Outcome, Result
from livectx.store.settings import ModelChoice

Comparison = Literal["", "contexts", "modes", "models"]
Role = Literal["system", "tool", "user", "assistant", "call", "result"]
State = Literal["running", "done", "stopped", "failed"]
Failure = Literal[
    "unreachable",
    "denied",
    "limit",
    "not_found",
    "arguments",
    "broken",
    "no_recording",
    "declined",
    "refused",
    "model",
    "window",
    "no_answer",
    "",
]
"""The kind of an error. It is empty if there was none, or its kind is unknown."""
NoticeKind = Literal["withheld", "forgotten", "partial", "unfinished", "corrected"]
"""A context was kept from the model; earlier turns were; it got part of a result; its answer was
cut off; or it made a mistake in a call, and was told."""


class Setup(Struct, kw_only=True):
    """The switches of one conversation."""

    contexts: list[str] = []
    """The ids of the contexts that are on."""
    values: dict[str, dict[str, Any]] = {}
    """The values of Push variables, by context id."""
    system: str = ""
    """The system prompt."""
    prompt: str = ""
    """An instruction that is added to each message sent."""
    replay: bool = False
    compare: Comparison = ""
    second_model: ModelChoice | None = None

    def switch(self, context_id: str, on: bool) -> None:
        """Turn a context on or off."""
        self.contexts = [other for other in self.contexts if other != context_id]
        if on:
            self.contexts.append(context_id)


class Conversation(Struct, kw_only=True):
    id: str
    owner: str = ""
    """Empty for the workspace's own user; otherwise it stands for one visitor."""
    title: str = ""
    updated: float = 0
    setup: Setup = field(default_factory=Setup)

    @property
    def started(self) -> bool:
        """A conversation is stored, and has a title, from its first question on."""
        return bool(self.title)


class CallResult(Struct, frozen=True, kw_only=True):
    """How a call ended, and what the model got. The log has its request and response."""

    id: int
    at: float
    caller: Caller
    outcome: Outcome
    text: str
    error: str | None
    status: int | None
    raw_bytes: int
    raw_tokens: int
    bytes: int
    tokens: int
    ms: float
    requests: int
    truncated: bool
    cost: float
    notice: str
    caveats: tuple[str, ...] = ()
    environment: str = ""

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def replayed(self) -> bool:
        return self.outcome == "replayed"

    @property
    def lead(self) -> str:
        """What the model is told before `text`."""
        return "".join(f"{caveat}\n" for caveat in self.caveats)


class Call(Struct, frozen=True, kw_only=True):
    """A call that was made for an answer."""

    context: str
    context_id: str
    mode: Mode
    arguments: str = "{}"
    """As JSON, under the variables' own names."""
    code: str = ""
    """If this is a `query_result` over one of the context's results, its JavaScript."""
    result: CallResult | None = None
    """None while it runs, and if it was stopped."""
    failure: Failure = ""
    handle: str = ""
    """The name by which `query_result` reaches the whole of a result that was cut."""
    fetched: float | None = None
    """When the data was fetched, if that was before this call."""
    substitute: bool = False
    """It was replayed from a recording that was made for other arguments."""
    acted: bool = False
    """A request went out that may have changed something: an approved one, or a model's POST."""

    @property
    def variables(self) -> dict[str, Any]:
        return dict(jsontext.loads(self.arguments))

    def as_json(self) -> dict[str, Any]:
        """The fields of `livectx call --json`, with `mode` and `code`. It must have a result."""
        fields = msgspec.to_builtins(self.result)
        fields |= {"context": self.context, "context_id": self.context_id, "mode": self.mode}
        result = Result(**fields, variables=self.variables)
        return result.as_json() | {"mode": self.mode, "code": self.code}


class Part(Struct, frozen=True, omit_defaults=True):
    """One piece of a request to a model, and where it came from."""

    role: Role
    source: str
    text: str
    context_id: str = ""
    lead: str = ""
    """Stands before `text`, and is never cut."""
    tool: str = ""
    call_id: str = ""
    step: int | None = None
    """Which of the model's responses in this turn the part belongs to."""
    tokens: int = 0
    cut: str = ""
    """What was left out of `text` to suit the model."""

    @property
    def whole(self) -> str:
        return self.lead + self.text


class ModelRequest(Struct, frozen=True):
    """One request to the model: its parts, and the body exactly as it was sent."""

    parts: list[Part]
    body: str


class Provenance(Struct, frozen=True):
    """A context whose data an answer may hold, as the context was when the data was fetched."""

    id: str
    name: str
    host: str
    private: bool
    local_only: bool


class UsageTotals(Struct, frozen=True):
    """The sum over a reply's requests to the model."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    requests: int = 0
    estimated: bool = False
    cost: float | None = 0
    """What the model cost, in USD; None if its price is unknown."""


class Reply(Struct, frozen=True, kw_only=True):
    """One answer to one question, as it stood at one moment."""

    question: str
    state: State = "running"
    answer: str = ""
    error: str | None = None
    failure: Failure = ""
    notices: list[str] = []
    notice_kinds: list[NoticeKind] = []
    calls: list[Call] = []
    provenance: list[Provenance] = []
    usage: UsageTotals = field(default_factory=UsageTotals)
    ms: float = 0
    model: str = ""
    offered: int = 0
    """How many contexts were on."""
    earlier_actions: list[Call] = []
    """The calls that acted in other attempts at this question."""
    retry_failure: str = ""
    """Why this reply still stands after a Retry."""

    # Its place in a conversation, if it has one.
    id: str = ""
    chat_id: str = ""
    turn: int = 1
    attempt: int = 1
    """Each Retry is one more."""
    lane: str = "main"
    """A question asked side by side has two replies, in different lanes."""
    heading: str = ""
    asked: float = 0

    @property
    def api_cost(self) -> float:
        return sum(call.result.cost for call in self.calls if call.result)

    @property
    def actions(self) -> list[Call]:
        """Every call for this question that may have changed something."""
        return [*self.earlier_actions, *(call for call in self.calls if call.acted)]
