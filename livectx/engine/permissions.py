"""Which data may go to a model, and who can be asked."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from livectx.call import privacy
from livectx.definition import Context
from livectx.engine.events import Emit, Noticed
from livectx.errors import RefusedError
from livectx.models import Destination, ModelConnection
from livectx.store.chat_records import Call, Provenance, Reply

Audience = Literal["owner", "visitor", "nobody"]
"""Who can be asked. A visitor may approve a call, but cannot say where private data may go."""


@dataclass(frozen=True)
class Ask:
    """Something that a person must decide before a turn goes on."""

    kind: Literal["consent", "approval"]
    question: str
    detail: str
    yes: str
    no: str
    call: Call | None = None
    """The call to approve."""
    is_repeat: bool = False
    """Its context has already acted in this conversation."""
    may_leak: bool = False
    """It could carry local-only data to another host."""


class StopTurn(Exception):
    """Raised by `Permissions.ask` to send nothing and end the turn there, as stopped."""


class Consents(Protocol):
    """Where the owner's consent is remembered."""

    def allows(self, destination: str, source: Provenance) -> bool: ...

    def allow(self, destination: str, sources: Iterable[Provenance]) -> None: ...


async def _say_no(_: Ask) -> bool:
    return False


@dataclass
class Permissions:
    """For one question. Turns that answer it side by side share one, so nothing is asked twice."""

    audience: Audience = "nobody"
    ask: Callable[[Ask], Awaitable[bool]] = _say_no
    consents: Consents | None = None
    allow_hosted: bool = False
    """Private data may go to a hosted model without consent. Local-only data still may not."""
    actions: list[Call] = field(default_factory=list)
    """The calls that have acted in this conversation. Approval of a repeat names them."""
    personal_in: Callable[[str], str] = lambda _: ""
    """By a context's id, what looks personal in its data, for the question of consent."""

    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)
    _answers: dict[Ask, bool] = field(default_factory=dict, init=False)

    def unconsented(
        self, destination: Destination, sources: Iterable[Provenance]
    ) -> list[Provenance]:
        """The private sources that nobody has yet allowed to go to this destination."""
        if self.allow_hosted or not destination.hosted:
            return []
        private = [source for source in sources if source.private and not source.local_only]
        if not self.consents:
            return private
        return [source for source in private if not self.consents.allows(destination.name, source)]

    def must_locate(self, destination: Destination, sources: Iterable[Provenance]) -> bool:
        """Whether to ask where an unknown server on this machine runs its model."""
        guarded = any(source.private or source.local_only for source in sources)
        return guarded and destination.unconfirmed and self.audience == "owner"

    async def ask_once(self, ask: Ask) -> bool:
        async with self._one_at_a_time:
            if ask not in self._answers:
                self._answers[ask] = await self.ask(ask)
        return self._answers[ask]


class Gate:
    """Stands between one turn's data and its model. It gives notice of what it keeps back."""

    def __init__(self, permissions: Permissions, connection: ModelConnection, emit: Emit) -> None:
        self._permissions = permissions
        self._connection = connection
        self._emit = emit

    async def locate(self, sources: list[Provenance]) -> None:
        """Have the owner say where the model runs, if that is unknown and it matters."""
        destination = self._connection.destination
        if self._permissions.must_locate(destination, sources):
            detail = f"It would get data from {_names(sources)}."
            ask = Ask("consent", destination.question, detail, "It runs here", "It passes data on")
            self._connection.declare(await self._permissions.ask_once(ask))

    async def admit(self, sources: list[Provenance]) -> list[Provenance]:
        """The sources whose data may go to the model, after asking where that is called for."""
        destination = self._connection.destination
        if not destination.hosted:
            return sources
        local = [source for source in sources if source.local_only]
        if local:
            why = f"local-only data never goes to a hosted model such as {destination.name}."
            self._refuse(local, why)
        waiting = self._permissions.unconsented(destination, sources)
        if waiting and await self._get_consent(waiting):
            waiting = []
        if waiting:
            self._refuse(
                waiting,
                f"private data goes to {destination.name} only once the workspace's owner has "
                "allowed it.",
                " To allow it for this run, use --allow-hosted, allow_hosted=True or the checkbox.",
            )
        return [source for source in sources if source not in local + waiting]

    def admit_history(self, history: Sequence[Reply]) -> list[Reply]:
        """The earlier replies that the model may see."""
        destination = self._connection.destination
        if not destination.hosted:
            return list(history)
        sources = {source for reply in history for source in reply.provenance}
        barred = {source for source in sources if source.local_only}
        barred.update(self._permissions.unconsented(destination, sources))
        if barred:
            names = _names(sorted(barred, key=lambda source: source.name))
            notice = f"Earlier messages that hold data from {names} were not sent to"
            self._emit(Noticed(f"{notice} {destination.name}.", "forgotten"))
        return [reply for reply in history if barred.isdisjoint(reply.provenance)]

    async def _get_consent(self, sources: list[Provenance]) -> bool:
        if self._permissions.audience != "owner":
            return False
        name = self._connection.destination.name
        question = (
            f"Send private data to {name}? These contexts use a secret or a private address. "
            "You are asked once for each."
        )
        lines = []
        for source in sources:
            personal = await asyncio.to_thread(self._permissions.personal_in, source.id)
            warning = f". Its last result seems to hold {personal}" if personal else ""
            lines.append(f"{source.name}: from {source.host}{warning}")
        detail = "\n".join(lines)
        ask = Ask("consent", question, detail, "Allow", "Don't send")
        allowed = await self._permissions.ask_once(ask)
        if allowed and self._permissions.consents:
            self._permissions.consents.allow(name, sources)
        return allowed

    def _refuse(self, sources: list[Provenance], why: str, remedy: str = "") -> None:
        if self._permissions.audience == "nobody":
            raise RefusedError(f"{_names(sources)} cannot be used: {why}{remedy}")
        self._emit(Noticed(f"Left out {_names(sources)}: {why}", "withheld"))


async def provenance_of(contexts: Sequence[Context]) -> list[Provenance]:
    """Whether a host is private may take a look-up, so this works off the loop."""
    return await asyncio.gather(*(asyncio.to_thread(_provenance, each) for each in contexts))


def leak_risk(held: Iterable[Provenance], target: Provenance) -> str:
    """Why a call to `target` needs approval in a chat that holds `held`; empty if it does not."""
    local = [source for source in held if source.local_only and source.host != target.host]
    if not local:
        return ""
    return (
        f"This chat holds local-only data from {_names(local)}, and this call goes to another host."
    )


def _provenance(context: Context) -> Provenance:
    if context.connection and not context.resolution:
        raise ValueError("A turn takes flat contexts, which have their connection's local_only.")
    host = privacy.host(context) or context.connection
    if context.environment:  # consent is remembered by host, which environments may share
        host += f" ({context.environment})"
    private = privacy.is_private(context)
    return Provenance(context.id, context.name, host, private, context.local_only)


def _names(sources: Iterable[Provenance]) -> str:
    return ", ".join(dict.fromkeys(source.name for source in sources))
