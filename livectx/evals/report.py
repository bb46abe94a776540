"""What a run leaves behind."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from msgspec import Struct, field

from livectx.evals.suite import CURRENT, Case
from livectx.store.chat_records import Call, UsageTotals

Stage = Literal["call", "arguments", "api", "processing", "answer", "error"]

MENDS: dict[Stage, str] = {
    "call": "Change the Notes or the tool name.",
    "arguments": "Change the variables' descriptions.",
    "api": "Change the request.",
    "processing": "Change the function, the picks or the limit.",
    "answer": "Change the prompt, the format or the model.",
    "error": "This is no verdict on the context.",
}
"""The stages in their order, and what to do about each."""


class Outcome(Struct, frozen=True, kw_only=True):
    """One case, asked once of one variant and model."""

    number: int
    """Its place in the run, from 0."""
    case: int
    """The place of its case in `Report.cases`."""
    question: str
    variant: str
    model: str
    repeat: int
    """From 1."""
    stage: Stage | None
    """The first that went wrong; None if the case passed."""
    reason: str = ""
    judged_by: str = ""
    """The model whose verdict this is, if it is a model's."""
    answer: str = ""
    calls: list[Call] = []
    usage: UsageTotals = field(default_factory=UsageTotals)
    """That of answering, the earlier messages included."""
    other_cost: float = 0
    """USD for the judge and for requests to APIs."""
    ms: float = 0

    @property
    def passed(self) -> bool:
        return self.stage is None

    def as_json(self) -> dict[str, Any]:
        calls = [call for call in self.calls if call.result]
        return {
            "question": self.question,
            "passed": self.passed,
            "stage": self.stage,
            "reason": self.reason,
            "answer": self.answer,
            "calls": [call.as_json() | {"arguments": call.variables} for call in calls],
            "repeat": self.repeat,
            "judged_by": self.judged_by or None,
        }


@dataclass(frozen=True)
class Score:
    """One variant on one model. A case that was not reached is an `error` among its outcomes."""

    suite: str
    variant: str
    model: str
    cases: list[Outcome]
    """An outcome for each case and repeat."""

    @property
    def passed(self) -> int:
        return sum(outcome.passed for outcome in self.cases)

    @property
    def total(self) -> int:
        return len(self.cases)

    @property
    def errors(self) -> int:
        """How many outcomes are no verdict."""
        return sum(outcome.stage == "error" for outcome in self.cases)

    @property
    def input_tokens(self) -> int:
        return sum(outcome.usage.input_tokens for outcome in self.cases)

    @property
    def output_tokens(self) -> int:
        return sum(outcome.usage.output_tokens for outcome in self.cases)

    @property
    def cost(self) -> float | None:
        """USD for the model's answers; None if its price is unknown."""
        costs = [outcome.usage.cost for outcome in self.cases]
        return None if None in costs else sum(filter(None, costs))

    @property
    def ms(self) -> float:
        return sum(outcome.ms for outcome in self.cases)

    def steadiness(self) -> dict[int, tuple[int, int]]:
        """By case, how often it passed, and how often it had a verdict. Errors are left out."""
        counts: dict[int, tuple[int, int]] = {}
        for outcome in self.cases:
            if outcome.stage != "error":
                passes, verdicts = counts.get(outcome.case, (0, 0))
                counts[outcome.case] = (passes + 1 if outcome.passed else passes, verdicts + 1)
        return counts

    def as_json(self) -> dict[str, Any]:
        names = ("suite", "variant", "model", "passed", "total", "input_tokens", "output_tokens")
        fields = {name: getattr(self, name) for name in (*names, "cost")}
        fields["other_cost"] = sum(outcome.other_cost for outcome in self.cases)
        return fields | {"cases": [outcome.as_json() for outcome in self.cases]}


class Report(Struct, frozen=True, kw_only=True):
    """One run of one suite, as it stood at one moment."""

    id: int = 0
    suite: str
    suite_id: str
    environment: str = ""
    started: float
    today: date
    """The date that the model was told: that of the recordings."""
    cases: list[Case]
    variants: list[str]
    models: list[str]
    repeat: int
    state: Literal["running", "done", "stopped"] = "running"
    note: str = ""
    """Why it stopped early."""
    outcomes: list[Outcome] = []
    """Those that were reached, in order."""

    @property
    def total(self) -> int:
        """How many outcomes the whole run has."""
        return len(self.models) * len(self.variants) * self.repeat * len(self.cases)

    @property
    def spent(self) -> float | None:
        """USD for the models, the judge and the APIs; None if a model's price is unknown."""
        answers = Score(self.suite, "", "", self.outcomes).cost
        return None if answers is None else answers + sum(one.other_cost for one in self.outcomes)

    @property
    def recorded_since(self) -> date | None:
        """The day of the oldest response that an earlier run had recorded, if any was used."""
        times = [call.fetched for outcome in self.outcomes for call in outcome.calls]
        earlier = [at for at in times if at and at < self.started]
        return date.fromtimestamp(min(earlier)) if earlier else None

    @property
    def scores(self) -> list[Score]:
        """For each model, `current` and then the other variants."""
        return [self.score(variant, model) for model in self.models for variant in self.variants]

    def score(self, variant: str = CURRENT, model: str = "") -> Score:
        """By default, that of the first model."""
        model = model or self.models[0]
        size = self.repeat * len(self.cases)
        column = self.models.index(model) * len(self.variants) + self.variants.index(variant)
        first = column * size
        outcomes = self.outcomes[first : first + size]
        reason = f"This case was not reached. {self.note}".strip()
        for number in range(first + len(outcomes), first + size):
            outcomes.append(self.unasked(number, reason))
        return Score(self.suite, variant, model, outcomes)

    def unasked(self, number: int, reason: str = "") -> Outcome:
        """The outcome in this place of the run, with no verdict."""
        rest, case = divmod(number, len(self.cases))
        column, repeat = divmod(rest, self.repeat)
        model, variant = divmod(column, len(self.variants))
        return Outcome(
            number=number,
            case=case,
            question=self.cases[case].question,
            variant=self.variants[variant],
            model=self.models[model],
            repeat=repeat + 1,
            stage="error",
            reason=reason,
        )

    def as_json(self) -> list[dict[str, Any]]:
        return [score.as_json() for score in self.scores]
