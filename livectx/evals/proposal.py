"""A change that tuning has found, and how it fared in a run."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from livectx.definition import Context
from livectx.evals.comparison import Difference, differences
from livectx.evals.matching import normal
from livectx.evals.report import Report, Score
from livectx.evals.suite import CURRENT, Variant


@dataclass(frozen=True)
class Proof:
    """A proposal against `current` on one model, over the cases that may judge it."""

    score: Score
    current: Score
    difference: Difference

    @property
    def errors(self) -> int:
        return max(self.score.errors, self.current.errors)

    def __str__(self) -> str:
        passed, total = self.score.passed, self.score.total
        if self.errors:
            return f"no verdict, as {self.errors} of {total} answers are missing"
        if passed == self.current.passed and passed and not self.difference.lost:
            return f"still {passed} of {total}"
        return f"{passed} of {total}, against {self.current.passed} now"


@dataclass
class Proposal:
    """Nothing of it is saved until it is applied."""

    variant: Variant
    contexts: list[Context]
    """The suite's contexts, as they were saved when it was made."""
    shown: list[str] = field(default_factory=list)
    """The questions that the model wrote it from. They do not count toward its score."""
    run_id: int = 0
    """The run that scored it."""
    applied: list[Context] = field(default_factory=list)
    """The contexts as applying it saved them."""

    def proofs(self, report: Report) -> list[Proof]:
        """One for each model of its run."""
        shown = set(map(normal, self.shown))
        unseen = [normal(case.question) not in shown for case in report.cases]
        outcomes = [
            outcome if unseen[outcome.case] else replace(outcome, stage="error")
            for outcome in report.outcomes
        ]

        def score(variant: str, model: str) -> Score:
            cases = [one for one in report.score(variant, model).cases if unseen[one.case]]
            return Score(report.suite, variant, model, cases)

        return [
            Proof(score(found.variant, found.model), score(CURRENT, found.model), found)
            for found in differences(replace(report, outcomes=outcomes))
            if found.variant == self.variant.name
        ]
