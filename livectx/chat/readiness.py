"""Check all: tries the models and every context that is on, just before a demo."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from livectx import background, units
from livectx.call import CallOptions, Pipeline
from livectx.chat.lanes import Lane
from livectx.costs.record import record_usage
from livectx.definition import Context, inputs
from livectx.engine import Permissions, Provenance, provenance_of, typed_values
from livectx.errors import LivectxError
from livectx.models import Destination, Models, Progress
from livectx.store import Store
from livectx.store.chat_records import Setup


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Literal["ok", "warning", "failed"]
    text: str


@dataclass(frozen=True)
class Checker:
    store: Store
    pipeline: Pipeline
    setup: Setup
    permissions: Permissions

    def check(
        self, lanes: list[Lane], contexts: list[Context], progress: Progress | None
    ) -> list[Finding]:
        calls = [background.submit(self._context(context)) for context in contexts]
        # The last lane of a model is the one with most to ask of it.
        by_model = {lane.model.choice: lane for lane in lanes}
        models = [self._model(lane, progress) for lane in by_model.values()]
        return models + [call.result() for call in calls]

    def _model(self, lane: Lane, progress: Progress | None) -> Finding:
        name = lane.model.label
        try:
            trial = Models(self.store).test(lane.model.choice, progress=progress)
        except LivectxError as error:
            return Finding(name, "failed", str(error))
        record_usage(self.store, trial.usage, caller="check")
        if not trial.calls_tools and any(context.mode == "pull" for context in lane.contexts):
            text = "It answered, but did not call the test's tool. Pull contexts may go unused."
            return Finding(name, "warning", text)
        warning = self._privacy(trial.destination, background.run(provenance_of(lane.contexts)))
        if warning:
            return Finding(name, "warning", warning)
        took = units.duration(trial.ms / 1000)
        return Finding(name, "ok", f"Answered in {took}. {trial.destination.sentence}.")

    def _privacy(self, destination: Destination, sources: list[Provenance]) -> str:
        local = ", ".join(source.name for source in sources if source.local_only)
        if destination.hosted and local:
            return f"It is hosted, so local-only contexts will be left out: {local}."
        if self.permissions.must_locate(destination, sources):
            return "The first message will ask whether this server passes data on."
        waiting = self.permissions.unconsented(destination, sources)
        names = ", ".join(source.name for source in waiting)
        if not waiting:
            return ""
        if self.permissions.audience == "owner":
            return f"The first message will ask before {names} goes to {destination.name}."
        return (
            f"{names} will be left out: the workspace's owner has not allowed its data to go "
            f"to {destination.name}."
        )

    async def _context(self, context: Context) -> Finding:
        name = context.name
        if context.confirm:
            return Finding(name, "warning", "Not called, because each of its calls needs approval.")
        values = typed_values(context, self.setup.values.get(context.id, {}))
        if context.mode == "pull":
            values = self._test_values(context) | values
            missing = ", ".join(lacking(context, values))
            if missing:
                text = f"Not called: there is no value to try for {missing}. Give it an example."
                return Finding(name, "warning", text)
        options = CallOptions(caller="check", fresh=True, replay=self.setup.replay)
        result = await self.pipeline.call(context, values, options)
        if not result.ok:
            return Finding(name, "failed", result.error or "")
        figures = f"{units.tokens(result.tokens)} in {units.duration(result.ms / 1000)}"
        text = f"{figures}. {result.notice}".strip()
        takes_arguments = context.mode == "pull" and inputs(context)
        pins = self.store.bodies.pins(context.id, context.environment)
        if self.setup.replay and takes_arguments and not pins:
            text += " Nothing is pinned, so other arguments will find no recording."
            return Finding(name, "warning", text)
        return Finding(name, "ok", text)

    def _test_values(self, context: Context) -> dict[str, Any]:
        """The values of its last good call, else of its first check, else its examples.

        The log holds other people's arguments, so a visitor's check does not read it.
        """
        known = context.checks[0].variables if context.checks else {}
        if self.permissions.audience == "owner":
            good = self.store.log.select("context_id = ? AND error IS NULL", context.id, limit=1)
            known = good[0].variables if good else known
        values = {item.name: known.get(item.name, item.sample) for item in inputs(context)}
        return typed_values(context, values)


def lacking(context: Context, values: Mapping[str, Any]) -> list[str]:
    """The required variables that have no value."""
    given = typed_values(context, values)
    return [item.name for item in inputs(context) if item.required and item.name not in given]
