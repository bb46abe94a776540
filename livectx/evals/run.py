"""A run under way on the background loop. Any thread may watch or stop it."""

import asyncio
import logging
import threading
from collections.abc import Callable

from msgspec.structs import replace

from livectx import background, units
from livectx.engine.events import Working
from livectx.errors import LivectxError
from livectx.evals.examiner import Examiner
from livectx.evals.report import Outcome, Report
from livectx.evals.runs import StoredRuns
from livectx.store.chat_records import Part

_ERRORS_IN_A_ROW = 5
"""After this many of the same error, a variant's other cases are not asked."""


class Run:
    """Cases are asked one at a time, and each outcome is stored as it comes."""

    def __init__(self, report: Report, runs: StoredRuns) -> None:
        self.activity: Working | None = None
        """What the case in hand is waiting for, such as a model's download."""
        self._head = report
        self._runs = runs
        self._outcomes: list[Outcome] = []
        self._stop = asyncio.Event()
        self._done = threading.Event()

    @property
    def report(self) -> Report:
        """As it stands now."""
        return replace(self._head, outcomes=list(self._outcomes))

    @property
    def progress(self) -> tuple[int, int]:
        """How many outcomes there are, and how many there will be."""
        return len(self._outcomes), self._head.total

    @property
    def done(self) -> bool:
        return self._done.is_set()

    def stop(self) -> None:
        background.loop().call_soon_threadsafe(self._stop.set)

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the run ended within `timeout` seconds."""
        return self._done.wait(timeout)

    def follow(self, watch: Callable[["Run"], object] | None = None) -> Report:
        """Wait for the end, calling `watch` now and then. An interruption stops the run."""
        try:
            with background.stopping_on_sigterm():
                while not self.wait(0.25):
                    if watch:
                        watch(self)
        finally:
            self.stop()
            self.wait(2 * background.GRACE_SECONDS)
        return self.report

    def show(self, activity: Working) -> None:
        self.activity = activity

    async def drive(self, examiner: Examiner) -> None:
        work = asyncio.create_task(self._ask_all(examiner))
        stop = asyncio.create_task(self._stop.wait())
        stop.add_done_callback(lambda _: work.cancel())
        try:
            note = await work
        except asyncio.CancelledError:
            note = "The run was stopped."
        except LivectxError as error:
            note = str(error)
        except Exception as error:
            logging.getLogger(__name__).debug("A run failed", exc_info=True)
            note = f"The run met an unexpected {type(error).__name__}."
        stop.cancel()
        self._head = replace(self._head, state="stopped" if note else "done", note=note)
        try:
            await asyncio.to_thread(self._runs.end, self._head)
        finally:
            self._done.set()

    async def _ask_all(self, examiner: Examiner) -> str:
        """Returns why it stopped early, if it did."""
        plan = examiner.plan
        setups = {setup.name: setup for setup in plan.setups}
        models = dict(zip(self._head.models, plan.models, strict=True))
        spent = dearest = 0.0
        for number in range(self._head.total):
            if plan.max_cost is not None and spent + dearest > plan.max_cost:
                return f"The run stopped at its cost limit of {units.Money()(plan.max_cost)}."
            blank = self._head.unasked(number)
            seen: list[Part] = []
            if self._is_hopeless(blank):
                outcome = replace(blank, reason=self._outcomes[-1].reason)
            else:
                setup, model = setups[blank.variant], models[blank.model]
                outcome, seen = await examiner.examine(blank, setup, model)
            self._outcomes.append(outcome)
            saving = asyncio.to_thread(self._runs.add, self._head.id, outcome, seen)
            await background.protected(saving)
            cost = (outcome.usage.cost or 0) + outcome.other_cost
            spent += cost
            dearest = max(dearest, cost)
        return ""

    def _is_hopeless(self, blank: Outcome) -> bool:
        """Whether this variant's latest cases all failed alike, before the model said a word."""
        latest = self._outcomes[-_ERRORS_IN_A_ROW:]
        if len(latest) < _ERRORS_IN_A_ROW:
            return False
        alike = (blank.variant, blank.model, "error", latest[0].reason, 0)
        return all(
            (one.variant, one.model, one.stage, one.reason, one.usage.requests) == alike
            for one in latest
        )
