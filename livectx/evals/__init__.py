"""Evals: suites of questions, asked through the engine and scored stage by stage.

`Workspace.evals` is the front door. A suite names contexts and holds cases and variants. A run
gives a `Report`: an `Outcome` for each time a case was asked, and a `Score` for each variant and
model.
"""

from livectx.evals.comparison import Change, Difference, changes, differences
from livectx.evals.junit import as_junit
from livectx.evals.matching import Wanted, missing_from_data
from livectx.evals.plan import Estimate, Plan
from livectx.evals.report import MENDS, Outcome, Report, Score, Stage
from livectx.evals.run import Run
from livectx.evals.service import Evals
from livectx.evals.suite import CURRENT, Case, ExpectedCall, Suite, Variant

__all__ = [
    "CURRENT",
    "MENDS",
    "Case",
    "Change",
    "Difference",
    "Estimate",
    "Evals",
    "ExpectedCall",
    "Outcome",
    "Plan",
    "Report",
    "Run",
    "Score",
    "Stage",
    "Suite",
    "Variant",
    "Wanted",
    "as_junit",
    "changes",
    "differences",
    "missing_from_data",
]
