"""Check all: tries the models and every context that is on, just before a demo."""

import asyncio
from dataclasses import dataclass
from typing import Any, Literal

from livectx import units
from livectx.call import CallOptions, Pipeline
from livectx.chat import privacy
from livectx.chat.calls import typed_values
from livectx.chat.lanes import Lane
from livectx.definition import Context
from livectx.definition.variables import inputs
from livectx.errors import LivectxError
from livectx.models import providers
from livectx.models import service as models
from livectx.store import Store
from livectx.store.chat_records import Setup
from livectx.store.chats import Chats


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Literal["ok", "warning", "failed"]
    text: str


async def check_all(
    store: Store, pipeline: Pipeline, lanes: list[Lane], setup: Setup, progress: models.Progress
) -> list[Finding]:
    by_model = {
        lane.model: lane for lane in lanes
    }  # the last lane of a model is the one with most to ask of it
    contexts = {context.id: context for lane in lanes for context in lane.contexts}
    checks = [_model(store, lane, progress) for lane in by_model.values()]
    checks += [_context(store, pipeline, context, setup) for context in contexts.values()]
    return await asyncio.gather(*checks)


async def _model(store: Store, lane: Lane, progress: models.Progress) -> Finding:
    name = providers.label(lane.model)
    try:
        trial = await models.try_out(store, lane.model, progress)
    except LivectxError as error:
        return Finding(name, "failed", str(error))
    if not trial.calls_tools and any(lane.mode_of(context) == "pull" for context in lane.contexts):
        return Finding(
            name,
            "warning",
            "It answered, but did not call the test's tool. Pull contexts may go unused.",
        )
    sources = await privacy.describe(lane.contexts)
    if trial.destination.hosted and (
        local := [source.name for source in sources if source.local_only]
    ):
        return Finding(
            name,
            "warning",
            f"It is hosted, so local-only contexts will be left out: {', '.join(local)}.",
        )
    if waiting := privacy.unconsented(Chats(store.db), trial.destination, sources):
        names = ", ".join(source.name for source in waiting)
        return Finding(
            name,
            "warning",
            f"The first message will ask before {names} goes to {trial.destination.name}.",
        )
    return Finding(
        name, "ok", f"Answered in {units.duration(trial.ms / 1000)}. {trial.destination.sentence}."
    )


async def _context(store: Store, pipeline: Pipeline, context: Context, setup: Setup) -> Finding:
    if context.confirm and context.mode == "pull":
        return Finding(
            context.name, "warning", "Not called, because each of its calls needs approval."
        )
    values = typed_values(context, setup)
    if context.mode == "pull":
        values = _test_values(store, context) | values
        if missing := [
            item.name for item in inputs(context) if item.required and item.name not in values
        ]:
            text = f"Not called: there is no value to try for {', '.join(missing)}. Call it once in the Playground."
            return Finding(context.name, "warning", text)
    result = await pipeline.call(
        context, values, CallOptions(caller="check", fresh=True, replay=setup.replay)
    )
    if not result.ok:
        return Finding(context.name, "failed", result.error or "")
    figures = f"{units.tokens(result.tokens)} in {units.duration(result.ms / 1000)}"
    text = f"{figures}. {result.recording or result.notice}".strip()
    if (
        setup.replay
        and context.mode == "pull"
        and inputs(context)
        and not store.bodies.pins(context.id)
    ):
        return Finding(
            context.name,
            "warning",
            f"{text} Nothing is pinned, so other arguments will find no recording.",
        )
    return Finding(context.name, "ok", text)


def _test_values(store: Store, context: Context) -> dict[str, Any]:
    """The values of its last good call, else of its first check, else its examples."""
    good = store.log.select("context_id = ? AND error IS NULL", context.id, limit=1)
    known = good[0].variables if good else context.checks[0].variables if context.checks else {}
    values = {item.name: known.get(item.name, item.sample) for item in inputs(context)}
    return {name: value for name, value in values.items() if value is not None}
