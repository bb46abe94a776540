"""A variant against `current`, and a run against the one before."""

import math
from dataclasses import dataclass
from typing import Literal

import msgspec

from livectx.evals.report import Report, Score
from livectx.evals.suite import CURRENT

_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Difference:
    """How a variant differs from `current` on one model. Cases are given by their place."""

    variant: str
    model: str
    gained: list[int]
    lost: list[int]
    p_value: float
    """The chance of so uneven a split between equal variants, allowing for how many were tried."""

    @property
    def verdict(self) -> Literal["better", "worse", "unclear"]:
        if self.p_value >= _SIGNIFICANCE:
            return "unclear"
        return "better" if len(self.gained) > len(self.lost) else "worse"

    def __str__(self) -> str:
        if not self.gained and not self.lost:
            return f"No case differs from {CURRENT}."
        counts = f"Against {CURRENT} it gains {len(self.gained)} and loses {len(self.lost)}"
        if self.verdict == "unclear":
            return f"{counts}, which could be chance."
        return f"{counts}: {self.verdict}, beyond chance."


@dataclass(frozen=True)
class Change:
    """How one variant and model differ from the run before. An edited case is not compared."""

    variant: str
    model: str
    fixed: list[int]
    broken: list[int]

    def __str__(self) -> str:
        if not self.fixed and not self.broken:
            return "No case has changed since the run before."
        return f"Since the run before: {len(self.fixed)} fixed, {len(self.broken)} broken."


def differences(report: Report) -> list[Difference]:
    """An exact sign test. A case counts once, however often it was repeated."""
    others = [score for score in report.scores if score.variant != CURRENT]
    found = []
    for score in others:
        gained, lost = _moved(_rates(report.score(CURRENT, score.model)), _rates(score))
        p_value = min(_sign_test(len(gained), len(lost)) * len(others), 1)
        found.append(Difference(score.variant, score.model, gained, lost, p_value))
    return found


def changes(report: Report, before: Report) -> list[Change]:
    """One for each variant and model that both runs have."""
    places = {msgspec.json.encode(case): place for place, case in enumerate(before.cases)}
    old_places = [places.get(msgspec.json.encode(case)) for case in report.cases]
    found = []
    for score in report.scores:
        if score.variant not in before.variants or score.model not in before.models:
            continue
        rates = _rates(before.score(score.variant, score.model))
        earlier = {place: rates[old] for place, old in enumerate(old_places) if old in rates}
        found.append(Change(score.variant, score.model, *_moved(earlier, _rates(score))))
    return found


def _rates(score: Score) -> dict[int, float]:
    return {case: passes / verdicts for case, (passes, verdicts) in score.steadiness().items()}


def _moved(old: dict[int, float], new: dict[int, float]) -> tuple[list[int], list[int]]:
    """The cases that pass more often, and those that pass less often."""
    shared = sorted(old.keys() & new.keys())
    up = [case for case in shared if new[case] > old[case]]
    down = [case for case in shared if new[case] < old[case]]
    return up, down


def _sign_test(up: int, down: int) -> float:
    """Two-sided."""
    tail = sum(math.comb(up + down, count) for count in range(min(up, down) + 1))
    return 2 * tail / (1 << (up + down))
