"""Running a context's saved `[[checks]]`."""

from dataclasses import dataclass

from livectx.call import CallOptions, Pipeline, Result
from livectx.definition import Check, Context


@dataclass(frozen=True)
class CheckResult:
    check: Check
    result: Result
    problem: str | None
    """Why the check failed; None if it passed."""

    @property
    def ok(self) -> bool:
        return self.problem is None


async def run_checks(pipeline: Pipeline, context: Context) -> list[CheckResult]:
    """One after another, past the cache and within the cap."""
    results = []
    for check in context.checks:
        result = await pipeline.call(
            context, check.variables, CallOptions(caller="check", fresh=True)
        )
        results.append(CheckResult(check, result, _problem(check, result)))
    return results


def _problem(check: Check, result: Result) -> str | None:
    if not result.ok:
        return result.error
    if check.contains not in result.text:
        return f"The result does not contain {check.contains!r}."
    if check.max_tokens and result.tokens > check.max_tokens:
        return f"The result has {result.tokens:,} tokens. The check allows {check.max_tokens:,}."
    if check.max_tokens and result.truncated and not (result.response and result.response.more):
        return "The result outgrew the context's max_tokens and was cut."
    return None
