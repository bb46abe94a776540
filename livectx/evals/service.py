"""`Workspace.evals`: suites, and their runs."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from datetime import date
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from livectx import background
from livectx.call import Pipeline, Response
from livectx.call.mask import Mask
from livectx.definition import Context
from livectx.definition.keys import free_name
from livectx.engine import Permissions
from livectx.errors import ConflictError, DefinitionError, UsageError
from livectx.evals import plan as plans
from livectx.evals.examiner import Examiner
from livectx.evals.plan import Estimate, Plan
from livectx.evals.recorder import Recorder
from livectx.evals.report import Outcome, Report
from livectx.evals.run import Run
from livectx.evals.runs import StoredRuns
from livectx.evals.suite import Case, Suite
from livectx.evals.suite_files import SuiteFiles
from livectx.models import Model, ModelChoice, Models
from livectx.store import Store
from livectx.store.chat_records import Part
from livectx.store.chats import StoredConsents
from livectx.store.definitions import Broken
from livectx.store.recordings import Recordings

NamedSuite = str | os.PathLike[str] | Suite
"""A suite's name, the path of a .toml file, or a suite that need not be saved."""
NamedModel = str | ModelChoice
"""PROVIDER:NAME, or a choice."""


class Evals:
    def __init__(self, store: Store, pipeline: Pipeline) -> None:
        self._store = store
        self._pipeline = pipeline
        self._models = Models(store)
        self._files = SuiteFiles(store.home)
        self._recordings = Recordings(store.db, store.settings)
        self._runs = StoredRuns(store)
        self._running: dict[str, Run] = {}
        self._lock = threading.Lock()

    def using(self, store: Store, pipeline: Pipeline) -> "Evals":
        """The same suites and runs, in another environment."""
        view = copy(self)
        view._store, view._pipeline = store, pipeline
        return view

    # Suites

    def scan(self) -> tuple[list[Suite], list[Broken]]:
        """The suites by name, and the files that cannot be used."""
        return self._files.scan()

    def get(self, suite: NamedSuite) -> Suite:
        if isinstance(suite, Suite):
            return suite
        if isinstance(suite, str) and not suite.lower().endswith(".toml"):
            return self._files.get(suite)
        return self._files.load(Path(suite))

    def save(self, suite: Suite, *, overwrite: bool = False) -> Suite:
        """Write a new suite (no `id`) or a changed one, keeping its file's comments.

        Raises ConflictError if the name is taken or, unless `overwrite`, if the file has changed.
        """
        return self._files.save(self._masked(suite), overwrite=overwrite)

    def delete(self, suite: NamedSuite) -> None:
        """Remove its file and its runs."""
        suite = self.get(suite)
        self._end_run(suite)
        self._files.delete(suite)
        self._runs.forget(_suite_id(suite))

    def forget(self, suite: NamedSuite) -> None:
        """Erase its runs, and the recordings of its contexts."""
        suite = self.get(suite)
        self._end_run(suite)
        self._runs.forget(_suite_id(suite))
        for name in suite.contexts:
            with suppress(UsageError):
                self._recordings.forget(self._store.contexts.get(name))

    # Running

    def plan(
        self,
        suite: NamedSuite,
        *,
        models: Sequence[NamedModel] = (),
        variants: Sequence[str] | None = None,
        repeat: int = 1,
        live: bool = False,
        max_cost: float | None = None,
        allow_hosted: bool = False,
        judge: NamedModel | None = None,
    ) -> Plan:
        """A checked run, to estimate or to start. Nothing is sent. Raises UsageError.

        By default it has the model in Settings and every variant, and its first model judges.
        """
        suite = self.get(suite)
        try:
            resolved, setups = plans.resolve(self._masked(suite.checked()), self._store)
            if not suite.cases:
                raise DefinitionError(f"The suite '{suite.name}' has no cases yet.")
        except DefinitionError as error:
            raise self._files.placed(error, suite) from None
        if repeat < 1:
            raise UsageError("A case must be asked at least once.")
        if variants is not None:
            setups = plans.chosen(suite, setups, variants)
        asked = [self._model(model) for model in models] or [self._models.get()]
        asked = list({model.choice: model for model in asked}.values())
        judging = self._model(judge) if judge else asked[0]
        plan = Plan(resolved, setups, asked, judging, repeat, live, max_cost, allow_hosted)
        if max_cost is not None:
            _check_limit(max_cost, self.estimate(plan))
        return plan

    def estimate(self, plan: Plan) -> Estimate:
        return plans.estimate(plan, self._store)

    def start(self, plan: Plan) -> Run:
        """Start the run, and return at once. Raises ConflictError if the suite is running."""
        suite = plan.suite
        with self._lock:
            if self.running(suite):
                raise ConflictError(f"'{suite.name}' is running. Wait for it, or stop it.")
            report = Report(
                suite=suite.name,
                suite_id=_suite_id(suite),
                environment=self._store.environment,
                started=time.time(),
                today=date.today(),
                cases=suite.cases,
                variants=[setup.name for setup in plan.setups],
                models=_labels(plan.models),
                repeat=plan.repeat,
            )
            before = next(self._earlier(report), None)
            if before and not plan.live and self._store.settings.get().store_bodies:
                report = replace(report, today=before.today)
            run = Run(self._runs.begin(report), self._runs)
            self._running[report.suite_id] = run
        recorder = self.recorder(report.today)
        if plan.live:
            recorder.not_before = report.started
        consents = StoredConsents(self._store.db)
        permissions = Permissions(consents=consents, allow_hosted=plan.allow_hosted)
        examiner = Examiner(plan, recorder, permissions, self._store.contexts.all(), run.show)
        background.submit(run.drive(examiner))
        return run

    def running(self, suite: NamedSuite) -> Run | None:
        run = self._running.get(_suite_id(self.get(suite)))
        return run if run and not run.done else None

    # Recordings

    def recorder(self, today: date | None = None) -> Recorder:
        """A way to call through the recordings."""
        return Recorder(self._store, self._pipeline, self._recordings, today or date.today())

    def recorded(self, context: Context) -> list[Response]:
        """The context's recordings in this environment, newest first. Some may be failures."""
        return self._recordings.of(self._store.resolved(context))

    # Kept runs

    def reports(self, suite: NamedSuite, limit: int = 20) -> list[Report]:
        """The suite's latest runs, newest first. One that is under way is among them."""
        ids = self._runs.ids(_suite_id(self.get(suite)))
        return [self.report(run_id) for run_id in ids[:limit]]

    def report(self, run_id: int) -> Report:
        for run in list(self._running.values()):
            if not run.done and run.report.id == run_id:
                return run.report
        return self._runs.get(run_id)

    def previous(self, report: Report) -> Report | None:
        """The run to compare this one with: the latest before it on one of its models."""
        for earlier in islice(self._earlier(report), 20):
            if set(earlier.models) & set(report.models):
                return earlier
        return None

    def seen(self, report: Report, outcome: Outcome) -> list[Part]:
        """What the model saw: its last request for this outcome. Empty if that is not kept."""
        return self._runs.seen(report.id, outcome.number)

    def _earlier(self, report: Report) -> Iterator[Report]:
        """The runs before this one, in its environment, that came to a verdict. Newest first."""
        for run_id in self._runs.ids(report.suite_id):
            if report.id and run_id >= report.id:
                continue
            earlier = self._runs.get(run_id)
            has_verdict = any(outcome.stage != "error" for outcome in earlier.outcomes)
            if has_verdict and earlier.environment == report.environment:
                yield earlier

    def _end_run(self, suite: Suite) -> None:
        run = self.running(suite)
        if run:
            run.stop()
            run.wait(2 * background.GRACE_SECONDS)

    def _model(self, model: NamedModel) -> Model:
        return self._models.get(self._models.parse(model) if isinstance(model, str) else model)

    def _masked(self, suite: Suite) -> Suite:
        """A secret may have been pasted into a question."""
        mask = Mask.for_writing(self._store.secrets.values())

        def masked(case: Case) -> Case:
            return replace(case, question=mask(case.question), earlier=[*map(mask, case.earlier)])

        return replace(suite, cases=[masked(case) for case in suite.cases])


def _suite_id(suite: Suite) -> str:
    """What a suite's runs are kept under."""
    return suite.id or f"draft:{suite.name}"


def _labels(models: list[Model]) -> list[str]:
    """Models of one name are numbered."""
    labels: list[str] = []
    for model in models:
        labels.append(free_name(model.label, labels.__contains__, " "))
    return labels


def _check_limit(max_cost: float, estimate: Estimate) -> None:
    if not max_cost >= 0:
        raise UsageError("The cost limit must be a number of dollars, from 0 up.")
    if estimate.cost is None:
        raise UsageError(
            "A model's price is unknown, so a cost limit could not be kept. "
            "Enter its prices in Settings, or run without a limit."
        )
    if estimate.cost and not max_cost:
        raise UsageError("This model is not free, so no case fits a cost limit of 0.")
