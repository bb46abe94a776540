"""`Workspace.tuning`: writing cases, and finding definitions that score better or cost less."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from livectx import background
from livectx.call import Pipeline, Result
from livectx.definition import Context
from livectx.errors import ConflictError, ModelError, UsageError
from livectx.evals.matching import Wanted, normal
from livectx.evals.needs import Delivery, Need, needs_of, unmet_cases
from livectx.evals.needs_responses import Responses, calls_by_question
from livectx.evals.plan import overridden, resolve
from livectx.evals.proposal import Proposal
from livectx.evals.service import Evals, NamedSuite
from livectx.evals.smallest import Smallest, smallest
from livectx.evals.spreadsheet_draft import CaseTable
from livectx.evals.suggest import writer_for
from livectx.evals.suggest_cases import suggest_cases
from livectx.evals.suggest_notes import failures_to_show, mistakes_with, suggest_notes
from livectx.evals.suite import Case, Suite, Variant
from livectx.models import Models
from livectx.models.model import Progress
from livectx.store import Store

SMALLEST = "smallest"
NEW_NOTES = "suggested Notes"
_MOST_FITTED = 20


def _quietly(_: str, __: float | None) -> None:
    """For a caller that shows no progress."""


@dataclass
class Search:
    """What came of looking for the smallest definitions."""

    found: list[Smallest]
    reasons: dict[str, str]
    """By context name, why the others stay as they are."""
    unmet: list[Case]
    """Those with a fact that no response holds, which nothing here can vouch for."""
    proposal: Proposal | None = None


@dataclass
class Losses:
    """What a definition would do to the cases' facts."""

    lost: dict[str, list[Wanted]] = field(default_factory=dict)
    """By question."""
    checked: set[str] = field(default_factory=set)
    unchecked: set[str] = field(default_factory=set)
    """The questions that there was no time for: a large result is fitted to each one."""


class Tuning:
    def __init__(self, store: Store, pipeline: Pipeline, evals: Evals) -> None:
        self._store = store
        self._pipeline = pipeline
        self._evals = evals

    # Cases

    def table(self, suite: Suite, owner: str = "") -> CaseTable:
        return CaseTable(self._store, self._evals, suite, owner)

    def add_cases(self, suite: Suite, cases: Sequence[Case], contexts: Sequence[str] = ()) -> Suite:
        """Save the suite with those of the cases and contexts that it lacks."""
        new = [case for case in cases if case not in suite.cases]
        known = {context.id for context in self.contexts(suite)}
        more = [name for name in contexts if self._store.contexts.get(name).id not in known]
        names = list(dict.fromkeys(suite.contexts + more))
        suite = replace(suite, cases=suite.cases + new, contexts=names)
        resolve(suite, self._store)
        return self._evals.save(suite)

    def contexts(self, suite: Suite) -> list[Context]:
        """As their files have them. Raises NotFoundError if one no longer exists."""
        found = map(self._store.contexts.get, suite.contexts)
        return list({context.id: context for context in found}.values())

    def suggest_cases(
        self,
        suite: NamedSuite,
        context: Context,
        *,
        allow_hosted: bool = False,
        progress: Progress = _quietly,
    ) -> list[Case]:
        """New cases by the model in Settings, from the context's latest response. None is saved."""
        suite = self._evals.get(suite)
        result = self._latest_result(context)
        model = Models(self._store).get()

        async def write() -> list[Case]:
            async with writer_for(self._store, model, [context], allow_hosted, progress) as writer:
                progress(f"Writing cases for {context.name}", None)
                return await suggest_cases(writer, context, result)

        asked = {normal(case.question) for case in suite.cases}
        cases = [case for case in background.run(write()) if normal(case.question) not in asked]
        if not cases:
            raise ModelError(
                f"{model.label} wrote no new question that the data answers. "
                "Test the context with other values, or choose a larger model."
            )
        return cases

    # Facts

    def needs(self, suite: Suite, context: Context) -> list[Need]:
        """What the cases take from the context's recorded responses. Nothing is sent or logged."""
        needs = self._needs(suite, [self._responses(one) for one in self.contexts(suite)])
        return [need for need in needs if need.sample.context.id == context.id]

    def losses(self, draft: Context, needs: Sequence[Need]) -> Losses:
        """`draft` is an edit of the context that `needs` are from. Nothing is sent."""
        delivery = Delivery(self._pipeline, draft)
        losses = Losses()
        fitted = 0
        for need in needs:
            if not need.facts:
                continue
            question = need.case.question
            if delivery.is_cut(need):
                if fitted == _MOST_FITTED:
                    losses.unchecked.add(question)
                    continue
                fitted += 1
            losses.checked.add(question)
            for fact in delivery.lost(need):
                losses.lost.setdefault(question, []).append(fact)
        return losses

    # Proposals

    def smallest(self, suite: NamedSuite, progress: Progress = _quietly) -> Search:
        """No model is asked. An API is called only for a response that is not recorded yet."""
        suite = self._evals.get(suite)
        contexts = self.contexts(suite)
        progress("Reading the responses", None)
        sources = [self._responses(context, fetch=True) for context in contexts]
        needs = self._needs(suite, sources)
        search = Search([], {}, unmet_cases(suite.cases, needs))
        for number, context in enumerate(contexts):
            progress(f"Trying the fields of {context.name}", number / len(contexts))
            own = [need for need in needs if need.sample.context.id == context.id]
            if sources[number].failure and not own:
                search.reasons[context.name] = f"A case's call failed. {sources[number].failure}"
                continue
            try:
                search.found.append(smallest(self._pipeline, context, own))
            except UsageError as error:
                search.reasons[context.name] = str(error)
        if search.found:
            changes = {found.context.name: found.keys for found in search.found}
            search.proposal = Proposal(Variant(SMALLEST, contexts=changes), contexts)
        return search

    def suggest_notes(
        self, suite: NamedSuite, *, allow_hosted: bool = False, progress: Progress = _quietly
    ) -> Proposal:
        """By the model in Settings, from some of the failures of the suite's latest run."""
        suite = self._evals.get(suite)
        contexts = self.contexts(suite)
        reports = self._evals.reports(suite, limit=1)
        if not reports:
            raise UsageError("Run the suite first: the suggestion is made from its failures.")
        report = reports[0]
        failures = [(report.cases[one.case], one) for one in failures_to_show(report)]
        shown = [case.question for case, _ in failures]
        if {normal(case.question) for case in suite.cases} <= set(map(normal, shown)):
            raise UsageError("No case would be left to score a suggestion on. Add more cases.")
        model = Models(self._store).get()

        async def write() -> Variant:
            changes = {}
            async with writer_for(self._store, model, contexts, allow_hosted, progress) as writer:
                for context in contexts:
                    progress(f"Writing about {context.name}", None)
                    keys = await suggest_notes(writer, context, mistakes_with(context, failures))
                    if keys:
                        changes[context.name] = keys
            return Variant(NEW_NOTES, contexts=changes)

        variant = background.run(write())
        if not variant.contexts:
            raise ModelError(f"{model.label} wrote nothing new from these failures.")
        return Proposal(variant, contexts, shown)

    def with_proposal(self, suite: Suite, proposal: Proposal) -> Suite:
        """The suite to run for its score: `current`, and the proposal."""
        self._check_unchanged(proposal.contexts)
        return replace(suite, variants=[proposal.variant])

    def apply(self, proposal: Proposal) -> None:
        """Save its changes. Raises ConflictError if a context was edited since it was made."""
        changes = proposal.variant.contexts
        old = [context for context in proposal.contexts if context.name in changes]
        self._check_unchanged(old)
        new = [overridden(context, changes[context.name]) for context in old]
        proposal.applied = [self._store.save_context(context) for context in new]

    def undo(self, proposal: Proposal) -> None:
        """Put back what `apply` changed."""
        self._check_unchanged(proposal.applied)
        revisions = {context.id: context.revision for context in proposal.applied}
        for number, old in enumerate(proposal.contexts):
            if old.id in revisions:
                restored = replace(old, revision=revisions[old.id])
                proposal.contexts[number] = self._store.save_context(restored)
        proposal.applied = []

    def _check_unchanged(self, contexts: Sequence[Context]) -> None:
        for context in contexts:
            now = self._store.contexts.by_id(context.id)
            if not now or now.revision != context.revision:
                raise ConflictError(f"{context.name} has changed since this was worked out.")

    def _responses(self, context: Context, *, fetch: bool = False) -> Responses:
        return Responses(self._pipeline, self._evals, self._store.resolved(context), fetch)

    def _needs(self, suite: Suite, sources: Sequence[Responses]) -> list[Need]:
        made = calls_by_question(next(iter(self._evals.reports(suite, limit=1)), None))
        needs = []
        for case in resolve(suite, self._store)[0].cases:
            calls = made.get(case.question, [])
            needs += needs_of(case, [one for source in sources for one in source.of(case, calls)])
        return needs

    def _latest_result(self, context: Context) -> Result:
        """From the log, or else from the evals' recordings."""
        logged = [call for call in self._store.log.history(context.id) if call.ok]
        calls = [self._store.log.get(call.id) for call in logged[:1]]
        calls = [call for call in calls if self._pipeline.sends_same_request(context, call)]
        calls = calls or self._responses(context).recorded
        for call in calls:
            result = background.run(self._pipeline.reprocess(context, call))
            if result.ok and result.processed:
                return result
        raise UsageError(
            f"No response of {context.name} is stored. Call it once, with Test Connection."
        )
