"""Which data may go to a model, and which of a model's calls a person must approve."""

import asyncio
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from livectx.call import privacy
from livectx.chat.run import Ask, Run
from livectx.definition import Context
from livectx.errors import RefusedError
from livectx.models.providers import Destination
from livectx.store import Store
from livectx.store.chat_records import Held, Reply
from livectx.store.chats import Chats


async def describe(contexts: Sequence[Context]) -> list[Held]:
    """Whether a host is private may take a look-up, so this works off the loop."""

    def one(context: Context) -> Held:
        return Held(
            context.id,
            context.name,
            privacy.host(context),
            privacy.is_private(context),
            context.local_only,
        )

    return await asyncio.gather(*(asyncio.to_thread(one, context) for context in contexts))


def unconsented(chats: Chats, destination: Destination, sources: Iterable[Held]) -> list[Held]:
    """The private sources that nobody has yet allowed to go to this destination."""
    if not destination.hosted:
        return []
    allowed = chats.consents(destination.name)
    waiting = (source for source in sources if source.private and not source.local_only)
    return [source for source in waiting if (source.id, source.host) not in allowed]


def leak_risk(held: Iterable[Held], target: Held) -> str:
    """Why a call to `target` needs approval in a chat that holds `held`; empty if it does not."""
    names = [source.name for source in held if source.local_only and source.host != target.host]
    return (
        f"This chat holds local-only data from {_listed(names)}, and this call goes to another host."
        * bool(names)
    )


class Gate:
    """Stands between one reply's data and its model. What it keeps back, it says in the reply's notices."""

    def __init__(self, store: Store, run: Run, reply: Reply, destination: Destination) -> None:
        self._store, self._chats = store, Chats(store.db)
        self._run, self._reply, self._to = run, reply, destination

    async def admit(self, sources: list[Held]) -> list[Held]:
        """The sources whose data may go to the model, after asking where that is called for."""
        if not self._to.hosted:
            return sources
        local = [source for source in sources if source.local_only]
        if local:
            self._refuse(
                local, f"local-only data never goes to a hosted model such as {self._to.name}", ""
            )
        async with self._run.one_question:
            waiting = [] if self._run.allow_hosted else unconsented(self._chats, self._to, sources)
            if waiting and await self._consented(waiting):
                waiting = []
        if waiting:
            why = f"private data goes to {self._to.name} only once the workspace's owner has allowed it"
            self._refuse(waiting, why, " Add --allow-hosted to send it.")
        return [source for source in sources if source not in local and source not in waiting]

    def history(self, earlier: list[Reply]) -> list[Reply]:
        """The earlier replies that the model may see. Their sources are brought up to date."""
        known = {source for reply in earlier for source in reply.held}
        now = {source: self._as_now(source) for source in known}
        for reply in earlier:
            reply.held = [now[source] for source in reply.held]
        if not self._to.hosted:
            return earlier
        barred = {source for source in now.values() if source.local_only}
        barred.update(
            [] if self._run.allow_hosted else unconsented(self._chats, self._to, now.values())
        )
        allowed = [reply for reply in earlier if barred.isdisjoint(reply.held)]
        if len(allowed) < len(earlier):
            self._reply.notices.append(
                f"Earlier messages that hold data from {_listed(sorted(source.name for source in barred))} "
                f"were not sent to {self._to.name}."
            )
        return allowed

    def _as_now(self, source: Held) -> Held:
        """A context that has since been made local-only takes its old data with it."""
        context = self._store.contexts.by_id(source.id)
        return replace(source, local_only=True) if context and context.local_only else source

    async def _consented(self, sources: list[Held]) -> bool:
        if self._run.audience != "owner" or self._to.name in self._run.kept_from:
            return False
        lines = [f"{source.name}: from {source.host}" for source in sources]
        question = (
            f"Send private data to {self._to.name}? These contexts use a secret or a private address. "
            "You are asked once for each."
        )
        if not await self._run.ask(
            Ask("consent", question, "\n".join(lines), "Allow", "Don't send")
        ):
            self._run.kept_from.add(self._to.name)
            return False
        self._chats.consent(self._to.name, sources)
        return True

    def _refuse(self, sources: list[Held], why: str, remedy: str) -> None:
        names = _listed([source.name for source in sources])
        if self._run.audience == "nobody":
            raise RefusedError(f"{names} cannot be used: {why}.{remedy}")
        self._reply.notices.append(f"Left out {names}: {why}.")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))
