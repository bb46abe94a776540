"""Asking a model to draft something, under the rules that hold for a run."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from livectx import background
from livectx.costs.record import record_usage
from livectx.definition import Context
from livectx.engine import Permissions, provenance_of
from livectx.engine.permissions import Gate
from livectx.models import Message, Model, ModelConnection
from livectx.models.model import Progress
from livectx.shrink.tokens import count_tokens, well_formed
from livectx.store import Store
from livectx.store.chats import StoredConsents


@dataclass
class Writer:
    """A model that may see the data of some contexts. Each request is recorded for Costs."""

    store: Store
    connection: ModelConnection

    async def write(self, instructions: str, example: tuple[str, str], task: str) -> str:
        """`example` is a task and its reply: a small model follows that better than a rule."""
        messages = [
            Message("system", instructions),
            Message("user", example[0]),
            Message("assistant", example[1]),
            Message("user", task),
        ]
        response = await self.connection.ask(messages)
        text = well_formed(response.text).strip()
        sizes = (count_tokens(self.connection.sent), count_tokens(text))
        usage = response.usage or self.connection.estimate(*sizes)
        recording = asyncio.to_thread(record_usage, self.store, usage, caller="eval")
        await background.protected(recording)
        return text


@asynccontextmanager
async def writer_for(
    store: Store, model: Model, contexts: Sequence[Context], allow_hosted: bool, progress: Progress
) -> AsyncIterator[Writer]:
    """Raises RefusedError if the data of a context may not go to this model."""
    permissions = Permissions(consents=StoredConsents(store.db), allow_hosted=allow_hosted)
    sources = await provenance_of([store.resolved(context) for context in contexts])
    async with await model.connect(progress) as connection:
        await Gate(permissions, connection, lambda _: None).admit(sources)
        yield Writer(store, connection)
